"""Maps over image sizes: where two recipes differ, or what one recipe does.

A map has more sizes than the screen has pixels. So that a line one size wide still shows, the block around
it is tinted; the sizes on the line keep their full colour, which tells them apart when zoomed in.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bytes, Floats
from geomviz.core.words import percent, size_text
from geomviz.features.compare.model_sweep import ModelSweep
from geomviz.features.compare.pair_sweep import VERDICT_NAMES, PairSweep
from geomviz.features.compare.size_chart import SizeChart, deepest_cells
from geomviz.features.compare.sizes import Size
from geomviz.figures import ramps, theme
from geomviz.figures.scene import Dots, Labels, Mark, Scene
from geomviz.figures.theme import Style
from geomviz.geometry.disagreement import Verdict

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
    if tuple(cell) in deepest_cells(_labelled(result)):  # the viewer reports a label as its anchor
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
