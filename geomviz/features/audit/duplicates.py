"""The boxes of a data set that repeat another."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from geomviz.core.arrays import Bools, Ints, chunks
from geomviz.formats.boxes.annotations import Annotations
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.outlines import Outlines

_HASH_FACTOR = 6364136223846793005
_AT_ONCE = 2**12


def duplicates(annotations: Annotations) -> Bools:
    """The boxes that repeat an earlier one's image, class, corners and outline, to a hundredth of a pixel."""
    found = np.zeros(len(annotations.boxes), dtype=np.bool_)
    for rows in _suspects(annotations):
        columns = np.array([*_keys(annotations, rows), _outline_hashes(annotations.boxes.take(rows))])
        order = np.lexsort(columns)
        found[rows[order[1:]]] = (columns[:, order[1:]] == columns[:, order[:-1]]).all(axis=0)
    return found


def _keys(annotations: Annotations, rows: slice | Ints) -> Iterator[Ints]:
    yield from (annotations.image_of[rows].astype(np.int64), annotations.boxes.classes[rows])
    yield from np.rint(100 * annotations.boxes.corners[rows]).astype(np.int64).T


def _suspects(annotations: Annotations) -> Iterator[Ints]:
    """The boxes that share their image and a hash with another: some at a time, those alike together.

    One number for each box is sorted. It holds the image, then as much of the hash as fits, then the row.
    """
    total = len(annotations.boxes)
    row_mask, image_place = (1 << total.bit_length()) - 1, 63 - len(annotations.image_names).bit_length()
    hash_mask, ranked = (1 << image_place) - 1 - row_mask, np.empty(total, dtype=np.int64)
    for part in chunks(total):
        images, *others = _keys(annotations, part)
        hashes = reduce(lambda so_far, key: (so_far + key) * _HASH_FACTOR, others, images)
        ranked[part] = images << image_place | hashes & hash_mask | np.arange(*part.indices(total))
    ranked.sort()
    while len(ranked):
        some, ranked = np.split(ranked, [ranked.searchsorted(ranked[:_AT_ONCE][-1] | row_mask, "right")])
        if len(pairs := np.flatnonzero((some[1:] ^ some[:-1]) <= row_mask)):
            paired = np.zeros(len(some), dtype=np.bool_)
            paired[pairs] = paired[pairs + 1] = True
            yield np.sort(some[paired] & row_mask)


def _outline_hashes(boxes: Boxes) -> Ints:
    """The same for the same points, wherever a ring starts and whichever way it runs."""
    outlines, hashes = Outlines.of(boxes), np.zeros(len(boxes), dtype=np.int64)
    x, y = np.rint(100 * outlines.shapes.xy).astype(np.int64).T
    mixed = (x * _HASH_FACTOR + y) * _HASH_FACTOR
    np.add.at(hashes, outlines.rows[outlines.shapes.point_rows], (mixed ^ (mixed >> 29)) * _HASH_FACTOR)
    return hashes
