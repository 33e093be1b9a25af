"""What is said of text that is not Unicode and names no encoding: a warning, or a question."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import filterfalse

from geomviz.core.encodings import NOT_WESTERN
from geomviz.core.errors import quoted
from geomviz.core.result import Finding
from geomviz.core.words import listed
from geomviz.formats.boxes.reading import Undecided

_LEGACY = ("gb18030", "cp932", "cp949", "big5", "cp1251", "cp1250", "cp1254", "cp1252")
_HIGH = bytes(range(128, 256)).decode("cp1252", "ignore")
_GAP = re.compile(f"[^A-Za-z{_HIGH}]")
_MOST_WORDS = 12


def western_warning(name: str, passages: Iterable[str]) -> Finding:
    """Czech in its own code page is Windows-1252 too, in other letters. So it shows each letter in a word."""
    words = list[str]()
    for text in filterfalse(str.isascii, passages):
        for at in sorted(filter((-1).__ne__, map(text.find, _HIGH))):
            if not any(text[at] in word for word in words):
                before, after = _GAP.split(text[max(0, at - 20) : at]), _GAP.split(text[at : at + 20])
                words.append(before[-1] + after[0])
    shown = listed(list(map(quoted, words)), _MOST_WORDS)
    said = f"{name} is not UTF-8, and was read as Windows-1252, which gives {shown}."
    return Finding(f"{said} If a letter is wrong, choose encoding, such as cp1250.", "warning")


def which_encoding(name: str, data: bytes) -> Undecided:
    """`data` are lines that are not Western text."""
    words = {}
    start = doubt.start() if (doubt := NOT_WESTERN.search(data)) else 0
    start -= len(re.split(rb"[^A-Za-z\x80-\xff]", data[max(0, start - 40) : start])[-1])
    for encoding in _LEGACY:
        with suppress(UnicodeError):
            data.decode(encoding)
            word = data[start : start + 24].decode(encoding, "ignore")
            words[encoding] = re.split(r"[\s,;<\"']", word)[0]
    shown = ", ".join(f"{quoted(word)} in {encoding}" for encoding, word in words.items())
    question = f"{name} is not UTF-8 and names no encoding."
    return Undecided(question + f" One word of it is {shown}." * bool(shown), "encoding", [*words] or _LEGACY)
