"""What each key of a record is for. It is worked out once for all the records that have the same keys."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from geomviz.formats.boxes import fields
from geomviz.formats.boxes.long_json import LongObject
from geomviz.formats.boxes.reading import SIZE_FORMS, Form
from geomviz.geometry.shapes import ShapeKind

_FORM_KEYS = ("format", "boxformat", "bboxformat", "bboxmode")
_ABOUT_IMAGE = ("imagesize", "imgsize", "imageinfo", "image", "size", "meta", "metadata")
_CLASS_MAPS = ("classmap", "id2label", "labelmap", "names", "classnames", "classes", "categories", "labels")
_FILES, _ADDRESSES = ("name", "sourceref", "inputpath"), ("id", "url", "uri")
LISTS_OF_BOXES = ("detections", "predictions", "objects", "annotations", "instances")
_MEANINGFUL = fields.ROLES.union(
    (*fields.BOX_FIELDS, *fields.VIA_SHAPES, "regionattributes", "detectionid", *LISTS_OF_BOXES),
    (*_FORM_KEYS, *_ABOUT_IMAGE, *_CLASS_MAPS, *_FILES, *_ADDRESSES),
)


@dataclass(frozen=True)
class Keys:
    """Keys as the file spells them; None or empty where the record has no such key."""

    spelt: dict[str, str]
    """Those that have a meaning, by their plain names."""
    label: str | None
    score: str | None
    angle: str | None
    images: tuple[str, ...]
    """Those that name an image."""
    files: tuple[str, ...]
    """Those that name an image if their value looks like its file."""
    size: tuple[str, ...]
    numbers: tuple[str, ...]
    """A key for each of the box's four numbers, or eight."""
    form: Form
    box: str | None
    """The plain name of the key that holds a whole box or point."""
    stated_form: str | None
    shapes: tuple[tuple[str, ShapeKind], ...]
    via: str | None
    used: frozenset[str | None]
    """Those that have a part in this record's own box."""
    about_image: tuple[str, ...]
    """Those that may hold a record with the image's size."""
    class_maps: tuple[str, ...]
    """Those that may name the classes."""


def keys_in(record: dict[str, Any]) -> Keys:
    """A long record may have a key for each of a million images."""
    return keys_of(tuple(filter(_has_meaning, record) if isinstance(record, LongObject) else record))


def _has_meaning(name: str) -> bool:
    return fields.plain(name) in _MEANINGFUL


@lru_cache(maxsize=256)
def keys_of(names: tuple[str, ...]) -> Keys:
    spelt = {fields.plain(name): name for name in filter(_has_meaning, names)}
    present = frozenset(spelt)

    def every(choices: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(spelt[choice] for choice in choices if choice in spelt)

    def first(choices: tuple[str, ...]) -> str | None:
        return next(iter(every(choices)), None)

    numbers, form = fields.box_fields(present) or ((), "auto")
    box = None if numbers else fields.first_of(fields.BOX_KEYS, spelt)
    label, score, via, stated = map(first, (fields.LABEL, fields.SCORE, fields.VIA_SHAPES, _FORM_KEYS))
    box_form = fields.BOX_KEYS[box].form if box else form
    angle = first(fields.ANGLE) if box_form in SIZE_FORMS or box == "xywh" else None
    shapes = tuple((spelt[name], kind) for name, kind in fields.SHAPE_KEYS.items() if name in spelt)
    images, size = every(fields.IMAGE), every(fields.size_fields(present))
    used = {label, score, angle, via, stated, spelt.get(box or ""), *images[:1], *every(numbers)}
    used |= {spelt.get("regionattributes")}
    used |= {name for name, _ in shapes} | set(size if images else ())
    return Keys(
        spelt,
        label,
        score,
        angle,
        images,
        every(_FILES if numbers or box else _FILES + _ADDRESSES),
        size,
        every(numbers),
        form,
        box,
        stated,
        shapes,
        via,
        frozenset(used),
        every(_ABOUT_IMAGE),
        every(_CLASS_MAPS),
    )
