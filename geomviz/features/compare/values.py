"""What two recipes make of the pixels once they are in place: padding, normalising and packing."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from geomviz.core.arrays import Bools, Bytes, Floats
from geomviz.geometry.disagreement import Verdict, verdicts
from geomviz.geometry.plan import Plan
from geomviz.geometry.stages import PadOrCrop
from geomviz.pixels.output import Output


def verdicts_with_values(a: Output, plan_a: Plan, b: Output, plan_b: Plan) -> Bytes:
    """A `Verdict` for each size. One size and a map of sizes are both judged by this."""
    found = verdicts(plan_a, plan_b)
    if not normalise_alike(a, b) or _storage(a) != _storage(b):
        return np.maximum(found, np.uint8(Verdict.VALUES))
    one, other = fills(a, plan_a), fills(b, plan_b)
    if one and other and (len(every := {*one, *other}) > 1):
        both_pad = np.any([*one.values()], axis=0) & np.any([*other.values()], axis=0)
        unlike = np.any([one[fill] != other[fill] for fill in every], axis=0)
        found[both_pad & unlike & (found == Verdict.AGREE)] = Verdict.VALUES
    return found


def fills(output: Output, plan: Plan) -> defaultdict[str, Bools]:
    """The sizes that are padded with each value: 8-bit levels, also for zeros put in after normalising."""
    padded: defaultdict[str, Bools] = defaultdict(lambda: np.zeros(len(plan), dtype=np.bool_))
    for stage in plan.tiles.lineage():
        if isinstance(window := stage.primitive, PadOrCrop) and stage.parent:
            level = (
                window.fill.colour if window.fill.when == "before" else np.divide(output.mean, output.rescale)
            )
            for start, inner, outer in zip(window.offset, stage.parent.size, stage.size, strict=True):
                pads = (start > 0) | (start + inner < outer)
                padded[_channels(level)] |= pads if plan.tiled is None else pads & plan.tiled
    return padded


def normalisation(output: Output) -> str:
    text = "pixel" if output.rescale == 1 else f"pixel / {1 / output.rescale:.7g}"
    if any(output.mean):
        text = f"({text} − {_channels(output.mean)})"
    return text if output.std == (1, 1, 1) else f"{text} / {_channels(output.std)}"


def normalise_alike(a: Output, b: Output) -> bool:
    """Whether black and white get the same values, as nearly as float32 can tell."""
    one, other = ((np.array([[0], [255 * output.rescale]]) - output.mean) / output.std for output in (a, b))
    return bool(np.abs(one - other).max() <= 1e-6 * np.abs(one).max())


def value_order(output: Output) -> tuple[object, ...]:
    """What decides the order of the values. Batch axes do not."""
    patch = output.patch if "patch" in output.packing else None
    blocks = (output.merge, output.frames) if output.packing == "merged-patches" else None
    return output.packing.lstrip("1N"), patch, blocks


def _storage(output: Output) -> tuple[object, ...]:
    return output.channel_order, value_order(output), output.dtype


def _channels(values: Sequence[float] | Floats) -> str:
    shown = [f"{value:.7g}" for value in values]
    return shown[0] if len(set(shown)) == 1 else f"({', '.join(shown)})"
