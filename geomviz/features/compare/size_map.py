"""Maps over image sizes: where two recipes differ, or what one recipe does.

A map has more sizes than the screen has pixels. So that a line one size wide still shows, the block around
it is tinted; the sizes on the line keep their full colour, which tells them apart when zoomed in.
"""

import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geomviz.core.arrays import Bytes, Floats
from geomviz.core.words import percent, size_text
from geomviz.features.compare.model_sweep import ModelSweep
from geomviz.features.compare.pair_sweep import VERDICT_NAMES, PairSweep
from geomviz.features.compare.sizes import Size, SizeRange
from geomviz.figures import ramps, theme
from geomviz.figures.charts import round_ticks
from geomviz.figures.marks import as_rect
from geomviz.figures.scene import Dots, Labels, Mark, Panel, Picture, Raster, Rect, Rects, Scene, image_of
from geomviz.figures.theme import Style
from geomviz.geometry.disagreement import Verdict
from geomviz.geometry.mapping import PointMap
from geomviz.pixels.photo import PREVIEW_SIDE

if TYPE_CHECKING:
    from PIL.Image import Image

_BLOCKS = 400
"""Along each side. A block is at least a pixel on screen, so a tint over a whole block always shows."""
_SAMPLES = 120
_MOST_LABELS = 40
_DOT_REACH = 1 / 80
"""A dot's radius, as a share of the map's height."""
_VERDICT_COLOURS = {
    Verdict.AGREE: theme.GREY,
    Verdict.VALUES: "#d98cb3",
    Verdict.TOKENS: theme.YELLOW,
    Verdict.OVERVIEW: theme.TEAL,
    Verdict.PLACEMENT: theme.BLUE,
    Verdict.SCALE: theme.ORANGE,
    Verdict.GRID: theme.PURPLE,
    Verdict.A_REFUSES: theme.RED,
    Verdict.B_REFUSES: "#9c2a4c",
    Verdict.BOTH_REFUSE: "#5b6478",
}
_AGREE_OPACITY = 0.14
_RARE, _RARE_TINT, _COMMON_TINT = 0.05, 0.5, 0.12
"""A verdict that holds at more than this share of sizes tints less, or its speckles would fill the map."""
_CLIFF_SHADES = (1, 0.7, 0.15)
"""Brightness away from any cliff, in the block of one, and on it."""


@dataclass(frozen=True)
class SizeChart:
    sizes: SizeRange

    @property
    def to_panel(self) -> PointMap:
        """A long, thin range is stretched to a shape that can be read."""
        shape = len(self.sizes.widths) / len(self.sizes.heights)
        return PointMap.of([1, shape / np.clip(shape, 0.6, 1.9)])

    @property
    def block(self) -> tuple[int, int]:
        """Rows and columns of sizes in one block."""
        return -(-len(self.sizes.heights) // _BLOCKS), -(-len(self.sizes.widths) // _BLOCKS)

    def middles(self, sizes: Sequence[Size]) -> Floats:
        return self.to_panel.points(np.reshape(sizes, (-1, 2)) + 0.5)

    def cell_at(self, x: float, y: float) -> tuple[int, int]:
        """The row and column nearest to a point of the panel."""
        size = self.to_panel.inverse().points([x, y])[0]
        size = size.clip(self.sizes.size_at(0, 0), self.sizes.size_at(-1, -1))
        return self.sizes.cell_of((int(size[0]), int(size[1])))

    def over_blocks(self, values: NDArray[Any]) -> NDArray[Any]:
        """For each size, the greatest value in its block."""
        (height, width), (rows, columns) = values.shape, self.block
        padded = np.pad(values, ((0, -height % rows), (0, -width % columns)))
        by_rows = padded.reshape(-1, rows, padded.shape[1]).max(axis=1)
        greatest: NDArray[Any] = by_rows.reshape(len(by_rows), -1, columns).max(axis=2)
        return greatest.repeat(columns, axis=1)[:, :width].repeat(rows, axis=0)[:height]

    def raster(self, codes: Callable[[], Bytes], palette: ArrayLike) -> Raster:
        """`palette` has red, green, blue and opacity, from 0 to 255, for each code."""
        size = len(self.sizes.widths), len(self.sizes.heights)

        def render() -> "Image":
            image = image_of(codes())
            image.putpalette(np.round(np.asarray(palette)).astype(np.uint8).tobytes(), "RGBA")
            return image.convert("RGBA")

        def preview() -> "Image":
            return render().reduce((-(-size[0] // PREVIEW_SIDE), -(-size[1] // PREVIEW_SIDE)))

        return Raster(secrets.token_hex(16), size, render, preview)

    def labels(self, values: NDArray[Any], text_at: Callable[[tuple[int, int]], str]) -> Labels:
        """A name in the region of each value that fills enough of the map."""
        cells = list(_deepest_cells(values))
        places = self.middles([self.sizes.size_at(*cell) for cell in cells])
        return Labels(places, [text_at(cell) for cell in cells], chip=theme.DARK, size=11)

    def panel(self, title: str, remark: str, raster: Raster, marks: Sequence[Mark]) -> Panel:
        widths, heights = self.sizes.widths, self.sizes.heights
        extent = as_rect(self.to_panel.boxes([widths.start, heights.start, widths.stop, heights.stop]))
        return Panel(
            title,
            extent,
            [Picture(raster, extent), *self._axes(extent), *marks],
            f"Every size from {self.sizes}" + (f"; {remark}" if remark else ""),
            margin=(52, 18, 52, 38),
            readout={"size": self.to_panel.inverse()},
            pick="size",
            pick_leaves=True,
        )

    def _axes(self, extent: Rect) -> list[Mark]:
        x1, y1, x2, y2 = extent
        sides = self.sizes.widths, self.sizes.heights
        widths, heights = (round_ticks(side[0], side[-1]).astype(int).tolist() for side in sides)
        left, bottom = x1 - (x2 - x1) / 100, y2 + (y2 - y1) / 100
        across = [(x, bottom) for x, _ in self.middles([(width, 0) for width in widths])]
        down = [(left, y) for _, y in self.middles([(0, height) for height in heights])]
        return [
            Rects(extent, theme.FRAME),
            Labels([(x1 + x2) / 2, bottom], ["image width"], align=(0.5, -1), size=11),
            Labels([left, y1], ["height"], align=(1, 1), size=11),
            Labels(across, [f"{width:,}" for width in widths], align=(0.5, 0), size=11),
            Labels(down, [f"{height:,}" for height in heights], align=(1, 0.5), size=11),
        ]


def _deepest_cells(values: NDArray[Any]) -> Iterator[tuple[int, int]]:
    """For each value, the row and column furthest inside its regions; the values that cover most first."""
    rows, columns = (np.linspace(0, length - 1, _SAMPLES).round().astype(int) for length in values.shape)
    sample = values[np.ix_(rows, columns)]
    inside = np.pad(np.ones(np.subtract(sample.shape, 2), dtype=np.bool_), 1)
    inside &= (_neighbours(sample) == sample).all(axis=0)
    depth = np.zeros(sample.shape, dtype=np.int64)
    while inside.any():
        depth += inside
        inside &= _neighbours(inside).all(axis=0)
    distinct, counts = np.unique(sample[depth > 1], return_counts=True)
    for value in distinct[np.argsort(-counts)][:_MOST_LABELS]:
        own = depth * (sample == value)
        deepest = np.argwhere(own == own.max())
        row, column = deepest[len(deepest) // 2]
        around = values[rows[row - 1] : rows[row + 1] + 1, columns[column - 1] : columns[column + 1] + 1]
        if (around == value).mean() > 0.95:  # a sample of speckles can look solid
            yield int(rows[row]), int(columns[column])


def _neighbours(cells: NDArray[Any]) -> NDArray[Any]:
    return np.stack([np.roll(cells, shift, axis) for shift in (1, -1) for axis in (0, 1)])


def pair_sweep_scene(result: PairSweep) -> Scene:
    chart, by_rarity = SizeChart(result.sizes), _by_rarity(result)

    def codes() -> Bytes:
        rarity = np.argsort(by_rarity).astype(np.uint8).take(result.verdicts)
        return np.asarray(chart.over_blocks(rarity) * len(by_rarity) + rarity)

    examples = chart.middles(result.examples)
    marks: list[Mark] = [
        Dots(examples, Style(theme.WHITE, theme.DARK), "Example"),
        Labels(examples, [size_text(size) for size in result.examples], (-0.12, 0.5), theme.WHITE, size=11),
        chart.labels(_labelled(result), lambda cell: VERDICT_NAMES[Verdict(result.verdicts[cell])]),
    ]
    remark = "a pale edge widens thin lines" if max(chart.block) > 1 and len(result.regions) > 1 else ""
    panel = chart.panel("Where they differ", remark, chart.raster(codes, _tinted(result, by_rarity)), marks)
    shares = {region.verdict: percent(region.count / len(result.sizes)) for region in result.regions}
    key = {f"{VERDICT_NAMES[verdict]}: {share}": _style(verdict) for verdict, share in shares.items()}
    return Scene([[panel]], "A: {} against B: {}".format(*result.names), key=key)


def model_sweep_scene(result: ModelSweep) -> Scene:
    chart, quantity = SizeChart(result.sizes), result.quantity
    names = ["refused", *(band.label for band in result.bands)]
    amounts = ramps.along(ramps.AMOUNT, np.linspace(0, len(ramps.AMOUNT) - 1, len(result.bands)))
    colours = [theme.GREY, *(f"#{levels.tobytes().hex()}" for levels in amounts)]
    palette = [[*ramps.levels_of(colour) * shade, 255] for shade in _CLIFF_SHADES for colour in colours]

    def codes() -> Bytes:
        shades = chart.over_blocks(result.cliffs).astype(np.uint8) + result.cliffs
        return np.asarray(shades * len(colours) + result.codes)

    steepest = chart.middles(_dotted(result))
    marks: list[Mark] = [
        Dots(steepest, Style(theme.WHITE, theme.RED), "Steepest cliff"),
        chart.labels(
            _labelled(result),
            lambda cell: names[result.codes[cell]] if quantity.is_amount else result.text_at(cell),
        ),
    ]
    title = quantity.title + ("" if quantity.is_amount else ", rows × columns; lighter has more tiles")
    remark = f"at a dark line, one pixel gives {quantity.cliff}" if result.cliffs.any() else ""
    key = [(name, Style(fill=colour)) for name, colour in zip(names, colours, strict=True)]
    panel = chart.panel(title, remark, chart.raster(codes, palette), marks)
    return Scene([[panel]], f"{result.name} over all sizes", key=dict(key if result.refused else key[1:]))


def size_picked(result: PairSweep | ModelSweep, x: float, y: float) -> Size:
    """The size that a click means: that of its label or dot, or the nearest on a thin line that tints it."""
    chart = SizeChart(result.sizes)
    cell = np.array(chart.cell_at(x, y))
    if tuple(cell) in _deepest_cells(_labelled(result)):  # the viewer reports a label as its anchor
        return result.sizes.size_at(*cell)
    if dotted := _dotted(result):
        distances = np.hypot(*(chart.middles(dotted) - (x, y)).T)
        if distances.min() <= _DOT_REACH * len(result.sizes.heights) * chart.to_panel.scale[0, 1]:
            return dotted[int(distances.argmin())]
    if isinstance(result, PairSweep):
        (top, left), (rows, columns) = cell - cell % chart.block, chart.block
        rarity = np.argsort(_by_rarity(result)).take(result.verdicts[top : top + rows, left : left + columns])
        rarest = np.argwhere(rarity == rarity.max()) + np.array([top, left])
        cell = rarest[np.abs(rarest - cell).sum(axis=1).argmin()]
    return result.sizes.size_at(*cell)


def _labelled(result: PairSweep | ModelSweep) -> NDArray[Any]:
    """The values whose regions get a name."""
    if isinstance(result, PairSweep):
        return result.verdicts
    return result.codes if result.quantity.is_amount else result.values


def _dotted(result: PairSweep | ModelSweep) -> Sequence[Size]:
    if isinstance(result, PairSweep):
        return result.examples
    return result.steepest.sizes[1:] if result.steepest else ()


def _by_rarity(result: PairSweep) -> list[Verdict]:
    """Every verdict: agreement, then the others from the commonest on. A block is tinted by its last."""
    counts = {region.verdict: region.count for region in result.regions}
    return sorted(Verdict, key=lambda verdict: (verdict is not Verdict.AGREE, -counts.get(verdict, 0)))


def _style(verdict: Verdict) -> Style:
    colour = _VERDICT_COLOURS[verdict]
    return Style(colour, colour, 1 if verdict else _AGREE_OPACITY, width=0.5)


def _tinted(result: PairSweep, by_rarity: Sequence[Verdict]) -> Floats:
    """A colour for each pair of a block's verdict and a size's own."""
    common = {region.verdict for region in result.regions if region.count > _RARE * len(result.sizes)}
    own = np.array([[*ramps.levels_of(_VERDICT_COLOURS[v]), 255 * _style(v).opacity] for v in by_rarity])
    strength = np.array([_COMMON_TINT if verdict in common else _RARE_TINT for verdict in by_rarity])
    tinted: Floats = own + strength[:, None, None] * (own[:, None] - own)
    tinted[:, 0, :3] = own[:, :3]  # agreement is nearly transparent, so it takes on the block's hue
    return tinted
