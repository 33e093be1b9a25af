"""A box file as text, lines, JSON or XML. Each view is made once, and only if a reader asks for it."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain, dropwhile, islice
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import msgspec

from geomviz.core.errors import InputError, quoted
from geomviz.core.files import NOT_WESTERN, File, UnknownEncoding
from geomviz.core.progress import tell
from geomviz.core.result import Finding
from geomviz.formats.boxes.literals import MAX_CHARACTERS, Literal, literals
from geomviz.formats.boxes.numerals import NUMBER
from geomviz.formats.boxes.on_disk import size_of
from geomviz.formats.boxes.reading import Undecided

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

T = TypeVar("T")
Batch = Callable[[Any], list[Any]]
"""Decodes some items, each as the type that it is given."""

NOT_JSON = (msgspec.MsgspecError, UnicodeError)
_HEAD = 2**16
_SAMPLE = 200
_PIECE = 2**16
_JSON_BATCH = 2**17
LONG_JSON = 2**20
"""The bytes from which an object is decoded a member at a time."""
_JSON_START = re.compile(rb"(\xef\xbb\xbf)?\s*[\[{]")
_KEY = re.compile(r"""["']([\w-]{1,40})["']\s*:""")
_XML_ROOT = re.compile(
    r"\s*(?:(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\])?\s*>)\s*)*+<(?:[\w.-]+:)?([A-Za-z][\w.-]*)",
    re.DOTALL,
)
_REPLY_TAGS = ("think", "answer", "ref", "box", "p", "s", "tool_call")
_DECLARED = re.compile(rb"""\s*<\?xml[^>]{0,40}encoding\s*=\s*["']([\w.-]{1,40})""")
_LEGACY = ("gb18030", "cp932", "cp949", "big5", "cp1251", "cp1250", "cp1254", "cp1252")
_COLOUR_CODES = re.compile(r"\x1b\[[\d;]*m")
_EMPTY_CELL = re.compile(r"[,;] ?(?=[,;])")
_DECIMAL_COMMAS = re.compile(r"(?:[^\s,]+(?:,\d[^\s,]*)?\s+){3,}[^\s,]+(?:,\d[^\s,]*)?")
# A spreadsheet's #N/A or #DIV/0! is a bad cell, not a comment.
_COMMENT = re.compile(r"^\s?(#(?!N/A|[A-Z/0]+[!?])|```|//).*|\s(#\s|//).*")
_NOT_ONLY_SPACES = re.compile(r'[#/`,;|"−]')
_NOT_ONLY_COMMAS = re.compile(r"[^-\w.,\r\n]")


class Line(NamedTuple):
    number: int
    """From 1."""
    cells: list[str]

    @property
    def where(self) -> str:
        return f"line {self.number}"


class Content:
    def __init__(self, file: File, encoding: str = "") -> None:
        declared = _DECLARED.match(file.data)
        named = declared[1].decode() if declared and not declared[1].lower().startswith(b"utf") else ""
        self.file, self.name, self.encoding = file, file.name, encoding or named
        self._parsed: dict[object, Any] = {}

    def parsed(self, parse: Callable[["Content"], T]) -> T:
        """A format's own view, kept from its claim for its reading."""
        if parse not in self._parsed:
            self._parsed[parse] = parse(self)
        result: T = self._parsed[parse]
        return result

    @cached_property
    def text(self) -> str:
        try:
            text = self.file.text(self.encoding)
        except UnknownEncoding:
            raise self._which_encoding() from None
        return _COLOUR_CODES.sub("", text) if "\x1b" in text else text

    @cached_property
    def _is_utf8(self) -> bool:
        """Whether `text` would be the bytes as UTF-8, and no more."""
        data = self.file.data
        if b"\0" in data or b"\x1b" in data:
            return False
        try:
            return data.isascii() or (not self.encoding and sum(map(len, _decoded(data))) > 0)
        except UnicodeError:
            return False

    def forget_text(self) -> None:
        """For a reader that goes on by lines, if those can be had from the bytes."""
        if self._is_utf8:
            vars(self).pop("text", None)

    def _pieces(self) -> Iterator[str]:
        """The text in pieces. A large file is not decoded whole for them."""
        if len(self.file.data) > _PIECE and self._is_utf8:
            return _decoded(self.file.data)
        return (self.text[start : start + _PIECE] for start in range(0, len(self.text), _PIECE))

    def _told(self) -> Iterator[str]:
        """The pieces, with progress."""
        for number, piece in enumerate(self._pieces()):
            tell_read(self.file, number * _PIECE)
            yield piece

    def _which_encoding(self) -> Undecided:
        data, words = self.file.data, {}
        start = doubt.start() if (doubt := NOT_WESTERN.search(data)) else 0
        start -= len(re.split(rb"[^A-Za-z\x80-\xff]", data[max(0, start - 40) : start])[-1])
        for encoding in _LEGACY:
            with suppress(UnicodeError):
                data.decode(encoding)
                word = data[start : start + 24].decode(encoding, "ignore")
                words[encoding] = re.split(r"[\s,;<\"']", word)[0]
        shown = ", ".join(f"{quoted(word)} in {encoding}" for encoding, word in words.items())
        question = f"{self.name} is not UTF-8 and names no encoding."
        return Undecided(
            question + f" One word of it is {shown}." * bool(shown), "encoding", [*words] or _LEGACY
        )

    def assumptions(self) -> tuple[Finding, ...]:
        """What was taken for granted to get the text."""
        data = self.file.data
        if self.encoding or "text" not in vars(self) or data.isascii():
            return ()
        if self.text.isascii() or self.text.encode("cp1252", "replace") != data:
            return ()
        text = (
            f"{self.name} is not UTF-8, and was read as Windows-1252. If names look wrong, choose encoding."
        )
        return (Finding(text, "warning"),)

    @cached_property
    def json_bytes(self) -> memoryview | None:
        """The bytes after any byte-order mark, if they open with a bracket."""
        data = self.file.data
        return memoryview(data)[3 * data.startswith(codecs.BOM_UTF8) :] if _JSON_START.match(data) else None

    @cached_property
    def head(self) -> str:
        """The start of the text. A big file is not decoded for it."""
        if (data := self.json_bytes) and len(data) > _HEAD:
            return str(data[:_HEAD], errors="replace")
        return "".join(islice(self._pieces(), 1 + 4 * _HEAD // _PIECE))[:_HEAD]

    @cached_property
    def keys(self) -> frozenset[str]:
        """The JSON keys near either end, at any depth. A claim looks here before it asks for `value`."""
        if "{" not in self.head:
            return frozenset()
        tail = self.file.data[max(_HEAD - 50, len(self.file.data) - _HEAD) :]
        return frozenset(_KEY.findall(self.head + tail.decode(errors="replace")))

    @cached_property
    def json(self) -> Any:
        """The value of strict JSON or JSON Lines; None for any other text."""
        return as_json(self.text) if self.head.lstrip().startswith(("[", "{")) else None

    @property
    def _utf8_json(self) -> memoryview | None:
        return None if self.encoding and not self._is_utf8 else self.json_bytes

    @cached_property
    def members(self) -> dict[str, msgspec.Raw]:
        """Those of a long object in strict JSON, not yet decoded; none for any other text."""
        if (data := self._utf8_json) and len(data) > LONG_JSON:
            with suppress(*NOT_JSON):
                return msgspec.json.decode(data, type=dict[str, msgspec.Raw])
        return {}

    def json_items(self, kind: type[T]) -> Iterator[T]:
        """As `json_batches` has them."""
        return chain.from_iterable(decode(kind) for decode in self.json_batches())

    def json_batches(self) -> Iterator[Batch]:
        """The items of a strict JSON list, or the lines of JSON Lines, a few at a time.

        Anything else raises one of `NOT_JSON`, perhaps after some batches.
        """
        if (data := self._utf8_json) is None:
            raise msgspec.DecodeError("no JSON in UTF-8")
        if self.head.lstrip().startswith("["):
            items = msgspec.json.decode(data, type=list[msgspec.Raw])
            for start, batch in in_batches(items, len(data)):
                tell_read(self.file, start * len(data) // len(items))
                yield batch
            return
        whole = self.file.data
        start = len(whole) - len(data)
        if b"\n{" not in whole:
            raise msgspec.DecodeError("one value")
        while start < len(whole):
            end = whole.find(b"\n{", start + _JSON_BATCH) + 1 or len(whole)
            tell_read(self.file, start)
            yield partial(_decoded_lines, memoryview(whole)[start:end])
            start = end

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
        return self.keys.issuperset(keys) and has_keys(first_record(self.first_records), *keys)

    @cached_property
    def first_records(self) -> list[Any]:
        """The value as a list; or only its first hundred items, if it is a long one in strict JSON."""
        if len(self.file.data) > 16 * _PIECE:
            with suppress(*NOT_JSON):
                return list(islice(self.json_items(object), 100))
        return as_list(self.value)

    @cached_property
    def root_tag(self) -> str:
        """In lower case; "" unless the text opens as XML does."""
        match = _XML_ROOT.match(self.head)
        return match[1].lower() if match else ""

    @property
    def is_xml_document(self) -> bool:
        """Not a reply that only starts with a tag."""
        return bool(self.root_tag) and (self.root_tag not in _REPLY_TAGS and self.text.rstrip().endswith(">"))

    @cached_property
    def xml(self) -> "Element":
        """The root. Tags are in lower case, without namespaces."""
        root, *rest = self.xml_batches()
        for batch in rest:
            root.extend(batch)
        return root

    def xml_batches(self) -> Iterator["Element"]:
        """Copies of the root, each with the next few of its children."""
        from xml.etree.ElementTree import ParseError, TreeBuilder, XMLParser

        if (b"<!ENTITY" in self.file.data) if self._is_utf8 else ("<!ENTITY" in self.text):
            raise InputError(f"{self.name} declares XML entities, which are not read. Remove its DOCTYPE.")
        builder, begun = TreeBuilder(), False
        above, parser = builder.start("", {}), XMLParser(target=builder)
        try:
            for piece in self._told():
                if len(above) and len(root := above[0]) > 1:  # The last child may be unfinished.
                    batch = root.makeelement(root.tag, root.attrib)
                    batch.text, batch[:], root[:] = root.text, root[:-1], root[-1:]
                    yield _with_plain_tags(batch)
                parser.feed(piece := piece if begun else piece.lstrip())
                begun = begun or bool(piece)
            parser.close()
        except ParseError as error:
            problem = f"{self.name} is not well-formed XML: {error}"
            raise InputError(f"{problem}. Check that it is complete.") from error
        yield _with_plain_tags(above[0])

    def passages(self) -> Iterator[str]:
        """The text in pieces of whole lines."""
        if len(self.file.data) <= _PIECE:
            yield self.text
            return
        begun = list[str]()
        for piece in self._told():
            if end := piece.rfind("\n") + 1:
                yield "".join([*begun, piece[:end]])
                begun.clear()
            begun.append(piece[end:])
        yield "".join(begun)

    def written_lines(self) -> Iterator[str]:
        return chain.from_iterable(map(str.splitlines, self.passages()))

    def lines(self) -> Iterator[Line]:
        """The cells of each line, without blank lines and comments."""
        first = 1
        for passage in self.passages():
            if not (_NOT_ONLY_COMMAS.search(passage) or ",," in passage):
                passage = passage.replace(",", " ")
            lines = passage.splitlines()
            yield from _split(lines, first, _cells if _NOT_ONLY_SPACES.search(passage) else str.split)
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
        return (
            []
            if self.keys
            else [line.cells for line in dropwhile(is_title, _split(self.first_lines, 1, _cells))]
        )

    def mostly(self, fits: Callable[[list[str]], object]) -> bool:
        """Whether half of the first lines fit, so that a faulty line is refused by its own format."""
        return most(fits, self.sample)


def tell_read(file: File, done: int) -> None:
    """That so many bytes have been read."""
    if (total := size_of(file)) >= 10**6:
        tell(f"Reading {file.name} (MB)", done // 10**6, total // 10**6)


def in_batches(items: list[msgspec.Raw], size: int) -> Iterator[tuple[int, Batch]]:
    """Each with the place of its first item. `size` is that of them all, in bytes."""
    step = 1 + _JSON_BATCH * len(items) // size
    for start in range(0, len(items), step):
        yield start, partial(_decoded_list, b"[%b]" % b",".join(items[start : start + step]))


def _decoded_list(text: bytes, kind: Any) -> list[Any]:
    return msgspec.json.decode(text, type=list[kind], strict=False)


def _decoded_lines(text: memoryview, kind: Any) -> list[Any]:
    return msgspec.json.Decoder(kind, strict=False).decode_lines(text)


def _decoded(data: bytes) -> Iterator[str]:
    return codecs.iterdecode((data[at : at + _PIECE] for at in range(0, len(data), _PIECE)), "utf-8-sig")


def _with_plain_tags(root: "Element") -> "Element":
    tags = "".join([element.tag for element in root.iter()])
    if "}" in tags or tags != tags.lower():
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2].lower()
    return root


def most(fits: Callable[[T], object], lines: Sequence[T]) -> bool:
    return bool(lines) and 2 * sum(map(bool, map(fits, lines))) >= len(lines)


def has_keys(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and value.keys() >= set(keys)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def as_json(text: str) -> Any:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(text)
    with suppress(msgspec.DecodeError):
        return msgspec.json.Decoder(dict[str, Any] | list[Any]).decode_lines(text)
    return None


def first_record(value: Any) -> Any:
    return value[0] if isinstance(value, list) and value else value


def as_record(element: "Element") -> Any:
    """Its attributes and children by name, as JSON would hold them; or else its text."""
    children: dict[str, list[Any]] = {}
    for child in element:
        children.setdefault(child.tag, []).append(as_record(child))
    named = {
        tag: items if items[1:] or isinstance(items[0], dict) else items[0] for tag, items in children.items()
    }
    return element.attrib | named or (element.text or "").strip()


def child_text(element: "Element", path: str) -> str:
    return (element.findtext(path) or "").strip()


def is_title(line: Line) -> bool:
    """Whether it would be one above the rows: it has words, and at most one number."""
    cells = line.cells
    if cells[1:] and NUMBER.fullmatch(cells[0]) and NUMBER.fullmatch(cells[1]):
        return False
    return sum(map(bool, map(NUMBER.fullmatch, cells[:100]))) < min(2, len(cells))


def _split(lines: list[str], first: int, cells_of: Callable[[str], list[str]]) -> list[Line]:
    return [Line(number, cells) for number, cells in enumerate(map(cells_of, lines), first) if cells]


def _cells(line: str) -> list[str]:
    if "#" in line or "//" in line or "```" in line:
        line = _COMMENT.sub("", line)
    if gaps := ("," in line or ";" in line) and _EMPTY_CELL.search(line):
        line = _EMPTY_CELL.sub("\\g<0>\0", line.strip(",; "))  # Text has no NUL, so one can hold the place.
    line = line.replace(";", " ").replace("|", " ").replace('"', " ").replace("−", "-").strip()
    # Commas separate the cells, unless spaces do and the commas stand inside numbers.
    cells = (line.replace(",", " ") if "," in line and not _DECIMAL_COMMAS.fullmatch(line) else line).split()
    return [cell.strip("\0") for cell in cells] if gaps else cells
