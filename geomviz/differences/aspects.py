"""Two recipes on one size, aspect by aspect, in the order in which they act. No pixel is touched."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

import numpy as np

from geomviz.core.arrays import Bools, Bytes, Floats
from geomviz.core.settings import as_text
from geomviz.core.words import count, listed, number, size_text
from geomviz.geometry.boxes import clipped
from geomviz.geometry.disagreement import Verdict, verdicts
from geomviz.geometry.plan import Plan
from geomviz.geometry.route import added_overview, main_view, route, size_before
from geomviz.geometry.stages import Mirror, PadOrCrop, Resize, Rotate90, Split, Stage
from geomviz.geometry.views import view_sizes
from geomviz.pixels.loaders import as_loaded, loader_name
from geomviz.pixels.output import Output
from geomviz.pixels.photo import Photo
from geomviz.recipes.planning import plan_with_loading
from geomviz.recipes.recipe import Recipe

REFUSAL = "Refusal"
_NOTHING, _ACCEPTED = "none", "accepted"
_EDGES = ("left", "above", "right", "below")


@dataclass(frozen=True)
class Aspect:
    name: str
    a: str
    b: str
    same: bool
    kind: Verdict | None = None
    """What a map of sizes calls a difference in it; None for resampling and empty slots."""

    def contrast(self) -> str:
        if self.name == REFUSAL:
            return f"B refuses it. {self.b}" if self.a == _ACCEPTED else f"A refuses it. {self.a}"
        return f"A: {self.a}. B: {self.b}."


@dataclass(frozen=True, eq=False)
class Side:
    """One of the two recipes, with its plan for the size."""

    letter: str
    recipe: Recipe
    plan: Plan

    @property
    def name(self) -> str:
        return f"{self.letter}: {name_of(self.recipe)}"

    @property
    def refusal(self) -> str | None:
        return self.plan.refusal()

    @property
    def tokens(self) -> int | None:
        return int(self.plan.tokens[0]) if self.plan.token_parts and not self.refusal else None


def name_of(recipe: Recipe) -> str:
    """With the user's settings, which may be all that tells two recipes apart."""
    overrides = ", ".join(f"{key}={as_text(value)}" for key, value in recipe.overrides.items())
    return f"{recipe.name} ({overrides})" if overrides else recipe.name


def sides_of(a: Recipe, b: Recipe, size: tuple[int, int]) -> tuple[Side, Side]:
    return Side("A", a, a.plan([size])), Side("B", b, b.plan([size]))


def sides_on(a: Recipe, b: Recipe, photo: Photo) -> tuple[Side, Side]:
    """With loading as the first step."""
    return Side("A", a, plan_with_loading(a, photo, False)), Side("B", b, plan_with_loading(b, photo, False))


def loading_aspects(a: Recipe, b: Recipe, photo: Photo) -> list[Aspect]:
    """One, if the two loaders make other pixels of the photo."""
    one, other = as_loaded(photo, a.loader), as_loaded(photo, b.loader)
    if one.key == other.key or one.image().tobytes() == other.image().tobytes():
        return []
    return [Aspect("Loading", loader_name(photo, a.loader), loader_name(photo, b.loader), False)]


def aspects(a: Side, b: Side) -> list[Aspect]:
    """Steps that do nothing to this size are left out, and so are the resamplers and fills that they name."""
    if a.refusal or b.refusal:
        one, other = (side.refusal or _ACCEPTED for side in (a, b))
        return [Aspect(REFUSAL, one, other, bool(a.refusal and b.refusal))]
    routes = route(main_view(a.plan)), route(main_view(b.plan))
    overviews = [route(stage) if (stage := added_overview(side.plan)) else [] for side in (a, b)]
    outputs = a.recipe.output, b.recipe.output
    packed_alike = value_order(outputs[0]) == value_order(outputs[1])
    normalisations = normalisation_text(outputs[0]), normalisation_text(outputs[1])
    packing_a, packing_b = (f"{s.recipe.output.packing} {list(s.recipe.shape(s.plan))}" for s in (a, b))
    tokens = ["" if side.tokens is None else f"{side.tokens:,}" for side in (a, b)]
    found = [
        *_aligned(*map(_moves, routes)),
        _by_text("Overview", overview_text(a.plan), overview_text(b.plan), kind=Verdict.OVERVIEW),
        _if_both("Resampler", *map(_resamplers, routes)),
        _if_both("Overview resampler", *map(_resamplers, overviews)),
        _if_both("Padding value", _fills(a), _fills(b), kind=Verdict.VALUES),
        Aspect("Normalisation", *normalisations, _normalise_alike(*outputs), Verdict.VALUES),
        _by_text("Channel order", outputs[0].channel_order, outputs[1].channel_order, kind=Verdict.VALUES),
        Aspect("Packing", packing_a, packing_b, packed_alike, Verdict.VALUES),
        _by_text("Data type", outputs[0].dtype, outputs[1].dtype, kind=Verdict.VALUES),
        _by_text("Also", *(" and ".join(s.recipe.beyond_output) for s in (a, b)), kind=Verdict.VALUES),
        _by_text("Empty slots", _slots(a), _slots(b)),
        _by_text("Tokens", *tokens, kind=Verdict.TOKENS),
    ]
    return [aspect for aspect in found if aspect]


def names_of(found: Sequence[Aspect]) -> str:
    return listed([*dict.fromkeys(aspect.name.lower() for aspect in found)], 8)


def _by_text(name: str, a: str, b: str, *, kind: Verdict | None = None) -> Aspect | None:
    return Aspect(name, a or _NOTHING, b or _NOTHING, a == b, kind) if a or b else None


def _if_both(name: str, a: str, b: str, *, kind: Verdict | None = None) -> Aspect | None:
    """For how a step is done. If only one side has the step, that difference is already listed."""
    return _by_text(name, a, b, kind=kind) if a and b else None


class _Move(NamedTuple):
    """The net effect of neighbouring stages of one kind."""

    kind: Verdict
    name: str
    effect: str


def _moves(stages: Sequence[Stage]) -> list[_Move]:
    return [_move(list(run)) for _, run in groupby(stages, lambda stage: type(stage.primitive))]


def _move(run: Sequence[Stage]) -> _Move:
    size = size_text(run[-1].size.at(0))
    match run[-1].primitive:
        case Rotate90():
            return _Move(Verdict.SCALE, "Turn", f"{count(len(run), 'quarter turn')} clockwise")
        case Mirror(x, y):
            ways = [way for way, rows in (("left to right", x), ("top to bottom", y)) if rows[0]]
            return _Move(Verdict.SCALE, "Mirror", " and ".join(ways))
        case Split():
            return _Move(Verdict.GRID, "Tiles", ", each in ".join(map(_cut_text, run)))
        case PadOrCrop():
            return _window_move(run)
        case _:
            return _Move(Verdict.SCALE, "Resize", f"to {size}")


def _cut_text(stage: Stage) -> str:
    assert isinstance(stage.primitive, Split)
    (columns, rows), size = stage.primitive.grid.at(0), stage.size.at(0)
    text = f"{rows}×{columns} (rows × columns) of {size_text(size)}"
    starts = [stage.tile_starts(axis, np.arange(n), 0) for axis, n in enumerate((columns, rows))]
    if all((at == side * np.arange(len(at))).all() for at, side in zip(starts, size, strict=True)):
        return text
    x, y = (listed([*map(str, at)], 12) for at in starts)
    return f"{text}, from x = {x}; y = {y}"


def _window_move(run: Sequence[Stage]) -> _Move:
    whole = kept = np.array([0.0, 0, *size_before(run[0])])
    for stage in run:
        move, frame = stage.from_parent, np.array([0, 0, *stage.size.at(0)])
        whole, kept = move.boxes(whole)[0], clipped(move.boxes(kept)[0], frame)
    padded, cropped = _margins(frame, kept), _margins(whole, kept)
    effects = [f"{verb} {margins}" for verb, margins in (("crops", cropped), ("pads", padded)) if margins]
    effect = f"{', then '.join(effects)}, to {size_text(run[-1].size.at(0))}"
    return _Move(Verdict.PLACEMENT, "Crop" if cropped else "Padding", effect)


def _margins(outer: Floats, inner: Floats) -> str:
    widths = np.abs(outer - inner).tolist()
    return listed([f"{number(width)} {edge}" for width, edge in zip(widths, _EDGES, strict=True) if width])


def _aligned(a: Sequence[_Move], b: Sequence[_Move]) -> Iterator[Aspect]:
    """Moves of the same name side by side; one that the other recipe lacks gets a row to itself."""
    matcher = SequenceMatcher(None, [move.name for move in a], [move.name for move in b], autojunk=False)
    for tag, a_start, a_stop, b_start, b_stop in matcher.get_opcodes():
        ours, theirs = a[a_start:a_stop], b[b_start:b_stop]
        if tag == "equal":
            for one, other in zip(ours, theirs, strict=True):
                yield Aspect(one.name, one.effect, other.effect, one == other, one.kind)
        else:
            yield from (Aspect(m.name, m.effect, f"no {m.name.lower()}", False, m.kind) for m in ours)
            yield from (Aspect(m.name, f"no {m.name.lower()}", m.effect, False, m.kind) for m in theirs)


def overview_text(plan: Plan) -> str:
    stage = added_overview(plan)
    if not (stage and plan.overview):
        return ""
    changes = [move.effect for move in _moves(route(stage)) if move.name != "Resize"]
    source = f"the canvas ({'; '.join(changes)})" if changes else "the whole picture"
    return f"{size_text(stage.size.at(0))}, {'first' if plan.overview.first else 'last'}, from {source}"


def _resamplers(stages: Sequence[Stage]) -> str:
    """Each resize's resampler, and the size that it stops at if another follows."""
    resizes = [(stage, stage.primitive) for stage in stages if isinstance(stage.primitive, Resize)]
    parts = []
    for stage, resize in resizes:
        part: str = resize.resampler
        if resize.transposed is not None and resize.transposed[0]:
            part += " on its side"
        if (
            resize.factor is not None
            and resize.factor[0]
            and (stage.from_parent.scale != resize.factor[0]).any()
        ):
            part += f" sampling at a scale of {resize.factor[0]:.7g}"
        parts.append(part if stage is resizes[-1][0] else f"{part} to {size_text(stage.size.at(0))}")
    return ", then ".join(parts)


def _fills(side: Side) -> str:
    used = _pad_values(side.recipe.output, side.plan)
    return ", then ".join(fill for fill, padded in used.items() if padded[0])


def _slots(side: Side) -> str:
    output, sizes = side.recipe.output, view_sizes(side.plan)
    has_empty = output.shape(sizes) != replace(output, slots=0).shape(sizes)
    return f"zeros fill up to {output.slots:,}" if has_empty else ""


def verdicts_with_values(recipe_a: Recipe, plan_a: Plan, recipe_b: Recipe, plan_b: Plan) -> Bytes:
    """A `Verdict` for each size. One size and a map of sizes are both judged by this."""
    found = verdicts(plan_a, plan_b)
    if (plan_a.refused | plan_b.refused).all():  # code that raises has no output to ask about
        return found
    a, b = recipe_a.output, recipe_b.output
    stored_alike = (a.channel_order, value_order(a), a.dtype) == (b.channel_order, value_order(b), b.dtype)
    if not (stored_alike and _normalise_alike(a, b)) or recipe_a.beyond_output != recipe_b.beyond_output:
        return np.maximum(found, np.uint8(Verdict.VALUES))
    one, other = _pad_values(a, plan_a), _pad_values(b, plan_b)
    if one and other and (len(every := {*one, *other}) > 1):
        both_pad = np.any([*one.values()], axis=0) & np.any([*other.values()], axis=0)
        unlike = np.any([one[fill] != other[fill] for fill in every], axis=0)
        found[both_pad & unlike & (found == Verdict.AGREE)] = Verdict.VALUES
    return found


def _pad_values(output: Output, plan: Plan) -> defaultdict[str, Bools]:
    """The sizes that are padded with each value: 8-bit levels, also for zeros put in after normalising."""
    padded: defaultdict[str, Bools] = defaultdict(lambda: np.zeros(len(plan), dtype=np.bool_))
    for stage in plan.tiles.lineage():
        if isinstance(window := stage.primitive, PadOrCrop) and stage.parent:
            zero = window.fill.when == "after"
            level = (
                np.divide(output.mean, output.rescale) if zero else window.fill.levels or window.fill.colour
            )
            name = channels_text(level) if window.fill.extension == "constant" else window.fill.name
            for start, inner, outer in zip(window.offset, stage.parent.size, stage.size, strict=True):
                pads = (start > 0) | (start + inner < outer)
                padded[name] |= pads if plan.tiled is None else pads & plan.tiled
    return padded


def normalisation_text(output: Output) -> str:
    text = "pixel" if output.rescale == 1 else f"pixel / {1 / output.rescale:.7g}"
    if any(output.mean):
        text = f"({text} − {channels_text(output.mean)})"
    return text if output.std == (1, 1, 1) else f"{text} / {channels_text(output.std)}"


def _normalise_alike(a: Output, b: Output) -> bool:
    """Whether black and white get the same values, as nearly as float32 can tell."""
    one, other = ((np.array([[0], [255 * output.rescale]]) - output.mean) / output.std for output in (a, b))
    return bool(np.abs(one - other).max() <= 1e-6 * np.abs(one).max())


def value_order(output: Output) -> tuple[str, int | None, tuple[int, int] | None]:
    """What decides the order of the values. Batch axes do not."""
    patch = output.patch if "patch" in output.packing else None
    blocks = (output.merge, output.frames) if output.packing == "merged-patches" else None
    return output.packing.lstrip("1N"), patch, blocks


def channels_text(values: Sequence[float] | Floats) -> str:
    shown = [f"{value:.7g}" for value in values]
    return shown[0] if len(set(shown)) == 1 else f"({', '.join(shown)})"
