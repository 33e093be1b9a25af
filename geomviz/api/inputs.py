"""The image and boxes that every feature starts from."""

from dataclasses import dataclass
from typing import TypeAlias

from numpy.typing import ArrayLike

from geomviz import examples
from geomviz.core.result import Finding
from geomviz.geometry.boxes import Boxes
from geomviz.pixels.decode import ImageLike, as_photo
from geomviz.pixels.photo import Photo

BoxesLike: TypeAlias = Boxes | ArrayLike | None


@dataclass(frozen=True, eq=False)
class Inputs:
    photo: Photo
    boxes: Boxes
    findings: tuple[Finding, ...]
    """How the image and the boxes were read. A result lists these after its own."""


def load_photo(image: ImageLike) -> Photo:
    """A file, a size, a Pillow image, an array, or a bundled photo such as "example:coffee"."""
    return (
        examples.photo(image)
        if isinstance(image, str) and image.startswith(examples.PREFIX)
        else as_photo(image)
    )


def load_inputs(image: ImageLike, boxes: BoxesLike = None) -> Inputs:
    photo = load_photo(image)
    if isinstance(boxes, str) and boxes.startswith(examples.PREFIX):
        boxes = examples.boxes(boxes)
    read = boxes if isinstance(boxes, Boxes) else Boxes.of(() if boxes is None else boxes)
    return Inputs(photo, read, photo.findings)
