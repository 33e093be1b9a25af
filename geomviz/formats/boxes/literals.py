"""The lists and dictionaries inside free text: JSON, or what Python, numpy and torch print."""

import re
from dataclasses import dataclass, field
from typing import Any

import msgspec

from geomviz.core.errors import InputError
from geomviz.core.words import byte_size
from geomviz.formats.boxes.numerals import refusal

MAX_CHARACTERS = 4 * 2**20
_MAX_DEPTH = 32
_MOST_LITERALS = 100_000

_CALL = r"(?<![\w.])[A-Za-z_][\w.]{0,40}\("
_OPENER = re.compile(rf"{_CALL}|[\[{{(]")
_TOKEN = re.compile(
    rf"""(?P<open>{_CALL}|[\[{{(])|(?P<close>[\]}})])|(?P<key>[:=])|//.*|\#.*"""
    r"""|(?P<text>"(?:[^"\\\n]|\\.){0,500}"|'(?:[^'\\\n]|\\.){0,500}'|“[^”\n]{0,500}”|\u2018[^’\n]{0,500}’"""
    r"""|"[^"\n]*")|(?P<word>[^\s\[\]{}(),;:="']+)"""
)
_LINE_OF_NUMBERS = re.compile(r"^[^\n\d]{0,40}[\d.]+([ \t,;]+-?[\d.]+){3}", re.MULTILINE)
_WORDS = {"true": True, "false": False, "none": None, "null": None, "undefined": None}


@dataclass(frozen=True)
class Literal:
    value: Any
    line: int
    before: str
    """The text on its line since the previous literal."""
    after: str
    """The rest of its line, if no other literal is there."""


@dataclass
class _Open:
    """A bracket that is not closed yet."""

    bracket: str
    items: list[Any] = field(default_factory=list)
    keyed: dict[str, Any] = field(default_factory=dict)
    key: str | None = None

    def add(self, value: Any) -> None:
        if self.key is None:
            self.items.append(value)
        else:
            self.keyed[self.key], self.key = value, None

    def closed(self) -> Any:
        if self.bracket == "{" or (self.keyed and not self.items):
            return self.keyed
        if len(self.bracket) == 1 or len(self.items) != 1:
            return self.items
        # A call is its one argument, but torchvision's BoundingBoxes(..., format=XYWH) says more.
        return {"boxes": self.items[0], **self.keyed} if "format" in self.keyed else self.items[0]


def literals(name: str, text: str) -> list[Literal]:
    """Each outermost bracket's value. Commas are optional, and `tensor(x, device=...)` is x."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"{name} is cut off or not valid JSON, and other printed lists are read only up to "
            f"{byte_size(MAX_CHARACTERS)}. Give the whole file, as JSON or CSV."
        )
    found: list[Literal] = []
    end, line, counted = 0, 1, 0
    opener = _OPENER.search(text)
    while opener:
        if len(found) == _MOST_LITERALS:
            raise InputError(f"{name} has over {_MOST_LITERALS:,} separate lists. Give them as JSON or CSV.")
        start = opener.start()
        line, counted = line + text.count("\n", counted, start), start
        before = _prose(name, text, end, start).rpartition("\n")[2]
        value, end = _value(name, text, opener, line)
        opener = _OPENER.search(text, end)
        rest, newline, _ = _prose(name, text, end, opener.start() if opener else len(text)).partition("\n")
        found.append(Literal(value, line, before, rest if newline or not opener else ""))
    return found


def _prose(name: str, text: str, start: int, end: int) -> str:
    """The text between two literals. A line of numbers there would be a box that is lost."""
    if lost := _LINE_OF_NUMBERS.search(text, start, end):
        line = text.count("\n", 0, lost.start()) + 1
        raise refusal(name, f"line {line}", "these numbers have no brackets, unlike the others")
    return text[start:end]


def _value(name: str, text: str, opener: re.Match[str], line: int) -> tuple[Any, int]:
    """The value that starts at `opener`, and where it ends."""
    stack = [_Open(opener[0])]
    for token in _TOKEN.finditer(text, opener.end()):
        top = stack[-1]
        match token.lastgroup:
            case "open" if len(stack) == _MAX_DEPTH:
                raise refusal(name, f"line {line}", f"brackets are nested more than {_MAX_DEPTH} deep")
            case "open":
                stack.append(_Open(token[0]))
            case "close" if len(stack) == 1:
                return top.closed(), token.end()
            case "close":
                stack[-2].add(top.closed())
                stack.pop()
            case "key" if top.items:
                top.key = str(top.items.pop())
            case "text":
                top.add(_unquoted(token[0]))
            case "word":
                top.add(_word(token[0]))
    raise InputError(f"{name} is cut off: the bracket on line {line} is never closed. Give the whole text.")


def _unquoted(text: str) -> str:
    try:
        return msgspec.json.decode(f'"{text[1:-1]}"', type=str)
    except (msgspec.DecodeError, UnicodeError):
        return text[1:-1]


def _word(word: str) -> Any:
    try:
        return float(word.replace("−", "-"))
    except ValueError:
        return _WORDS.get(word.lower(), word)
