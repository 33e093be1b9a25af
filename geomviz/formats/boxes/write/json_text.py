"""Where the values of a JSON text lie, so that one can be replaced and the rest left as written."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from geomviz.formats.boxes.coco import without_nan
from geomviz.formats.boxes.write.text import Splice, respelt, spliced

_value_at = json.JSONDecoder().raw_decode
_OPENING = re.compile(r"\s*[\[{]\s*")
_BETWEEN = re.compile(r"\s*[,:]?\s*")
_NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)")

Span = tuple[int, int]


def _spans(text: str, containers: Iterable[msgspec.Raw] = ()) -> list[Span]:
    """An array's values, or an object's keys and values in turn.

    Python builds each value to find its end, unless that is the next of `containers`.
    """
    ahead = (raw for raw in containers if memoryview(raw)[0] in b"[{")
    spans, at = [], _past(_OPENING, text, 0)
    while text[at] not in "]}":
        known = next(ahead, None) if text[at] in "[{" else None
        end = at + len(known) if known else _value_at(text, at)[1]
        spans.append((at, end))
        at = _past(_BETWEEN, text, end)
    return spans


def _strict(text: str) -> bytes:
    """JSON that msgspec takes, with a byte for each character."""
    return without_nan(text.encode("ascii", "replace"), lambda word: b"1" * len(word))


def _large_spans(text: str) -> list[Span]:
    members = msgspec.json.decode(_strict(text), type=dict[str, msgspec.Raw])
    with suppress(ValueError, IndexError):  # A key that comes twice puts the lengths out of step.
        spans = _spans(text, members.values())
        if len(spans) == 2 * len(members) and text[spans[-1][1] :].strip() == "}":
            return spans
    return _spans(text)


class JsonObject:
    """An object's text, whose members can be read and replaced."""

    def __init__(self, text: str, large: bool = False) -> None:
        spans = _large_spans(text) if large else _spans(text)
        keys = (_value_at(text, start)[0] for start, _ in spans[::2])
        self._text, self._spans, self._last = text, dict(zip(keys, spans[1::2], strict=True)), spans[-1][1]
        self._new: dict[str, str] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._spans

    def __iter__(self) -> Iterator[str]:
        return iter(self._spans)

    def __getitem__(self, key: str) -> str:
        """The value as written."""
        return self._text[slice(*self._spans[key])]

    def __setitem__(self, key: str, text: str) -> None:
        self._new[key] = text

    def get(self, key: str, default: str) -> str:
        return self[key] if key in self._spans else default

    def value(self, key: str) -> Any:
        return json.loads(self.get(key, "null"))

    def __str__(self) -> str:
        old = (Splice(*self._spans[key], text) for key, text in self._new.items() if key in self)
        added = "".join(f', "{key}": {text}' for key, text in self._new.items() if key not in self)
        return spliced(self._text, [*old, Splice(self._last, self._last, added)])


def with_numbers(text: str, values: Sequence[float]) -> str:
    """A flat array with these numbers. Those that it had already stay as they were written."""
    pieces = _NUMBER.split(text)
    new = respelt(pieces[1::2], list(map(float, pieces[1::2])), values)
    if len(new) == len(pieces) // 2:
        pieces[1::2] = new
        return "".join(pieces)
    return pieces[0] + pieces[2].join(new) + pieces[-1] if len(pieces) > 3 else f"[{', '.join(new)}]"


def edited_array(text: str, edit: Callable[[int, str], str | None], added: Sequence[object] = ()) -> str:
    """The array with each item as `edit` gives it, or without it for None, and with more at its end."""
    spans = _spans(text, msgspec.json.decode(_strict(text), type=list[msgspec.Raw]))
    first = spans[0][0] if spans else text.rindex("]")
    last = spans[-1][1] if spans else first
    comma = text[spans[0][1] : spans[1][0]] if len(spans) > 1 else ", "
    pieces = []
    for index, (start, end) in enumerate(spans):
        if (item := edit(index, text[start:end])) is not None:
            pieces += [text[spans[index - 1][1] : start] if index else "", item]
    for record in added:
        pieces += [comma, json.dumps(record)]
    return "".join([text[:first], *pieces[1:], text[last:]])


def _past(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    assert match
    return match.end()
