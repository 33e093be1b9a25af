"""The SVG that the viewer lays over a panel's pictures."""

import io
from collections.abc import Iterable, Sequence
from functools import lru_cache

from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.transforms import Affine2D, Bbox

from geomviz.figures import theme
from geomviz.figures.arrange import Cell
from geomviz.figures.lettering import PlacedLabel, place_labels
from geomviz.figures.scene import Mark, Rect, Rects
from geomviz.figures.shapes import SWATCH, patches, swatch
from geomviz.figures.theme import Style
from geomviz.geometry.mapping import PointMap

_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


class _Overlay:
    def __init__(self, width: float, height: float, window: Rect) -> None:
        self._text = io.StringIO()
        self._renderer = RendererSVG(width, height, self._text, metadata=_NO_METADATA)
        self._downward = Affine2D().scale(1, -1).translate(0, height)
        self._window = Bbox.from_extents(window[0], height - window[3], window[2], height - window[1])

    def shapes(self, marks: Iterable[Mark], mapping: PointMap, role: str = "still") -> None:
        self._renderer.writer.start("g", attrib={"class": role})
        for patch in patches(marks, mapping):
            patch.set_transform(self._downward)
            patch.set_clip_box(self._window)
            patch.draw(self._renderer)
        self._renderer.writer.end("g")

    def label(self, label: PlacedLabel) -> None:
        """As real text, so that the browser finds a font for any script, in a group that keeps its size."""
        writer, (x1, y1, x2, y2) = self._renderer.writer, label.rect
        origin = "transform-origin:{:.2f}px {:.2f}px".format(*label.anchor)
        writer.start("g", attrib={"class": "label"}, style=origin)
        if label.chip:
            place = {"x": x1, "y": y1, "width": x2 - x1, "height": y2 - y1, "rx": 3}
            writer.element("rect", fill=label.chip, attrib={k: f"{v:.2f}" for k, v in place.items()})
        place = {"x": (x1 + x2) / 2, "y": (y1 + y2) / 2, "font-size": label.size}
        colour = "currentColor" if label.colour == theme.INK else label.colour
        writer.element("text", label.text, fill=colour, attrib={k: f"{v:.2f}" for k, v in place.items()})
        writer.end("g")

    def finish(self) -> str:
        self._renderer.finalize()
        svg = self._text.getvalue()
        return svg[svg.index("<svg") :]


def overlay(cell: Cell, moving: Sequence[Style] = ()) -> str:
    """The cell's marks. Each moving style gets a group whose paths the viewer fills in, frame by frame."""
    svg, to_stage = _Overlay(cell.width, cell.height, cell.window), cell.to_stage
    svg.shapes(cell.panel.marks, to_stage)
    for style in moving:
        svg.shapes([Rects([0, 0, 0, 0], style)], to_stage, role="moving")
    for label in place_labels(cell.panel.marks, to_stage, cell.stage):
        svg.label(label)
    return svg.finish()


@lru_cache(maxsize=128)
def swatch_svg(kind: str, style: Style) -> str:
    svg = _Overlay(*SWATCH, (0, 0, *SWATCH))
    svg.shapes([swatch(kind, style)], PointMap.of())
    return svg.finish()
