"""A tensor as planes and as two runs of memory, and a photo as each wrong reading shows it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import TYPE_CHECKING

import numpy as np

from geomviz.core.words import size_text
from geomviz.features.layout.analysis import Element, LayoutResult, rgb_rows
from geomviz.figures import theme
from geomviz.figures.arrange import SCREEN
from geomviz.figures.marks import frame_of, photo_marks
from geomviz.figures.scene import Labels, Lines, Mark, Panel, Picture, Raster, Rects, Scene, image_of
from geomviz.figures.theme import Style
from geomviz.geometry.layout import Order, misread
from geomviz.pixels.photo import PREVIEW_SIDE, Photo

if TYPE_CHECKING:
    from PIL.Image import Image

_CHANNEL_COLOURS = (theme.RED, theme.TEAL, theme.BLUE, theme.ORANGE, theme.GREY, theme.YELLOW)
_CHOSEN = Style(theme.PURPLE, width=3)
_CELL_PIXELS = 24
_PLANE_GAP = 2
_RUN_TOPS = (0.0, 3.2)
_MOST_PLANES, _MOST_ROWS, _MOST_COLUMNS = 4, 5, 8

Cells = dict[tuple[float, float], Element]
"""The element in each unit square, by its top left corner."""


@dataclass(frozen=True)
class _Axis:
    """The indices that are drawn along an axis, and where. What is left out takes `gap` cells."""

    places: dict[int, float]

    @classmethod
    def capped(cls, size: int, chosen: int, most: int, gap: float = 1) -> "_Axis":
        """All of a short axis. Of a long one, its ends and what is around the chosen index."""
        reach = size if size <= most else max(1, int(most - 2 * gap) // 3)
        middle = range(chosen - reach // 2, chosen - reach // 2 + reach) if size > most else ()
        shown = sorted(i for i in {*range(reach), *middle, *range(size - reach, size)} if 0 <= i < size)
        steps = [1 + gap * (after > before + 1) for before, after in pairwise(shown)]
        return cls(dict(zip(shown, np.cumsum([0, *steps]).tolist(), strict=True)))

    @property
    def length(self) -> float:
        return max(self.places.values()) + 1

    def gaps(self) -> dict[float, int]:
        """How many are left out, by the middle of each gap."""
        pairs = pairwise(self.places.items())
        return {(start + end + 1) / 2: j - i - 1 for (i, start), (j, end) in pairs if j > i + 1}


def layout_scene(result: LayoutResult, width: int = SCREEN[0]) -> Scene:
    """`width`, in screen pixels, decides how many cells of memory are drawn."""
    show, photo = result.show, result.photo
    title = "NCHW and NHWC: N={}, C={}, H={}, W={}".format(*result.shape)
    if photo and show == "misread":
        return Scene([_misread_panels(photo)], "One layout read as the other")
    if photo and show == "stride":
        return Scene([_stride_panels(photo, result.row_padding)], "A wrong row stride")
    rows = [[_planes_panel(result)], [_runs_panel(result, width)]]
    if photo and show == "all":
        photos = [*_misread_panels(photo), _sheared_panel(photo, result.row_padding, is_thumbnail=True)]
        return Scene([*rows, photos], title, heights=(1, 1.15, 1.3))
    return Scene(rows, title)


def element_at(result: LayoutResult, pick: str, x: float, y: float, width: int = SCREEN[0]) -> Element | None:
    """The element drawn at a point of the panel that reports clicks as `pick`."""
    cells = _planes(result)[0] if pick == "planes" else _runs(result, width)[0]
    return next((one for (left, top), one in cells.items() if 0 <= x - left < 1 and 0 <= y - top < 1), None)


def _planes(result: LayoutResult) -> tuple[Cells, list[_Axis], float]:
    """The cells of the chosen image, its channel, row and column axes, and the distance between planes."""
    limits = zip(result.shape[1:], result.element[1:], (_MOST_PLANES, _MOST_ROWS, _MOST_COLUMNS), strict=True)
    axes = [_Axis.capped(*limit, gap=gap) for limit, gap in zip(limits, (0.4, 1, 1), strict=True)]
    pitch = axes[2].length + _PLANE_GAP
    places = product(*(axis.places.items() for axis in axes))
    cells = {(p * pitch + x, y): (result.element[0], c, h, w) for (c, p), (h, y), (w, x) in places}
    return cells, axes, pitch


def _planes_panel(result: LayoutResult) -> Panel:
    cells, (channels, rows, columns), pitch = _planes(result)
    lefts = {c: place * pitch for c, place in channels.places.items()}
    omitted = [(left + x, rows.length / 2) for left in lefts.values() for x in columns.gaps()]
    omitted += [(left + columns.length / 2, y) for left in lefts.values() for y in rows.gaps()]
    omitted += [(place * pitch - _PLANE_GAP / 2, rows.length / 2) for place in channels.gaps()]
    batch, *sizes = result.shape
    n, _, _, chosen = result.element
    numbered = [chosen, *columns.places]
    at_c = [(left + columns.length / 2, rows.length + 0.1) for left in lefts.values()]
    at_h = [(-0.2, y + 0.5) for y in rows.places.values()]
    at_w = [(columns.places[w] + 0.5, -0.1) for w in numbered]
    marks = [
        *_cell_marks(result, cells, by_channel=False),
        Labels(at_c, [f"c = {c}" for c in lefts], align=(0.5, 0), size=11),
        Labels(at_h, [f"h={h}" for h in rows.places], align=(1, 0.5), size=10),
        Labels(at_w, [*map(str, numbered)], align=(0.5, 1), size=10),
        Labels(omitted, ["…"] * len(omitted)),
    ]
    subtitle = "{}×{}×{} (C×H×W)".format(*sizes) + f" at n = {n}, one of {batch} images" * (batch > 1)
    extent = (0, 0, channels.length * pitch - _PLANE_GAP, rows.length)
    return Panel("The tensor", extent, marks, subtitle, margin=(48, 16, 48, 18), pick="planes")


def _runs(result: LayoutResult, width: int) -> tuple[Cells, list[_Axis]]:
    most = width // _CELL_PIXELS - 3
    axes = [_Axis.capped(one.nbytes, one.offset(*result.element), most, gap=3) for one in result.layouts]
    cells = {}
    for layout, axis, top in zip(result.layouts, axes, _RUN_TOPS, strict=True):
        for index, x in axis.places.items():
            at = layout.indices(index)
            cells[x, top] = (at["n"], at["c"], at["h"], at["w"])
    return cells, axes


def _runs_panel(result: LayoutResult, width: int) -> Panel:
    cells, axes = _runs(result, width)
    (planar, interleaved), (above, below) = result.layouts, axes

    def links(elements: Iterable[Element]) -> list[tuple[float, ...]]:
        offsets = ((planar.offset(*element), interleaved.offset(*element)) for element in elements)
        ends = ((above.places.get(i), below.places.get(j)) for i, j in offsets)
        return [(a + 0.5, 1, b + 0.5, _RUN_TOPS[1]) for a, b in ends if a is not None and b is not None]

    marks = [Lines(links(set(cells.values())), theme.GUIDE), Lines(links([result.element]), _CHOSEN)]
    labels: list[Mark] = []
    for layout, axis, top in zip(result.layouts, axes, _RUN_TOPS, strict=True):
        indices, gaps = [layout.offset(*result.element), *axis.places], axis.gaps()
        y, align = (top + 1.15, (0.5, 0.0)) if top else (-0.15, (0.5, 1.0))
        labels += [
            Labels([(-0.3, top + 0.5)], [layout.order], align=(1, 0.5)),
            Labels([(axis.places[i] + 0.5, y) for i in indices], [f" {i} " for i in indices], align, size=10),
            Labels([(x, top + 0.5) for x in gaps], [f"+{omitted:,}" for omitted in gaps.values()], size=10),
        ]
    extent = (0, 0, max(axis.length for axis in axes), _RUN_TOPS[1] + 1)
    subtitle = "both orders, by index" + "; +n is n more elements" * bool(above.gaps())
    every = [*marks, *_cell_marks(result, cells, by_channel=True), *labels]
    return Panel("In memory", extent, every, subtitle, margin=(48, 18, 16, 18), pick="runs")


def _cell_marks(result: LayoutResult, cells: Cells, by_channel: bool) -> list[Mark]:
    """Cells tinted by channel. Each holds its NCHW index, or if that is too long, perhaps its channel."""
    planar = result.layouts[0]
    corners, elements = np.array(list(cells)), list(cells.values())
    rects = np.hstack([corners, corners + 1])
    tints = np.array([c % len(_CHANNEL_COLOURS) for _, c, _, _ in elements])
    short = planar.nbytes <= 1000
    texts = [str(planar.offset(*one)) if short else f"c{one[1]}" * by_channel for one in elements]
    styles = [Style(hue, hue, 0.25, width=0.75) for hue in _CHANNEL_COLOURS]
    return [
        *(Rects(rects[tints == n], style) for n, style in enumerate(styles)),
        Rects(rects[[one == result.element for one in elements]], _CHOSEN, "Traced element"),
        Labels(corners + 0.5, texts, size=10),
    ]


def _misread_panels(photo: Photo) -> list[Panel]:
    return [
        Panel("Read rightly", frame_of(photo.size), photo_marks(photo), size_text(photo.size)),
        _misread_panel(photo, "NCHW read as NHWC", "planes taken for pixels", "NCHW", "NHWC"),
        _misread_panel(photo, "NHWC read as NCHW", "pixels taken for planes", "NHWC", "NCHW"),
    ]


def _stride_panels(photo: Photo, row_padding: int) -> list[Panel]:
    buffer, (width, height) = rgb_rows(photo.size, row_padding), photo.size
    stride, used = buffer.row_stride, buffer.row_bytes
    marks = [*photo_marks(photo), Rects((width, 0, stride / 3, height), theme.PADDING, "Row padding")]
    rows = f"rows of {used:,} + {row_padding:,} bytes"
    return [Panel("The buffer", (0, 0, stride / 3, height), marks, rows), _sheared_panel(photo, row_padding)]


def _sheared_panel(photo: Photo, row_padding: int, is_thumbnail: bool = False) -> Panel:
    """The shear looks the same at any size, and its stripes are slow to decode, so a thumbnail has fewer."""
    buffer = rgb_rows(photo.size, row_padding)
    strides = f"stride {buffer.row_bytes:,} for {buffer.row_stride:,}"
    shrink = 2 if is_thumbnail and max(photo.size) > PREVIEW_SIDE else 1
    return _misread_panel(photo, "Row padding ignored", strides, "NHWC", "NHWC", row_padding, shrink)


def _misread_panel(
    photo: Photo, title: str, subtitle: str, written: Order, read: Order, padding: int = 0, shrink: int = 1
) -> Panel:
    def seen(image: "Image") -> "Image":
        rows = rgb_rows(image.size)
        layouts = replace(rows, order=written, row_padding=padding), replace(rows, order=read)
        return image_of(misread(np.asarray(image), *layouts))

    key, frame = (photo.key, written, read, padding, shrink), frame_of(photo.size)
    raster = Raster(
        key, photo.size, lambda: seen(photo.image()), lambda: seen(photo.preview().reduce(shrink))
    )
    return Panel(title, frame, [Picture(raster, frame), Rects(frame, theme.FRAME)], subtitle)
