"""What outputs do to values: how they normalise, pad and order them, and whether two do so alike."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from geomviz.core.arrays import Bools, Bytes, Floats
from geomviz.geometry.disagreement import Verdict, verdicts
from geomviz.geometry.plan import Plan
from geomviz.geometry.stages import Fill, PadOrCrop
from geomviz.pixels.output import Output
from geomviz.recipes.recipe import Recipe


def verdicts_with_values(recipe_a: Recipe, plan_a: Plan, recipe_b: Recipe, plan_b: Plan) -> Bytes:
    """A `Verdict` for each size. One size and a map of sizes are both judged by this."""
    found = verdicts(plan_a, plan_b)
    if (plan_a.refused | plan_b.refused).all():  # code that raises has no output to ask about
        return found
    a, b = recipe_a.output, recipe_b.output
    stored_alike = (a.channel_order, value_order(a), a.dtype) == (b.channel_order, value_order(b), b.dtype)
    if not (stored_alike and normalise_alike(a, b)) or recipe_a.beyond_output != recipe_b.beyond_output:
        return np.maximum(found, np.uint8(Verdict.VALUES))
    one, other = pad_values(a, plan_a), pad_values(b, plan_b)
    if one and other and (len(every := {*one, *other}) > 1):
        both_pad = np.any([*one.values()], axis=0) & np.any([*other.values()], axis=0)
        unlike = np.any([one[fill] != other[fill] for fill in every], axis=0)
        found[both_pad & unlike & (found == Verdict.AGREE)] = Verdict.VALUES
    return found


def fill_levels(fill: Fill, output: Output) -> tuple[float, ...]:
    """The red, green and blue that would give the padding's values, also for zeros after normalising."""
    levels = np.divide(output.mean, output.rescale) if fill.when == "after" else fill.levels or fill.colour
    return tuple(map(float, levels))


def pad_values(output: Output, plan: Plan) -> defaultdict[str, Bools]:
    """The sizes that are padded with each value, by its levels or its name."""
    padded: defaultdict[str, Bools] = defaultdict(lambda: np.zeros(len(plan), dtype=np.bool_))
    for stage in plan.tiles.lineage():
        if isinstance(window := stage.primitive, PadOrCrop) and stage.parent:
            fill = window.fill
            name = channels_text(fill_levels(fill, output)) if fill.extension == "constant" else fill.name
            for start, inner, outer in zip(window.offset, stage.parent.size, stage.size, strict=True):
                pads = (start > 0) | (start + inner < outer)
                padded[name] |= pads if plan.tiled is None else pads & plan.tiled
    return padded


def normalisation_text(output: Output) -> str:
    text = "pixel" if output.rescale == 1 else f"pixel / {1 / output.rescale:.7g}"
    if any(output.mean):
        text = f"({text} − {channels_text(output.mean)})"
    return text if output.std == (1, 1, 1) else f"{text} / {channels_text(output.std)}"


def normalise_alike(a: Output, b: Output) -> bool:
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
