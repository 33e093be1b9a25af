"""Planning images in batches: the sizes that a user names, and whether their tensors can be stacked."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from geomviz.core.errors import InputError, quoted
from geomviz.geometry.plan import Plan, Remark
from geomviz.geometry.rules.batches import Batches, BatchesLike
from geomviz.geometry.rules.draft import Draft
from geomviz.geometry.rules.windows import Pad, PadToBatch
from geomviz.geometry.stages import Either, Formula
from geomviz.geometry.views import largest_view, view_counts
from geomviz.pixels.decode import parse_size
from geomviz.pixels.output import Output

if TYPE_CHECKING:
    from geomviz.recipes.recipe import Recipe

MAX_BATCH = 4096
Sizes = Sequence[tuple[int, int]]
_BETWEEN = re.compile(r"(?<=\d)(?:\s*px)?[\s,;]+(?=\d+\s*[x×*])", re.IGNORECASE)


def spelt_sizes(given: Any) -> Any:
    """Sizes, typed or as pairs, in the one spelling "480x640, 800x600"."""
    if isinstance(given, list) and len(given) == 2 and all(isinstance(side, int) for side in given):
        given = [given]
    if isinstance(given, list):
        sides = (one.tolist() if isinstance(one, np.ndarray) else one for one in given)
        given = ", ".join(
            "x".join(map(str, one)) if isinstance(one, list | tuple) else str(one) for one in sides
        )
    return ", ".join("{}x{}".format(*size) for size in parse_sizes(str(given or "")))


def parse_sizes(text: str) -> list[tuple[int, int]]:
    sizes = []
    for word in filter(None, _BETWEEN.split(text.strip(" \t\n,;"))):
        if not (size := parse_size(word)):
            raise InputError(
                f"batch has {quoted(word)}, which is not a size. Give the other images' widths and heights, "
                "such as 480x640, 800x600."
            )
        sizes.append(size)
    if len(sizes) > MAX_BATCH:
        raise InputError(f"batch has {len(sizes):,} sizes, past the limit of {MAX_BATCH:,}. Give fewer.")
    return sizes


def drafts_for(sizes: ArrayLike, output: Output, batches: BatchesLike | None, others: Sizes) -> list[Draft]:
    """The draft of `sizes` and, after it, that of the `others` in every batch. Rules must act on both."""
    draft = Draft(sizes, output.resampler, output.zero_colour)
    rest = drafts_for(others, output, [0] * len(others), ()) if others else []
    rows = len(draft.size.x)
    if batches is not None or rest or not rows:  # with no rows, so that the order of the rules is checked
        draft.batches = Batches.of(np.arange(rows) if batches is None else batches, rows)
        draft.batches.others = rest[0] if rest else None
    return [draft, *rest]


def heeds_batches(recipe: "Recipe") -> bool:
    """Whether the other images of its batch can change an image's tensor."""
    rules = () if recipe.slices.side else recipe.rules
    return any(isinstance(rule, PadToBatch) or (isinstance(rule, Pad) and rule.stride) for rule in rules)


def check_stacking(draft: Draft, output: Output) -> None:
    if draft.batches and not draft.batches.heeded and "patch" not in output.packing:
        draft.remark(
            "fault",
            draft.batches.mixed(draft, lambda one: one.size),
            "The images of the batch end at different sizes, this one at {size}, and nothing pads them. "
            "They cannot be stacked into a tensor.",
            size=draft.size,
        )


def batch_remarks(plan: Plan, alone: Plan, others: int) -> Iterator[Remark]:
    """What the batch changes, against the plan of the same sizes by themselves."""
    padded = (plan.canvas.size.stacked() != alone.canvas.size.stacked()).any(axis=1)
    views = view_counts(plan)
    slots = views if plan.slots is None else plan.slots
    own = largest_view(plan)
    room = plan.room or own
    filled = Either(
        slots > views, "views of zeros fill its {views} up to {slots}", "it is as it would be alone"
    )
    widened = (room.stacked() != own.stacked()).any(axis=1)
    outcome = Either(
        padded,
        "it is padded to {canvas}; alone it would be {alone}",
        Either(widened, "zeros pad each view to {room}; alone they would be {own}", filled),
    )
    values = {"canvas": plan.canvas.size, "alone": alone.canvas.size, "views": views, "slots": slots}
    values |= {"room": room, "own": own}
    text = f"In a batch of {others + 1:,}, {{outcome}}. The tensor here is this image's part of the batch."
    yield Remark(~plan.refused, Formula(text, values | {"outcome": outcome}), "note")
