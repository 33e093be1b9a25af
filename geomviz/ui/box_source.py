"""The box file or pasted text that one user gave, and how it is being read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.core.result import Finding
from geomviz.formats.boxes.match import boxes_on, stem
from geomviz.formats.boxes.names import Names, read_names
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.read import read_raw
from geomviz.formats.boxes.reading import AUTO, Reading
from geomviz.formats.inputs import BoxFile
from geomviz.geometry.boxes import Boxes
from geomviz.recipes.recipe import Recipe
from geomviz.ui.session import Session

PASTED = "The pasted text"


@dataclass(frozen=True, eq=False)
class Upload:
    """A file that was read once. COCO instances hold both boxes and names."""

    file: File
    raw: Raw | None
    names: Names | None

    @classmethod
    def of(cls, file: File) -> "Upload":
        try:
            raw = read_raw(file)
        except InputError as refusal:
            try:
                return cls(file, None, read_names(file))
            except InputError:
                raise refusal from None
        is_catalogue = raw.reading.format == "coco" and bool(raw.image_sizes.any())
        return cls(file, raw, read_names(file) if is_catalogue and raw.boxes.names else None)


@dataclass(eq=False)
class BoxSource:
    session: Session
    file: File | None = None
    raw: Raw | None = None
    names: Upload | None = None
    chosen: Reading = AUTO
    model: Recipe | None = None
    """The model whose output the file is."""
    used: Reading | None = None
    """How the file was read, unless there is a `problem`."""
    problem: InputError | None = None
    """Why the file's boxes are not shown yet."""
    _shown: Boxes | None = None
    _uploads: dict[str, Upload | None] = field(default_factory=dict)

    @property
    def edited(self) -> bool:
        """Whether the boxes were changed by hand since the file was last read."""
        return self.session.own_boxes and self.session.boxes is not self._shown

    def box_file(self) -> BoxFile | None:
        if self.file is None or self.edited:
            return None
        return BoxFile(
            self.file, self.names.file if self.names else None, self.model, **self.chosen.changed()
        )

    def paste(self, text: str) -> None:
        if text.strip():
            file = File(PASTED, text.encode(errors="replace"))
            self._open(file, read_raw(file))

    def upload(self, files: Sequence[tuple[str, File]]) -> None:
        """Follow the uploader's files, by their ids. Of new box files, the photo's or the last is used."""
        new = [(key, file) for key, file in files if key not in self._uploads]
        self._uploads = {key: self._uploads.get(key) for key, _ in files}
        for key, file in new:
            with self.session.refusals():
                self._uploads[key] = Upload.of(file)
        arrived = [upload for key, _ in new if (upload := self._uploads[key])]
        box_files = [upload for upload in arrived if upload.raw]
        photo = stem(self.session.photo.name)
        box_files.sort(key=lambda upload: (upload.names is None, stem(upload.file.name) == photo))
        # COCO instances that arrive after COCO results are there to name their classes and images.
        if box_files and not (box_files[-1].names and self._is_results(self.raw)):
            assert box_files[-1].raw
            self._open(box_files[-1].file, box_files[-1].raw)
        elif self.file and self._names() is not self.names and not self.edited:
            self.read()
        elif arrived and not box_files:
            text = f"{arrived[-1].file.name} holds no boxes. It will name the classes of the next box file."
            self.session.notices.append(Finding(text))

    def choose(self, **choices: Any) -> None:
        """Change the reading. A format that the file does not have is refused, and nothing changes."""
        chosen = replace(self.chosen, **choices)
        if self.file and choices.keys() & {"format", "score_column"}:
            self.raw = read_raw(self.file, chosen)
        self.chosen = chosen
        self.read()

    def choose_model(self, model: Recipe | None) -> None:
        self.model = model
        self.read()

    def photo_changed(self) -> None:
        if self.file and not self.edited:
            self.choose(entry="", frame="auto")

    def forget(self) -> None:
        self.file = self.raw = self.used = self.problem = None

    def named_raw(self) -> Raw:
        assert self.raw
        return self.names.names.applied(self.raw) if self.names and self.names.names else self.raw

    def read(self) -> None:
        """Put the file's boxes on the photo. If they cannot be read, the boxes stay as they are."""
        self.names = self._names()
        try:
            read = boxes_on(self.named_raw(), self.session.photo, self.chosen, self.model)
        except InputError as error:
            self.used, self.problem = None, error
        else:
            self.used, self.problem = read.reading, None
            self.session.set_boxes(read.boxes, read.findings)
        self._shown = self.session.boxes

    def _open(self, file: File, raw: Raw) -> None:
        self.file, self.raw, self.chosen, self.model = file, raw, AUTO, None
        self.read()

    def _names(self) -> Upload | None:
        """The last uploaded names that suit the box file."""
        for upload in reversed(self._uploads.values()):
            if upload and upload.names and (upload.raw is None or self._is_results(self.raw)):
                return upload
        return None

    @staticmethod
    def _is_results(raw: Raw | None) -> bool:
        return raw is not None and raw.reading.format == "coco" and not raw.image_sizes.any()
