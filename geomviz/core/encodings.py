"""Which encoding a file is in. Its bytes are looked at in parts, so a long one need not be in memory."""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import AnyStr

from geomviz.core.errors import InputError, quoted

WESTERN = "cp1252"
BETWEEN_WORDS = '\n ",'
"""In no code page is one of these a part of another character."""
NOT_WESTERN = re.compile(
    rb"(?<![A-Za-z\x80-\xff])[\x80-\xff]{2,}(?![A-Za-z\x80-\xff])|[\x80-\xff]{4,}|[\x81\x8d\x8f\x90\x9d]"
    rb"|(?:[\x82\x83][@-~]){2,}|[\xd0\xdd\xde\xf0\xfd\xfe]|[\xc0-\xd6][\xe0-\xff]"
    rb"|[\xa2-\xa6\xac\xaf\xb3\xb8\xb9\xbe][A-Za-z]|(?<=[a-ln-z])[\xb3\xb9\xbe\xbf]"
    rb"|(?<![A-Za-z\x80-\xff])[\xe1-\xe4\xe6\xe7\xea-\xf6\xf9-\xff](?![A-Za-z\x80-\xff])"
)
"""What Windows-1252 text does not have: words without a plain letter, signs inside words, or rare bytes."""


class UnknownEncoding(InputError):
    """Text that is not Unicode, and whose encoding the user must name."""

    def __init__(self, name: str, doubtful: bytes) -> None:
        super().__init__(f"{name} is neither UTF-8 nor Western text. Save it as UTF-8.")
        self.doubtful = doubtful
        """Lines that show it."""


def encoding_of(name: str, parts: Callable[[], Iterable[bytes]], named: str = "") -> str:
    """`named` is for a file that is not Unicode. With none, only Western text is taken."""
    unicode = json.detect_encoding(next(iter(parts()), b""))
    if (length := _length(name, parts(), unicode)) is not None:
        # Some Chinese is valid UTF-8 by chance. Real UTF-8 is longer in any other encoding.
        may_be_other = named and unicode.startswith("utf-8") and not all(map(bytes.isascii, parts()))
        return named if may_be_other and 0 < (_length(name, parts(), named) or 0) <= length else unicode
    if any(b"\0" in part for part in parts()):
        raise _not_text(name)
    for part in () if named else cut_after(parts(), *map(str.encode, BETWEEN_WORDS)):
        if NOT_WESTERN.search(b"\n".join(line for line in part.split(b"\n") if not line.isascii())):
            raise UnknownEncoding(name, part)
    if _length(name, parts(), named or WESTERN) is None:
        raise InputError(f"{name} is not text in {quoted(named)}. Check the encoding.")
    return named or WESTERN


def cut_after(pieces: Iterable[AnyStr], *marks: AnyStr) -> Iterator[AnyStr]:
    """The same text, cut only after one of these characters."""
    begun: list[AnyStr] = []
    nothing = marks[0][:0]
    for piece in pieces:
        if end := max(map(piece.rfind, marks)) + 1:
            begun.append(piece[:end])
            yield nothing.join(begun)
            begun.clear()
        begun.append(piece[end:])
    yield nothing.join(begun)


def _length(name: str, parts: Iterable[bytes], encoding: str) -> int | None:
    """In characters; None unless it is text in that encoding."""
    length, has_nul = 0, False
    try:
        "".encode(encoding)  # Not every codec is one of text.
        for text in codecs.iterdecode(parts, encoding):
            text.encode()
            length, has_nul = length + len(text), has_nul or "\0" in text
    except (LookupError, ValueError):
        return None
    if has_nul:
        raise _not_text(name)
    return length


def _not_text(name: str) -> InputError:
    return InputError(f"{name} is not text. Check that it is the file you meant, saved as UTF-8.")
