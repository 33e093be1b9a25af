"""What people write under a table of boxes: totals and notes."""

import re

import numpy as np

from geomviz.core.long_arrays import FloatRows, in_parts
from geomviz.formats.boxes import fields
from geomviz.formats.boxes.listed_images import ListedImages

_TOTALS = ("total", "totals", "grandtotal", "sum")
_PICTURE = re.compile(rf"{fields.IMAGE_SUFFIX}\b", re.IGNORECASE)
_EXTENSION = re.compile(r"\.[a-z]\w{1,4}$", re.IGNORECASE)


def says_total(*cells: str) -> bool:
    return any(fields.plain(cell) in _TOTALS for cell in cells)


def ends_in_its_sum(numbers: FloatRows) -> bool:
    return len(numbers) > 1 and np.allclose(2 * numbers[-1:], sum(part.sum(0) for part in in_parts(numbers)))


def forget_footer(images: ListedImages, last: int, totals: int) -> None:
    """`last` is the last image with a box. If `totals` is later, it is the name of that row."""
    while images.ends_unsized_after(last):
        name = images.names[-1]
        is_under_table = last < totals < len(images.names) and not _PICTURE.search(name)
        if not (is_under_table or _is_footer(name, images.names[0])):
            break
        images.forget_newest()


def _is_footer(name: str, first: str) -> bool:
    """Whether a late cell in the column of images is not one, to judge by the first. A note has words."""
    extension, has_words = _EXTENSION.search(first), " " in name or name.endswith(":")
    is_note = extension and has_words and not (name.endswith(extension[0]) or _PICTURE.search(name))
    return not name or says_total(name) or bool(is_note)
