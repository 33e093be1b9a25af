"""The images that a file names, and the sizes that it gives them, while it is read."""

from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.core.errors import quoted
from geomviz.core.texts import Numbering
from geomviz.formats.boxes.numerals import parse_numbers
from geomviz.formats.boxes.raw import declared_sizes

_SIMPLE = (str, int, float)


class ListedImages:
    """Many images have the same size, so each has only the number of its size. That of none is 0."""

    def __init__(self) -> None:
        self._numbers = Numbering()
        self.names = self._numbers.texts
        self._size_of = array("i")
        self.sides: list[Any] = [0, 0]
        """The width and height of each size, as written."""
        self._known_sizes: dict[tuple[Any, Any], int] = {}
        self._unlisted: dict[str, int] = {}
        """Sizes of images that may yet come."""

    def add(self, name: str, width: Any = None, height: Any = None) -> int:
        """Its number. A size goes over an earlier one."""
        if (image := self._numbers.add(name)) == len(self._size_of):
            self._size_of.append(self._unlisted.pop(name, 0))
        if width and height:
            self._size_of[image] = self._numbered(width, height)
        return image

    def add_all(self, names: Sequence[str], *sides: Sequence[Any]) -> list[int]:
        """`add` for each, with any columns of widths and heights."""
        images = self._numbers.add_all(names)
        self._size_of.frombytes(bytes(4 * (len(self.names) - len(self._size_of))))
        if sides:
            widths, heights = sides
            places = zip(images, range(len(images)), strict=True)
            for image, at in dict(places).items() if all(map(all, sides)) else places:
                if widths[at] and heights[at]:
                    self._size_of[image] = self._numbered(widths[at], heights[at])
        return images

    def offer_size(self, name: str, width: Any, height: Any) -> None:
        """For an image that has none yet."""
        if (image := self._numbers.find(name)) is None:
            self._unlisted.setdefault(name, self._numbered(width, height))
        elif not self._size_of[image]:
            self._size_of[image] = self._numbered(width, height)

    def _numbered(self, width: Any, height: Any) -> int:
        size = new = len(self.sides) // 2
        if type(width) in _SIMPLE and type(height) in _SIMPLE:
            size = self._known_sizes.setdefault((width, height), new)
        if size == new:
            self.sides += width, height
        return size

    def ends_unsized_after(self, image: int) -> bool:
        return len(self._size_of) > image + 1 and not self._size_of[-1]

    def forget_newest(self) -> None:
        self._numbers.pop()
        self._size_of.pop()

    def sizes(self, file_name: str) -> Ints:
        """Of each image, or of the one that stands for none."""
        size_of: Ints = np.asarray(self._size_of or [0])
        used = np.flatnonzero(np.bincount(size_of))

        def place(cell: int) -> tuple[str, str]:
            image = int((size_of == used[cell // 2]).argmax())
            return f"image {quoted(self.names[image])}", ("width", "height")[cell % 2]

        cells = [side for size in used.tolist() for side in self.sides[2 * size : 2 * size + 2]]
        sizes: Ints = np.zeros((len(self.sides) // 2, 2), dtype=np.int64)
        sizes[used] = declared_sizes(parse_numbers(file_name, cells, place))
        return sizes[size_of]
