"""The prompt's placeholders over the encoder's features, to one scale, with what finds no partner marked."""

from itertools import pairwise

import numpy as np

from geomviz.features.diagnose.tokens.diagnosis import TokenDiagnosis
from geomviz.figures import theme
from geomviz.figures.scene import Labels, Mark, Panel, Rects
from geomviz.figures.theme import Style

_LENGTH, _HEIGHT, _PITCH = 100.0, 4.0, 8.5
_THINNEST = 0.4
"""One token among thousands still shows."""
_MATCHED = Style(theme.BLUE, theme.BLUE, opacity=0.3, width=1)
_SPARE = Style(theme.RED, theme.RED, opacity=0.45, width=1.5, hatch="xx")


def strips_panel(result: TokenDiagnosis) -> Panel:
    counts = [(one.label or "Got", one.tokens) for one in result.counts]
    if len(counts) == 1 and result.ours:
        counts.append(("Expected", result.ours.tokens))
    least, most = min(n for _, n in counts), max(n for _, n in counts)
    shared = min(_LENGTH * least / max(most, 1), _LENGTH - _THINNEST * (least < most))
    marks: list[Mark] = []
    for row, (label, tokens) in enumerate(counts):
        top = _PITCH * (row + 1) - _HEIGHT
        bottom, spare = top + _HEIGHT, f": {tokens - least:,} without a partner" * (tokens > least)
        marks.append(Labels([(0, top - 0.4)], [f"{label}, {tokens:,}{spare}"], (0, 1), size=13))
        marks.append(Rects([(0, top, shared, bottom)] if least else [], _MATCHED, "Matched"))
        marks.append(Rects([(shared, top, _LENGTH, bottom)] if spare else [], _SPARE, "Without a partner"))
    if 1 < len(result.parts) <= 64 and sum(result.parts) == counts[-1][1]:
        ends = np.cumsum([0, *result.parts]) * _LENGTH / most
        pairs = list(pairwise(ends))
        marks.append(Rects([(a, top, b, bottom) for a, b in pairs], theme.FRAME))
        centres = [((a + b) / 2, top + _HEIGHT / 2) for a, b in pairs]
        marks.append(Labels(centres, [f"{part:,}" for part in result.parts], chip=theme.DARK, size=11))
    return Panel("", (0, 0, _LENGTH, _PITCH * len(counts) + 1), marks)
