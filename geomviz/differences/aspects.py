"""Two recipes on one size, aspect by aspect, in the order in which they act. No pixel is touched."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from geomviz.core.settings import as_text
from geomviz.core.words import listed, size_text
from geomviz.differences.moves import Move, moves, overview_text
from geomviz.differences.values import normalisation_text, normalise_alike, pad_values, value_order
from geomviz.geometry.disagreement import Verdict
from geomviz.geometry.plan import Plan
from geomviz.geometry.route import added_overview, main_view, route
from geomviz.geometry.stages import Resize, Stage
from geomviz.geometry.views import view_sizes
from geomviz.pixels.loaders import as_loaded, loader_name
from geomviz.pixels.photo import Photo
from geomviz.recipes.planning import plan_with_loading
from geomviz.recipes.recipe import Recipe

REFUSAL = "Refusal"
_NOTHING, _ACCEPTED = "none", "accepted"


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
        *_aligned(*map(moves, routes)),
        _by_text("Overview", overview_text(a.plan), overview_text(b.plan), kind=Verdict.OVERVIEW),
        _if_both("Resampler", *map(_resamplers, routes)),
        _if_both("Overview resampler", *map(_resamplers, overviews)),
        _if_both("Padding value", _fills(a), _fills(b), kind=Verdict.VALUES),
        Aspect("Normalisation", *normalisations, normalise_alike(*outputs), Verdict.VALUES),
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


def _aligned(a: Sequence[Move], b: Sequence[Move]) -> Iterator[Aspect]:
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
    used = pad_values(side.recipe.output, side.plan)
    return ", then ".join(fill for fill, padded in used.items() if padded[0])


def _slots(side: Side) -> str:
    output, sizes = side.recipe.output, view_sizes(side.plan)
    has_empty = output.shape(sizes) != replace(output, slots=0).shape(sizes)
    return f"zeros fill up to {output.slots:,}" if has_empty else ""
