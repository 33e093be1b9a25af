"""A box file as text, lines, JSON or XML. Each view is made once, and only if a reader asks for it."""

import codecs
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import msgspec

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.formats.boxes.literals import MAX_CHARACTERS, Literal, literals
from geomviz.formats.boxes.numerals import NUMBER

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

T = TypeVar("T")

_HEAD = 2**16
_SAMPLE = 200
_JSON_START = re.compile(rb"(\xef\xbb\xbf)?\s*[\[{]")
_KEY = re.compile(r"""["']([\w-]{1,40})["']\s*:""")
_XML_ROOT = re.compile(
    r"\s*(?:(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\])?\s*>)\s*)*+<(?:[\w.-]+:)?([A-Za-z][\w.-]*)",
    re.DOTALL,
)
_COLOUR_CODES = re.compile(r"\x1b\[[\d;]*m")
_DECIMAL_COMMAS = re.compile(r"(?:[^\s,]+(?:,\d[^\s,]*)?\s+){3,}[^\s,]+(?:,\d[^\s,]*)?")
# A spreadsheet's #N/A or #DIV/0! is a bad cell, not a comment.
_COMMENT = re.compile(r"^\s?(#(?!N/A|[A-Z/0]+[!?])|```|//).*|\s(#\s|//).*")


class Line(NamedTuple):
    number: int
    """From 1."""
    cells: list[str]

    @property
    def where(self) -> str:
        return f"line {self.number}"


class Content:
    def __init__(self, file: File) -> None:
        self.file, self.name = file, file.name
        self._parsed: dict[object, Any] = {}

    def parsed(self, parse: Callable[["Content"], T]) -> T:
        """A format's own view, kept from its claim for its reading."""
        if parse not in self._parsed:
            self._parsed[parse] = parse(self)
        result: T = self._parsed[parse]
        return result

    @cached_property
    def text(self) -> str:
        text = self.file.text()
        return _COLOUR_CODES.sub("", text) if "\x1b" in text else text

    @cached_property
    def json_bytes(self) -> memoryview | None:
        """The bytes after any byte-order mark, if they open with a bracket."""
        data = self.file.data
        return memoryview(data)[3 * data.startswith(codecs.BOM_UTF8) :] if _JSON_START.match(data) else None

    @cached_property
    def head(self) -> str:
        """The start of the text. A big JSON file is not decoded for it."""
        data = self.json_bytes
        return str(data[:_HEAD], errors="replace") if data and len(data) > _HEAD else self.text[:_HEAD]

    @cached_property
    def keys(self) -> frozenset[str]:
        """The JSON keys near either end, at any depth. A claim looks here before it asks for `value`."""
        if "{" not in self.head:
            return frozenset()
        tail = self.file.data[_HEAD:][-_HEAD:] if len(self.file.data) < 2 * _HEAD else self.file.data[-_HEAD:]
        return frozenset(_KEY.findall(self.head + tail.decode(errors="replace")))

    @cached_property
    def json(self) -> Any:
        """The value of strict JSON or JSON Lines; None for any other text."""
        return as_json(self.text) if self.head.lstrip().startswith(("[", "{")) else None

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

    @cached_property
    def root_tag(self) -> str:
        """In lower case; "" unless the text opens as XML does."""
        match = _XML_ROOT.match(self.head)
        return match[1].lower() if match else ""

    @cached_property
    def xml(self) -> "Element":
        """The root. Tags are in lower case, without namespaces."""
        from defusedxml import DefusedXmlException
        from defusedxml.ElementTree import ParseError, fromstring

        name = self.name
        try:
            root: Element = fromstring(self.text.lstrip())
        except ParseError as error:
            raise InputError(f"{name} is not well-formed XML: {error}. Check that it is complete.") from error
        except DefusedXmlException as error:
            raise InputError(
                f"{name} declares XML entities, which are not read. Remove its DOCTYPE."
            ) from error
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2].lower()
        return root

    @cached_property
    def lines(self) -> list[Line]:
        """The cells of each line, without blank lines and comments."""
        return _split(self.text.splitlines())

    @cached_property
    def sample(self) -> list[list[str]]:
        """The cells of the first lines below any titles; none for JSON or XML."""
        if self.root_tag or self.keys:
            return []
        lines = self.head.splitlines()
        whole = lines[: -1 if len(self.head) >= _HEAD and len(lines) > 1 else None]
        return [line.cells for line in without_titles(_split(whole[:_SAMPLE]))]

    def mostly(self, fits: Callable[[list[str]], object]) -> bool:
        """Whether half of the first lines fit, so that a faulty line is refused by its own format."""
        return bool(self.sample) and 2 * sum(map(bool, map(fits, self.sample))) >= len(self.sample)


def as_json(text: str) -> Any:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(text)
    with suppress(msgspec.DecodeError):
        return msgspec.json.Decoder(dict[str, Any] | list[Any]).decode_lines(text)
    return None


def first_record(value: Any) -> Any:
    return value[0] if isinstance(value, list) and value else value


def child_text(element: "Element", path: str) -> str:
    return (element.findtext(path) or "").strip()


def without_titles(lines: list[Line]) -> list[Line]:
    """The lines from the first that is all numbers or has several."""
    for index, line in enumerate(lines):
        numbers = [bool(NUMBER.fullmatch(cell)) for cell in line.cells[:100]]
        if sum(numbers) >= 2 or all(numbers):
            return lines[index:]
    return []


def _split(lines: list[str]) -> list[Line]:
    return [Line(number, cells) for number, cells in enumerate(map(_cells, lines), 1) if cells]


def _cells(line: str) -> list[str]:
    if "#" in line or "//" in line or "```" in line:
        line = _COMMENT.sub("", line)
    line = line.replace(";", " ").replace("|", " ").replace('"', " ").replace("−", "-").strip()
    # Commas separate the cells, unless spaces do and the commas stand inside numbers.
    return (line.replace(",", " ") if "," in line and not _DECIMAL_COMMAS.fullmatch(line) else line).split()
