"""Boxes as columns, with their labels, scores and shapes. Corners are x1, y1, x2, y2; continuous."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geomviz.core.arrays import Floats, Ints
from geomviz.core.errors import InputError
from geomviz.core.limits import MAX_COORDINATE
from geomviz.core.long_arrays import FloatRows, blank, is_blank, row_by_row, taken, whole
from geomviz.core.words import class_name, count
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.rectangles import sides
from geomviz.geometry.shape_arrays import PerBox, boxes_around, shapes_from
from geomviz.geometry.shapes import Shapes, ShapeSource


@dataclass(frozen=True, eq=False)
class Boxes:
    """Bounding boxes as given: never clipped, sorted or dropped. Make them with `Boxes.of`.

    Attributes:
        corners: Gives the rows of `xyxy`. Those of a large data set are packed.
        classes: For each box, an index into `names`.
        names: The distinct labels. A box without one has "".
        scores: For each box, its confidence, or NaN.
        shape_source: Gives `shapes`, if any box has a polygon, a rotated box or keypoints.
        records: For boxes read from a file, each one's place in it, by which a save finds the fields
            that geomviz does not use. A box that was drawn has -1.
        keypoint_names: By label, the names that the file gives a class's keypoints.
        only_polygons: True if the shapes are known to be polygons alone, which an audit reads quicker.

    Example:
        >>> boxes = gv.Boxes.of([[0, 0, 8, 6], [2, 2, 5, 4]], ["cup", "cup"])
        >>> len(boxes), boxes.names, boxes.labels
        (2, ('cup',), ['cup', 'cup'])
    """

    corners: FloatRows
    classes: Ints
    names: tuple[str, ...]
    scores: Floats
    shape_source: ShapeSource | None = None
    records: Ints | None = None
    keypoint_names: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    only_polygons: bool = False

    @classmethod
    def of(
        cls,
        xyxy: ArrayLike = (),
        labels: Iterable[str | int] | None = None,
        scores: ArrayLike | None = None,
        *,
        polygons: PerBox = None,
        rotated: PerBox = None,
        keypoints: PerBox = None,
    ) -> "Boxes":
        """Boxes from lists or arrays.

        Args:
            xyxy: Rows of x1, y1, x2, y2, in pixels, or one such row. Left out, they are the upright boxes
                around the shapes.
            labels: A name or class number for each box, or one name for all.
            scores: A confidence for each box.
            polygons: For each box, rows of x, y; a list of such rings; or None.
            rotated: For each box, its four corners; or cx, cy, width, height and radians clockwise, as in
                Ultralytics' `xywhr`; or None.
            keypoints: An (N, K, 2) array, or (N, K, 3) with COCO's flags or confidences. NaN or zeros stand
                for a keypoint that is not labelled. 17 are taken for COCO's.

        Example:
            >>> gv.Boxes.of([10, 20, 50, 80], ["cup"], [0.9]).xyxy.tolist()
            [[10.0, 20.0, 50.0, 80.0]]
            >>> gv.Boxes.of(polygons=[[(0, 0), (8, 2), (4, 6)]]).xyxy.tolist()
            [[0.0, 0.0, 8.0, 6.0]]
            >>> gv.Boxes.of(rotated=[(50, 50, 40, 10, 1.5708)]).xyxy.round().tolist()
            [[45.0, 30.0, 55.0, 70.0]]
            >>> pose = gv.Boxes.of([0, 0, 300, 400], keypoints=[[(20, 90, 2)] + [(200, 90, 2)] * 16])
            >>> gv.crops("640x480", "clip", boxes=pose).result.fates.lost_keypoints
            {0: ['nose']}
        """
        corners = as_numbers(xyxy, "Coordinates")
        if corners.size and corners.shape[-1:] != (4,):
            raise InputError(f"The boxes have shape {corners.shape}. Give rows of x1, y1, x2, y2.")
        if not (np.abs(corners) <= MAX_COORDINATE).all():
            raise InputError(
                f"The boxes hold a value that is not a number within ±{MAX_COORDINATE:.0e}. Correct it."
            )
        given = {"polygons": polygons, "rotated": rotated, "keypoints": keypoints}
        shapes, total = shapes_from(corners.size // 4 or None, **given)
        corners = boxes_around(shapes, total) if total and not corners.size else corners.reshape(-1, 4)
        try:
            names = [labels] * total if isinstance(labels, str) else list(() if labels is None else labels)
        except TypeError as error:
            raise InputError("The labels are not a list. Give a list of labels, one for each box.") from error
        index: dict[str, int] = {}
        classes = [index.setdefault(str(name), len(index)) for name in names or [""] * total]
        confidence = np.full(total, np.nan) if scores is None else as_numbers(scores, "Scores").ravel()
        for noun, length in (("label", len(classes)), ("score", len(confidence))):
            if length != total:
                raise InputError(
                    f"Got {count(length, noun)} for {count(total, 'box', 'boxes')}. Give one each."
                )
        source = shapes.take if len(shapes) else None
        return cls(corners, np.array(classes, dtype=np.int64), tuple(index), confidence, source)

    def __len__(self) -> int:
        return len(self.corners)

    @cached_property
    def xyxy(self) -> Floats:
        """An (N, 4) array of x1, y1, x2, y2, in pixels."""
        return whole(self.corners)

    @property
    def labels(self) -> list[str]:
        """For each box, its name."""
        return [self.names[index] for index in self.classes.tolist()]

    @cached_property
    def shapes(self) -> Shapes:
        """The polygons, rotated boxes, lines, points and keypoints of the boxes, in the same coordinates."""
        return self.shape_source(np.arange(len(self))) if self.shape_source else Shapes.of()

    def name_of(self, row: int, noun: str = "box") -> str:
        """What a sentence calls one box: its label, or its number from 1 if the label is none or a number.

        Args:
            row: The box's index, from 0.
            noun: What stands before the number.

        Example:
            >>> gv.Boxes.of([0, 0, 8, 6]).name_of(0), gv.Boxes.of([0, 0, 8, 6], "7").name_of(0)
            ('box 1', 'box 1 (class 7)')
        """
        label, numbered = self.names[self.classes[row]], f"{noun} {row + 1}"
        return (label or numbered) if class_name(label) == label else f"{numbered} ({class_name(label)})"

    def take(self, rows: NDArray[Any] | slice) -> "Boxes":
        """Some of the boxes.

        Args:
            rows: A mask, an array of indices or a slice.

        Example:
            >>> boxes = gv.Boxes.of([[0, 0, 8, 6], [2, 2, 5, 4]], ["cup", "spoon"], [0.9, 0.2])
            >>> boxes.take(boxes.scores > 0.5).labels
            ['cup']
        """
        source = self._source()
        are_places = isinstance(rows, np.ndarray) and rows.dtype == np.int64 and rows.min(initial=0) >= 0
        if source:  # Counting up to all the boxes would be most of the cost of taking a few.
            source = partial(_taken, source, np.array(rows) if are_places else np.arange(len(self))[rows])
        records = None if self.records is None else self.records[rows]
        corners, classes = taken(self.corners, rows), self.classes[rows]
        scores = blank(len(classes)) if is_blank(self.scores) else self.scores[rows]
        return replace(
            self, corners=corners, classes=classes, scores=scores, shape_source=source, records=records
        )

    def mapped(self, mapping: PointMap, rows: Ints | None = None) -> "Boxes":
        """The boxes and their shapes in other coordinates.

        Args:
            mapping: A map of one row, such as `plan.mapping()`, or of a row for each box.
            rows: Each box's row of a map that has another number, such as one for each image.

        Example:
            >>> letterbox = gv.load_recipe("yolo").plan_one((640, 480))
            >>> gv.Boxes.of([0, 0, 8, 6]).mapped(letterbox.mapping()).xyxy.tolist()
            [[0.0, 80.0, 8.0, 86.0]]
        """
        rows, source = np.arange(len(self)) if rows is None else rows, self._source()
        corners = row_by_row(partial(_mapped_corners, mapping), self.corners, rows)
        return replace(self, corners=corners, shape_source=source and partial(_mapped, source, mapping, rows))

    def moved_to(self, xyxy: FloatRows) -> "Boxes":
        """The same labels and scores at other corners. Shapes stay where they are; `mapped` moves them too.

        Args:
            xyxy: An array with a new row for each box.

        Example:
            >>> boxes = gv.Boxes.of([0, 0, 8, 6])
            >>> boxes.moved_to(boxes.xyxy / 2).xyxy.tolist()
            [[0.0, 0.0, 4.0, 3.0]]
        """
        return replace(self, corners=xyxy)

    def edited(self, rows: ArrayLike, to: "Boxes") -> "Boxes":
        """The boxes after an edit. Shapes move and stretch with their box, and classes keep their order.

        Args:
            rows: For each box of `to`, the row that it was, or -1 if it is new.
            to: The corners, labels and scores as they are now.

        Example:
            >>> boxes = gv.Boxes.of(polygons=[[(0, 0), (8, 2), (4, 6)]])
            >>> boxes.edited([0], gv.Boxes.of([10, 0, 26, 6])).shapes.xy.tolist()
            [[10.0, 0.0], [26.0, 2.0], [18.0, 6.0]]
        """
        was = np.asarray(rows, dtype=np.int64)
        index = {name: place for place, name in enumerate(dict.fromkeys([*self.names, *to.names]))}
        classes = np.array([index[name] for name in to.names], dtype=np.int64)[to.classes]
        records = None if self.records is None else np.append(self.records, -1)[was]
        xyxy, source = to.xyxy, None
        if len(shapes := self.shapes.take(was)):
            old = self.xyxy[was]
            # A point or a level line cannot be stretched, so it follows whichever edge was moved.
            flat = (sides(old) == 0) & np.isin(np.arange(len(was)), shapes.rows)[:, None]
            moved = np.where(xyxy[:, :2] == old[:, :2], xyxy[:, 2:], xyxy[:, :2])
            xyxy = np.where(np.tile(flat, 2), np.tile(moved, 2), xyxy)
            scale = np.divide(sides(xyxy), sides(old), out=np.ones(flat.shape), where=sides(old) != 0)
            source = shapes.mapped(PointMap.of(scale, xyxy[:, :2] - old[:, :2] * scale)).take
        return Boxes(xyxy, classes, tuple(index), to.scores, source, records, self.keypoint_names)

    def _source(self) -> ShapeSource | None:
        """Shapes that are already made are not made again, so a long run of edits builds no long chain."""
        return self.shapes.take if self.shape_source and "shapes" in vars(self) else self.shape_source


def _taken(source: ShapeSource, places: Ints, rows: Ints) -> Shapes:
    return source(places[rows])


def _mapped_corners(mapping: PointMap, xyxy: Floats, rows: Ints) -> Floats:
    return (mapping if len(mapping.scale) == 1 else mapping.take(rows)).boxes(xyxy)


def _mapped(source: ShapeSource, mapping: PointMap, map_rows: Ints, rows: Ints) -> Shapes:
    return source(rows).mapped(mapping if len(mapping.scale) == 1 else mapping.take(map_rows[rows]))


def as_numbers(values: ArrayLike, what: str) -> Floats:
    try:
        return np.asarray(values, dtype=np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{what} must be numbers, in rows of equal length.") from error
