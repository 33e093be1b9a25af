"""XML that is parsed a piece at a time: into batches of elements, or into the JSON that would say the same.

Tags are in lower case, without namespaces.
"""

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import msgspec

from geomviz.core.errors import InputError

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


def element_batches(name: str, pieces: Iterable[str]) -> Iterator["Element"]:
    """Copies of the root, each with the next few of its children."""
    from xml.etree.ElementTree import TreeBuilder

    above = (builder := TreeBuilder()).start("", {})
    for _ in _feeding(name, pieces, builder):
        if len(above) and len(root := above[0]) > 1:  # The last child may be unfinished.
            batch = root.makeelement(root.tag, root.attrib)
            batch.text, batch[:], root[:] = root.text, root[:-1], root[-1:]
            yield _with_plain_tags(batch)
    yield _with_plain_tags(above[0])


def json_of(name: str, pieces: Iterable[str]) -> bytes:
    """An element is its attributes and children by name, or else its text. Only a lone text is in no list."""
    writer = _JsonWriter()
    for _ in _feeding(name, pieces, writer):
        pass
    return writer.last


def child_text(element: "Element", path: str) -> str:
    return (element.findtext(path) or "").strip()


def _feeding(name: str, pieces: Iterable[str], target: Any) -> Iterator[None]:
    """It pauses before each piece."""
    from xml.etree.ElementTree import ParseError, XMLParser

    parser, begun = XMLParser(target=target), False
    try:
        for piece in pieces:
            yield
            parser.feed(piece := piece if begun else piece.lstrip())
            begun = begun or bool(piece)
        parser.close()
    except ParseError as error:
        raise InputError(f"{name} is not well-formed XML: {error}. Check that it is complete.") from error


def _plain(tag: str) -> str:
    return tag.rpartition("}")[2].lower()


def _with_plain_tags(root: "Element") -> "Element":
    tags = "".join([element.tag for element in root.iter()])
    if "}" in tags or tags != tags.lower():
        for element in root.iter():
            element.tag = _plain(element.tag)
    return root


class _JsonWriter:
    """A parser's target. It encodes each element as that ends."""

    def __init__(self) -> None:
        self.last = b""
        self._open: list[tuple[dict[str, Any], dict[str, bytearray]]] = []
        """For each element that has not ended, its members, and the unclosed lists among them."""
        self._texts: list[str] = []
        self.data = self._texts.append

    def start(self, _: str, attributes: dict[str, Any]) -> None:
        if len(self._open) > sys.getrecursionlimit():
            raise RecursionError
        self._open.append((attributes, {}))
        self._texts.clear()

    def end(self, tag: str) -> None:
        text = self._encoded(*self._open.pop())
        if not self._open:
            self.last = text
            return
        (members, lists), tag = self._open[-1], _plain(tag)
        if tag in lists:
            members[tag] = None
            lists[tag] += b","
        else:
            members[tag], lists[tag] = None if text.startswith(b"{") else msgspec.Raw(text), bytearray(b"[")
        lists[tag] += text

    def _encoded(self, members: dict[str, Any], lists: dict[str, bytearray]) -> bytes:
        for tag, items in lists.items():
            if members[tag] is None:
                items.extend(b"]")
                members[tag] = msgspec.Raw(items)
        return msgspec.json.encode(members or "".join(self._texts).strip())
