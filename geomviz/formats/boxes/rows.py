"""The collector into which readers put what they find. It packs that into arrays, a block at a time."""

from array import array
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np

from geomviz.core.arrays import chunks
from geomviz.core.errors import InputError
from geomviz.core.long_arrays import FloatRows, Packer
from geomviz.core.result import Finding
from geomviz.core.texts import held
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.line_cells import Line, is_title
from geomviz.formats.boxes.listed_images import ListedImages
from geomviz.formats.boxes.numerals import parse_numbers, plain_numbers, refusal
from geomviz.formats.boxes.original import Declared
from geomviz.formats.boxes.packed import FROM_SHAPE, Groups, PackedRows, flattened
from geomviz.formats.boxes.raw import Raw, indices, relabelled, renumbered
from geomviz.formats.boxes.reading import Form, Reading, unknown_layout
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.shapes import ShapeKind, ShapeSource, hulls

_VALUES = ("value 1", "value 2", "value 3", "value 4")
_BLOCK = 256


class Rows:
    """Numbers may be given as the file has them, text too. `where` names the line or item for a refusal."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.skipped: Counter[str] = Counter()
        """How many records of each kind give no row."""
        self.unused: set[str] = set()
        """The file's fields that are not read."""
        self.findings: list[Finding] = []
        self.classes: list[str] = []
        """Those that the file declares, in its order."""
        self.listed = ListedImages()
        self._labels: list[str] = []
        """Of the rows that are not yet packed."""
        self._runs: list[tuple[Any, ...]] = []
        """Those rows, as each call gave them."""
        self._parts: list[tuple[Any, ...]] = []
        self._packed = PackedRows()
        self._classes, self._names = array("i"), dict[str, int]()
        self._has_renamed = False
        self._last_image = -1
        """That of the last row."""
        self._image = 0

    def __len__(self) -> int:
        return len(self._classes) + len(self._labels)

    @property
    def last_place(self) -> tuple[str, Sequence[str]]:
        """The `where` and `fields` of the last call."""
        _, where, _, fields = self._runs[-1][0]
        return where if isinstance(where, str) else where.wheres[-1], fields

    def refusal(self, where: str, problem: str) -> InputError:
        return refusal(self.name, where, problem)

    def body(self, content: Content) -> Iterator[Line]:
        """The lines below any titles, which are counted as skipped."""
        lines, first = content.lines(), None
        for line in lines:
            if not is_title(line):
                return chain([line], lines)
            first = first or line
            self.skipped["heading line"] += not line.cells[0].startswith(("imagesource:", "gsd:"))
        if first:
            raise unknown_layout(self.name, "no line holds numbers", " ".join(first.cells))
        return lines

    def image(self, name: str, width: Any = None, height: Any = None) -> int:
        """The image to which the next rows belong. It gives its number."""
        self._image = self.listed.add(name, width, height)
        return self._image

    def images(self, names: Sequence[str], *sides: Sequence[Any]) -> list[int]:
        """`image` for each name, with any columns of widths and heights."""
        numbers = self.listed.add_all(names, *sides)
        self._image = numbers[-1] if numbers else self._image
        return numbers

    def forget_image(self) -> bool:
        """The newest, unless it has rows."""
        if unused := self._last_image != len(self.listed.names) - 1:
            self.listed.forget_newest()
        return unused

    def name_classes(self, first: int, names: Mapping[str, str]) -> bool:
        """Put names for class numbers, from row `first` on. False if none has a name."""

        def named(label: str) -> str:
            return (label.isdigit() and names.get(label)) or ""

        start, found = max(first - len(self._classes), 0), False
        for at, label in enumerate(self._labels[start:] if names else (), start):
            if name := named(label):
                self._labels[at], found = name, True
        if names and first < len(self._classes):
            own, labels = np.asarray(self._classes)[first:], list(self._names)
            for number in np.unique(own).tolist():
                labels[number] = (name := named(labels[number])) or labels[number]
                found = found or bool(name)
            own[:], self._has_renamed = renumbered(own, indices(labels, self._names)), True
        return found

    def numbers(self, where: str, fields: Sequence[str], values: Sequence[Any]) -> list[float]:
        """For a reader that must calculate with them. It is slower than leaving them to `add`."""
        found: list[float] = parse_numbers(self.name, values, lambda at: (where, fields[at])).tolist()
        return found

    def number(self, where: str, field: str, value: Any) -> float:
        return self.numbers(where, (field,), (value,))[0]

    def add(
        self,
        where: str,
        numbers: Sequence[Any],
        label: str = "",
        score: Any = None,
        fields: Sequence[str] = _VALUES,
        record: int | None = None,
        angle: Any = None,
    ) -> None:
        """A box of four numbers, called `fields`. `record` is its place in the file, if not its row."""
        scores, angles = () if score is None else (score,), () if angle is None else (angle,)
        self.extend(where, None, numbers, (label,), fields, record, scores, angles)

    def extend(
        self,
        where: str | Groups,
        first: int | None,
        numbers: Sequence[Any],
        labels: Sequence[str],
        fields: Sequence[str],
        record: int | None = None,
        scores: Sequence[Any] = (),
        angles: Sequence[Any] = (),
        images: Sequence[int] = (),
    ) -> None:
        """Boxes that follow each other in the file, with all their `numbers` in one list.

        Each is named by `where` and its count from `first`. `images` has a number for each box or group.
        """
        if not (total := len(labels)):
            return
        if self._last_image < 0 and not self.listed.names:
            self.image("")
        if isinstance(where, Groups):
            images = flattened(map(repeat, images, where.totals))
        if len(self._labels) >= _BLOCK:
            self._pack()
        row, images = len(self._classes) + len(self._labels), images or (self._image,) * total
        self._labels += labels
        self._last_image, record = images[-1], row if record is None else record
        self._runs.append(((row, where, first, fields), record, numbers, scores, angles, images))

    def add_shape(
        self,
        where: str,
        kind: ShapeKind,
        flat: Sequence[Any],
        label: str = "",
        score: Any = None,
        record: int | None = None,
        visibility: Sequence[Any] | None = None,
    ) -> None:
        """A shape x, y, x, y, ... whose box is the upright one around it, and around any attached to it."""
        self.add(where, FROM_SHAPE, label, score, record=record)
        self.attach(where, kind, flat, visibility)

    def add_outline(
        self, where: str, flat: Sequence[Any], label: str = "", score: Any = None, record: int | None = None
    ) -> None:
        """For a format of corners that writes even an upright box as its four points."""
        xs, ys = list(flat[::2]), list(flat[1::2])
        if len(flat) == 8 and (xs[:2], ys[::2]) == (xs[:1:-1], ys[1::2]):
            x1, y1, x2, y2 = self.numbers(where, ("x1", "y1", "x3", "y3"), (*flat[:2], *flat[4:6]))
            self.add(where, (min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)), label, score, record=record)
        else:
            self.add_shape(where, ShapeKind.POLYGON, flat, label, score, record)

    def attach(
        self, where: str, kind: ShapeKind, flat: Sequence[Any], visibility: Sequence[Any] | None = None
    ) -> None:
        """A shape of the last row. A keypoint that was not labelled is None, None."""
        if not flat or len(flat) % 2:
            raise self.refusal(where, f"the shape has {len(flat)} numbers, not x, y pairs")
        if visibility and 2 * len(visibility) != len(flat):
            raise self.refusal(where, f"there are {len(flat) // 2} points but {len(visibility)} flags")
        self._parts.append((where, len(self) - 1, kind, flat, visibility))

    def _pack(self) -> None:
        self._classes.frombytes(indices(self._labels, self._names).astype(np.int32).tobytes())
        if self._runs:
            self._packed.add_runs(self._runs)
        if self._parts:
            self._packed.add_parts(self._parts)
        self._labels, self._runs, self._parts = [], [], []

    def is_plain(self) -> bool:
        """Whether no number's meaning hangs on the others, as that of 1,234 does."""
        self._pack()
        sizes = plain_numbers(self.listed.sides)
        return sizes is not None and all(cells.is_plain for cells in self._packed.columns)

    def raw(self, reading: Reading, forms: tuple[Form, ...] = ()) -> Raw:
        """`reading` is what the format says of its numbers."""
        self._pack()
        packed = self._packed
        corners, sizes = packed.boxes.numbers(self.name, packed.place), self.listed.sizes(self.name)
        scores = packed.scores.column(self.name, lambda row: (packed.where(row), "score"))
        if shapes := packed.shapes(self.name):
            corners = self._around(shapes, corners)
        turns = packed.angles.column(self.name, lambda row: (packed.where(row), "angle"))
        return Raw(
            self._labelled(
                Boxes(corners, np.asarray(self._classes), (), scores, shapes, np.asarray(packed.records))
            ),
            np.asarray(packed.images),
            held(self.listed.names) or ("",),
            sizes,
            reading,
            tuple(dict.fromkeys(self.findings)),
            unused=tuple(sorted(self.unused)),
            declared=Declared({str(n): name.strip() for n, name in enumerate(dict.fromkeys(self.classes))}),
            name=self.name,
            outlined=packed.outlined,
            angles=None if np.isnan(turns).all() else turns,
            forms=forms,
            skipped=dict(+self.skipped),
        )

    def _around(self, shapes: ShapeSource, given: FloatRows) -> FloatRows:
        """With the box around its shapes for each row that is outlined."""
        corners, outlined = Packer(4), self._packed.outlined
        for part in chunks(len(given)):
            rows, own = np.flatnonzero(outlined[part]), np.array(given[part])
            some = shapes(part.start + rows)
            own[rows] = hulls(some.xy, some.point_rows, len(rows))
            if (lost := np.isnan(own).any(axis=1)).any():
                where = self._packed.where(part.start + int(lost.argmax()))
                raise self.refusal(where, "no keypoint has a position")
            corners.extend(own)
        return corners.rows()

    def _labelled(self, boxes: Boxes) -> Boxes:
        """The declared classes lead, and the others follow in the order that they came."""
        names, order = list(self._names), list[str]()
        if self._has_renamed:  # Some names have lost their rows, and the new ones came out of turn.
            used = dict.fromkeys(n for part in chunks(len(boxes)) for n in boxes.classes[part].tolist())
            order = [names[number] for number in used]
            names = [name if number in used else order[0] for number, name in enumerate(names)]
        return relabelled(boxes, map(str.strip, names), map(str.strip, (*self.classes, *order)))
