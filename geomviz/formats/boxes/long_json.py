"""JSON whose long lists and objects stay as text, and are decoded a part at a time whenever they are read.

They are a `list` and a `dict` to Python code, so a reader is written once for files of any length. It must
only not keep all their items. Compiled code sees the undecoded parts: give it `whole` or `converted` values.
"""

import io
import json
import re
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import accumulate, chain, islice, pairwise
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np
from msgspec import Raw
from msgspec.json import Decoder

T = TypeVar("T")
Tell = Callable[[memoryview], None]
"""Is given each part of the text as it is read."""

NOT_JSON = (msgspec.MsgspecError, UnicodeError)
LONG = 2**17
"""The bytes that are decoded at once."""
_SHOWN = 100
_OBJECT = re.compile(rb"\s*\{")
_LIST_OF_MORE = re.compile(rb"\s*\[\s*[\[{]")
_FILLED = re.compile(rb"[\[{]\s*[^\s\]}]")
_BETWEEN_LINES = re.compile(rb"[\]}][ \t\r]*\n\s*(?=[\[{])")
"""Inside a value, a comma would stand there."""


class _Skipped(msgspec.Struct, gc=False):
    pass


class Batch(NamedTuple):
    """Items that follow each other in a list."""

    total: int
    decoded: Callable[[Any], list[Any]]
    """Each as the type that it is given."""


class LongList(list[Any]):
    """It holds batches, and gives their items."""

    def __init__(self, batches: list[Batch]) -> None:
        super().__init__(batches)
        self.batches = batches
        self._starts = [0, *accumulate(batch.total for batch in batches)]
        self._last: tuple[int, list[Any]] = -1, []

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(batch.decoded(object) for batch in self.batches)

    def __getitem__(self, index: Any) -> Any:
        places = range(len(self))[index]
        if isinstance(places, range):
            return [self[place] for place in places]
        batch = bisect(self._starts, places) - 1
        if self._last[0] != batch:
            self._last = batch, self.batches[batch].decoded(object)
        return self._last[1][places - self._starts[batch]]

    def __contains__(self, item: object) -> bool:
        return item in iter(self)

    def __repr__(self) -> str:
        return repr(self[:_SHOWN])


class LongObject(dict[str, Any]):
    """Its short lists and objects are held `Raw`, and given decoded."""

    def __getitem__(self, key: str) -> Any:
        return _decoded(held, object) if isinstance(held := super().__getitem__(key), Raw) else held

    def __iter__(self) -> Iterator[str]:
        """With this, `dict(...)` and `|` go through `__getitem__`."""
        return super().__iter__()

    def __repr__(self) -> str:
        return repr(dict(islice(self.items(), _SHOWN)))

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def values(self) -> Any:
        return map(self.__getitem__, self)

    def items(self) -> Any:
        return zip(self, self.values(), strict=True)


def as_json(text: str) -> Any:
    """The value of strict JSON or JSON Lines, all decoded; None for any other text."""
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(text)
    with suppress(msgspec.DecodeError):
        return Decoder(dict[str, Any] | list[Any]).decode_lines(text)
    return None


def long_json(text: memoryview, tell: Tell = lambda _: None) -> Any:
    """As `as_json`, for UTF-8 of any length."""
    if len(text) <= LONG:
        return as_json(str(text, "utf-8"))
    with suppress(msgspec.DecodeError):
        return _value(text, tell)
    with suppress(msgspec.DecodeError):
        return LongList(list(_lines(text, tell)))
    return None


def whole(value: Any) -> Any:
    """With all of it decoded."""
    if isinstance(value, LongObject):
        return {key: whole(item) for key, item in value.items()}
    return list(map(whole, value)) if isinstance(value, LongList) else value


def dumped(value: Any) -> bytes:
    """As `json.dumps` would write the whole of it."""
    stream = io.BytesIO()
    stream.writelines(map(str.encode, _written(value)))
    return stream.getvalue()


def _written(value: Any) -> Iterator[str]:
    if isinstance(value, LongObject) and value:
        for place, (key, item) in enumerate(value.items()):
            yield f"{', ' if place else '{'}{json.dumps(key)}: "
            yield from _written(item)
        yield "}"
    elif isinstance(value, LongList):
        for place, batch in enumerate(value.batches):
            yield (", " if place else "[") + json.dumps(list(map(whole, batch.decoded(object))))[1:-1]
        yield "]"
    else:
        yield json.dumps(value)


def converted(items: Iterable[Any], kind: type[T]) -> Iterator[T]:
    """Each as this type, a few at a time."""
    done = 0
    for batch in batches_of(items):
        with counting_from(done):
            made = batch.decoded(kind)
        yield from made
        done += batch.total


def batches_of(items: Iterable[Any]) -> Iterator[Batch]:
    if isinstance(items, LongList):
        yield from items.batches
        return
    following = iter(items)
    while some := list(islice(following, 64)):
        yield Batch(len(some), partial(_converted, some))


@contextmanager
def counting_from(first: int) -> Iterator[None]:
    """A batch's `ValidationError` then tells the item's place in the whole list."""
    try:
        yield
    except msgspec.ValidationError as error:
        before, at, place = str(error).rpartition("`$[")
        number, bracket, rest = place.partition("]")
        if not (at and number.isdigit()):
            raise
        raise msgspec.ValidationError(f"{before}{at}{first + int(number)}{bracket}{rest}") from error


def offset(part: memoryview | Raw, text: memoryview | bytes) -> int:
    """Where a view of the text starts in it."""
    start, origin = (np.frombuffer(one, np.uint8).ctypes.data for one in (memoryview(part), text))
    return start - origin


def _value(text: memoryview, tell: Tell) -> Any:
    if len(text) > LONG and _OBJECT.match(text):
        members = msgspec.json.decode(text, type=dict[str, Raw])
        return LongObject(
            (key, raw if len(raw) <= LONG and _FILLED.match(raw) else _value(memoryview(raw), tell))
            for key, raw in members.items()
        )
    if len(text) > LONG and _LIST_OF_MORE.match(text):
        return LongList(list(_items(text, tell)))
    return msgspec.json.decode(text)


def _items(text: memoryview, tell: Tell) -> Iterator[Batch]:
    """A long item is a batch of its own."""
    items = msgspec.json.decode(text, type=list[Raw])
    lengths = np.fromiter(map(len, items), np.int64, len(items))
    cuts = (np.diff(lengths.cumsum() // LONG) > 0) | (lengths[:-1] > LONG)
    for first, end in pairwise([0, *(np.flatnonzero(cuts) + 1).tolist(), len(items)]):
        own = text[offset(items[first], text) : offset(items[end - 1], text) + len(items[end - 1])]
        if lengths[first] > LONG:
            yield Batch(1, partial(_converted, [_value(own, tell)]))
        else:
            yield Batch(end - first, partial(_decoded_items, own, tell))


def _lines(text: memoryview, tell: Tell) -> Iterator[Batch]:
    start, skipper = 0, Decoder(_Skipped | list[Raw])
    while start < len(text):
        end = between.end() if (between := _BETWEEN_LINES.search(text, start + LONG)) else len(text)
        yield Batch(len(skipper.decode_lines(own := text[start:end])), partial(_decoded_lines, own, tell))
        start = end


def _converted(items: list[Any], kind: Any) -> list[Any]:
    return items if kind is object else msgspec.convert(list(map(whole, items)), list[kind], strict=False)


def _decoded_items(text: memoryview, tell: Tell, kind: Any) -> list[Any]:
    tell(text)
    items: list[Any] = _decoded(b"".join((b"[", text, b"]")), list[kind])
    return items


def _decoded_lines(text: memoryview, tell: Tell, kind: Any) -> list[Any]:
    tell(text)
    lines: list[Any] = _decoded(text, kind, Decoder.decode_lines)
    return lines


def _decoded(text: bytes | memoryview | Raw, kind: Any, decode: Callable[..., Any] = Decoder.decode) -> Any:
    """A number such as 1e999 passed while it was text. Reading it as infinite takes a slower decoder."""
    try:
        return decode(Decoder(kind, strict=False), text)
    except msgspec.ValidationError as error:
        if "Number out of range" not in str(error):
            raise
    return decode(Decoder(kind, strict=False, float_hook=float), text)
