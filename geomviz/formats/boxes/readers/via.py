"""A region of the VGG Image Annotator, which its JSON and its CSV hold alike."""

from typing import Any

from geomviz.formats.boxes.fields import label_text
from geomviz.formats.boxes.nesting import has_keys
from geomviz.formats.boxes.packed import flattened
from geomviz.formats.boxes.rows import Rows
from geomviz.geometry.shapes import ShapeKind

_OUTLINES = {"polygon": ShapeKind.POLYGON, "polyline": ShapeKind.POLYLINE}
_SIDES = ("x", "y", "width", "height")


def add_region(rows: Rows, where: str, shape: Any, attributes: Any) -> None:
    """Rectangles are xywh. The annotator chooses the label's key, so it is the first that has a value."""
    if not isinstance(shape, dict) or not shape:
        return
    named = {key: _text(value) for key, value in attributes.items()} if isinstance(attributes, dict) else {}
    label, *others = [key for key in named if named[key]] or [""]
    rows.unused.update(others)
    label, kind = named.get(label, ""), label_text(shape.get("name")).strip()
    xs, ys = shape.get("all_points_x"), shape.get("all_points_y")
    if kind in _OUTLINES and isinstance(xs, list) and isinstance(ys, list):
        if len(xs) != len(ys):
            raise rows.refusal(where, f"the {kind} has {len(xs)} values of x and {len(ys)} of y")
        rows.add_shape(where, _OUTLINES[kind], flattened(zip(xs, ys, strict=True)), label)
    elif kind == "point":
        rows.add_shape(where, ShapeKind.POINT, [shape.get("cx"), shape.get("cy")], label)
    elif kind == "rect" or has_keys(shape, *_SIDES):
        rows.add(where, list(map(shape.get, _SIDES)), label, fields=_SIDES)
    else:
        rows.skipped[kind or "region"] += 1


def _text(value: Any) -> str:
    """Check boxes are saved as {"duck": true}."""
    return label_text([key for key in value if value[key]] if isinstance(value, dict) else value)
