"""A box file's text: whole, or in pieces for which a large file is not decoded whole."""

import codecs
import json
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from geomviz.core.files import File, UnknownEncoding
from geomviz.core.result import Finding
from geomviz.formats.boxes.code_pages import western_warning, which_encoding
from geomviz.formats.boxes.on_disk import tell_read

PIECE = 2**16
_DECLARED = re.compile(rb"""\s*<\?xml[^>]{0,40}encoding\s*=\s*["']([\w.-]{1,40})""")
_COLOUR_CODES = re.compile(r"\x1b\[[\d;]*m")


class FileText:
    def __init__(self, file: File, encoding: str = "") -> None:
        declared = _DECLARED.match(file.data)
        named = declared[1].decode() if declared and not declared[1].lower().startswith(b"utf") else ""
        self.file, self.name, self.encoding = file, file.name, encoding or named

    @cached_property
    def text(self) -> str:
        try:
            text = self.file.text(self.encoding)
        except UnknownEncoding:
            raise which_encoding(self.file) from None
        return _COLOUR_CODES.sub("", text) if "\x1b" in text else text

    @cached_property
    def is_utf8(self) -> bool:
        """Whether `text` would be the bytes as UTF-8, and no more."""
        data = self.file.data
        if b"\0" in data or b"\x1b" in data:
            return False
        return data.isascii() or (not self.encoding and _is_valid(data, "utf-8"))

    def forget_text(self) -> None:
        """For a reader that goes on by lines, if those can be had from the bytes."""
        if self.is_utf8:
            vars(self).pop("text", None)

    def assumptions(self) -> tuple[Finding, ...]:
        """What was taken for granted to get the text."""
        data = self.file.data
        if self.encoding or "text" not in vars(self) or data.isascii():
            return ()
        return () if _is_valid(data, json.detect_encoding(data)) else (western_warning(self.name, self.text),)

    def holds(self, part: str) -> bool:
        return part.encode() in self.file.data if self.is_utf8 else part in self.text

    def pieces(self) -> Iterator[str]:
        if len(self.file.data) > PIECE and self.is_utf8:
            return _decoded(self.file.data, "utf-8-sig")
        return (self.text[start : start + PIECE] for start in range(0, len(self.text), PIECE))

    def told_pieces(self) -> Iterator[str]:
        """The pieces, with progress."""
        for number, piece in enumerate(self.pieces()):
            tell_read(self.file, number * PIECE)
            yield piece

    def passages(self) -> Iterator[str]:
        """The text in pieces of whole lines."""
        if len(self.file.data) <= PIECE:
            yield self.text
            return
        begun = list[str]()
        for piece in self.told_pieces():
            if end := piece.rfind("\n") + 1:
                yield "".join([*begun, piece[:end]])
                begun.clear()
            begun.append(piece[end:])
        yield "".join(begun)

    def written_lines(self) -> Iterator[str]:
        return chain.from_iterable(map(str.splitlines, self.passages()))


def _decoded(data: bytes, encoding: str) -> Iterator[str]:
    return codecs.iterdecode((data[at : at + PIECE] for at in range(0, len(data), PIECE)), encoding)


def _is_valid(data: bytes, encoding: str) -> bool:
    try:
        return all(_decoded(data, encoding))
    except UnicodeError:
        return False
