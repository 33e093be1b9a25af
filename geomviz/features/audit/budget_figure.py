"""Budgets as a chart: each setting's cost against its trouble, and beside that the classes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.words import class_name, count, number, percent
from geomviz.features.audit.budgets import Budgets
from geomviz.figures import theme
from geomviz.figures.arrange import NARROW, SCREEN
from geomviz.figures.charts import round_ticks
from geomviz.figures.lettering import text_width
from geomviz.figures.scene import Dots, Labels, Lines, Mark, Panel, Rects, Scene
from geomviz.figures.theme import Style

_WIDTH, _HEIGHT, _INSET, _REACH = 620.0, 460.0, 24.0, 16.0
_OWN_COLOURS, _SLICE_COLOURS = (theme.BLUE, theme.GREY), (theme.PURPLE, "#ee88cc", "#bb6622")
_MOST_CLASSES = 10
_SIDES = np.array([(0, -1), (0, 1), (1, 0), (-1, 0), (1, -1), (-1, -1), (1, 1), (-1, 1)])
_LETTERS, _SOLID = 12.0, 100
"""A label's height in the chart's units on a desktop, and the weight of a dot against a piece of line."""


def budgets_scene(budgets: Budgets, width: int = SCREEN[0]) -> Scene:
    chart = _chart(budgets, _LETTERS * max(NARROW / width, 1))
    panels = [chart, _classes(budgets, width < NARROW)] if budgets.total else [chart]
    notes = [budgets.answer(), *budgets.trials.notes]
    return Scene([panels], f"Other settings of {budgets.result.model}", notes=notes)


def setting_at(budgets: Budgets, x: float, y: float) -> int | None:
    """The row whose dot is nearest to a click, if any is near."""
    distances = np.hypot(*(places(budgets) - (x, y)).T)
    return int(distances.argmin()) if distances.min() <= _REACH else None


def places(budgets: Budgets) -> Floats:
    return np.column_stack([_across(budgets, _costs(budgets)), _up(budgets, 100 * budgets.shares)])


def _costs(budgets: Budgets) -> Floats:
    return np.maximum([*map(budgets.cost_of, budgets.rows)], 1e-6)


def _across(budgets: Budgets, costs: Floats) -> Floats:
    low, high = np.log(_costs(budgets)[[0, -1]])
    across: Floats = _INSET + (_WIDTH - 3 * _INSET) * (np.log(costs) - low) / max(high - low, 0.1)
    return across


def _target(budgets: Budgets) -> float | None:
    """In percent. Several limits make no one line."""
    if len(budgets.target) != 1 or not budgets.total:
        return None
    [limit] = budgets.target.values()
    return min(float(limit.most) * (1 if limit.in_percent else 100 / budgets.total), 100)


def _top(budgets: Budgets) -> float:
    return max(100 * float(budgets.shares.max()), _target(budgets) or 0) or 1


def _up(budgets: Budgets, percents: Floats) -> Floats:
    return _HEIGHT - (_HEIGHT - _INSET) * percents / _top(budgets)


def _axes(budgets: Budgets) -> list[Mark]:
    costs = np.outer(10.0 ** np.arange(-4, 9), [1, 2, 5]).ravel()
    x = _across(budgets, costs)
    costs, x = (values[(x >= 0) & (x <= _WIDTH)] for values in (costs, x))
    percents = round_ticks(0, 1000 * _top(budgets), most=6) / 1000
    y, unit = _up(budgets, percents), "Tokens" if budgets.in_tokens else "Megapixels at the model"
    return [
        Lines(
            [(0, at, _WIDTH, at) for at in y] + [(at, 0, at, _HEIGHT) for at in x],
            Style("#8089a055", width=0.5),
        ),
        Lines([(0, 0, 0, _HEIGHT), (0, _HEIGHT, _WIDTH, _HEIGHT)], theme.FRAME),
        Labels([(-8, at) for at in y], [f"{number(n, 3)}%" for n in percents], (1, 0.5), size=11),
        Labels([(at, _HEIGHT + 12) for at in x], [f"{n:,.10g}" for n in costs], (0.5, 0), size=11),
        Labels([(_WIDTH / 2, _HEIGHT + 32)], [f"{unit}, for the mean image"], (0.5, 0)),
    ]


def _chart(budgets: Budgets, letters: float) -> Panel:
    xy, choices, marks = places(budgets), [row.choice for row in budgets.rows], _axes(budgets)
    if (target := _target(budgets)) is not None:
        y = float(_up(budgets, np.array(target)))
        marks.append(Lines([0, y, _WIDTH, y], Style(theme.TEAL, dash=(6, 4)), "Target"))
    segments = []
    for colours, sliced in ((_OWN_COLOURS, False), (_SLICE_COLOURS, True)):
        names = sorted({one.series for one in choices if (one.kind == "slices") == sliced})
        for n, name in enumerate(names):
            own, colour = xy[[one.series == name for one in choices]], colours[n % len(colours)]
            line = Style(colour, dash=(5, 3) if sliced else None)
            segments.append(np.hstack([own[:-1], own[1:]]))
            marks += [Lines(segments[-1], line), Dots(own, Style(fill=colour), name, 4.5)]
    marked = {budgets.present: "now"}
    marks.append(Dots(xy[[budgets.present]], Style(theme.ORANGE, width=2.5), "Now", 8))
    if (cheapest := budgets.cheapest) is not None:
        marked[cheapest] = "now, cheapest" if cheapest in marked else "cheapest"
        marks.append(Dots(xy[[cheapest]], Style(theme.TEAL, width=2.5), "Cheapest that meets the target", 11))
    texts = [", ".join(filter(None, [one.mark, marked.get(n)])) for n, one in enumerate(choices)]
    marks += dot_labels(xy, texts, [*marked], np.vstack(segments), letters)
    of = count(budgets.total, "box", "boxes") + f" of “{budgets.result.label}”" * (
        budgets.result.label is not None
    )
    subtitle = f"{budgets.shown_words}, among {of}" if budgets.total else "no box to judge"
    return Panel(
        "Cost and trouble", (0, 0, _WIDTH, _HEIGHT), marks, subtitle, margin=(48, 8, 30, 54), pick="setting"
    )


def dot_labels(
    xy: Floats, texts: Sequence[str], ringed: Sequence[int], segments: Floats, letters: float
) -> Iterator[Labels]:
    """Each beside its dot, where it covers no dot, line or label. Only the ringed dots must have one."""
    along = np.linspace(0, 1, 60)[:, None, None]
    lines = (segments[:, :2] + along * (segments[:, 2:] - segments[:, :2])).reshape(-1, 2)
    radii = np.array([[13 if n in ringed else 6] for n in range(len(xy))])
    taken = np.vstack([np.hstack([lines - 1, lines + 1]), np.hstack([xy - radii, xy + radii])])
    weights = np.repeat([1, _SOLID], [len(lines), len(xy)])
    for n in dict.fromkeys([*ringed, *range(len(xy))]):
        size = np.array([text_width(texts[n], letters), letters])
        anchors, aligns = xy[n] + (radii[n] + 1) * _SIDES, (1 - _SIDES) / 2
        rects = np.hstack([anchors - aligns * size, anchors + (1 - aligns) * size])
        meets = ((rects[:, None, :2] < taken[:, 2:]) & (rects[:, None, 2:] > taken[:, :2])).all(axis=2)
        outside = ((rects[:, :2] < 0) | (rects[:, 2:] > (_WIDTH + _INSET, _HEIGHT))).any(axis=1)
        covered = meets @ weights + 10 * _SOLID * outside
        if not covered[best := covered.argmin()] or n in ringed:
            taken, weights = np.vstack([taken, rects[best] + (-5, -1, 5, 1)]), np.append(weights, _SOLID)
            yield Labels(anchors[[best]], [texts[n]], tuple(aligns[best]), size=11)


def _classes(budgets: Budgets, stacked: bool) -> Panel:
    width, axis, longest, pitch = 290.0, 104.0, 140.0, _HEIGHT / _MOST_CLASSES
    compared = {budgets.advised: theme.TEAL} | {budgets.present: theme.ORANGE}
    troubled = budgets.worst_classes[budgets.class_shares[[*compared]][:, budgets.worst_classes].any(axis=0)]
    classes, names = troubled[:_MOST_CLASSES], budgets.result.annotations.boxes.names
    extent = 0, 0, width, pitch * max(len(classes), 1) if stacked else _HEIGHT
    if not len(classes):
        return Panel("By class", extent, [], "none is in trouble", margin=(4, 8, 4, 54))
    shares = budgets.class_shares[[*compared][::-1]][:, classes]
    middles = pitch * (np.arange(len(classes)) + 0.5)
    texts = [class_name(names[n]) or "no label" for n in classes]
    texts = [text if len(text) <= 15 else f"{text[:14]}…" for text in texts]
    named = Labels([(axis - 5, y) for y in middles], texts, (1, 0.5), size=11)
    marks: list[Mark] = [Lines([axis, 0, axis, pitch * len(classes)], theme.FRAME), named]
    for place, (at, own) in enumerate(zip(reversed(compared), shares, strict=True)):
        ends, y = axis + longest * own / (shares.max() or 1), middles + 16 * place - 8 * (len(compared) - 1)
        legend = "Classes now" if at == budgets.present else f"With {budgets.rows[at].choice.name}"
        marks += [
            Rects(np.column_stack([0 * y + axis, y - 7, ends, y + 7]), Style(fill=compared[at]), legend),
            replace(named, xy=np.column_stack([ends + 4, y]), texts=[*map(percent, own)], align=(0, 0.5)),
        ]
    subtitle = f"the {len(classes)} worst now" if len(troubled) > len(classes) else "all that are in trouble"
    return Panel("By class", extent, marks, subtitle, margin=(4, 8, 4, 54))
