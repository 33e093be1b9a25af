"""Boxes of a file of many images, as sentences and tables name them."""

from collections.abc import Sequence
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


def texts(names: Sequence[str], indices: Ints) -> NDArray[Any]:
    """A column of names, from indices into them."""
    return np.array(names, dtype=object)[indices]


class CornerTexts(Sequence[Any]):
    """A column of "x1, y1, x2, y2", formatted only for the rows that someone looks at."""

    def __init__(self, xyxy: Floats, rows: Ints | None = None) -> None:
        self._xyxy, self._rows = xyxy, np.arange(len(xyxy)) if rows is None else rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, rows: int | slice) -> Any:
        boxes = self._xyxy[self._rows[rows]].reshape(-1, 4)
        cells = [", ".join(map(number, box)) for box in boxes.tolist()]
        return cells if isinstance(rows, slice) else cells[0]
