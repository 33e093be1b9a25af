"""A range of sizes as a panel: its axes, its blocks, and names in its regions."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geomviz.core.arrays import Bytes, Floats
from geomviz.features.compare.sizes import Size, SizeRange
from geomviz.figures import theme
from geomviz.figures.charts import round_ticks
from geomviz.figures.marks import as_rect
from geomviz.figures.scene import Labels, Mark, Panel, Picture, Raster, Rect, Rects, image_of
from geomviz.geometry.mapping import PointMap
from geomviz.pixels.photo import PREVIEW_SIDE

if TYPE_CHECKING:
    from PIL.Image import Image


_BLOCKS = 400
"""Along each side. A block is at least a pixel on screen, so a tint over a whole block always shows."""
_SAMPLES = 120
_MOST_LABELS = 40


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
        cells = list(deepest_cells(values))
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


def deepest_cells(values: NDArray[Any]) -> Iterator[tuple[int, int]]:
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
