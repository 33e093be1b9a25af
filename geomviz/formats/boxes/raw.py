"""A file's numbers as written, before anything is decided about them. Every format reader gives this."""

import cmath
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.files import File
from geomviz.core.limits import MAX_IMAGE_PIXELS
from geomviz.core.long_arrays import blank
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.long_lines import LongLines
from geomviz.formats.boxes.original import TableLayout
from geomviz.formats.boxes.reading import Form
from geomviz.geometry.boxes import Boxes

K = TypeVar("K")


@dataclass(frozen=True, eq=False, kw_only=True)
class Raw(Annotations):
    """Annotations that are still in the file's own order, form and units.

    `reading` is what the format says of them, "auto" where it does not. The image sizes are the declared
    ones, and a file that names no image has one, called "".
    """

    name: str
    """The file's name."""
    outlined: Bools
    """The rows that are the upright box around their shape. These are corners, whatever the form."""
    angles: Floats | None = None
    """For each row, its turn about its centre, in the file's unit; NaN where it has none."""
    forms: tuple[Form, ...] = ()
    """The forms that tools write under the same names, such as `bbox`; none where custom picks one."""
    skipped: Mapping[str, int] = field(default_factory=dict)
    """How many records of each kind give no row."""
    files: tuple[File, ...] = ()
    """The one that was read, or one for each image."""
    read_together: Sequence[str] = ()
    """The names of a data set's label files, if it holds one for each image. Its own is the first."""
    image_ids: Sequence[str] = ()
    """What COCO's records or a table's rows call each image."""
    is_excerpt: bool = False
    """Whether the file covers other images too."""
    like_reply: bool = False
    """Whether it is worded as by a model that answers in 0–1000, with no tag to prove it."""
    table: TableLayout | None = None
    long_lines: LongLines | None = None
    """The lines of YOLO that `yolo.laid_out` is yet to take apart."""

    @classmethod
    def of(cls, boxes: Boxes, name: str = "", size: tuple[int, int] = (0, 0)) -> "Raw":
        """Boxes that are in source pixels already."""
        columns = vars(Annotations.of(boxes, name, size))
        return cls(**columns, name="The boxes", outlined=np.zeros(len(boxes), dtype=np.bool_))

    @property
    def label_files(self) -> Sequence[str]:
        """For each image, the name of the file that labels it."""
        return self.read_together or [self.name] * len(self.image_names)

    @property
    def is_point(self) -> Bools:
        points: Bools = self.outlined & (self.boxes.xyxy[:, :2] == self.boxes.xyxy[:, 2:]).all(axis=1)
        return points

    def take(self, rows: Bools | slice) -> "Raw":
        return replace(
            self,
            boxes=self.boxes.take(rows),
            image_of=self.image_of[rows],
            outlined=self.outlined[rows],
            angles=None if self.angles is None else self.angles[rows],
            long_lines=None if self.long_lines is None else self.long_lines[rows],
        )

    def only(self, entry: int) -> "Raw":
        """The rows of one image."""
        rows = self.take(self.image_of == entry)
        return replace(
            rows,
            image_of=np.zeros_like(rows.image_of),
            image_names=(self.image_names[entry],),
            image_sizes=self.image_sizes[[entry]],
            files=self.files[entry : entry + 1] if len(self.files) > 1 else self.files,
            image_ids=self.image_ids[entry : entry + 1],
            is_excerpt=self.is_excerpt or len(self.files) < len(self.image_names),
        )

    def unsaved(self) -> "Raw":
        """Without what only a save or an edit needs."""
        scores = self.boxes.scores
        scores = blank(len(scores)) if np.isnan(scores).all() else scores
        return replace(self, files=(), boxes=replace(self.boxes, scores=scores, records=None))

    def resolved(self, **changes: Any) -> Annotations:
        """With `changes` that bring it to source pixels. Every other column is passed on."""
        return Annotations(**{one.name: getattr(self, one.name) for one in fields(Annotations)} | changes)


def declared_sizes(sizes: Sequence[Sequence[float]] | Floats) -> Ints:
    """Widths and heights as whole numbers; 0, 0 for any that no image can have."""
    sides = np.asarray(sizes, dtype=np.float64).reshape(-1, 2)
    possible = ((sides >= 1) & (sides <= MAX_IMAGE_PIXELS)).all(axis=1, keepdims=True)
    return np.where(possible, sides, 0).round().astype(np.int64)


def indices(values: Iterable[K], index: dict[K, int]) -> Ints:
    """Each value's number in `index`, to which new values are added in order."""
    column = values if isinstance(values, list) else list(values)
    for value in dict.fromkeys(column):
        index.setdefault(value, len(index))
    return np.fromiter(map(index.__getitem__, column), np.int64, len(column))


def relabelled(boxes: Boxes, names: Iterable[str], first: Iterable[str] = ()) -> Boxes:
    """The boxes with a new name for each class. Classes that get the same name become one.

    `first` are the declared names, which lead in their order whether they have boxes or not.
    """
    index = {name: place for place, name in enumerate(dict.fromkeys(first))}
    return replace(boxes, classes=renumbered(boxes.classes, indices(names, index)), names=tuple(index))


def renumbered(old: Ints, new: Ints) -> Ints:
    """`new[old]`, with no copy if that changes nothing."""
    return old if np.array_equal(new, np.arange(len(new))) else new.astype(old.dtype)[old]


def rotated(corners: Sequence[float], degrees: float, about: Sequence[float]) -> list[float]:
    """The corners x, y, x, y, ... of a box turned clockwise on the screen about a point."""
    x1, y1, x2, y2 = corners
    pivot, turn = complex(*about), cmath.rect(1, math.radians(degrees))
    points = [pivot + (complex(x, y) - pivot) * turn for x, y in ((x1, y1), (x2, y1), (x2, y2), (x1, y2))]
    return [part for point in points for part in (point.real, point.imag)]
