"""The fields of a JSON value that its reader does not use. Those inside such a field are not named again."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import reduce
from operator import or_
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

import msgspec

from geomviz.formats.boxes.fields import IMAGE_FILE
from geomviz.formats.boxes.long_json import Batch, LongList, converted
from geomviz.formats.boxes.nesting import gathered

T = TypeVar("T")
_Others = dict[type, dict[str, None]]
"""For each struct, the keys that it has no field for, in the file's order."""
_Test = Callable[[Any], object]

_NESTED = (list, dict)
_MOST_KEYS = 200


def unused_in(value: Any, is_used: Callable[[str], object], is_wanted: _Test) -> set[str]:
    """Not those that are empty, name an image, or lead to a record that `gathered` would give."""
    around = set[str]()
    return set(_unused(value, is_used, is_wanted, around)) - around


def _unused(held: Any, is_used: _Test, is_wanted: _Test, around: set[str]) -> Iterator[str]:
    """It adds to `around` the keys that lead to a wanted record."""
    if isinstance(held, list):
        for item in held:
            if isinstance(item, _NESTED):
                yield from _unused(item, is_used, is_wanted, around)
    elif isinstance(held, dict):
        for name, item in held.items():
            key = str(name)  # A printout may have numbers.
            if key in around or is_used(key) or IMAGE_FILE.search(key):
                if isinstance(item, _NESTED):
                    yield from _unused(item, is_used, is_wanted, around)
            elif isinstance(item, _NESTED) and any(gathered(item, is_wanted)):
                around.add(key)
                yield from _unused(item, is_used, is_wanted, around)
            elif item not in (None, "", [], {}) and not _names_image(item):
                yield key


def _names_image(item: Any) -> bool:
    return isinstance(item, str) and bool(IMAGE_FILE.search(item[-9:]))


def converted_noting(items: Iterable[Any], kind: type[T], unused: set[str]) -> Iterator[T]:
    """As `converted`, and it adds to `unused` the keys that the structs have no field for.

    Only a batch with a new key is looked through: the others decode as a type that allows no more.
    """
    others, closed = _Others(), None
    passed_over = msgspec.Raw if isinstance(items, LongList) else Any  # Only text can stay `Raw`.

    def decode(batch: Batch, kind: Any) -> list[Any]:
        nonlocal closed
        if closed:
            with suppress(msgspec.ValidationError):
                return batch.decoded(closed)
        _note(batch.decoded(object), made := batch.decoded(kind), others)
        unused.update(*others.values())
        closed = None
        with suppress(ValueError):  # msgspec cannot spell every key.
            closed = _closed(kind, others, passed_over) if len(unused) <= _MOST_KEYS else None
        return made

    return converted(items, kind, decode)


def _note(given: Any, made: Any, others: _Others) -> None:
    if isinstance(made, list):
        for pair in zip(given, made, strict=True):
            _note(*pair, others)
    elif isinstance(made, msgspec.Struct):
        fields = dict(zip(made.__struct_encode_fields__, made.__struct_fields__, strict=True))
        for key, item in given.items():
            if key in fields:
                _note(item, getattr(made, fields[key]), others)
            else:
                others.setdefault(type(made), {})[key] = None


def _closed(kind: Any, others: _Others, passed_over: Any) -> Any:
    """With subclasses for its structs, which pass over their other keys and refuse any more."""
    if (origin := get_origin(kind)) in (list, UnionType):
        inner = reduce(or_, (_closed(one, others, passed_over) for one in get_args(kind)))
        return list[inner] if origin is list else inner  # type: ignore[valid-type]
    if origin or not issubclass(kind, msgspec.Struct):
        return kind
    fields: list[tuple[str, Any, Any]] = [
        (
            one.name,
            _closed(one.type, others, passed_over),
            msgspec.field(default=one.default, default_factory=one.default_factory, name=one.encode_name),  # type: ignore[call-overload]
        )
        for one in msgspec.structs.fields(kind)
    ]
    for number, key in enumerate(others.get(kind, ())):
        fields.append((f"other{number}", passed_over, msgspec.field(default=None, name=key)))
    return msgspec.defstruct(kind.__name__, fields, bases=(kind,), forbid_unknown_fields=True)
