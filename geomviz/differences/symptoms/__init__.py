"""The step that is wrong, from two tensors alone: which of their elements differ, and how.

It needs no plan of the candidate, so it also speaks where measuring finds none, or an odd one. Each text says
what was seen, and a cause only as something to look for.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.words import count, listed
from geomviz.differences.account import Account
from geomviz.differences.symptoms import displacement, orders, regions, registration, tones
from geomviz.differences.symptoms.pictures import Pictures, Symptom, Weight, pictures_of
from geomviz.measuring.gaps import ROUNDING, gap, same_shape

Tensors = tuple[NDArray[Any], NDArray[Any]]
"""The reference's, and the candidate's."""

_STRAYS = 3
"""So few values show no pattern."""

__all__ = ["Symptom", "Tensors", "Weight", "symptom"]


def symptom(
    reference: Account, tensors: Tensors, flats: Callable[[], Tensors | None] = lambda: None
) -> Symptom | None:
    """`tensors` are of an image with detail, and `flats` gives those of one colour, if it can."""
    (wanted, got), level = tensors, reference.level
    with np.errstate(all="ignore"):
        if not same_shape(wanted.shape, got.shape):
            return orders.of_other_shape(reference, wanted, got)
        if gap(wanted, got, level, ROUNDING).beyond <= _STRAYS:
            return None
        if quantised := tones.quantised(reference, wanted, got):
            return quantised
        if reordered := orders.of_patches(reference, wanted, got):
            return reordered
        if not (views := pictures_of(reference, wanted, got)):
            return orders.permuted(wanted, got)
        if found := regions.in_one_frame(reference, wanted, got):
            return found
        if not (differing := [view for view in views if view.bad.any()]):
            return regions.in_the_slots(reference, wanted, got)
        if found := regions.in_the_padding(differing) or orders.of_views(views):
            return found
        worst = max(differing, key=lambda view: np.count_nonzero(view.bad))
        found = regions.confined(worst) or orders.slid(worst, wanted, got, level)
        found = found or registration.misregistered(worst) or tones.related(worst)
        found = found or displacement.displaced(worst, lambda: _flat(reference, flats(), worst.index))
        found = found or orders.permuted(wanted, got) or displacement.lost(worst)
    right = [view for view in views if not view.bad.any()]
    if found and found.step == "placement" and [view.is_overview for view in right] == [True]:
        return replace(found, text=f"Every tile differs, and the overview does not. {found.text}")
    return _in_some_views(found, differing) if found and len(differing) < len(views) else found


def _flat(reference: Account, flats: Tensors | None, index: int) -> Pictures | None:
    views = pictures_of(reference, *flats) if flats else []
    return views[index] if views else None


def _in_some_views(found: Symptom, differing: list[Pictures]) -> Symptom:
    """While the other views are right, one that shows something else is a slip of the tiling."""
    if [view.is_overview for view in differing] == [True]:
        which = "the overview differs"
    else:
        numbers = listed([str(view.index + 1) for view in differing], 4)
        which = f"{count(len(differing), 'view')} {'differ' if differing[1:] else 'differs'} ({numbers})"
    step = "tiles" if found.step in ("resize", "placement", "layout") else found.step
    return replace(found, step=step, text=f"Only {which}. {found.text}")
