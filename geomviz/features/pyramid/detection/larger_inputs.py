"""The smallest larger input at which a head would take a box that it now misses, or only just takes."""

from contextlib import suppress
from functools import lru_cache

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.core.errors import InputError
from geomviz.features.pyramid.detection.placing import Placed, originals, place
from geomviz.geometry.heads.head import COARSEST_BACKBONE_STRIDE, Head
from geomviz.geometry.turning import after_turns
from geomviz.pixels.loaders import turn_of
from geomviz.pixels.photo import Photo, turned_size
from geomviz.recipes.detectors import at_input_size, input_size
from geomviz.recipes.recipe import Recipe

LARGEST_INPUT = 4096
_MOST_SOUGHT = 100


def smallest_inputs(photo: Photo, recipe: Recipe, head: Head, xyxy: Floats, now: Placed) -> Ints:
    """For each box: that input, 0 if none up to `LARGEST_INPUT` will do, or -1 if none was sought."""
    found, missed = np.full(len(xyxy), -1), now.reaches & ~now.taken
    missed &= originals(xyxy) == np.arange(len(xyxy))  # a copy loses at every size
    sought = np.concatenate([np.flatnonzero(missed), np.flatnonzero(now.weak & now.taken)])[:_MOST_SOUGHT]
    if not len(sought):
        return found
    turn = turn_of(photo, recipe.loader)
    with suppress(InputError):  # measured code has sizes only if rules equal it
        recipe = recipe.as_rules()
    if input_size(recipe) is None:
        return found
    few = len(xyxy) <= _MOST_SOUGHT
    rows = np.arange(len(xyxy)) if few else np.union1d(sought, now.rivals[sought].clip(0))
    aims = zip(np.searchsorted(rows, sought).tolist(), now.taken[sought].tolist(), strict=True)
    found[sought] = _search(recipe, head, photo.size, turn, xyxy[rows].tobytes(), tuple(aims))
    return found


@lru_cache(maxsize=16)  # choosing another box asks the same again
def _search(
    recipe: Recipe,
    head: Head,
    size: tuple[int, int],
    turn: int,
    boxes: bytes,
    aims: tuple[tuple[int, bool], ...],
) -> tuple[int, ...]:
    """`aims` are rows of the boxes, each with whether it must do without the head's last resort.

    Every size is tried, as a box that is taken at one can be missed at the next.
    """
    xyxy, (rows, firmly) = np.frombuffer(boxes).reshape(-1, 4), map(np.array, zip(*aims, strict=True))
    found, step = np.zeros(len(rows), np.int64), COARSEST_BACKBONE_STRIDE
    for side in range(((input_size(recipe) or 0) // step + 1) * step, LARGEST_INPUT + 1, step):
        try:
            plan = recipe.with_settings(**at_input_size(recipe, side)).plan_one(turned_size(size, turn))
        except InputError:
            continue
        there = place(after_turns(plan, np.array([turn])), head, xyxy)
        found[there.taken[rows] & ~(there.weak[rows] & firmly) & (found == 0)] = side
        if found.all():
            break
    return tuple(found.tolist())
