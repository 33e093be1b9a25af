"""A data set: labels joined to their images, of which only the headers are read."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress, groupby, islice
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from geomviz.core.errors import InputError
from geomviz.core.result import Finding
from geomviz.core.signature import Progress
from geomviz.core.words import count, listed, size_text
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.decide import decide
from geomviz.formats.boxes.merge import concatenated, joined, only_images, turned_upright
from geomviz.formats.boxes.names import Names
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.read import read_raw
from geomviz.formats.boxes.reading import AUTO, LINE_FORMATS, Format, Reading
from geomviz.formats.boxes.resolve import in_pixels
from geomviz.formats.folders import Folder, Source, as_file, as_image, paired, suffix_of
from geomviz.geometry.boxes import Boxes

if TYPE_CHECKING:
    from geomviz.pixels.image_files import Header

T = TypeVar("T")


_FILES_THAT_VOTE = 25
_NOTES = {
    "resized": Finding("of another size than the labels declare; the real size is used", "warning"),
    "labelled as stored": Finding("labelled before the EXIF turn; here the boxes are turned too", "warning"),
    "missing": Finding("labelled, but not among the image files", "warning"),
    "unlabelled": Finding("without labels, and taken to hold no objects"),
    "unlisted": Finding("not named by the labels, and left out"),
    "turned": Finding("turned or mirrored by an EXIF orientation, which is applied"),
}
"""Each text ends "3 images are ..."."""


@dataclass(frozen=True, eq=False)
class Dataset:
    annotations: Annotations
    """Every image, with boxes or without. Its findings say how the set was read."""
    labels: Folder
    images: Folder
    """The files of those images that have one, by their names in `annotations`."""
    unreadable: Mapping[str, str]
    """Why each skipped file was skipped."""


def read_dataset(
    labels: Folder,
    images: Folder,
    reading: Reading = AUTO,
    *,
    names: Names | None = None,
    unlabelled_too: bool = False,
    progress: Progress | None = None,
) -> Dataset:
    """With `unlabelled_too`, an image that no label file mentions counts as one without objects."""
    reader = _Reader(progress)
    raws = reader.labels(labels, _with_common_format(labels, reading) if unlabelled_too else reading)
    if not (raws or (images and unlabelled_too)):
        raise InputError(reader.first_trouble())
    if names and names.images:  # they name the images of COCO results, so they come before the pairing
        raws, names = [names.applied(raw) for raw in raws], None
    found = paired([alias for raw in raws for alias in _aliases(raw)], images) if images else []
    claimed = set(found)
    if raws:
        reader.note_unclaimed(images, claimed, "unlabelled" if unlabelled_too else "unlisted")
    headers = reader.headers({n: source for n, source in images.items() if unlabelled_too or n in claimed})
    files, sets = iter(found), []
    for _, alike in groupby(raws, lambda raw: raw.reading):
        raw = joined(list(alike))
        own_files = list(islice(files, len(raw.image_names)))
        sets.append(reader.resolved(names.applied(raw) if names else raw, own_files, headers, reading))
    whole = concatenated([*sets, _without_boxes({n: h for n, h in headers.items() if n not in claimed})])
    if not (len(whole.boxes) or whole.image_sizes.any()):
        raise InputError(f"There is nothing to audit. {reader.first_trouble()}")
    whole = replace(whole, findings=(*reader.findings(), *whole.findings))
    return Dataset(whole, labels, {name: images[name] for name in headers}, reader.unreadable)


class _Reader:
    """Reads what it can, and keeps account of the rest."""

    def __init__(self, progress: Progress | None) -> None:
        self.unreadable: dict[str, str] = {}
        self._noted: dict[str, list[str]] = {kind: [] for kind in _NOTES}
        self._progress = progress

    def labels(self, files: Folder, reading: Reading) -> list[Raw]:
        """Those whose numbers mean the same stand together."""
        raws = self._each("Reading labels", files, lambda name, file: read_raw(as_file(name, file), reading))
        kinds: dict[Reading, int] = {}
        return sorted(raws.values(), key=lambda raw: kinds.setdefault(raw.reading, len(kinds)))

    def headers(self, files: Folder) -> dict[str, "Header"]:
        if not files:
            return {}
        from geomviz.pixels.image_files import probe

        headers = self._each("Reading image headers", files, lambda name, file: probe(as_image(name, file)))
        self.note("turned", [name for name, header in headers.items() if header.orientation > 1])
        return headers

    def resolved(
        self, raw: Raw, files: Sequence[str | None], headers: Mapping[str, "Header"], reading: Reading
    ) -> Annotations:
        """In the pixels of the upright images. `files` has each image's file, or is empty if none has one."""
        names, sizes, orientations = list(raw.image_names), raw.image_sizes.copy(), {}
        for image, file in enumerate(files):
            names[image], declared = file or names[image], tuple(sizes[image].tolist())
            if file is None or file not in headers or declared == (header := headers[file]).size:
                continue
            if declared == header.stored_size:
                orientations[image] = header.orientation
                continue
            if declared[0]:
                self.note("resized", [f"{file} ({size_text(header.size)}, declared {size_text(declared)})"])
            sizes[image] = header.size
        decision = decide(replace(raw, image_names=tuple(names)), reading, sizes, None)
        usable = (sizes[:, 0] > 0) | (decision.reading.units == "pixels")
        remedy = "No single image has its name." if files else "Give the folder of images."
        for name in compress(names, (~usable).tolist()):
            self.unreadable.setdefault(name, f"The boxes of {name} need their image's size. {remedy}")
        self.note("missing", [names[n] for n, file in enumerate(files) if not file and usable[n]])
        self.note("labelled as stored", [names[image] for image in orientations])
        placeable = decision.raw if usable.all() else decision.raw.take(usable[decision.raw.image_of])
        read = in_pixels(replace(decision, raw=placeable), sizes, None)
        return only_images(turned_upright(read, orientations), usable)

    def note(self, kind: str, images: Sequence[str]) -> None:
        self._noted[kind] += images

    def note_unclaimed(self, images: Folder, claimed: set[str | None], kind: str) -> None:
        """Not those whose label file is there but unreadable: that has its own finding."""
        spoilt = set(paired([[name] for name in self.unreadable], images)) if self.unreadable else set()
        self.note(kind, [name for name in images if name not in claimed and name not in spoilt])

    def findings(self) -> Iterator[Finding]:
        for kind, note in _NOTES.items():
            if images := self._noted[kind]:
                subject = count(len(images), "image is", "images are")
                yield Finding(f"{subject} {note.text}: {listed(images, 3)}.", note.level)

    def first_trouble(self) -> str:
        return next(
            iter(self.unreadable.values()), "The labels hold no boxes and no image sizes. Give others."
        )

    def _each(self, task: str, files: Folder, read: Callable[[str, Source], T]) -> dict[str, T]:
        results = {}
        for done, (name, source) in enumerate(files.items()):
            if self._progress:
                self._progress(task, done, len(files))
            try:
                results[name] = read(name, source)
            except InputError as error:
                self.unreadable[name] = str(error)
        return results


def _with_common_format(labels: Folder, reading: Reading) -> Reading:
    """The first few text files decide for all, so that a faulty one is not taken for another format."""
    if reading.format != "auto" or suffix_of(next(iter(labels), "")) != ".txt":
        return reading
    votes = Counter(islice(_formats(labels), _FILES_THAT_VOTE))
    common = max(LINE_FORMATS, key=votes.__getitem__)
    return replace(reading, format=common) if 2 * votes[common] >= votes.total() else reading


def _formats(labels: Folder) -> Iterator[Format]:
    """Of each file that is readable and has boxes."""
    for name, source in labels.items():
        with suppress(InputError):
            if len((raw := read_raw(as_file(name, source))).boxes):
                yield raw.reading.format


def _aliases(raw: Raw) -> list[list[str]]:
    """For each image, the paths to look for: that of a label file of its own, then the one stated."""
    folder, own = raw.name[: raw.name.rfind("/") + 1], [raw.name] if len(raw.image_names) == 1 else []
    return [[*own, folder + name] for name in raw.image_names]


def _without_boxes(headers: Mapping[str, "Header"]) -> Annotations:
    sizes = np.array([header.size for header in headers.values()], dtype=np.int64).reshape(-1, 2)
    return Annotations(Boxes.of(), np.zeros(0, dtype=np.int64), tuple(headers), sizes)
