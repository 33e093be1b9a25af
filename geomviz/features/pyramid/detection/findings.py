"""What to say about a feature pyramid: the boxes in trouble, what would mend them, and the method."""

from collections.abc import Iterator

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.core.result import Finding
from geomviz.core.settings import as_text
from geomviz.core.words import listed, size_text
from geomviz.features.pyramid.detection import placing
from geomviz.features.pyramid.detection.larger_inputs import LARGEST_INPUT
from geomviz.features.pyramid.detection.result import FeaturePyramid, level_name
from geomviz.geometry.heads.head import padded
from geomviz.geometry.rectangles import sides
from geomviz.recipes.detectors import at_input_size, head_of, input_size

_MOST_TOLD = 3


def level_findings(result: FeaturePyramid) -> Iterator[Finding]:
    yield from _missed(result)
    yield from _unusable(result)
    yield from _method(result)


def _missed(result: FeaturePyramid) -> Iterator[Finding]:
    placed, site = result.placed, result.head.site
    first, untaken = placing.originals(result.boxes.xyxy), placed.reaches & ~placed.taken
    is_copy = untaken & (first != np.arange(len(first))) & placed.taken[first]
    missed = np.flatnonzero(untaken & ~is_copy)
    for row in missed[:_MOST_TOLD]:
        rival, size = placed.rivals[row], size_text(sides(placed.xyxy)[row].tolist())
        why = f"At the model it is {size} px, and no {site} fits it."
        if rival >= 0:
            why = f"Each {site} that fits it goes to another box, such as box {rival + 1}."
        lead = f"No {site} takes box {row + 1}, “{result.boxes.name_of(row)}”, so training never learns it."
        yield Finding(f"{lead} {why} {_remedy(result, missed[missed == row])}".strip(), "warning")
    if len(rest := missed[_MOST_TOLD:]):
        yield Finding(f"Nor does any take {result.named(rest)}. {_remedy(result, rest)}".strip(), "warning")
    if len(weak := np.flatnonzero(placed.weak & placed.taken)):
        text = f"{result.named(weak)} {'is' if len(weak) == 1 else 'are'} taken {result.head.last_resort}."
        yield Finding(f"{text} {_remedy(result, weak)}".strip(), "warning")
    if len(copies := np.flatnonzero(is_copy)):
        row, more = copies[0], f" So it is with {result.named(copies[1:])}." if len(copies) > 1 else ""
        yield Finding(
            f"Box {row + 1}, “{result.boxes.name_of(row)}”, has the corners of box {first[row] + 1}, which "
            f"gets every {site} of the two at any input.{more}",
            "warning",
        )


def _unusable(result: FeaturePyramid) -> Iterator[Finding]:
    placed, head = result.placed, result.head
    if len(lost := np.flatnonzero(~placed.judged)):
        yield Finding(
            f"No area of {result.named(lost)} reaches the model, so no level can answer.", "warning"
        )
    if len(beside := np.flatnonzero(placed.judged & ~placed.reaches)):
        yield Finding(
            f"Nothing of {result.named(beside)} lies on the picture. torchvision clips no box, so whatever "
            "answers for one there learns from padding.",
            "warning",
        )
        upsetting, effect = head.fault(placed.singles[beside], result.canvas)
        for row in beside[upsetting][:1]:
            yield Finding(f"Remove box {row + 1}, “{result.boxes.name_of(row)}”. {effect}", "fault")
    if not head.clips and len(flat := np.flatnonzero(sides(result.boxes.xyxy).min(axis=1) <= 0)):
        yield Finding(
            f"torchvision refuses to train on {result.named(flat)}: it needs x2 > x1 and y2 > y1.",
            "fault",
        )


def _remedy(result: FeaturePyramid, rows: Ints) -> str:
    sizes = result.smallest_inputs[rows]
    sizes = sizes[sizes >= 0]
    if not len(sizes):
        return "" if input_size(result.recipe) else "A larger input, or slices, may change that."
    if not sizes.any():
        return f"No input up to {LARGEST_INPUT:,} changes that."
    side = int(sizes[sizes > 0].min())
    settings = [f"{key}={as_text(value)}" for key, value in at_input_size(result.recipe, side).items()]
    named = f"{side:,} ({', '.join(settings)})" if settings else f"{side:,}"
    if len(rows) == 1:
        return f"The smallest larger input that changes that is {named}."
    return f"The first of them is mended by an input of {named}; the table has each one's."


def _method(result: FeaturePyramid) -> Iterator[Finding]:
    head, canvas = result.head, result.canvas
    if head.caveat and len(result.boxes):
        yield Finding(head.caveat)
    if head_of(result.recipe) != result.head_name:
        yield Finding(
            f"This is the head of {head.title}, with its defaults, on the input of {result.recipe.name}."
        )
    if (
        result.head_name == "yolo"
        and (stride := result.recipe.settings.get("stride") or 0) > head.strides[-1]
    ):
        yield Finding(f"A stride of {stride} suggests a model with levels above P5, which are not shown.")
    if (whole := tuple(padded(canvas).tolist())) != canvas:
        yield Finding(
            f"The head needs multiples of 32, so {size_text(canvas)} is padded to {size_text(whole)}."
        )
    steps = zip(head.strides, head.steps(canvas).tolist(), strict=True)
    if odd := [f"{size_text(step)} px on {level_name(n)}" for n, step in steps if step != [n, n]]:
        text = f"torchvision divides the input by the grid, so {head.site}s lie closer than the stride"
        yield Finding(f"{text}: {listed(odd)}.", about_model=True)
    if result.recipe.slices.side:
        index = result.placed.slices[result.chosen] if result.chosen >= 0 else 0
        drawn = f"Slice {index + 1}" if index >= 0 else "The whole image"
        yield Finding(f"Each box is judged in the slice that holds the most of it. {drawn} is drawn.")
    if np.bincount(result.placed.slices + 1).max(initial=0) > placing.MOST_RIVALS and head.contests:
        yield Finding(f"Past {placing.MOST_RIVALS:,} boxes in one input, each is judged as if it were alone.")
