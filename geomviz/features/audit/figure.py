"""An audit as charts: what goes wrong with boxes above, what the images cost below."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice, pairwise

import numpy as np

from geomviz.core.arrays import Floats, Ints, chunks
from geomviz.core.words import class_name
from geomviz.features.audit.result import AuditResult
from geomviz.figures import theme
from geomviz.figures.charts import bar_panel, round_ticks
from geomviz.figures.scene import Panel, Scene
from geomviz.figures.theme import Style

_TROUBLE = Style(fill=theme.ORANGE)
_MOST_BARS = 8
_SIDE_EDGES = (4, 8, 16, 32, 64, 128, 256)
_PADDING_EDGES = (5, 10, 20, 30, 40, 50)


def audit_scene(result: AuditResult) -> Scene:
    rows = [_box_panels(result)] if len(result.annotations.boxes) else []
    return Scene([*rows, _image_panels(result)], f"What {result.model} does to the data set")


def _box_panels(result: AuditResult) -> list[Panel]:
    checks = {check.title: result.counts[name] for name, check in result.checks.items()}
    flagged, names = result.by_class()["flagged"], result.annotations.boxes.names
    worst = [n for n in np.argsort(-flagged, kind="stable")[:_MOST_BARS] if flagged[n]]
    classes = {class_name(names[n]) or "no label": int(flagged[n]) for n in worst}
    sides = (result.shorter_sides[part] for part in chunks(len(result.shorter_sides)))
    sizes = _binned(((some[~np.isnan(some)].round(6), 1) for some in sides), _SIDE_EDGES, " px")
    return [
        bar_panel("Checks", "boxes that fail each", checks, _TROUBLE),
        bar_panel("Classes", "flagged boxes" if classes else "no box is flagged", classes, _TROUBLE),
        bar_panel("Box size", "boxes by shorter side at the model", sizes),
    ]


def _image_panels(result: AuditResult) -> list[Panel]:
    if result.plan.split:
        pieces = "slices" if result.plan.slicing else "tiles"
        shapes = bar_panel("Grids", f"images by rows × columns of {pieces}", _commonest(result.grids()))
    else:
        shapes = bar_panel("Canvases", "images by width × height at the model", _commonest(result.canvases()))
    padding = (100 * result.plan.padding_share).round(6)
    padded = _binned([(padding[padding > 0], result.uses[padding > 0])], _PADDING_EDGES, "%")
    shares = {"none": int(result.uses[padding == 0].sum()), **padded}
    panels = [shapes, bar_panel("Padding", "images by share of the canvas", shares)]
    if not result.plan.token_parts:
        return panels
    tokens = _token_counts(*result.token_counts())
    return [bar_panel("Tokens", "images by token count", tokens), *panels]


def _token_counts(values: Ints, counts: Ints) -> Mapping[str, int]:
    if len(values) <= _MOST_BARS:
        return {f"{value:,}": n for value, n in zip(values, counts.tolist(), strict=True)}
    return _binned([(values, counts)], round_ticks(values[0] + 1, values[-1], most=_MOST_BARS - 2).tolist())


def _binned(
    parts: Iterable[tuple[Floats | Ints, Ints | int]], edges: Sequence[float], unit: str = ""
) -> dict[str, int]:
    """How many lie below the first edge, from each edge up to the next, and from the last on.

    Each part has values, and how often each occurs.
    """
    counts = np.zeros(len(edges) + 1, dtype=np.int64)
    for values, times in parts:
        np.add.at(counts, np.searchsorted(edges, values, "right"), times)
    ticks = [f"{edge:,.0f}" for edge in edges]
    names = [f"< {ticks[0]}", *map("–".join, pairwise(ticks)), f"≥ {ticks[-1]}"]
    return {name + unit: n for name, n in zip(names, counts.tolist(), strict=True)}


def _commonest(counts: Mapping[str, int]) -> Mapping[str, int]:
    if len(counts) <= _MOST_BARS:
        return counts
    top = dict(islice(counts.items(), _MOST_BARS - 1))
    return top | {f"{len(counts) - len(top):,} others": sum(counts.values()) - sum(top.values())}
