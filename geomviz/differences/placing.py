"""Where two accounts put the picture differently: the first such step, in words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geomviz.core.words import count, number, size_text
from geomviz.differences.account import Account
from geomviz.differences.difference import StepName
from geomviz.differences.moves import overview_text
from geomviz.differences.resizing import resize_text
from geomviz.differences.rounding import Elsewhere
from geomviz.geometry.disagreement import Verdict, verdicts
from geomviz.geometry.placement import Placement, main_placement, on_first_row, resized_lengths
from geomviz.geometry.plan import Plan
from geomviz.geometry.route import added_overview, main_view, route
from geomviz.geometry.stages import PadOrCrop, Resize
from geomviz.geometry.views import tile_rectangles, view_sizes

_TURNS = (
    "upright",
    "mirrored left to right",
    "flipped top to bottom",
    "turned by half",
    "transposed, with x and y exchanged",
    "turned a quarter clockwise",
    "turned a quarter anticlockwise",
    "transposed and turned by half",
)
_UNSURE = 0.25
"""Pixels by which the length of a picture that an unknown filter made may be off."""
_EDGES = (("x", "left", "right"), ("y", "above", "below"))


class _Span(NamedTuple):
    """One axis of `Placement`, for one size."""

    size: float
    start: float
    length: float
    low: float
    high: float
    tiles: float

    @property
    def padding(self) -> tuple[float, float]:
        return self.low, self.size - self.high

    @property
    def cropped(self) -> tuple[float, float]:
        return self.low - self.start, self.start + self.length - self.high


def geometry_difference(
    reference: Account, candidate: Account, elsewhere: Sequence[Elsewhere] | None = ()
) -> tuple[StepName, str] | None:
    """A grid is chosen before the resize that fills it, so another grid is named first."""
    wanted, got = main_placement(reference.plan), main_placement(candidate.plan)
    turns = [int(on_first_row(one.turned)) for one in (wanted, got)]
    if turns[0] != turns[1]:
        return (
            "orientation",
            f"The picture is {_TURNS[turns[1]]}, where the reference's is {_TURNS[turns[0]]}.",
        )
    if wanted.differs(got, "tiles")[0]:
        is_shuffled = reference.shape == candidate.shape and not wanted.differs(got, "length")[0]
        if is_shuffled and "patch" in reference.output.packing and not reference.plan.cut:
            return "layout", "The shape and the picture are the same, and the patches come in another order."
        return (
            "tiles",
            f"The grid is {_grid(got)}, where the reference's is {_grid(wanted)} (rows × columns).",
        )
    right, found = _spans(wanted), _spans(got)
    gap = max(abs(one.length - other.length) for one, other in zip(right, found, strict=True))
    if gap > (_UNSURE if candidate.own_filter else 1e-6):
        text = resize_text(reference.plan, resized_lengths(candidate.plan), elsewhere)
        return "resize", _order_text(reference.plan, candidate.plan) + text
    if wanted.differs(got, "size", "start", "low", "high")[0]:
        return "placement", _placement(right, found)
    tiles = _tiles(reference, candidate)
    return ("tiles", tiles) if tiles else None


def _order_text(wanted: Plan, got: Plan) -> str:
    """A crop or padding on the other side of the resize rounds other lengths, and so changes the scale."""
    right, found = ([type(stage.primitive) for stage in route(main_view(plan))] for plan in (wanted, got))
    if right != found[::-1] or set(right) != {PadOrCrop, Resize} or len(right) != 2:
        return ""
    spans = _spans(main_placement(wanted))
    step = "crop" if any(any(span.cropped) for span in spans) else "padding"
    ways = ("before", "after") if found[0] is PadOrCrop else ("after", "before")
    return f"The {step} comes {ways[0]} the resize, where the reference's comes {ways[1]} it. "


def _spans(placement: Placement) -> list[_Span]:
    return [_Span(*map(on_first_row, axis)) for axis in placement[:2]]


def _grid(placement: Placement) -> str:
    x, y = _spans(placement)
    return f"{y.tiles:.0f}×{x.tiles:.0f}"


def _placement(wanted: list[_Span], got: list[_Span]) -> str:
    sizes = [size_text([span.size for span in spans]) for spans in (wanted, got)]
    sentences = [f"The canvas is {sizes[1]}, where the reference's is {sizes[0]}."] * (sizes[0] != sizes[1])
    for right, found, (axis, first, last) in zip(wanted, got, _EDGES, strict=True):
        if right.padding != found.padding:
            sentences.append(_padding(right.padding, found.padding, first, last))
        if not np.allclose(right.cropped, found.cropped, 0, 0.01) or (
            right.cropped != found.cropped and not sentences
        ):
            sentences.append(_crop(right.cropped, found.cropped, axis))
    return " ".join(sentences)


def _padding(wanted: tuple[float, float], got: tuple[float, float], first: str, last: str) -> str:
    right, found = (
        f"{number(a)} {first} and {number(b)} {last}" if a or b else f"none {first} or {last}"
        for a, b in (wanted, got)
    )
    both = f"{found}, where the reference has {right}."
    if sum(wanted) != sum(got):
        return f"The padding is {both}"
    if got == wanted[::-1] and abs(got[0] - got[1]) == 1:
        return f"The odd pixel of padding goes on the other side: {both}"
    if abs(wanted[0] - wanted[1]) <= 1 and 0 in got:
        return f"The picture is not centred: the padding is {both}"
    if abs(got[0] - got[1]) <= 1 and 0 in wanted:
        return f"The picture is centred: the padding is {both}"
    return f"The padding is {both}"


def _crop(wanted: tuple[float, float], got: tuple[float, float], axis: str) -> str:
    if not any(got):
        return f"Nothing is cropped along {axis}, where the reference crops {number(sum(wanted))} px."
    if not any(wanted):
        return f"{number(sum(got))} px are cropped along {axis}, where the reference crops none."
    start = f"{axis} = {number(got[0])}"
    if sum(wanted) != sum(got):
        return (
            f"The crop starts at {start} and drops {number(sum(got))} px, "
            f"where the reference's starts at {number(wanted[0])} and drops {number(sum(wanted))}."
        )
    if got == wanted[::-1] and abs(got[0] - got[1]) == 1:
        ways = ("up", "down") if got[0] > wanted[0] else ("down", "up")
        return (
            f"The crop's offset is rounded {ways[0]}: {start}, "
            f"where the reference rounds {number(sum(wanted) / 2)} {ways[1]} to {number(wanted[0])}."
        )
    lead = "The crop is not centred: it" if abs(wanted[0] - wanted[1]) <= 1 else "The crop"
    return f"{lead} starts at {start}, where the reference's starts at {number(wanted[0])}."


def _tiles(reference: Account, candidate: Account) -> str | None:
    """What is left once the canvas and the grid agree."""
    a, b = reference.plan, candidate.plan
    wanted, got = added_overview(a), added_overview(b)
    if bool(wanted) != bool(got):
        views = f"{count(len(view_sizes(b)), 'view')}, where the reference has {len(view_sizes(a))}"
        return f"{'An overview is added' if got else 'The overview is missing'}: {views}."
    verdict = verdicts(a, b)[0]
    if verdict == Verdict.GRID and a.cut and b.cut:
        if a.cut.by_column != b.cut.by_column:
            ways = ["column by column" if cut.by_column else "row by row" for cut in (b.cut, a.cut)]
            return f"The tiles go {ways[0]}, where the reference's go {ways[1]}."
        return f"The tiles start at {_starts(b)}, where the reference's start at {_starts(a)}."
    if not (wanted and got and a.overview and b.overview):
        return None
    if a.overview.first != b.overview.first and _order_shows(a):
        places = ["first" if overview.first else "last" for overview in (b.overview, a.overview)]
        return f"The overview comes {places[0]}, where the reference puts it {places[1]}."
    if candidate.knows_overview and Placement.of(wanted).differs(Placement.of(got), *_Span._fields)[0]:
        return f"The overview is {overview_text(b)}, where the reference's is {overview_text(a)}."
    return None


def _order_shows(plan: Plan) -> bool:
    """A lone tile and its overview can be the same picture."""
    assert plan.overview
    unlike = Placement.of(plan.tiles).differs(Placement.of(plan.overview.stage), *_Span._fields)
    return bool(unlike[0])


def _starts(plan: Plan) -> str:
    xs, ys = (", ".join(map(number, np.unique(column))) for column in tile_rectangles(plan).T[:2])
    return f"x = {xs} and y = {ys}"
