"""Changing some spans of a text, and nothing else."""

import codecs
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from geomviz.core.words import number
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.write.export import DECIMALS

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """A splice within a wider one is dropped."""
    pieces, done = [], 0
    for start, end, new in sorted(splices, key=lambda splice: splice[:2]):
        if start >= done:
            pieces += [text[done:start], new]
            done = end
    return "".join([*pieces, text[done:]])


def respelt(
    texts: Sequence[str], old: Sequence[float], new: Iterable[float], decimals: int = DECIMALS
) -> list[str]:
    """The new numbers as text. One that was there before is spelt as it was."""
    spelt_before = [number(value, decimals) for value in old]
    anywhere = dict(zip(spelt_before, texts, strict=False))
    fresh = [number(value, decimals) for value in new]
    if len(fresh) != len(texts):
        return [anywhere.get(text, text) for text in fresh]
    return [kept if text == was else text for kept, was, text in zip(texts, spelt_before, fresh, strict=True)]


def line_end(text: str) -> str:
    return match[0] if (match := re.search(r"\r\n?|\n", text)) else "\n"


def encoded_like(content: Content, text: str) -> bytes:
    """A new text in the encoding, and behind the byte-order mark, that the file has."""
    data, unfit = content.file.data, "xmlcharrefreplace" if content.root_tag else "strict"
    mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
    for encoding in [_MARKS[mark]] if mark else [content.encoding or "utf-8", "utf-8", "cp1252"]:
        with suppress(UnicodeError, LookupError):
            if mark + content.text.encode(encoding) == data:
                return mark + text.encode(encoding, unfit)
    return text.encode(errors="replace")
