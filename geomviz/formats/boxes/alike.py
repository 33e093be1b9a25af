"""Records that differ only in their values, which are taken a column at a time.

Each holds one box, or all the boxes of a named image. The first is walked, which settles what the keys say.
A score, and keys that are not read, may be there or not.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

import msgspec

from geomviz.formats.boxes.enclosing import is_result
from geomviz.formats.boxes.fields import IMAGE_FILE, PLACE, label_text, plain
from geomviz.formats.boxes.keys import Keys, keys_of
from geomviz.formats.boxes.long_json import Batch
from geomviz.formats.boxes.packed import flattened

_FEWEST = 5
_NUMBERS = {int, float}
_SCALARS = {int, float, str, bool}
_NULL: set[type] = {type(None)}
_MOST_KEYS = 64
_TELLING = ("categoryid", "detectionid", "regionattributes", "data")
"""Plain names of keys that change how the rest of a record is read."""

_Columns = dict[str, list[Any]]


class Alike(NamedTuple):
    numbers: list[Any]
    """Four for each box."""
    labels: Sequence[str]
    scores: Sequence[Any]
    images: Sequence[str] = ()
    """For each record, if they name any."""
    sizes: Sequence[list[Any]] = ()
    """The column of widths and that of heights, if any."""
    totals: Sequence[int] = ()
    """How many boxes each record holds, if they are images' records."""
    unused: Sequence[str] = ()
    """The keys that only some boxes have, and that are not read."""


class _Unlike(Exception):
    pass


class ColumnDecoder:
    """Decodes records that have no keys but these. Making no dictionaries, it is twice as quick."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = frozenset(names)
        self._fields = {f"field{place}": name for place, name in enumerate(self.names)}

    @cached_property
    def _kind(self) -> type:
        fields = [(field, Any, None) for field in self._fields]
        return msgspec.defstruct("Record", fields, rename=self._fields, forbid_unknown_fields=True, gc=False)

    def columns(self, batch: Batch) -> _Columns:
        """Empty if the records have other keys, or if msgspec cannot spell one."""
        with suppress(msgspec.ValidationError, ValueError):
            if 0 < len(self.names) <= _MOST_KEYS and batch.total >= _FEWEST:
                records = batch.decoded(self._kind)
                columns = zip(*map(msgspec.structs.astuple, records), strict=True)
                return dict(zip(self._fields.values(), map(list, columns), strict=True))
        return {}


def alike(records: list[Any] | _Columns) -> Alike | None:
    """All but the first; None unless each says of the file just what the first does."""
    with suppress(_Unlike, KeyError):
        _require(isinstance(records, dict) or len(records) >= _FEWEST)
        keys, columns = _keyed(records) if isinstance(records, dict) else _columns(records)
        if is_result({name: column[0] for name, column in columns.items()}, keys):
            boxes, totals = _of_images(keys, columns)
        else:
            boxes, totals = _boxes(keys, columns), []
        images = list(map(str.strip, _texts(columns[keys.images[0]]))) if keys.images else []
        sizes = [columns[side] for side in keys.size]
        _require(all(images) and all(_kinds(side) <= _NUMBERS and all(side) for side in sizes))
        for name in keys.files if images else ():
            _require(set(images).isdisjoint(cell.strip() for cell in columns[name] if isinstance(cell, str)))
        walked = totals[0] if totals else 1
        numbers, labels, scores = boxes.numbers[4 * walked :], boxes.labels[walked:], boxes.scores[walked:]
        sizes = [side[1:] for side in sizes]
        return Alike(numbers, labels, scores, images[1:], sizes, totals[1:], boxes.unused)
    return None


def _require(condition: object) -> None:
    if not condition:
        raise _Unlike


def _kinds(column: list[Any]) -> set[type]:
    return set(map(type, column))


def _texts(column: list[Any]) -> list[str]:
    kinds = _kinds(column)
    _require(kinds <= _SCALARS)
    return column if kinds == {str} else list(map(label_text, column))


def _columns(records: list[Any]) -> tuple[Keys, _Columns]:
    """With None where a record lacks a key."""
    _require(_kinds(records) == {dict} and len(given := set[str]().union(*records)) <= _MOST_KEYS)
    return _keyed({name: list(map(dict.get, records, repeat(name))) for name in given})


def _keyed(columns: _Columns) -> tuple[Keys, _Columns]:
    """No value may decide how a box is read or which key names the image."""
    columns = dict(sorted(columns.items()))
    names = tuple(
        name for name, column in columns.items() if column[0] is not None or _kinds(column) != _NULL
    )
    keys = keys_of(names)
    _require(len(set(map(plain, names))) == len(names) and not any(map(IMAGE_FILE.search, names)))
    _require(not (keys.shapes or keys.via or keys.stated_form or keys.angle or "prefix" in names))
    _require(not (keys.box == "box" and "confidence" in keys.spelt) and keys.label != "tags")
    _require(not (keys.box or "").startswith("point") and not any(plain(n) in PLACE for n in keys.images[:1]))
    return keys, {name: columns[name] for name in names}


def _boxes(keys: Keys, columns: _Columns) -> Alike:
    """From columns with a row for each box."""
    if box := keys.box and keys.spelt[keys.box]:
        _require(_kinds(columns[box]) == {list} and set(map(len, columns[box])) == {4})
        numbers = flattened(columns[box])
        _require(_kinds(numbers[::4]) <= _NUMBERS)
    else:
        _require(len(keys.numbers) == 4)
        numbers = flattened(zip(*(columns[name] for name in keys.numbers), strict=True))
    checked = (box, keys.label, *keys.size, *keys.images[:1])
    kinds = {name: _kinds(column) for name, column in columns.items() if name not in checked}
    optional = [name for name in kinds if kinds[name] >= _NULL]
    nested = [name for name in kinds if not kinds[name] <= _SCALARS | _NULL]
    for name in optional + nested:
        _require(name not in keys.used or (name == keys.score and name not in nested))
        _require(plain(name) not in _TELLING and name not in (*keys.images, *keys.class_maps))
    if keys.score in optional:  # Nothing may take its place, and Roboflow's boxes are told by it.
        _require(not keys_of(tuple(name for name in columns if name != keys.score)).score)
    _require(not (keys.numbers and keys.spelt.get("confidence") in optional))
    for name in nested:
        _require_no_boxes(columns[name], kinds[name])
    _require_no_files(keys, {name: columns[name] for name in kinds})
    labels = _texts(columns[keys.label]) if keys.label else [""] * (len(numbers) // 4)
    _require(keys.label not in keys.files or not any(map(IMAGE_FILE.search, set(labels))))
    return Alike(
        numbers, labels, columns[keys.score] if keys.score else (), unused=[*{*optional} - {keys.score}]
    )


def _require_no_files(keys: Keys, columns: _Columns) -> None:
    for name in columns.keys() & keys.files:
        texts = _texts([cell for cell in columns[name] if cell is not None])
        _require(not any(map(IMAGE_FILE.search, set(texts))))


def _require_no_boxes(values: list[Any], kinds: set[type]) -> None:
    """Nor anything about an image, at any depth. `kinds` are the types of the values."""
    if list in kinds:
        items = flattened(values if len(kinds) == 1 else [one for one in values if type(one) is list])
        _require((inner := _kinds(items)) <= _SCALARS | _NULL | {dict})
        _require_no_boxes(items, inner)
    if dict in kinds:
        keys, columns = _columns(values if len(kinds) == 1 else [one for one in values if type(one) is dict])
        _require(not (keys.box or keys.numbers or keys.images or keys.size))
        _require_no_files(keys, columns)
        for column in columns.values():
            _require_no_boxes(column, _kinds(column))


def _of_images(keys: Keys, columns: _Columns) -> tuple[Alike, list[int]]:
    """Their boxes are in lists side by side, or under one key: as records, or again in such lists."""
    lists = {name: column for name, column in columns.items() if isinstance(column[0], list | dict)}
    rest = {name: column for name, column in columns.items() if name not in lists}
    _require(keys.images and not any("" in column for column in rest.values()))
    _require(all(_kinds(column) <= _SCALARS for column in rest.values()))
    _require_no_files(keys, rest)
    if not keys.box:
        _require(len(lists) == 1 and not (keys.label or keys.score))
        (held,) = lists.values()
        are_records = _kinds(held) == {list}
        keys, lists = _columns(flattened(held) if are_records else held)
        _require(not (keys.images or keys.size) and lists.keys().isdisjoint(columns.keys() - {"id"}))
        if are_records:
            return _boxes(keys, lists), list(map(len, held))
    _require(keys.box and all(_kinds(column) == {list} for column in lists.values()))
    totals, *others = (list(map(len, column)) for column in lists.values())
    _require(all(other == totals for other in others))
    lists = {name: flattened(column) for name, column in lists.items()}
    _require(all(_kinds(lists[name]) <= _SCALARS for name in lists.keys() - {keys.spelt[keys.box or ""]}))
    return _boxes(keys, lists), totals
