"""Boxes in source pixels, with the images they belong to and how they were read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.core.result import Finding
from geomviz.formats.boxes.original import Declared, Original
from geomviz.formats.boxes.reading import CORNERS_IN_PIXELS, Reading
from geomviz.geometry.boxes import Boxes


@dataclass(frozen=True, eq=False)
class Annotations:
    boxes: Boxes
    image_of: Ints
    """For each box, an index into `image_names`."""
    image_names: Sequence[str]
    image_sizes: Ints
    """Widths and heights: the real ones where they were given, or else the declared ones, or else 0."""
    reading: Reading = CORNERS_IN_PIXELS
    """How the numbers were read."""
    findings: tuple[Finding, ...] = ()
    unused: tuple[str, ...] = ()
    """The fields of the file that were not read, which a save in another format cannot hold."""
    declared: Declared = Declared()
    original: Original | None = None
    """With `Boxes.records`, it lets a save give back the file with only its changes made."""

    @classmethod
    def of(cls, boxes: Boxes, name: str = "", size: tuple[int, int] = (0, 0)) -> "Annotations":
        """The boxes of one image."""
        return cls(boxes, np.zeros(len(boxes), dtype=np.int64), (name,), np.array([size], dtype=np.int64))

    def unpacked(self) -> "Annotations":
        """For a result, whose user may write to its arrays, and save it."""
        boxes, image_of = unpacked(self.boxes), self.image_of.astype(np.int64)
        return replace(self, boxes=boxes, image_of=image_of, image_names=tuple(self.image_names))

    def boxes_of(self, entry: int) -> Boxes:
        return self.boxes.take(self.image_of == entry)


def unpacked(boxes: Boxes) -> Boxes:
    """With arrays as `Boxes.of` makes them. They are copies, as a save finds edits by comparing the two."""
    return replace(
        boxes,
        corners=np.array(boxes.corners[:]),
        classes=boxes.classes.astype(np.int64),
        scores=np.array(boxes.scores),
        records=None if boxes.records is None else boxes.records.astype(np.int64),
    )
