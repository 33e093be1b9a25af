"""Records of one box each that differ only in their values, which are taken a column at a time."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from geomviz.formats.boxes.fields import IMAGE_FILE, PLACE, label_text, plain
from geomviz.formats.boxes.keys import Keys, keys_of

_FEWEST = 5
_NUMBERS = {int, float}
_SCALARS = {int, float, str, bool}


class Alike(NamedTuple):
    numbers: list[Any]
    """Four for each box."""
    labels: Sequence[str]
    scores: Sequence[Any]
    images: list[tuple[Any, ...]]
    """For each box, its image's name and perhaps size; empty if the records name none."""


def alike(records: list[Any]) -> Alike | None:
    """All but the first; None unless each says of the file just what the first does."""
    if len(records) < _FEWEST or set(map(type, records)) != {dict}:
        return None
    names = tuple(records[0])
    keys = keys_of(names)
    if not _is_simple(keys) or list(map(tuple, records)).count(names) < len(records):
        return None
    cells = list(chain.from_iterable(map(dict.values, records)))
    columns = {name: cells[place :: len(names)] for place, name in enumerate(names)}
    kinds = {name: set(map(type, column)) for name, column in columns.items()}
    if keys.box:
        boxes = columns[name := keys.spelt[keys.box]]
        if kinds.pop(name) != {list} or set(map(len, boxes)) != {4}:
            return None
        numbers = list(chain.from_iterable(boxes))
        if not set(map(type, numbers[::4])) <= _NUMBERS:
            return None
    else:
        numbers = list(chain.from_iterable(zip(*map(columns.get, keys.numbers), strict=True)))  # type: ignore[arg-type]
    if not all(own <= _SCALARS for own in kinds.values()):
        return None
    if not all(kinds[side] <= _NUMBERS and all(columns[side]) for side in keys.size):
        return None

    def texts(name: str) -> list[str]:
        return columns[name] if kinds[name] == {str} else list(map(label_text, columns[name]))

    named = [texts(name) for name in keys.images[:1]]
    if not all(map(all, named)) or any(any(map(IMAGE_FILE.search, {*texts(name)})) for name in keys.files):
        return None
    images = list(zip(*named, *(columns[side] for side in keys.size), strict=True)) if named else []
    labels = texts(keys.label) if keys.label else [""] * len(records)
    if keys.label in keys.files and named and any(map(str.__eq__, labels, named[0])):
        return None
    return Alike(numbers[4:], labels[1:], columns[keys.score][1:] if keys.score else (), images[1:])


def _is_simple(keys: Keys) -> bool:
    """Whether no value decides how the box is read, or which key names the image."""
    if keys.shapes or keys.via or keys.stated_form or keys.angle or "prefix" in keys.spelt:
        return False
    if (keys.box == "box" and "confidence" in keys.spelt) or (keys.box or "").startswith("point"):
        return False
    by_place = any(plain(name) in PLACE for name in keys.images[:1])
    return not by_place and bool(keys.box or len(keys.numbers) == 4)
