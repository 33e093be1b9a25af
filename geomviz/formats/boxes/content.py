"""The views of a box file that readers ask for: lines, JSON or XML. Each is made once, when needed."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import dropwhile, islice
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.formats.boxes.file_text import PIECE, FileText
from geomviz.formats.boxes.line_cells import Line, cells_by_line, cells_of, is_title, most, numbered
from geomviz.formats.boxes.literals import MAX_CHARACTERS, Literal, literals
from geomviz.formats.boxes.long_json import long_json, offset
from geomviz.formats.boxes.nesting import first_record, has_keys
from geomviz.formats.boxes.on_disk import OnDisk, bytes_of, loaded, size_of, tell_read
from geomviz.formats.boxes.xml_views import element_batches, json_of

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

T = TypeVar("T")

_HEAD = 2**16
_SAMPLE = 200
_JSON_START = re.compile(rb"(\xef\xbb\xbf)?\s*[\[{]")
_KEY = re.compile(r"""["']([\w-]{1,40}+)["']\s*+:""")
_XML_ROOT = re.compile(
    r"\s*(?:(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\])?\s*>)\s*)*+<(?:[\w.-]+:)?([A-Za-z][\w.-]*)",
    re.DOTALL,
)
_REPLY_TAGS = ("think", "answer", "ref", "box", "p", "s", "tool_call")


class Content(FileText):
    def __init__(self, file: File, encoding: str = "") -> None:
        """JSON in UTF-8 is loaded, if it was left on disk, as its values are views of the bytes."""
        super().__init__(file, encoding)
        self._given = file
        self._is_bracketed = bool(_JSON_START.match(bytes_of(file, 0, _HEAD)))
        if self._is_bracketed and isinstance(file, OnDisk):
            self._is_bracketed, self.file = self.is_utf8, loaded(file) if self.is_utf8 else file
        self._parsed: dict[object, Any] = {}

    def parsed(self, parse: Callable[["Content"], T]) -> T:
        """A format's own view, kept from its claim for its reading."""
        if parse not in self._parsed:
            self._parsed[parse] = parse(self)
        result: T = self._parsed[parse]
        return result

    @cached_property
    def json_bytes(self) -> memoryview | None:
        """The bytes after any byte-order mark, if they open with a bracket."""
        if not self._is_bracketed:
            return None
        return memoryview(data := self.file.data)[3 * data.startswith(codecs.BOM_UTF8) :]

    @cached_property
    def head(self) -> str:
        """`opening`, to tell a format by. A big file that may be JSON is taken for UTF-8."""
        if (data := self.json_bytes) and len(data) > _HEAD:
            return str(data[:_HEAD], errors="replace")
        return self.opening

    @cached_property
    def opening(self) -> str:
        """The start of the text."""
        return "".join(islice(self.pieces(), 1 + 4 * _HEAD // PIECE))[:_HEAD]

    @cached_property
    def keys(self) -> frozenset[str]:
        """The JSON keys near either end, at any depth. A claim looks here before it asks for `value`."""
        if "{" not in self.head:
            return frozenset()
        size = size_of(self.file)
        tail = bytes_of(self.file, max(_HEAD - 50, size - _HEAD), size)
        return frozenset(_KEY.findall(self.head + tail.decode(errors="replace")))

    @cached_property
    def json(self) -> Any:
        """The value of strict JSON or JSON Lines, as `long_json` has it; None for any other text."""
        if not self.head.lstrip().startswith(("[", "{")):
            return None
        if self.json_bytes and self.is_utf8:
            return long_json(self.json_bytes, partial(_tell_reached, self.file))
        (stream := io.BytesIO()).writelines(map(str.encode, self.pieces()))
        return long_json(memoryview(stream.getvalue()))

    def forget_json(self) -> None:
        """Once it has been walked. A file that was left on disk is no longer held."""
        self.file, self._parsed = self._given, {}
        for view in ("json", "json_bytes", "value"):
            vars(self).pop(view, None)

    @cached_property
    def literals(self) -> list[Literal]:
        if self.json_bytes and len(self.json_bytes) > MAX_CHARACTERS:
            try:
                msgspec.json.decode(self.json_bytes, type=msgspec.Raw)
            except msgspec.DecodeError as error:
                raise InputError(
                    f"{self.name} is not valid JSON: {error}. Check that it is complete."
                ) from error
        return literals(self.name, self.text)

    @cached_property
    def value(self) -> Any:
        """The JSON, or else the first printed dictionary or list of dictionaries; None if there is none."""
        if self.json is not None:
            return self.json
        return next((one.value for one in self.literals if isinstance(first_record(one.value), dict)), None)

    def has_record(self, *keys: str) -> bool:
        """Whether the value, or the first of its list, is a dictionary with these keys."""
        return self.keys.issuperset(keys) and has_keys(first_record(self.value), *keys)

    @cached_property
    def root_tag(self) -> str:
        """In lower case; "" unless the text opens as XML does."""
        match = _XML_ROOT.match(self.head)
        return match[1].lower() if match else ""

    @property
    def is_xml_document(self) -> bool:
        """Not a reply that only starts with a tag."""
        if not self.root_tag or self.root_tag in _REPLY_TAGS:
            return False
        return [piece.rstrip()[-1] for piece in self.pieces() if piece.strip()][-1] == ">"

    @cached_property
    def xml(self) -> "Element":
        """The root. Tags are in lower case, without namespaces."""
        root, *rest = self.xml_batches()
        for batch in rest:
            root.extend(batch)
        return root

    def xml_batches(self) -> Iterator["Element"]:
        """Copies of the root, each with the next few of its children."""
        return element_batches(self.name, self._xml_pieces())

    def xml_record(self) -> Any:
        """The root as JSON would hold it."""
        return long_json(memoryview(json_of(self.name, self._xml_pieces())))

    def _xml_pieces(self) -> Iterator[str]:
        if self.holds("<!ENTITY"):
            raise InputError(f"{self.name} declares XML entities, which are not read. Remove its DOCTYPE.")
        return self.told_pieces()

    def lines(self) -> Iterator[Line]:
        """The cells of each line, without blank lines and comments."""
        first = 1
        for passage in self.passages():
            yield from numbered(lines := cells_by_line(passage), first)
            first += len(lines)

    @cached_property
    def first_lines(self) -> list[str]:
        """As written, without blank ones; none for XML."""
        lines = [] if self.root_tag else self.head.splitlines()
        whole = lines[: -1 if len(self.head) >= _HEAD and len(lines) > 1 else None]
        return [line for line in whole[:_SAMPLE] if line.strip()]

    @cached_property
    def sample(self) -> list[list[str]]:
        """The cells of the first lines below any titles; none for JSON or XML."""
        lines = [] if self.keys else numbered(map(cells_of, self.first_lines), 1)
        return [line.cells for line in dropwhile(is_title, lines)]

    def mostly(self, fits: Callable[[list[str]], object]) -> bool:
        """Whether half of the first lines fit, so that a faulty line is refused by its own format."""
        return most(fits, self.sample)


def _tell_reached(file: File, part: memoryview) -> None:
    tell_read(file, offset(part, file.data))
