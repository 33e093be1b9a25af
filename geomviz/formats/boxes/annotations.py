"""Boxes in source pixels, with the images they belong to and how they were read."""

from collections.abc import Sequence
from dataclasses import dataclass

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

    def boxes_of(self, entry: int) -> Boxes:
        return self.boxes.take(self.image_of == entry)
