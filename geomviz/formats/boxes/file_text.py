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
from geomviz.formats.boxes.on_disk import bytes_of, loaded, size_of, tell_read

PIECE = 2**16
_DECLARED = re.compile(rb"""\s*<\?xml[^>]{0,40}encoding\s*=\s*["']([\w.-]{1,40})""")
_COLOUR_CODES = re.compile(r"\x1b\[[\d;]*m")


class FileText:
    def __init__(self, file: File, encoding: str = "") -> None:
        declared = _DECLARED.match(bytes_of(file, 0, 1024))
        named = declared[1].decode() if declared and not declared[1].lower().startswith(b"utf") else ""
        self.file, self.name, self.encoding = file, file.name, encoding or named

    @cached_property
    def text(self) -> str:
        try:
            text = loaded(self.file).text(self.encoding)
        except UnknownEncoding:
            raise which_encoding(self.file) from None
        return _COLOUR_CODES.sub("", text) if "\x1b" in text else text

    @cached_property
    def is_utf8(self) -> bool:
        """Whether `text` would be the bytes as UTF-8, and no more."""
        is_ascii = True
        for part in _parts(self.file):
            if b"\0" in part or b"\x1b" in part:
                return False
            is_ascii &= part.isascii()
        return is_ascii or (not self.encoding and _is_valid(self.file, "utf-8"))

    def assumptions(self) -> tuple[Finding, ...]:
        """What was taken for granted to get the text."""
        if self.encoding or "text" not in vars(self) or all(map(bytes.isascii, _parts(self.file))):
            return ()
        is_unicode = _is_valid(self.file, json.detect_encoding(bytes_of(self.file, 0, 4)))
        return () if is_unicode else (western_warning(self.name, self.text),)

    def holds(self, part: str) -> bool:
        if not self.is_utf8:
            return part in self.text
        return any(part.encode() in some for some in _parts(self.file, overlap=len(part.encode())))

    def pieces(self) -> Iterator[str]:
        if size_of(self.file) > PIECE and self.is_utf8:
            return codecs.iterdecode(_parts(self.file), "utf-8-sig")
        return (self.text[start : start + PIECE] for start in range(0, len(self.text), PIECE))

    def told_pieces(self) -> Iterator[str]:
        """The pieces, with progress."""
        for number, piece in enumerate(self.pieces()):
            tell_read(self.file, number * PIECE)
            yield piece

    def passages(self) -> Iterator[str]:
        """The text in pieces of whole lines."""
        if size_of(self.file) <= PIECE:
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


def _parts(file: File, overlap: int = 0) -> Iterator[bytes]:
    return (bytes_of(file, at, at + PIECE + overlap) for at in range(0, size_of(file), PIECE))


def _is_valid(file: File, encoding: str) -> bool:
    try:
        return all(codecs.iterdecode(_parts(file), encoding))
    except UnicodeError:
        return False
