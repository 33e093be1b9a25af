"""Which checks could not be made on the whole data set, and why."""

from collections.abc import Iterator, Sequence

from geomviz.core.arrays import Bools
from geomviz.core.words import count
from geomviz.features.audit.checks import BOX_CHECKS, CHECKS
from geomviz.formats import account
from geomviz.formats.dataset import Dataset

_AT_THE_MODEL = ("cropped-away", "cropped-keypoints", "small", "cropped", "seam")


def unchecked(dataset: Dataset, refused: Bools, fail_on: Sequence[str]) -> dict[str, list[str]]:
    """The reasons, by check. `refused` marks the images that the model refuses."""
    found: dict[str, list[str]] = {}
    for checks, reason in _obstacles(dataset, refused, fail_on):
        for check in checks:
            found.setdefault(check, []).append(reason)
    return {check: list(dict.fromkeys(found[check])) for check in CHECKS if check in found}


def _obstacles(
    dataset: Dataset, refused: Bools, fail_on: Sequence[str]
) -> Iterator[tuple[Sequence[str], str]]:
    annotations, gaps = dataset.annotations, dataset.gaps
    yield from ((list(BOX_CHECKS), reason) for reason in gaps.labels)
    yield from ((["refused"], reason) for reason in gaps.images)
    yield from ((["unreadable"], reason) for reason in gaps.image_files)
    unsized = annotations.image_sizes[:, 0] == 0
    if total := int(unsized.sum()):
        checks = ("out-of-bounds", *_AT_THE_MODEL) if unsized[annotations.image_of].any() else ()
        yield ("refused", *checks), f"no size is known for {count(total, 'image')}"
    if refused.any() and (total := int(refused[annotations.image_of].sum())):
        yield _AT_THE_MODEL, f"{count(total, 'box is', 'boxes are')} in images that the model refuses"
    outcomes = set(dataset.account.values())
    # Images alone pass "any", unless their labels may be in a file that was not opened.
    wants_labels = 0 < len(fail_on) < len(CHECKS) or outcomes & {account.UNKNOWN_SUFFIX, account.ARCHIVE}
    if wants_labels and not (len(annotations.boxes) or gaps.labels or account.LABELS in outcomes):
        yield list(BOX_CHECKS), "no labels were found"
