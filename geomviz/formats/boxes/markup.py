"""XML as its tags and the texts between them, so that many files with the same tags are parsed only once."""

import re
from typing import TYPE_CHECKING

from geomviz.core.files import File
from geomviz.formats.boxes.content import Content

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_HARMLESS = bytes(byte for byte in range(256) if byte >= 32 or byte in b"\t\n\r").translate(None, b"<>&")
_PROLOGUE = re.compile(
    r"""\s*(<\?xml version=(["'])1\.0\2( encoding=(["'])[A-Za-z][\w.-]*\4)? ?\?>)?[ \t\n]*""", re.ASCII
)


def tags_and_texts(content: Content) -> tuple[str, list[str]] | None:
    """None if a text is not just what a parser would give, as with an entity, or might be malformed."""
    marks = content.file.data.translate(None, _HARMLESS)
    if marks != b"<>" * (len(marks) // 2) or "\ufffe" in (text := content.text) or "\uffff" in text:
        return None
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    start = prologue.end() if (prologue := _PROLOGUE.match(text)) else 0
    parts = text[start:].rstrip(" \t\n").replace(">", "<").split("<")
    tags = "<".join(parts[1::2])
    return None if parts[0] or parts[-1] or "!" in tags or "?" in tags else (tags, parts[::2])


def numbered_tree(tags: str) -> "Element":
    """In place of each text it has that text's index. Text 0 is always empty."""
    first, *rest = tags.split("<")
    xml = f"<{first}>" + "".join(f"{index}<{tag}>" for index, tag in enumerate(rest, 1))
    return Content(File("", xml.encode())).xml
