"""The SVG that the viewer lays over a panel's pictures."""

import io
from collections.abc import Iterable, Sequence
from functools import lru_cache
from html import escape
from typing import Any

import msgspec
import numpy as np
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from geomviz.figures import theme
from geomviz.figures.arrange import Cell
from geomviz.figures.lettering import PlacedLabel, place_labels
from geomviz.figures.scene import Mark, Rect, Rects
from geomviz.figures.shapes import SWATCH, Pen, Rectangles, paths, swatch
from geomviz.figures.theme import Style
from geomviz.geometry.mapping import PointMap

_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


class _Renderer(RendererSVG):
    def _convert_path(self, path: Path, *given: Any, **named: Any) -> Any:
        """Rectangles in half of matplotlib's text and time. Their coordinates are the SVG's already."""
        if not isinstance(path, Rectangles):
            return super()._convert_path(path, *given, **named)  # type: ignore[no-untyped-call]
        numbers = np.reshape(path.vertices, (-1, 10))[:, [0, 1, 2, 5, 0]]
        texts = msgspec.json.encode(numbers.ravel().tolist())[1:-1].decode().split(",")
        return "M%s %sH%sV%sH%sz" * len(numbers) % tuple(texts)


class _Overlay:
    def __init__(self, width: float, height: float, window: Rect) -> None:
        self._text = io.StringIO()
        renderer: type[RendererSVG] = _Renderer
        self._renderer = renderer(width, height, self._text, metadata=_NO_METADATA)
        self._downward = Affine2D().scale(1, -1).translate(0, height)
        x1, y1, x2, y2 = window
        self._clip, writer = "window_{:.2f}_{:.2f}_{:.2f}_{:.2f}".format(*window), self._renderer.writer
        writer.start("clipPath", id=self._clip)
        writer.element("path", d=f"M{x1:.2f} {y1:.2f}H{x2:.2f}V{y2:.2f}H{x1:.2f}Z")
        writer.end("clipPath")

    def shapes(self, marks: Iterable[Mark], mapping: PointMap, role: str = "still") -> None:
        self._renderer.writer.start("g", attrib={"class": role, "clip-path": f"url(#{self._clip})"})
        for path, pen in paths(marks, mapping):
            self._renderer.draw_path(_context(pen), path, self._downward, pen.fill)
        self._renderer.writer.end("g")

    def finish(self, labels: Iterable[PlacedLabel] = ()) -> str:
        self._renderer.finalize()
        svg = self._text.getvalue()
        # Its style sheet would have the browser restyle the whole viewer. `viewer.css` has the rule.
        opening, shapes = (
            svg[svg.index("<svg") : svg.index("<defs>")],
            svg[svg.index("<clipPath") : svg.rindex("</svg>")],
        )
        return f"{opening}{shapes}{''.join(map(_label, labels))}</svg>"


def _label(label: PlacedLabel) -> str:
    """As real text, so that the browser finds a font for any script, in a group that keeps its size."""
    (x1, y1, x2, y2), (x, y) = label.rect, label.anchor
    colour = "currentColor" if label.colour == theme.INK else escape(label.colour)
    chip = label.chip and (
        f'<rect x="{x1:.2f}" y="{y1:.2f}" width="{x2 - x1:.2f}" height="{y2 - y1:.2f}" rx="3" '
        f'fill="{escape(label.chip)}"/>'
    )
    return (
        f'<g class="label" style="transform-origin:{x:.2f}px {y:.2f}px">{chip or ""}'
        f'<text x="{(x1 + x2) / 2:.2f}" y="{(y1 + y2) / 2:.2f}" font-size="{label.size:.2f}" fill="{colour}">'
        f"{escape(label.text)}</text></g>"
    )


@lru_cache(maxsize=512)
def _context(pen: Pen) -> GraphicsContextBase:
    """A patch for each path would take longer to make than to draw."""
    context = GraphicsContextBase()
    context.set_foreground(pen.colour, isRGBA=True)
    context.set_linewidth(pen.width)
    context.set_joinstyle(pen.join)
    context.set_dashes(0, pen.dash)
    context.set_hatch(pen.hatch)
    context.set_hatch_color(pen.colour)
    return context


def overlay(cell: Cell, moving: Sequence[Style] = ()) -> str:
    """The cell's marks. Each moving style gets a group whose paths the viewer fills in, frame by frame."""
    svg, to_stage = _Overlay(cell.width, cell.height, cell.window), cell.to_stage
    svg.shapes(cell.panel.marks, to_stage)
    for style in moving:
        svg.shapes([Rects([0, 0, 0, 0], style)], to_stage, role="moving")
    return svg.finish(place_labels(cell.panel.marks, to_stage, cell.stage))


@lru_cache(maxsize=128)
def swatch_svg(kind: str, style: Style) -> str:
    svg = _Overlay(*SWATCH, (0, 0, *SWATCH))
    svg.shapes([swatch(kind, style)], PointMap.of())
    return svg.finish()
