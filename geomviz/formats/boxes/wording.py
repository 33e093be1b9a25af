"""Boxes of a file of many images, as sentences and tables name them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Floats, Ints
from geomviz.core.result import LazyColumn
from geomviz.core.words import listed, number
from geomviz.formats.boxes.annotations import Annotations

MOST_NAMED = 3


def first_few(names: Sequence[str], total: int) -> str:
    """The first of `total` things as a phrase, without building the names of the rest."""
    shown = [name if len(name) <= 80 else f"{name[:30]}…{name[-49:]}" for name in names[:MOST_NAMED]]
    return listed(shown, total=total)


def named_boxes(annotations: Annotations, rows: Ints) -> str:
    """Such as "cup in a.jpg, spoon in b.jpg and 7 more"."""
    names = []
    for row in rows[:MOST_NAMED].tolist():
        image = annotations.image_names[annotations.image_of[row]]
        names.append(annotations.boxes.name_of(row) + (f" in {image}" if image else ""))
    return first_few([*dict.fromkeys(names)], len(rows))


def texts(names: Sequence[str], indices: Ints | NDArray[np.uint16]) -> list[str]:
    """A column of names, from indices into them."""
    distinct, places = np.unique(indices, return_inverse=True)
    return list(map([*map(names.__getitem__, distinct.tolist())].__getitem__, places.tolist()))


def corner_texts(xyxy: Floats) -> LazyColumn:
    """A column of "x1, y1, x2, y2"."""
    return LazyColumn(
        np.arange(len(xyxy)), lambda some: [", ".join(map(number, box)) for box in xyxy[some].tolist()]
    )
