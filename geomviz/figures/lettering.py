"""Measuring text, and placing labels so that none overlaps another."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from matplotlib.colors import to_rgb
from PIL import ImageFont

from geomviz.figures import theme
from geomviz.figures.fonts import FAMILY, STAND_IN, family_with, font_file
from geomviz.figures.scene import Labels, Mark, Rect
from geomviz.geometry.mapping import PointMap

_MOST_LABELS = 1500
_WIDEST_CHIP = 190
_SQUARE = 64


class PlacedLabel(NamedTuple):
    text: str
    anchor: tuple[float, float]
    rect: Rect
    size: float
    colour: str
    chip: str | None


class _Taken:
    """The rectangles in use, filed under each square of a grid that they touch."""

    def __init__(self) -> None:
        self._in: dict[tuple[int, int], list[Rect]] = defaultdict(list)

    def claim(self, rect: Rect) -> bool:
        """Takes it if it is free."""
        x1, y1, x2, y2 = rect
        left, top, right, bottom = (int(edge // _SQUARE) for edge in rect)
        squares = [self._in[place] for place in product(range(left, right + 1), range(top, bottom + 1))]
        if any(a < x2 and b < y2 and c > x1 and d > y1 for square in squares for a, b, c, d in square):
            return False
        for square in squares:
            square.append(rect)
        return True


def place_labels(marks: Iterable[Mark], mapping: PointMap, stage: Rect) -> list[PlacedLabel]:
    placed: list[PlacedLabel] = []
    taken = _Taken()
    for mark in (mark for mark in marks if isinstance(mark, Labels)):
        colour = mark.colour or (_against(mark.chip) if mark.chip else theme.INK)
        padding = (6, 4) if mark.chip else (1, 1)
        anchors = mapping.points(mark.xy)[:_MOST_LABELS].tolist()
        for (x, y), whole in zip(anchors, mark.texts, strict=False):
            text = fitted(whole, mark.size, _WIDEST_CHIP if mark.chip else stage[2] - 2)
            width, height = text_width(text, mark.size) + padding[0], mark.size + padding[1]
            if not (text and -height <= x <= stage[2] + height and -height <= y <= stage[3] + height):
                continue
            left = max(min(x - mark.align[0] * width, stage[2] - width), 0)
            # A chip that does not fit on one side of its point may fit on the other.
            for rise in (mark.align[1], 1 - mark.align[1]) if mark.chip else mark.align[1:]:
                top = max(min(y - rise * height, stage[3] - height), 0)
                rect = left, top, left + width, top + height
                if len(placed) < _MOST_LABELS and taken.claim(rect):
                    placed.append(PlacedLabel(text, (x, y), rect, mark.size, colour, mark.chip))
                    break
    return placed


def text_width(text: str, size: float) -> float:
    return size * sum(map(_advance, text))


def fitted(text: str, size: float, width: float) -> str:
    """The text on one line, without control characters, cut short with an ellipsis if it is too wide."""
    if not (text := text[:400]).isprintable():
        text = "".join(" " if unicodedata.category(c) in ("Cc", "Cs", "Cn") else c for c in text)
    if text_width(text, size) <= width:
        return text
    ends = np.cumsum([size * _advance(c) for c in text])
    return text[: np.searchsorted(ends, width - size)] + "…"


def wrapped(pieces: Iterable[str], size: float, width: float) -> list[str]:
    """The pieces joined by spaces, on as many lines as they need."""
    lines: list[str] = []
    for piece in pieces:
        if lines and text_width(f"{lines[-1]} {piece}", size) <= width:
            lines[-1] += f" {piece}"
        else:
            lines.append(piece)
    return lines


@lru_cache(maxsize=256)
def _against(chip: str) -> str:
    return theme.WHITE if np.dot(to_rgb(chip), (0.299, 0.587, 0.114)) < 0.52 else "#14171f"


@lru_cache(maxsize=4096)
def _advance(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 1.0
    if unicodedata.category(character) == "Mn":
        return 0.0
    family = family_with(character)
    return _ruler(family or FAMILY).getlength(character if family else STAND_IN) / 100


@cache
def _ruler(family: str) -> ImageFont.FreeTypeFont:
    # The basic layout sets no dotted circle before a vowel sign that is measured alone.
    return ImageFont.truetype(str(font_file(family)), 100, layout_engine=ImageFont.Layout.BASIC)
