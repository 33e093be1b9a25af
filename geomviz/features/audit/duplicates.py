"""The boxes of a data set that repeat another."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from geomviz.core.arrays import CHUNK, Bools, Ints
from geomviz.formats.boxes.annotations import Annotations
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.outlines import Outlines

_HASH_FACTOR = 6364136223846793005


def duplicates(annotations: Annotations) -> Ints:
    """The boxes that repeat an earlier one's image, class, corners and outline, to a hundredth of a pixel."""

    def keys(rows: slice | Ints) -> Iterator[Ints]:
        yield from (annotations.image_of[rows], annotations.boxes.classes[rows])
        yield from (np.rint(100 * column).astype(np.int64) for column in annotations.boxes.xyxy[rows].T)

    def hashes(start: int) -> Ints:
        return reduce(lambda so_far, key: so_far * _HASH_FACTOR + key, keys(slice(start, start + CHUNK)))

    # Sorting one hash finds the few suspects; only those are compared in full.
    ranked = np.empty(len(annotations.boxes), dtype=np.int64)
    for start in (starts := range(0, len(ranked), CHUNK)):
        ranked[start : start + CHUNK] = hashes(start)
    ranked.sort()
    if not len(repeated := ranked[1:][ranked[1:] == ranked[:-1]]):
        return np.zeros(0, dtype=np.int64)
    del ranked

    def suspects_from(start: int) -> Ints:
        own = hashes(start)
        return start + np.flatnonzero(repeated.take(np.searchsorted(repeated, own), mode="clip") == own)

    suspects = np.concatenate([*map(suspects_from, starts)])
    columns = np.array([*keys(suspects), _outline_hashes(annotations.boxes.take(suspects))])
    order = np.lexsort(columns)
    is_copy: Bools = (columns[:, order[1:]] == columns[:, order[:-1]]).all(axis=0)
    return np.sort(suspects[order[1:]][is_copy])


def _outline_hashes(boxes: Boxes) -> Ints:
    """The same for the same points, wherever a ring starts and whichever way it runs."""
    outlines, hashes = Outlines.of(boxes), np.zeros(len(boxes), dtype=np.int64)
    x, y = np.rint(100 * outlines.shapes.xy).astype(np.int64).T
    mixed = (x * _HASH_FACTOR + y) * _HASH_FACTOR
    np.add.at(hashes, outlines.rows[outlines.shapes.point_rows], (mixed ^ (mixed >> 29)) * _HASH_FACTOR)
    return hashes
