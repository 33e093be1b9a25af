"""The boxes on the photo, the file that they come from, and a file that cannot be read yet."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.core.result import Finding
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.reading import AUTO, Reading
from geomviz.formats.inputs import BoxFile, load_annotations, load_inputs
from geomviz.geometry.boxes import Boxes
from geomviz.pixels import examples
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe

if TYPE_CHECKING:
    from geomviz.formats.boxes.raw import Raw

PASTED = "The pasted text"

Origin = Literal["default", "photo", "file", "user"]
"""An example's own or none; made for this photo alone; as the file has them; edited, or given as numbers."""


class _ParsedOnce(BoxFile):
    @cached_property
    def _parsed(self) -> "Raw":
        return super().raw()

    def raw(self) -> "Raw":
        return self._parsed


@dataclass(frozen=True, eq=False)
class BoxUpload:
    """A box file or pasted text, with the user's choices for reading it and what came of them."""

    file: File
    reading: Reading = AUTO
    model: Recipe | None = None
    """The model whose output the file is."""
    entries: tuple[str, ...] = ()
    """The images that it covers."""
    problem: InputError | None = None


@dataclass(frozen=True, eq=False)
class BoxState:
    boxes: Boxes = field(default_factory=Boxes.of)
    origin: Origin = "default"
    findings: tuple[Finding, ...] = ()
    """How the boxes were read."""
    source: BoxUpload | None = None
    waiting: BoxUpload | None = None
    """Its `problem` says why it is not in use. Until that is settled, the boxes stay as they were."""
    names: File | None = None

    @classmethod
    def default(cls, photo: Photo, names: File | None = None) -> Self:
        is_example = photo.key.startswith(examples.PREFIX)
        return cls(examples.boxes(photo.name) if is_example else Boxes.of(), names=names)

    @classmethod
    def linked(cls, boxes: Boxes, photo: Photo) -> Self:
        """A link does not say whose they are. They are the example's if one of its own is among them."""
        of_example = (boxes.xyxy[:, None] == cls.default(photo).boxes.xyxy).all(axis=2).any()
        return cls(boxes, "photo" if of_example else "user")

    @property
    def latest(self) -> BoxUpload | None:
        """The file that the controls for reading act on."""
        return self.waiting or self.source

    def box_file(self, upload: BoxUpload, kind: type[BoxFile] = BoxFile) -> BoxFile:
        return kind(upload.file, self.names, upload.model, **upload.reading.changed())

    def edited(self, boxes: Boxes) -> Self:
        """Edits of an example's boxes still belong to the example."""
        of_photo = self.origin in ("default", "photo") and len(self.boxes) > 0
        return replace(self, boxes=boxes, origin="photo" if of_photo else "user", findings=())

    def settled(self, boxes: Boxes) -> Self:
        """With these as the boxes of the latest file, whether or not it could be read."""
        source = self.latest and replace(self.latest, problem=None)
        state = replace(self, source=source, waiting=None)
        return replace(state.edited(boxes), origin="user") if source else state.edited(boxes)

    def read(self, upload: BoxUpload, photo: Photo) -> Self:
        """With the file's boxes on the photo, or else with the file waiting."""
        file = self.box_file(upload, _ParsedOnce)
        try:
            upload = replace(upload, entries=tuple(file.raw().image_names), problem=None)
            inputs = load_inputs(photo, file)
        except InputError as error:
            error.__cause__ = error.__context__ = None  # their frames hold all that was parsed
            return replace(self, waiting=replace(upload, problem=error.with_traceback(None)))
        findings = tuple(finding for finding in inputs.findings if finding not in photo.findings)
        return replace(
            self, boxes=inputs.boxes, origin="file", findings=findings, source=upload, waiting=None
        )

    def chosen(self, photo: Photo, **choices: Any) -> Self:
        """Read again, with other settings of `Reading` or another `model`."""
        if not (upload := self.latest):
            return self
        model = choices.pop("model", upload.model)
        return self.read(replace(upload, reading=replace(upload.reading, **choices), model=model), photo)

    def named(self, names: File | None, photo: Photo) -> Self:
        """Edited boxes keep their edits, and so their labels."""
        state = replace(self, names=names)
        if self.source and self.origin == "file":
            state = replace(state.read(self.source, photo), waiting=self.waiting)
        return state.read(self.waiting, photo) if self.waiting else state

    def on(self, photo: Photo) -> Self:
        """For another photo. A file is read again, and boxes that were made for the last photo go."""
        of_one_image = not self.source or len(self.source.entries) < 2
        if self.origin == "user" and len(self.boxes) and of_one_image:
            state, uploads = self, [self.waiting]
        else:
            state, uploads = self.default(photo, self.names), [self.source, self.waiting]
        for upload in filter(None, uploads):
            state = state.read(
                replace(upload, reading=replace(upload.reading, entry="", frame="auto")), photo
            )
        return state

    def annotations(self, photo: Photo) -> Annotations:
        """The boxes as they stand, with all else that their file holds about the photo."""
        plain = Annotations.of(self.boxes, photo.name, photo.size)
        try:
            whole = load_annotations(self.box_file(self.source), photo) if self.source else plain
        except InputError:  # the boxes were placed by hand or by Diagnose
            return plain
        if len(whole.image_names) > 1:
            return plain
        return replace(whole, boxes=self.boxes, image_of=np.zeros(len(self.boxes), dtype=np.int64))
