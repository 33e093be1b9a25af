"""The image and boxes that every feature starts from. The readers load only when there is a file to read."""

import os.path
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, Unpack

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from geomviz.core.errors import InputError
from geomviz.core.files import File, PathLike
from geomviz.core.limits import MAX_ANNOTATION_BYTES
from geomviz.core.result import Finding
from geomviz.core.signature import FileIn, Input, Pairs
from geomviz.core.stated import words_for
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.reading import Reading, ReadKeys, Undecided
from geomviz.geometry.boxes import Boxes
from geomviz.pixels import examples
from geomviz.pixels.decode import ImageLike, as_photo
from geomviz.pixels.photo import Photo

if TYPE_CHECKING:
    from geomviz.core.arrays import Floats
    from geomviz.formats.boxes.raw import Raw
    from geomviz.formats.boxes.written import Part
    from geomviz.formats.models import ModelLike
    from geomviz.recipes.recipe import Recipe

_INLINE = re.compile(
    r"\s*[\[{(<]|.*\n|[-+\d.]+([\s,;]+[-+\d.]+)+[\s,;]*$|(tensor|array)\(|(?=.*[=,<]).*[)\]>]$"
)


class BoxFile:
    """Boxes, and how to read them, as one value.

    Args:
        source: A path, the text itself, an array or records.
        names: A file of class names.
        model: The model whose output the boxes are.
        reading: What the file leaves open, as the keys of `read=`: `format`, `order`, `form`, `units`,
            `origin`, `score_column`, `task`, `track_ids`, `y_from`, `angle`, `angle_direction`, `columns`,
            `encoding`, `frame` and `entry`.

    Example:
        >>> reply = gv.BoxFile("[[100, 100, 500, 500]]", model="qwen3-vl")
        >>> gv.crops("1920x1080", boxes=reply).result.boxes.xyxy.round().tolist()
        [[192.0, 108.0, 960.0, 540.0]]
    """

    def __init__(
        self,
        source: "File | PathLike | Boxes | ArrayLike | Sequence[Mapping[str, Any]]",
        names: File | PathLike | None = None,
        model: "ModelLike | None" = None,
        **reading: Unpack[ReadKeys],
    ) -> None:
        self.source, self.names, self.model, self.reading = source, names, model, Reading.of(reading)

    def stated(self) -> str:
        """Its name and the choices for reading it, as an export states them."""
        choices = self.reading.changed() | ({"model": words_for(self.model, "model")} if self.model else {})
        return words_for(self.source, "boxes") + (f" ({words_for(choices, 'pairs')})" if choices else "")

    def raw(self) -> "Raw":
        """The numbers as written, with class names."""
        return raw_of(self)

    def content(self) -> File:
        """The source as a file."""
        source = self.source
        is_path = isinstance(source, str | os.PathLike) and not _is_inline(source)
        return _as_file(source) if is_path else _content(source)  # type: ignore[arg-type]

    def numbers(self, part: "Part" = "boxes") -> "Floats":
        """The numbers as written, a row for each box or point, with no conversion at all.

        Args:
            part: "boxes", "points", "keypoints", or "polygons" for the box around each.

        Example:
            >>> gv.BoxFile("<loc0100><loc0200><loc0500><loc0600> cat").numbers().tolist()
            [[100.0, 200.0, 500.0, 600.0]]
        """
        from geomviz.formats.boxes.written import as_outlines, raw_numbers, written

        raw = raw_numbers(self)
        return written(raw if part == "points" else as_outlines(raw), part).rows.copy()

    def recipe(self) -> "Recipe | None":
        if self.model is None:
            return None
        from geomviz.formats.models import load_recipe

        return load_recipe(self.model)


BoxesLike: TypeAlias = Annotated[
    BoxFile | File | PathLike | Boxes | ArrayLike | Sequence[Mapping[str, Any]] | None, Input("boxes")
]


@dataclass(frozen=True, eq=False)
class Inputs:
    photo: Photo
    boxes: Boxes
    findings: tuple[Finding, ...]
    """How the image and the boxes were read. A result lists these after its own."""


def raw_of(given: BoxFile, *, stream: bool = False) -> "Raw":
    """`stream` leaves a large file on disk, where it must then stay as it is."""
    from geomviz.formats.boxes.names import find_names, read_names
    from geomviz.formats.boxes.on_disk import left_on_disk
    from geomviz.formats.boxes.raw import Raw
    from geomviz.formats.boxes.read import read_raw

    names = None if given.names is None else read_names(_as_file(given.names), given.reading.encoding)
    source = given.source
    if isinstance(source, str) and source.startswith(examples.PREFIX):
        source = examples.boxes(source)
    if isinstance(source, Boxes):
        raw = Raw.of(source)
    elif isinstance(source, str | os.PathLike) and not _is_inline(source):
        large = left_on_disk(os.path.basename(source), source) if stream else None  # noqa: PTH119
        raw = read_raw(large or _as_file(source), given.reading)
        if names is None and raw.reading.format == "yolo" and not raw.declared.names:
            names = find_names(source, given.reading.encoding)
    else:
        raw = read_raw(_content(source), given.reading)
    return names.applied(raw) if names else raw


def described(
    boxes: BoxesLike, names: FileIn = None, read: Pairs = None, model: "ModelLike | None" = None
) -> BoxesLike:
    """The boxes with what a call says about them. That goes over what a `BoxFile` says, key by key."""
    if boxes is None and (names or read):
        raise InputError("Class names or a way to read boxes were given without boxes. Give those too.")
    if boxes is None or not (names or read or model):
        return boxes
    file = as_box_file(boxes)
    reading = Reading.of({**file.reading.changed(), **(read or {})})
    return BoxFile(file.source, names or file.names, model or file.model, **reading.changed())


def model_of(boxes: BoxesLike, model: "ModelLike | None") -> "ModelLike | None":
    """The model that a call names, or else the one that its `BoxFile` does."""
    return boxes.model if model is None and isinstance(boxes, BoxFile) else model


def load_inputs(image: ImageLike, boxes: BoxesLike = None, model: "Recipe | None" = None) -> Inputs:
    """The photo and its boxes. A Qwen reply whose model is not named is taken to come from `model`."""
    photo = as_photo(image)
    if (ready := _ready(boxes)) is not None:
        return Inputs(photo, ready, photo.findings)
    from geomviz.formats.boxes.match import boxes_on

    file = as_box_file(boxes)
    raw = file.raw()
    read = boxes_on(
        raw, photo, file.reading, file.recipe() or (model if raw.reading.format == "qwen" else None)
    )
    return Inputs(photo, read.boxes, (*photo.findings, *read.findings))


def load_annotations(boxes: BoxesLike, image: ImageLike | None = None) -> Annotations:
    """A whole file, or one entry if the reading or the photo's name picks one.

    An image that picks none gives its size to the entries that declare none.
    """
    from geomviz.formats.boxes.match import boxes_on, entry_named, find_entry
    from geomviz.formats.boxes.resolve import resolve

    photo = None if image is None else as_photo(image)
    if (ready := _ready(boxes)) is not None:
        return Annotations.of(ready, photo.file_name, photo.size) if photo else Annotations.of(ready)
    file = as_box_file(boxes)
    raw, reading = file.raw(), file.reading
    if photo and find_entry(raw, photo, reading) is not None:
        return boxes_on(raw, photo, reading, file.recipe())
    if reading.entry:
        raw = raw.only(entry_named(raw, reading.entry))
    return resolve(raw, reading, sizes=photo.size if photo else None, model=file.recipe())


def load_raw(boxes: BoxesLike) -> "Raw":
    """The numbers as written. `reading` has the user's choices."""
    from geomviz.formats.boxes.decide import in_one_form, with_score_placed

    file = as_box_file(boxes)
    raw = file.raw()
    try:
        raw = with_score_placed(raw, file.reading).raw
    except Undecided as doubt:
        if doubt.choice != "score_column":
            raise
        assumed = Finding(f"{doubt.question} It is taken as the last.", "warning")
        raw = replace(raw, findings=(*raw.findings, assumed))
    return in_one_form(replace(raw, reading=file.reading.over(raw.reading)))


def as_box_file(boxes: BoxesLike) -> BoxFile:
    return boxes if isinstance(boxes, BoxFile) else BoxFile(() if boxes is None else boxes)


def _as_file(source: File | PathLike) -> File:
    return source if isinstance(source, File) else File.read(source, MAX_ANNOTATION_BYTES)


def _ready(boxes: BoxesLike) -> Boxes | None:
    """Boxes that need no reading: an array of four columns is x1, y1, x2, y2 in pixels."""
    if isinstance(boxes, str) and boxes.startswith(examples.PREFIX):
        return examples.boxes(boxes)
    if boxes is None or isinstance(boxes, Boxes):
        return Boxes.of() if boxes is None else boxes
    try:
        array = np.asarray(boxes, dtype=np.float64) if not isinstance(boxes, str) else None
    except (TypeError, ValueError, OverflowError):
        return None
    if array is None or not (array.size == 0 or array.shape[-1:] == (4,)):
        return None
    return Boxes.of(array)


def _is_inline(source: PathLike) -> bool:
    """Whether a string is the boxes themselves. A file of that name comes first."""
    return isinstance(source, str) and bool(_INLINE.match(source)) and not os.path.exists(source)  # noqa: PTH110


def _content(source: object) -> File:
    """Text, arrays and records, as a file for the readers."""
    if isinstance(source, File):
        return source
    if isinstance(source, str):
        return File("The text", source.encode(errors="replace"))
    try:
        return File("The list", msgspec.json.encode(source, enc_hook=lambda array: array.tolist()))
    except (AttributeError, TypeError, RecursionError, ValueError, OverflowError) as error:
        raise InputError(
            "The boxes are not a file, text, an array or records. Give rows of 4 numbers."
        ) from error
