"""Finding an installed font for each character, and saying so where there is none."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from threading import Lock

from matplotlib.font_manager import FontEntry, findfont, findSystemFonts, fontManager
from matplotlib.ft2font import FT2Font

from geomviz.core.words import listed

FAMILY = "DejaVu Sans"
STAND_IN = "\ufffd"
_SCRIPT_NAMES = {"HANGUL": "Korean", "CJK": "Chinese", "HIRAGANA": "Japanese", "KATAKANA": "Japanese"}
_lock = Lock()


def with_fonts(text: str) -> tuple[str, list[str]]:
    """The text, with a stand-in for each character that no installed font has, and the fonts it needs."""
    shown = "".join(c if family_with(c) else STAND_IN for c in text if family_with(c) or _is_visible(c))
    return shown, list(dict.fromkeys([FAMILY, *filter(None, map(family_with, shown))]))


def missing_fonts(texts: Iterable[str]) -> str:
    """A sentence on the characters that a figure cannot show. Empty if it can show all."""
    characters = sorted(set("".join(text for text in texts if not text.isascii())))
    if not (missing := [c for c in characters if _is_visible(c) and not family_with(c)]):
        return ""
    scripts = listed(list(dict.fromkeys(map(_script, missing))))
    return (
        f"No installed font has {scripts} characters, so saved figures show {STAND_IN} for them. "
        "Install one that has, such as Noto Sans, where geomviz runs, and start it again."
    )


@lru_cache(maxsize=16384)
def family_with(character: str) -> str | None:
    """Ours, or else the one with most of that character's script, so that a word is set in one font."""
    code = ord(character)
    if code in _characters(font_file(FAMILY)):
        return FAMILY
    with _lock:
        having = [family for family in _families() if code in _characters(font_file(family))]
    block = set(range(code & ~0x7F, (code | 0x7F) + 1))

    def merit(family: str) -> tuple[bool, int, bool, int]:
        is_regular = _families()[family].weight == 400
        return is_regular, len(block & _characters(font_file(family))), "Sans" in family, -len(family)

    return max(having, key=merit, default=None)


@cache
def font_file(family: str) -> str:
    return findfont(FAMILY) if family == FAMILY else _families()[family].fname


def _is_visible(character: str) -> bool:
    return unicodedata.category(character)[0] != "C" and not "\ufe00" <= character <= "\ufe0f"


def _script(character: str) -> str:
    if unicodedata.category(character)[0] not in "LM":
        return "symbol"
    first = unicodedata.name(character, "other").split()[0]
    return _SCRIPT_NAMES.get(first, first.capitalize())


@cache
def _families() -> dict[str, FontEntry]:
    """The most regular font of each that can be drawn. matplotlib lists fonts only once, so we add newer."""
    for path in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError, ValueError):  # a broken or a bitmap font
            fontManager.addfont(path)
    upright = [font for font in fontManager.ttflist if font.style == "normal" and Path(font.fname).is_file()]
    upright.sort(key=lambda font: (-abs(int(font.weight) - 400), font.name))
    return {one.name: one for one in upright if "Last Resort" not in one.name and "Color" not in one.name}


@cache
def _characters(file: str) -> frozenset[int]:
    return frozenset(FT2Font(file).get_charmap())
