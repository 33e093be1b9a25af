"""JSON whose long lists and objects stay as text, and are decoded a part at a time whenever they are read.

They are a `list` and a `dict` to Python code, so a reader is written once for files of any length. It must
only not keep all their items. Compiled code sees the undecoded parts: give it `whole` or `converted` values.
"""

import io
import json
import re
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, KeysView
from contextlib import contextmanager, suppress
from functools import partial
from itertools import accumulate, chain, islice
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np
from msgspec import Raw
from msgspec.json import Decoder

from geomviz.core.texts import Numbering
from geomviz.formats.boxes.json_cuts import late_cut, mark_after

T = TypeVar("T")
Tell = Callable[[memoryview], None]
"""Is given each part of the text as it is read."""

NOT_JSON = (msgspec.MsgspecError, UnicodeError)
LONG = 2**17
"""The bytes that are decoded at once."""
_SHOWN = 100
_OBJECT = re.compile(rb'\s*(\{)\s*"')
_LIST_OF_MORE = re.compile(rb"\s*(\[)\s*[\[{]")
_BLANK = re.compile(rb"[ \t\r\n]*")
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
    """It holds its keys, packed, and what decodes each batch of its members.

    As in any JSON object, a repeated key has its first place and its last value.
    """

    def __init__(self, batches: Iterable[Callable[[], dict[str, Any]]]) -> None:
        self._batches = list(batches)
        super().__init__({"": self._batches})  # Python would copy an empty one without asking for its keys.
        self._keys, self._starts, self._repeated = Numbering(), [0], dict[str, Any]()
        self.has_nulls = False
        for batch in self._batches:
            numbers, known = self._keys.add_all(keys := list(members := batch())), self._starts[-1]
            if len(self._keys) < known + len(keys):
                self._repeated |= {
                    key: members[key] for key, n in zip(keys, numbers, strict=True) if n < known
                }
            self._starts.append(len(self._keys))
            self.has_nulls |= None in members.values()
        self._last: tuple[int, dict[str, Any]] = -1, {}

    def _members(self, batch: int) -> dict[str, Any]:
        """Those whose keys came first in this batch."""
        if self._last[0] != batch:
            members = self._batches[batch]()
            if self._repeated:
                keys = self._keys.texts[self._starts[batch] : self._starts[batch + 1]]
                members = {key: self._repeated.get(key, members[key]) for key in keys}
            self._last = batch, members
        return self._last[1]

    def changed(self, change: Callable[[dict[str, Any]], dict[str, Any]]) -> "LongObject":
        """With the members that `change` makes of each batch."""

        def members(batch: int) -> dict[str, Any]:
            return change(self._members(batch))

        return LongObject(partial(members, batch) for batch in range(len(self._batches)))

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[str]:
        """With this, `dict(...)` and `|` go through `__getitem__`."""
        return iter(self._keys.texts)

    def __contains__(self, key: Any) -> bool:
        return key in self._last[1] or self._keys.find(key) is not None

    def __getitem__(self, key: str) -> Any:
        if (number := self._keys.find(key)) is None:
            raise KeyError(key)
        return self._members(bisect(self._starts, number) - 1)[key]

    def __repr__(self) -> str:
        return repr(dict(islice(self.items(), _SHOWN)))

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def keys(self) -> Any:
        return KeysView(self)

    def values(self) -> Any:
        return (value for _, value in self.items())

    def items(self) -> Any:
        return chain.from_iterable(self._members(batch).items() for batch in range(len(self._batches)))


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
    stream.writelines(dumped_pieces(value))
    return stream.getvalue()


def dumped_pieces(value: Any) -> Iterator[bytes]:
    return map(str.encode, _written(value))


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


def converted(
    items: Iterable[Any], kind: type[T], decode: Callable[[Batch, Any], list[Any]] | None = None
) -> Iterator[T]:
    """Each as this type, a few at a time. `decode` takes the place of each batch's own way."""
    done = 0
    for batch in _batches_of(items):
        with counting_from(done):
            made = decode(batch, kind) if decode else batch.decoded(kind)
        yield from made
        done += batch.total


def _batches_of(items: Iterable[Any]) -> Iterator[Batch]:
    if isinstance(items, LongList):
        yield from items.batches
        return
    following = iter(items)
    while some := list(islice(following, 64)):
        yield Batch(len(some), partial(_converted, some))


@contextmanager
def counting_from(first: int, within: str = "") -> Iterator[None]:
    """A batch's `ValidationError` then tells the item's place in the whole list, whose path is `within`."""
    try:
        yield
    except msgspec.ValidationError as error:
        before, at, place = str(error).rpartition("`$[")
        number, bracket, rest = place.partition("]")
        if not (at and number.isdigit()):
            raise
        raise msgspec.ValidationError(f"{before}`${within}[{first + int(number)}{bracket}{rest}") from error


def offset(part: memoryview, text: memoryview | bytes) -> int:
    """Where a view of the text starts in it."""
    start, origin = (np.frombuffer(one, np.uint8).ctypes.data for one in (part, text))
    return start - origin


def _value(text: memoryview, tell: Tell) -> Any:
    if len(text) > LONG and (opening := _OBJECT.match(text)):
        return LongObject(_members_in(own, tell) for own in _pieces(text[opening.end(1) :], b"}"))
    if len(text) > LONG and (opening := _LIST_OF_MORE.match(text)):
        return LongList([_items_in(own, tell) for own in _pieces(text[opening.end(1) :], b"]")])
    return _decoded(text, Any)


def _pieces(text: memoryview, closing: bytes) -> Iterator[memoryview]:
    """The items or members after an opening bracket, a few at a time. A long one is alone."""
    while True:
        if (end := late_cut(bytes(text[:LONG]))) is None:
            end = mark_after(text, mark_after(text, 0) + 1 if closing == b"}" else 0)
        own, mark, text = text[:end], bytes(text[end : end + 1]), text[end + 1 :]
        is_last = mark == closing and _BLANK.fullmatch(text)
        if _BLANK.fullmatch(own) or not (is_last or mark == b","):
            raise msgspec.DecodeError("JSON is malformed")
        yield own
        if is_last:
            return


def _items_in(text: memoryview, tell: Tell) -> Batch:
    decoded = partial(_decoded_items, text, tell)
    if len(text) <= LONG:
        return Batch(len(_decoded(b"[%b]" % bytes(text), list[Raw])), decoded)
    item = _value(text, tell)
    return Batch(1, lambda kind: [item] if kind is object else decoded(kind))


def _members_in(text: memoryview, tell: Tell) -> Callable[[], dict[str, Any]]:
    if len(text) <= LONG:
        return lambda: _decoded(b"{%b}" % bytes(text), Any)
    value = mark_after(text, 0) + 1
    (key,) = _decoded(b"{%b0}" % bytes(text[:value]), Any)
    return {key: _value(text[value:], tell)}.copy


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
    items: list[Any] = _decoded(b"[%b]" % bytes(text), list[kind])
    return items


def _decoded_lines(text: memoryview, tell: Tell, kind: Any) -> list[Any]:
    tell(text)
    lines: list[Any] = _decoded(text, kind, Decoder.decode_lines)
    return lines


def _decoded(text: bytes | memoryview, kind: Any, decode: Callable[..., Any] = Decoder.decode) -> Any:
    """A number such as 1e999 passed while it was text. Reading it as infinite takes a slower decoder."""
    try:
        return decode(Decoder(kind, strict=False), text)
    except msgspec.ValidationError as error:
        if "Number out of range" not in str(error):
            raise
    return decode(Decoder(kind, strict=False, float_hook=float), text)
