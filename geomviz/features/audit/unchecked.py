"""Which checks could not be made on the whole data set, and why."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from geomviz.core.arrays import Bools
from geomviz.core.words import count
from geomviz.features.audit.checks import BOX_CHECKS, CHECKS
from geomviz.formats import account
from geomviz.formats.dataset import Dataset

_AT_THE_MODEL = ("cropped-away", "cropped-keypoints", "no-level", "small", "cropped", "seam")


class Obstacle(NamedTuple):
    checks: Sequence[str]
    reason: str
    hidden: float = inf
    """The most failures that it can hide."""


def obstacles(dataset: Dataset, refused: Bools, fail_on: Sequence[str]) -> Iterator[Obstacle]:
    """`refused` marks the images that the model refuses."""
    annotations, gaps = dataset.annotations, dataset.gaps
    yield from (Obstacle(list(BOX_CHECKS), reason) for reason in gaps.labels)
    yield from (Obstacle(["refused"], reason) for reason in gaps.images)
    yield from (Obstacle(["unreadable"], reason) for reason in gaps.image_files)
    unsized = annotations.image_sizes[:, 0] == 0
    if total := int(unsized.sum()):
        yield Obstacle(["refused"], reason := f"no size is known for {count(total, 'image')}", total)
        if boxes := int(unsized[annotations.image_of].sum()):
            yield Obstacle(("out-of-bounds", *_AT_THE_MODEL), reason, boxes)
    if refused.any() and (total := int(refused[annotations.image_of].sum())):
        reason = f"{count(total, 'box is', 'boxes are')} in images that the model refuses"
        yield Obstacle(_AT_THE_MODEL, reason, total)
    outcomes = set(dataset.account.values())
    # Images alone pass "any", unless their labels may be in a file that was not opened.
    wants_labels = 0 < len(fail_on) < len(CHECKS) or outcomes & {account.UNKNOWN_SUFFIX, account.ARCHIVE}
    if wants_labels and not (len(annotations.boxes) or gaps.labels or account.LABELS in outcomes):
        yield Obstacle(list(BOX_CHECKS), "no labels were found")
