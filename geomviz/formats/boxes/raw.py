"""A file's numbers as written, before anything is decided about them. Every format reader gives this."""

import cmath
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.errors import InputError, quoted
from geomviz.core.limits import MAX_COORDINATE, MAX_IMAGE_PIXELS
from geomviz.core.result import Finding
from geomviz.formats.boxes.reading import CORNERS_IN_PIXELS, Form, Reading
from geomviz.geometry.boxes import Boxes

K = TypeVar("K")

_HULLS = Finding("Each polygon or rotated box is replaced by the upright box around it.")


@dataclass(frozen=True, eq=False)
class Raw:
    name: str
    """The file's name."""
    numbers: Boxes
    """`xyxy` holds each row's four numbers in the file's own order, form and units.

    A polygon or a rotated box is the upright box around it, in the same form. A point a, b is a, b, a, b.
    """
    is_point: Bools
    image_of: Ints
    """For each row, an index into `image_names`."""
    image_names: tuple[str, ...]
    """Images without boxes too. A file that names no image has one, called ""."""
    image_sizes: Ints
    """Declared widths and heights; 0 where the file has none."""
    says: Reading
    """What the format says of its numbers; "auto" where it does not."""
    forms: tuple[Form, ...] = ()
    """The forms that tools write under the same names, such as `bbox`; none where custom picks one."""
    skipped: Mapping[str, int] = field(default_factory=dict)
    """How many shapes of each kind have no box."""
    findings: tuple[Finding, ...] = ()

    @classmethod
    def of(cls, boxes: Boxes) -> "Raw":
        """Boxes that are in source pixels already."""
        image_of, no_size = np.zeros(len(boxes), dtype=np.int64), np.zeros((1, 2), dtype=np.int64)
        return cls("The boxes", boxes, image_of > 0, image_of, ("",), no_size, CORNERS_IN_PIXELS)

    def take(self, rows: Bools) -> "Raw":
        return replace(
            self, numbers=self.numbers.take(rows), is_point=self.is_point[rows], image_of=self.image_of[rows]
        )

    def only(self, entry: int) -> "Raw":
        """The rows of one image."""
        rows = self.take(self.image_of == entry)
        return replace(
            rows,
            image_of=np.zeros_like(rows.image_of),
            image_names=(self.image_names[entry],),
            image_sizes=self.image_sizes[[entry]],
        )


class Rows:
    """Collects a file's shapes one by one. Each `where` names the line or item for a refusal."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.skipped: Counter[str] = Counter()
        self.findings: list[Finding] = []
        self._rows: list[tuple[Sequence[float], str, float, int]] = []
        self._images: dict[str, int] = {}
        self._sizes: dict[int, tuple[int, int]] = {}
        self._image = 0

    def __len__(self) -> int:
        return len(self._rows)

    def refusal(self, where: str, problem: str) -> InputError:
        return refusal(self.name, where, problem)

    def image(self, name: str, width: Any = None, height: Any = None) -> None:
        """The image to which the next shapes belong."""
        self._image = self._images.setdefault(name, len(self._images))
        if width and height:
            sides = self.numbers(f"image {quoted(name)}", ("width", "height"), (width, height))
            self._sizes[self._image] = round(sides[0]), round(sides[1])

    def number(self, where: str, field: str, value: Any) -> float:
        return checked_number(self.name, where, field, value)

    def numbers(self, where: str, fields: Sequence[str], values: Sequence[Any]) -> list[float]:
        return [self.number(where, field, value) for field, value in zip(fields, values, strict=True)]

    def add(self, where: str, numbers: Sequence[float], label: str = "", score: Any = None) -> None:
        """Four numbers for a box, or two for a point."""
        if not self._images:
            self.image("")
        confidence = np.nan if score is None or score == "" else self.number(where, "score", score)
        self._rows.append((numbers, label.strip(), confidence, self._image))

    def hull(self, where: str, flat: Sequence[Any]) -> list[float]:
        """The corners of the upright box around the points x, y, x, y, ..."""
        if len(flat) < 4 or len(flat) % 2:
            raise self.refusal(where, f"the outline has {len(flat)} numbers, not two or more x, y pairs")
        values = [self.number(where, f"{'xy'[i % 2]}{i // 2 + 1}", value) for i, value in enumerate(flat)]
        xs, ys = values[::2], values[1::2]
        if len(xs) > 2:
            self.findings.append(_HULLS)
        return [min(xs), min(ys), max(xs), max(ys)]

    def raw(self, says: Reading, forms: tuple[Form, ...] = ()) -> Raw:
        numbers, labels, scores, image_of = zip(*self._rows, strict=True) if self._rows else ((), (), (), ())
        names = tuple(self._images) or ("",)
        return Raw(
            self.name,
            Boxes.of([row if len(row) == 4 else [*row, *row] for row in numbers], labels, scores),
            np.array([len(row) == 2 for row in numbers], dtype=np.bool_),
            np.array(image_of, dtype=np.int64),
            names,
            declared_sizes([self._sizes.get(index, (0, 0)) for index in range(len(names))]),
            says,
            forms,
            dict(+self.skipped),
            tuple(dict.fromkeys(self.findings)),
        )


def refusal(name: str, where: str, problem: str) -> InputError:
    return InputError(f"{name}, {where}: {problem}. Correct it or remove it.")


def checked_number(name: str, where: str, field: str, value: Any) -> float:
    try:
        number = float(value.replace(",", ".") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if abs(number) <= MAX_COORDINATE and not isinstance(value, bool):
        return number
    if value is None or value == "":
        raise refusal(name, where, f"{field} is missing")
    shown = quoted(value) if isinstance(value, str | float | bool) else f"of type {type(value).__name__}"
    wanted = (
        "a number" if math.isnan(number) and not isinstance(value, int) else f"within ±{MAX_COORDINATE:.0e}"
    )
    raise refusal(name, where, f"{field} is {shown}, not {wanted}")


def declared_sizes(sizes: Sequence[Sequence[float]] | Floats) -> Ints:
    """Widths and heights as whole numbers; 0, 0 for any that no image can have."""
    sides = np.asarray(sizes, dtype=np.float64).reshape(-1, 2)
    possible = ((sides >= 1) & (sides <= MAX_IMAGE_PIXELS)).all(axis=1, keepdims=True)
    return np.where(possible, sides, 0).round().astype(np.int64)


def indices(values: Iterable[K], index: dict[K, int]) -> Ints:
    """Each value's number in `index`, to which new values are added in order."""
    column = list(values)
    for value in dict.fromkeys(column):
        index.setdefault(value, len(index))
    return np.fromiter(map(index.__getitem__, column), np.int64, len(column))


def relabelled(boxes: Boxes, names: Iterable[str]) -> Boxes:
    """The boxes with a new name for each class. Classes that get the same name become one."""
    index: dict[str, int] = {}
    return replace(boxes, classes=indices(names, index)[boxes.classes], names=tuple(index))


def rotated(corners: Sequence[float], degrees: float, about: Sequence[float]) -> list[float]:
    """The outline x, y, x, y, ... of a box turned clockwise on the screen about a point."""
    x1, y1, x2, y2 = corners
    pivot, turn = complex(*about), cmath.rect(1, math.radians(degrees))
    points = [pivot + (complex(x, y) - pivot) * turn for x in (x1, x2) for y in (y1, y2)]
    return [part for point in points for part in (point.real, point.imag)]
