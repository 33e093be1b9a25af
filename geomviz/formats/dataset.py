"""A data set: labels joined to their images, of which only the headers and last bytes are read."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from geomviz.core.arrays import Bools
from geomviz.core.errors import InputError
from geomviz.core.progress import tracked
from geomviz.core.result import Finding
from geomviz.core.words import count, listed, size_text
from geomviz.formats import account
from geomviz.formats.account import Account, account_findings, faults
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.decide import decide
from geomviz.formats.boxes.merge import as_together, concatenated, joined, only_images, turned_upright
from geomviz.formats.boxes.names import Names
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.read import read_raw, read_together
from geomviz.formats.boxes.reading import AUTO, Reading
from geomviz.formats.boxes.resolve import in_pixels
from geomviz.formats.folders import Folder, as_file, as_image, some_of
from geomviz.formats.heap import release_freed
from geomviz.formats.inventory import Inventory
from geomviz.formats.label_files import LabelFile, read_labels
from geomviz.formats.pairing import Entry, ImageIndex
from geomviz.geometry.boxes import Boxes

if TYPE_CHECKING:
    from geomviz.pixels.image_files import Header
    from geomviz.recipes.recipe import Recipe

_NOTES = {
    "resized": Finding("of another size than the labels declare; the real size is used", "warning"),
    "labelled as stored": Finding("labelled before the EXIF turn; here the boxes are turned too", "warning"),
    "missing": Finding("labelled, but not among the image files", "warning"),
    "unplaced": Finding("of unknown size, so that their relative boxes are left out", "warning"),
    "relabelled": Finding("labelled by several files, of which only one is used for each", "warning"),
    "unlabelled": Finding("without labels, and taken to hold no objects"),
    "in part": Finding("uploaded only in part, and so not checked for truncation"),
    "turned": Finding("turned or mirrored by an EXIF orientation, which is applied"),
}
"""Each text ends "3 images are ..."."""
_NO_LABELS = ("heading line", "space or end of line")
"""What readers skip that is no object at all."""


class Gaps(NamedTuple):
    """What a data set lacks of what was given or named, as phrases such as "2 image files are unreadable"."""

    labels: tuple[str, ...] = ()
    """Why some boxes may not be in it."""
    images: tuple[str, ...] = ()
    """Why some images are not in it."""
    image_files: tuple[str, ...] = ()
    """Why some of its images could not be opened, though others were."""


@dataclass(frozen=True, eq=False)
class Dataset:
    annotations: Annotations
    """Every image, with boxes or without. Its findings say how the set was read. It keeps no `original`."""
    images: Folder = field(default_factory=dict)
    """The files of those images that have one, by their names in `annotations`."""
    account: Account = field(default_factory=dict)
    unplaced: Mapping[str, str] = field(default_factory=dict)
    """The images left out of a label file that is otherwise used, with the reason."""
    gaps: Gaps = field(default_factory=Gaps)
    readings: tuple[Reading, ...] = ()
    """Each way in which the numbers of its label files were read."""
    headers: Mapping[str, "Header"] = field(default_factory=dict)
    """Of `images`, by the same names."""

    @cached_property
    def unreadable(self) -> dict[str, str]:
        """What is wrong with each file that could not be read to its end."""
        return {**self.unplaced, **faults(self.account)}


def read_dataset(
    files: Inventory,
    reading: Reading = AUTO,
    *,
    names: Names | None = None,
    model: "Recipe | None" = None,
    only: Raw | None = None,
) -> Dataset:
    """An image that no label file mentions has no objects. If the labels are `only` these, it is left out."""
    index = ImageIndex(files.images)
    labels, outcomes = ([LabelFile(only)], {}) if only else read_labels(files, index, reading, names)
    if names and names.images:  # they name the images of COCO results, so they come before the pairing
        labels = [LabelFile(names.applied(label.raw)) for label in labels]
    entries = index.entries([label.raw for label in labels])
    # Those whose label file is there but unreadable are not unlabelled: that has its own finding.
    spoilt = set(index.paired([[name] for name in faults(outcomes)]))
    del index
    unclaimed = {*files.images.keys() - (entry.file for own in entries.values() for entry in own)}
    release_freed(sum(len(label.raw.boxes) for label in labels))
    reader = _Reader(files, outcomes | files.settled, reading, model)
    reader.read_headers([name for name in files.images if only is None or name not in unclaimed])
    has_labels, sets = bool(labels), reader.resolved(labels, entries)
    unlabelled = {name: header for name, header in reader.headers.items() if name in unclaimed}
    if has_labels:
        reader.noted["unlabelled"] = [name for name in unlabelled if name not in spoilt]
    whole = concatenated([*sets, _without_boxes(unlabelled)])
    if not (len(whole.boxes) or whole.image_sizes.any()):
        raise reader.refusal()
    whole = replace(whole, findings=(*reader.findings(), *whole.findings))
    images = some_of(files.images, reader.headers)
    readings = tuple(dict.fromkeys(one.reading for one in sets))
    return Dataset(whole, images, reader.account, reader.unplaced, reader.gaps(), readings, reader.headers)


class _Reader:
    """Uses what it can, and keeps account of the rest."""

    def __init__(self, files: Inventory, settled: Account, reading: Reading, model: "Recipe | None") -> None:
        self._files, self._reading, self._model = files, reading, model
        self.account = {**settled, **dict.fromkeys(files.images, account.UNLISTED)}
        self.headers: dict[str, Header] = {}
        self.unplaced: dict[str, str] = {}
        self.noted: dict[str, list[str]] = {kind: [] for kind in _NOTES}
        self._skipped_records = 0
        self._fileless: set[str] = set()
        self._doubt: InputError | None = None

    def read_headers(self, names: Sequence[str]) -> None:
        if not names:
            return
        from geomviz.pixels.image_files import probe

        distinct: dict[Header, Header] = {}
        for name in tracked("Reading image headers", names, len(names)):
            try:
                header = probe(as_image(name, self._files.images[name]))
            except InputError as error:
                self.account[name] = account.unreadable(error)
                continue
            self.account[name], self.headers[name] = account.IMAGE, distinct.setdefault(header, header)
            if header.truncated and self._files.headers_only:
                self.noted["in part"].append(name)
            elif header.truncated:
                self.account[name] = account.truncated(name, header.format)
            if header.orientation > 1:
                self.noted["turned"].append(name)

    def resolved(self, labels: list[LabelFile], entries: Mapping[str, list[Entry]]) -> list[Annotations]:
        """Files that mean the same by their numbers and ids are decided together. It empties `labels`."""
        groups = defaultdict[tuple[Reading, int], list[tuple[LabelFile, list[Entry]]]](list)
        for label in labels:
            if used := self._used(label, entries[label.raw.name]):
                groups[label.raw.reading, id(label.names)].append(used)
        labels.clear()
        sets = []
        for group in groups.values():
            own = [entry for _, some in group for entry in some]
            files = [name for label, _ in group for name in (label.raw.name, *label.raw.label_files)]
            try:
                sets.append(self._in_pixels(_as_one(group), own))
            except InputError as error:
                self._doubt = self._doubt or error
                self.account.update(dict.fromkeys(files, account.unreadable(error)))
        if self._doubt and not sets:
            raise self._doubt
        return sets

    def _used(self, label: LabelFile, entries: list[Entry]) -> tuple[LabelFile, list[Entry]] | None:
        """Without the files whose images all take their labels from others."""
        raw = label.raw
        if not raw.read_together:
            used = not entries or any(entry.chosen for entry in entries)
            self.account[raw.name] = _label_outcome(used, len(raw.boxes) > 0)
            return (label, entries) if used else None
        self.account.update((one.label_file, _label_outcome(one.chosen, one.has_boxes)) for one in entries)
        chosen = [entry.chosen for entry in entries]
        if any(chosen) and not all(chosen):
            files = [as_file(name, self._files.labels[name]) for name in compress(raw.read_together, chosen)]
            reading = replace(self._reading, format=raw.reading.format)
            try:
                raw = read_together(files, reading.format, reading.encoding)
            except InputError:
                raw = as_together([read_raw(file, reading) for file in files])
        return (LabelFile(raw, label.names), [*compress(entries, chosen)]) if any(chosen) else None

    def _in_pixels(self, raw: Raw, entries: Sequence[Entry]) -> Annotations:
        """Those of the upright images."""
        names, sizes, orientations = self._image_names(raw, entries), raw.image_sizes.copy(), {}
        for image, entry in enumerate(entries if self.headers else ()):
            header, declared = self.headers.get(entry.file or ""), tuple(sizes[image].tolist())
            if header is None or declared == header.size:
                continue
            if declared == header.stored_size:
                orientations[image] = header.orientation
                continue
            if declared[0]:
                sides = f"{size_text(header.size)}, declared {size_text(declared)}"
                self.noted["resized"].append(f"{entry.file} ({sides})")
            sizes[image] = header.size
        decision = decide(replace(raw, image_names=names), self._reading, sizes, self._model)
        raw = decision.raw  # The arrays that it has replaced are freed.
        release_freed(len(raw.boxes))
        placeable = (sizes[:, 0] > 0) | (decision.reading.units == "pixels")
        kept = placeable & np.array([entry.chosen for entry in entries], dtype=np.bool_)
        rows = raw if kept.all() else raw.take(kept[raw.image_of])
        read = replace(in_pixels(replace(decision, raw=rows), sizes, self._model), original=None)
        self._account_for(names, entries, kept)
        self._skipped_records += sum(total for kind, total in raw.skipped.items() if kind not in _NO_LABELS)
        self.noted["labelled as stored"] += [names[image] for image in orientations]
        return only_images(turned_upright(read, orientations), kept)

    def _image_names(self, raw: Raw, entries: Sequence[Entry]) -> Sequence[str]:
        """Their files' names. Without a file, one whose name another label file has used says whose it is."""
        if not (self._files.images or self._fileless) and len(set(raw.image_names)) == len(entries):
            self._fileless.update(raw.image_names)
            return raw.image_names
        names, stated = [], dict[str, str]()
        for name, entry in zip(raw.image_names, entries, strict=True):
            if not entry.file and (name in self._fileless or stated.setdefault(name, entry[0]) != entry[0]):
                name = f"{name} ({entry.label_file})"
            names.append(entry.file or name)
        self._fileless.update(stated)
        return tuple(names)

    def _account_for(self, names: Sequence[str], entries: Sequence[Entry], kept: Bools) -> None:
        if kept.all() and not self._files.images:
            return
        used = {entry.label_file for entry in compress(entries, kept.tolist())}
        remedy = "No single image has its name." if self._files.images else "Give the folder of images."
        for name, entry, is_kept in zip(names, entries, kept.tolist(), strict=True):
            if is_kept:
                self.noted["missing"] += [name] if self._files.images and not entry.file else []
            elif not entry.chosen:
                self.noted["relabelled"] += [name] if entry.has_boxes else []
            elif entry.label_file in used:
                self.noted["unplaced"].append(name)
                self.unplaced[name] = f"The boxes of {name} need their image's size. {remedy}"
            elif entry.file:
                self.account[entry.label_file] = account.IMAGE_UNREADABLE
            else:
                message = f"The boxes of {name} need their image's size. {remedy}"
                self.account[entry.label_file] = account.unreadable(message)

    def findings(self) -> Iterator[Finding]:
        yield from account_findings(self.account)
        for kind, note in _NOTES.items():
            if images := self.noted[kind]:
                subject = count(len(images), "image is", "images are")
                yield Finding(f"{subject} {note.text}: {listed(images, 3)}.", note.level)

    def gaps(self) -> Gaps:
        files = self._files
        lost = [name for name, outcome in self.account.items() if outcome.kind in ("skipped", "unreadable")]
        labels, images = (sum(name in kind for name in lost) for kind in (files.labels, files.images))
        splits = (sum(name in files.settled for name in lost), "split is", "splits are", "not there")
        unplaced = (len(self.unplaced), "image is", "images are", "left out for want of a size")
        return Gaps(
            _phrases(
                (labels, "label file is", "label files are", "unreadable or skipped"),
                (self._skipped_records, "record is", "records are", "skipped"),
                (len(self.noted["relabelled"]), "image has", "images have", "labels that are not used"),
                splits,
                unplaced,
            ),
            _phrases((images, "image file is", "image files are", "unreadable"), splits, unplaced),
            _phrases(
                (len(self.noted["missing"]), "labelled image is", "labelled images are", "not there"),
                (len(self.noted["in part"]), "image is", "images are", "uploaded only in part"),
            ),
        )

    def refusal(self) -> InputError:
        if trouble := next(iter(faults(self.account).values()), ""):
            return InputError(f"There is nothing to audit. {trouble}")
        if account.LABELS in self.account.values():
            return InputError("There is nothing to audit. The labels hold no boxes and no image sizes.")
        told = [finding.text for finding in account_findings(self.account)]
        remedy = "Give an annotation file, or a folder that holds some."
        return InputError(" ".join(["No labels and no images were found.", *told, remedy]))


def _as_one(group: list[tuple[LabelFile, list[Entry]]]) -> Raw:
    """With their class names. It empties `group`, whose arrays it has copied."""
    raw, names = joined([label.raw for label, _ in group]), group[0][0].names
    group.clear()
    raw = names.applied(raw) if names else raw
    release_freed(len(raw.boxes))
    return raw


def _label_outcome(used: bool, has_boxes: bool) -> account.Outcome:
    return account.LABELS if used else account.RELABELLED if has_boxes else account.NO_BOXES


def _phrases(*kinds: tuple[int, str, str, str]) -> tuple[str, ...]:
    return tuple(f"{count(total, one, many)} {what}" for total, one, many, what in kinds if total)


def _without_boxes(headers: Mapping[str, "Header"]) -> Annotations:
    sizes = np.array([header.size for header in headers.values()], dtype=np.int64).reshape(-1, 2)
    return Annotations(Boxes.of(), np.zeros(0, dtype=np.int64), tuple(headers), sizes)
