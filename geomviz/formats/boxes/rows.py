"""The collector into which readers put what they find. It packs that into arrays, a block at a time."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count, filterfalse, repeat
from typing import Any

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.core.errors import InputError, quoted
from geomviz.core.result import Finding
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.line_cells import Line, is_title
from geomviz.formats.boxes.numerals import parse_numbers, plain_numbers, refusal
from geomviz.formats.boxes.original import Declared
from geomviz.formats.boxes.packed import FROM_SHAPE, Groups, PackedRows, flattened, source_of
from geomviz.formats.boxes.raw import Raw, declared_sizes, indices, relabelled
from geomviz.formats.boxes.reading import Form, Reading, unknown_layout
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.shapes import ShapeKind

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
        self._labels: list[str] = []
        self._runs: list[tuple[Any, ...]] = []
        """The rows that are not yet packed, as each call gave them."""
        self._parts: list[tuple[Any, ...]] = []
        self._packed = PackedRows()
        self._last_image = -1
        """That of the last row."""
        self._images: dict[str, int] = {}
        self._sizes: dict[str, tuple[Any, ...]] = {}
        self._distinct_sizes: dict[tuple[Any, Any], tuple[Any, Any]] = {}
        self._image = 0

    def __len__(self) -> int:
        return len(self._labels)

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

    def image(self, name: str, width: Any = None, height: Any = None) -> None:
        """The image to which the next rows belong."""
        self._image = self._images.setdefault(name, len(self._images))
        if width and height:
            self._sizes[name] = self._shared(width, height)

    def _shared(self, width: Any, height: Any) -> tuple[Any, Any]:
        """Many images have the same size, and one copy of it will do."""
        size = width, height
        is_simple = type(width) in (str, int, float) and type(height) is type(width)
        return self._distinct_sizes.setdefault(size, size) if is_simple else size

    def images(self, names: Sequence[str], *sides: Sequence[Any]) -> list[int]:
        """`image` for each name, with any columns of widths and heights. It gives the images' numbers."""
        index, last = self._images, dict(zip(names, count()))
        index.update(zip(filterfalse(index.__contains__, last), count(len(index))))
        if sides:
            (widths, heights), whole = sides, all(map(all, sides))
            for name, at in last.items() if whole else zip(names, count()):
                if widths[at] and heights[at]:
                    self._sizes[name] = self._shared(widths[at], heights[at])
        numbers = list(map(index.__getitem__, names))
        self._image = numbers[-1] if numbers else self._image
        return numbers

    def size(self, image: str, width: Any, height: Any) -> None:
        """For an image that has none yet."""
        self._sizes.setdefault(image, (width, height))

    def forget_image(self) -> bool:
        """The newest, unless it has rows."""
        if unused := not (self._labels and self._last_image == len(self._images) - 1):
            self._sizes.pop(self._images.popitem()[0], None)
        return unused

    def name_classes(self, first: int, names: Mapping[str, str]) -> bool:
        """Put names for class numbers, from row `first` on. False if none has a name."""
        found = False
        for at, label in enumerate(self._labels[first:] if names else (), first):
            if label.isdigit() and names.get(label):
                self._labels[at], found = names[label], True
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
        if not self._images:
            self.image("")
        if isinstance(where, Groups):
            images = flattened(map(repeat, images, where.totals))
        row, images = len(self._labels), images or (self._image,) * total
        if row >= len(self._packed.images) + _BLOCK:
            self._pack()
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
        first, shared = len(self._packed.images), dict[str, str]()
        self._labels[first:] = map(shared.setdefault, labels := self._labels[first:], labels)
        if self._runs:
            self._packed.add_runs(self._runs)
        if self._parts:
            self._packed.add_parts(self._parts)
        self._runs, self._parts = [], []

    def is_plain(self) -> bool:
        """Whether no number's meaning hangs on the others, as that of 1,234 does."""
        self._pack()
        sizes = plain_numbers(flattened(self._sizes.values()))
        return sizes is not None and all(cells.is_plain for cells in self._packed.columns)

    def raw(self, reading: Reading, forms: tuple[Form, ...] = ()) -> Raw:
        """`reading` is what the format says of its numbers."""
        self._pack()
        packed = self._packed
        xyxy, sizes = packed.boxes.numbers(self.name, packed.place), self._image_sizes()
        index = {name: place for place, name in enumerate(dict.fromkeys(self.classes))}
        classes = indices(self._labels, index)
        boxes = Boxes(
            xyxy.reshape(-1, 4),
            classes,
            tuple(index),
            packed.scores.numbers(self.name, lambda row: (packed.where(row), "score"), optional=True),
            records=np.asarray(packed.records),
        )
        outlined = np.array(packed.outlined, dtype=np.bool_)
        if packed.kinds:
            shapes = packed.shapes(self.name)
            corners, firsts = boxes.xyxy, np.flatnonzero(np.diff(shapes.rows, prepend=-1))
            around = outlined[owners := shapes.rows[firsts]]
            owners, firsts = owners[around], shapes.starts[firsts]
            for side, edge in enumerate((np.fmin, np.fmin, np.fmax, np.fmax)):
                corners[owners, side] = edge.reduceat(shapes.xy[:, side % 2], firsts)[around]
            del owners, firsts
            if (lost := np.isnan(corners).any(axis=1)).any():
                raise self.refusal(packed.where(int(lost.argmax())), "no keypoint has a position")
            boxes = replace(boxes, shape_source=source_of(shapes, len(boxes)))
        turns = np.empty(0)
        if not packed.angles.is_blank:
            turns = packed.angles.numbers(self.name, lambda row: (packed.where(row), "angle"), optional=True)
        return Raw(
            relabelled(boxes, map(str.strip, boxes.names)),
            np.asarray(packed.images),
            tuple(self._images) or ("",),
            sizes,
            reading,
            tuple(dict.fromkeys(self.findings)),
            unused=tuple(sorted(self.unused)),
            declared=Declared({str(n): name.strip() for n, name in enumerate(dict.fromkeys(self.classes))}),
            name=self.name,
            outlined=outlined,
            angles=None if np.isnan(turns).all() else turns,
            forms=forms,
            skipped=dict(+self.skipped),
        )

    def _image_sizes(self) -> Ints:
        sizes = np.zeros((len(self._images) or 1, 2))
        names = [name for name in self._sizes if name in self._images]
        if names:
            sizes[[self._images[name] for name in names]] = parse_numbers(
                self.name,
                list(chain.from_iterable(map(self._sizes.__getitem__, names))),
                lambda at: (f"image {quoted(names[at // 2])}", ("width", "height")[at % 2]),
            ).reshape(-1, 2)
        return declared_sizes(sizes)
