"""What the headings of a table and the keys of a record mean."""

import re
from collections.abc import Container, Iterable, Mapping
from functools import lru_cache
from itertools import chain
from typing import Any

from geomviz.formats.boxes.reading import FORMS, SIZE_FORMS, Angle, Form, Reading
from geomviz.geometry.shapes import ShapeKind

LABEL = (
    "label", "labels", "labelname", "classname", "classnames", "categoryname", "name", "class", "classes",
    "category", "categories", "classlabel", "textlabels", "object", "tag", "classid", "categoryid", "labelid",
    "cls", "predclasses", "detectionclasses", "tagname", "bboxeslabels", "tags", "displayname",
    "type", "text", "transcription", "rectexts",
)  # fmt: skip
SCORE = (
    "score", "scores", "confidence", "confidences", "conf", "probability", "prob", "detectionscores",
    "recscores",
)  # fmt: skip
PLACE = ("frame", "frameid", "page", "pagenum")
IMAGE = (
    "filename", "imagefilename", "image", "imagename", "imagepath", "imagefile", "file", "path", "img",
    "imgname", "imgpath", "filepath", "imageurl", "imageid", *PLACE,
)  # fmt: skip
IMAGE_SUFFIX = r"\.(?:jpe?g|png|webp|bmp|tiff?|gif|avif|heic)"
IMAGE_FILE = re.compile(f".{IMAGE_SUFFIX}$", re.IGNORECASE)

RECORD_FORMS = {form: Reading(format="records", order="xy", form=form) for form in FORMS}
_OPEN = Reading(format="records")
_QWEN = Reading(format="qwen", order="xy", form="corners", origin=0)
_GEMINI = Reading(format="gemini", order="yx", form="corners", units=1000, origin=0)
_FRACTIONS = Reading(units="fractions")

BOX_KEYS: dict[str, Reading] = {
    "bbox2d": _QWEN,
    "box2d": _GEMINI,
    **dict.fromkeys(("xyxy", "bboxxyxy", "boxxyxy", "ltrb", "tlbr", "recboxes"), RECORD_FORMS["corners"]),
    **dict.fromkeys(("ltwh", "tlwh"), RECORD_FORMS["corner-size"]),
    "cxcywh": RECORD_FORMS["centre-size"],
    "xyxyn": _FRACTIONS.over(RECORD_FORMS["corners"]),
    "xywhn": _FRACTIONS.over(RECORD_FORMS["centre-size"]),
    "detectionboxes": Reading(format="records", order="yx", form="corners"),
    "xywhr": Reading(angle="radians").over(RECORD_FORMS["centre-size"]),
    "xywhaabs": Reading(angle="degrees", angle_direction="anticlockwise").over(RECORD_FORMS["centre-size"]),
    "xywh": Reading(format="records", order="xy"),
    **dict.fromkeys(("bbox", "box", "boxes", "bboxes", "predboxes", "boundingbox", "rect"), _OPEN),
    **dict.fromkeys(("rectangle", "coordinates", "relativecoordinates"), _OPEN),
    "point2d": _QWEN,
    "point": _GEMINI,
}
"""The keys whose value is a whole box or point, the most telling first, and what each says of it."""
DISPUTED = {"bbox": FORMS, "rect": FORMS, "boundingbox": FORMS, "xywh": SIZE_FORMS, "x": SIZE_FORMS}
"""Names with several meanings: Ultralytics means the centre by "xywh", COCO the corner."""
ANGLE = ("angle", "rotation", "theta", "angledeg", "anglerad")
SHAPE_KEYS = {
    **dict.fromkeys(
        ("polygon", "polygons", "segmentation", "segments", "poly", "contour"), ShapeKind.POLYGON
    ),
    **dict.fromkeys(("boundingpolygon", "vertices", "points"), ShapeKind.POLYGON),
    "xyxyxyxy": ShapeKind.ROTATED,
    "polyline": ShapeKind.POLYLINE,
    **dict.fromkeys(("keypoints", "landmarks", "kps"), ShapeKind.KEYPOINTS),
}
VIA_SHAPES = ("regionshapeattributes", "shapeattributes")

_CORNERS = [
    ("xmin", "ymin", "xmax", "ymax"),
    ("minx", "miny", "maxx", "maxy"),
    ("x0", "y0", "x1", "y1"),
    ("x1", "y1", "x2", "y2"),
    ("left", "top", "right", "bottom"),
    ("xtl", "ytl", "xbr", "ybr"),
]
_CENTRES = [("cx", "cy"), ("xc", "yc"), ("xcenter", "ycenter"), ("centerx", "centery")]
_TOP_LEFTS = [("x", "y"), ("originx", "originy"), ("leftx", "topy"), *(names[:2] for names in _CORNERS)]
_SIDES = [("w", "h"), ("width", "height")]
_SETS: list[tuple[tuple[str, ...], Form]] = [
    *((tuple(f"{axis}{n + i}" for i in range(4) for axis in "xy"), "corners") for n in (0, 1)),
    *((names, "corners") for names in _CORNERS),
    *((centre + sides, "centre-size") for centre in _CENTRES for sides in _SIDES),
    *((corner + sides, "corner-size") for corner in _TOP_LEFTS for sides in _SIDES),
]
_PREFIXED = [
    (tuple(prefix + name for name in names), form)
    for prefix in ("bbox", "box", "bb", "")
    for names, form in _SETS
]
BOX_FIELDS = frozenset(name for names, _ in _PREFIXED for name in names)
_IMAGE_SIZES = [
    ("imagewidth", "imageheight"),
    ("imgwidth", "imgheight"),
    ("imgw", "imgh"),
    ("width", "height"),
]


ROLES = frozenset(
    chain(
        LABEL,
        SCORE,
        IMAGE,
        ANGLE,
        BOX_KEYS,
        SHAPE_KEYS,
        *_IMAGE_SIZES,
        *(names for names, _ in _SETS),
        ["skip"],
    )
)
"""What a user may call a column or a key."""


def plain(heading: Any) -> str:
    """A heading without its case, punctuation or bracketed unit: "X_min (px)" is "xmin"."""
    return _plain(str(heading)[:60])


@lru_cache(maxsize=1024)
def _plain(heading: str) -> str:
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", heading.lower()).replace("centre", "center")


def first_of(names: Iterable[str], present: Container[str]) -> str | None:
    return next((name for name in names if name in present), None)


def value_of(names: Iterable[str], record: Mapping[str, Any]) -> Any:
    return next((record[name] for name in names if name in record), None)


@lru_cache(maxsize=64)
def box_fields(present: frozenset[str]) -> tuple[tuple[str, ...], Form] | None:
    """The four fields that make a box, or the eight of a quadrilateral, and their form."""
    return next(((names, form) for names, form in _PREFIXED if present.issuperset(names)), None)


def size_fields(present: frozenset[str]) -> tuple[str, ...]:
    """The fields that hold the image's width and height, if any do."""
    box = box_fields(present)
    free = present.difference(box[0]) if box else present
    return next((names for names in _IMAGE_SIZES if free.issuperset(names)), ())


def label_text(value: Any) -> str:
    """A label as text. Class numbers often arrive as floats, and names in a list or a record."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return ", ".join(filter(None, map(label_text, value)))
    if isinstance(value, dict):
        return label_text(value_of(LABEL, {plain(key): item for key, item in value.items()}))
    if isinstance(value, float) and value.is_integer():
        return f"{value:.0f}"
    return str(value) if isinstance(value, int | float) else ""


def renamed(names: Iterable[Any], roles: Mapping[str, str]) -> list[str]:
    """Keys or headings under the user's roles for them. One whose role went to another is set aside."""
    taken = set(roles.values())
    return [
        roles.get(plain(name)) or (f"{name} of the file" if plain(name) in taken else name) for name in names
    ]


def angle_unit(title: str) -> Angle:
    """What a heading such as "angle (deg)" says."""
    return "degrees" if re.search("deg|°", title.lower()) else "radians" if "rad" in title.lower() else "auto"
