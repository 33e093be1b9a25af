"""Boxes of a file of many images, as sentences and tables name them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Floats, Ints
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


def texts(names: Sequence[str], indices: Ints | NDArray[np.uint16]) -> NDArray[Any]:
    """A column of names, from indices into them."""
    return np.array(names, dtype=object)[indices]


class LazyColumn(Sequence[Any]):
    """A table's cells for these rows, made only for those that someone looks at."""

    def __init__(self, rows: Ints, cells: Callable[[Ints], Any]) -> None:
        self._rows, self._cells = rows, cells

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, at: int | slice) -> Any:
        return self._cells(self._rows[at]) if isinstance(at, slice) else self._cells(self._rows[[at]])[0]


def corner_texts(xyxy: Floats, rows: Ints | None = None) -> LazyColumn:
    """A column of "x1, y1, x2, y2"."""
    return LazyColumn(
        np.arange(len(xyxy)) if rows is None else rows,
        lambda some: [", ".join(map(number, box)) for box in xyxy[some].tolist()],
    )
