"""A box file's text: whole, or in pieces for which a large file is not decoded whole."""

import codecs
import re
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import chain

from geomviz.core.encodings import BETWEEN_WORDS, WESTERN, UnknownEncoding, cut_after, encoding_of
from geomviz.core.files import File
from geomviz.core.result import Finding
from geomviz.formats.boxes.code_pages import western_warning, which_encoding
from geomviz.formats.boxes.on_disk import bytes_of, parts_of, size_of, tell_read

PIECE = 2**16
_DECLARED = re.compile(rb"""\s*<\?xml[^>]{0,40}encoding\s*=\s*["']([\w.-]{1,40})""")
_COLOUR_CODES = re.compile(r"\x1b\[[\d;]*m")


class FileText:
    def __init__(self, file: File, encoding: str = "") -> None:
        declared = _DECLARED.match(bytes_of(file, 0, 1024))
        named = declared[1].decode() if declared and not declared[1].lower().startswith(b"utf") else ""
        self.file, self.name, self.encoding = file, file.name, encoding or named

    @cached_property
    def codec(self) -> str:
        if all(map(_is_ascii, parts_of(self.file, PIECE))):
            return "utf-8"
        try:
            return encoding_of(self.name, partial(parts_of, self.file, PIECE), self.encoding)
        except UnknownEncoding as error:
            raise which_encoding(self.name, error.doubtful) from None

    @cached_property
    def text(self) -> str:
        data = self.file.data
        return _uncoloured(data.decode() if _is_ascii(data) else data.decode(self.codec))

    @cached_property
    def _has_escapes(self) -> bool:
        return any(b"\x1b" in part for part in parts_of(self.file, PIECE))

    @property
    def is_utf8(self) -> bool:
        """Whether `text` is the bytes as UTF-8, and no more."""
        return self.codec in ("utf-8", "utf-8-sig") and not self._has_escapes

    @property
    def is_in_named_encoding(self) -> bool:
        """Then the bytes are not for a decoder of UTF-8, though some Chinese would pass one."""
        return bool(self.encoding) and not self.is_utf8

    def assumptions(self) -> tuple[Finding, ...]:
        """What was taken for granted to get the text."""
        is_guess = not self.encoding and vars(self).get("codec") == WESTERN
        return (
            (western_warning(self.name, cut_after(self.told_pieces(), *BETWEEN_WORDS)),) if is_guess else ()
        )

    def holds(self, part: str) -> bool:
        if self.is_utf8:
            return any(part.encode() in some for some in parts_of(self.file, PIECE, len(part.encode())))
        text = ""
        return any(part in (text := text[-len(part) :] + piece) for piece in self.told_pieces())

    def pieces(self) -> Iterator[str]:
        if size_of(self.file) <= PIECE:
            return iter([self.text] * bool(self.text))
        pieces = codecs.iterdecode(parts_of(self.file, PIECE), self.codec)
        return map(_uncoloured, cut_after(pieces, "\n")) if self._has_escapes else pieces

    def told_pieces(self) -> Iterator[str]:
        """The pieces, with progress."""
        for number, piece in enumerate(self.pieces()):
            tell_read(self.file, number * PIECE)
            yield piece

    def passages(self) -> Iterator[str]:
        """The text in pieces of whole lines."""
        return iter([self.text]) if size_of(self.file) <= PIECE else cut_after(self.told_pieces(), "\n")

    def written_lines(self) -> Iterator[str]:
        return chain.from_iterable(map(str.splitlines, self.passages()))


def _is_ascii(data: bytes) -> bool:
    return data.isascii() and b"\0" not in data


def _uncoloured(text: str) -> str:
    return _COLOUR_CODES.sub("", text) if "\x1b" in text else text
