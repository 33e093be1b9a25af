"""Bundled photos with model-labelled boxes. "example:coffee" names both a photo and its boxes."""

from functools import cache
from pathlib import Path

from geomviz.core.errors import unknown
from geomviz.core.files import File
from geomviz.geometry.boxes import Boxes
from geomviz.pixels.photo import Photo

PREFIX = "example:"
DEFAULT = "example:coffee"


class Example:
    def __init__(self, credit: str, *boxes: tuple[str, int, int, int, int]) -> None:
        self.credit, self.boxes = credit, boxes


EXAMPLES = {
    "coffee": Example(
        "Rachel Michetti, CC0",
        ("cup", 172, 16, 411, 309),
        ("spoon", 324, 66, 426, 328),
        ("saucer", 75, 72, 481, 390),
        ("table", 492, 218, 640, 428),
        ("crumb", 20, 228, 32, 238),
    ),
    "rocket": Example(
        "SpaceX, public domain",
        ("rocket", 307, 126, 337, 408),
        ("tower", -18, -30, 90, 427),
        ("tower", 558, -30, 662, 440),
        ("mast", 166, 122, 207, 400),
        ("mast", 438, 122, 478, 410),
        ("lamp", 78, 345, 88, 355),
    ),
    "cat": Example(
        "Stefan van der Walt, CC0",
        ("eye", 135, 84, 208, 147),
        ("eye", 295, 110, 343, 165),
        ("nose", 230, 223, 291, 268),
        ("ear", 330, -40, 402, 72),
    ),
    "hubble": Example(
        "NASA, public domain",
        ("spiral", 105, 380, 143, 421),
        ("elliptical", 704, 452, 750, 497),
        ("star", 736, 560, 773, 596),
        ("merger", 432, 137, 472, 181),
        ("galaxy", 962, 472, 1006, 508),
        ("dwarf", 786, 616, 796, 626),
    ),
    "portrait": Example(
        "SpaceX, public domain; cropped",
        ("rocket", 147, 126, 177, 408),
        ("mast", 6, 122, 47, 400),
        ("mast", 278, 122, 328, 436),
        ("lamp", 198, 391, 211, 404),
    ),
}


def photo(reference: str) -> Photo:
    return _photo(_name(reference))


def boxes(reference: str) -> Boxes:
    rows = EXAMPLES[_name(reference)].boxes
    return Boxes.of([row[1:] for row in rows], [row[0] for row in rows])


@cache
def _photo(name: str) -> Photo:
    from geomviz.pixels.image_files import read_photo

    read = read_photo(File.read(Path(__file__).with_name(f"{name}.jpg")))
    return Photo(PREFIX + name, read.size, read.image, key=PREFIX + name)


def _name(reference: str) -> str:
    name = reference.removeprefix(PREFIX).strip().lower()
    if name not in EXAMPLES:
        raise unknown("example", name, EXAMPLES)
    return name
