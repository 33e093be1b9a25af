"""A data set: labels joined to their images, of which only the headers and last bytes are read."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, starmap
from typing import TYPE_CHECKING

import numpy as np

from geomviz.core.arrays import Bools, Ints, nonzero_rows
from geomviz.core.errors import InputError
from geomviz.core.progress import tracked
from geomviz.core.texts import Numbering, held
from geomviz.core.words import size_text
from geomviz.formats import account
from geomviz.formats.account import Account, faults
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.decide import decide
from geomviz.formats.boxes.merge import concatenated, joined, only_images, turned_upright
from geomviz.formats.boxes.names import Names
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import AUTO, Reading
from geomviz.formats.boxes.resolve import in_pixels
from geomviz.formats.folders import Folder, as_image
from geomviz.formats.heap import release_freed
from geomviz.formats.inventory import Inventory
from geomviz.formats.label_files import LabelFile, read_again, read_labels
from geomviz.formats.ledger import Gaps, Ledger
from geomviz.formats.listing import Listing, Picked
from geomviz.formats.pairing import NO_FILE, Entries, ImageIndex
from geomviz.geometry.boxes import Boxes

if TYPE_CHECKING:
    from geomviz.pixels.image_files import Header
    from geomviz.recipes.recipe import Recipe

_NO_LABELS = ("heading line", "space or end of line")
"""What readers skip that is no object at all."""
_Paired = tuple[LabelFile, Entries]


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
    files: Inventory, reading: Reading = AUTO, *, names: Names | None = None, model: "Recipe | None" = None
) -> Dataset:
    """An image that no label file mentions has no objects. If the labels are `files.only`, it is left out."""
    index, all_images = ImageIndex(files.images.names), files.only is None
    labels, unread = read_labels(files, index, reading, names)
    entries = index.entries([label.raw for label in labels], [label.files for label in labels])
    claimed = _marked(len(files.images), *(own.file for own in entries))
    # Those whose label file is there but unreadable are not unlabelled: that has its own finding.
    spoilt = _marked(len(files.images), index.paired([name] for name in faults(unread)))
    del index
    release_freed(sum(len(label.raw.boxes) for label in labels))
    reader = _Reader(files, ledger := Ledger(files, unread), reading, model)
    reader.read_headers(claimed | all_images)
    has_labels, sets = bool(labels), reader.resolved(labels, entries)
    opened = reader.header_of >= 0
    if has_labels:
        ledger.noted["unlabelled"].extend(files.images.where(opened & ~claimed & ~spoilt))
    readings = tuple(dict.fromkeys(one.reading for one in sets))
    whole = _with_unlabelled(sets, reader.headers(opened & ~claimed))
    del sets
    if not (len(whole.boxes) or whole.image_sizes.any()):
        raise ledger.refusal()
    whole = replace(whole, findings=(*ledger.findings(), *whole.findings))
    images, headers = files.images.where(opened), reader.headers(opened)
    return Dataset(whole, images, ledger.account, ledger.unplaced, ledger.gaps(), readings, headers)


class _Reader:
    """Uses what it can, and keeps account of the rest."""

    def __init__(self, files: Inventory, ledger: Ledger, reading: Reading, model: "Recipe | None") -> None:
        self._files, self._ledger, self._reading, self._model = files, ledger, reading, model
        self._headers: list[Header] = []
        self.header_of = np.full(len(files.images), -1, dtype=np.int32)
        """For each image file that was opened, a place among the different headers."""
        self._fileless, self._stated_by = Numbering(), array("i")
        """The names of images without a file, and the label file that was the first to use each."""

    def read_headers(self, wanted: Bools) -> None:
        if not (images := self._files.images.where(wanted)):
            return
        from geomviz.pixels.image_files import probe

        outcomes, noted, distinct = self._ledger.of_images, self._ledger.noted, dict["Header", int]()
        files = tracked("Reading image headers", images.items(), len(images))
        for (name, source), file in zip(files, np.flatnonzero(wanted).data, strict=True):
            try:
                header = probe(as_image(name, source))
            except InputError as error:
                outcomes[file] = account.unreadable(error)
                continue
            outcomes[file], self.header_of[file] = account.IMAGE, distinct.setdefault(header, len(distinct))
            if header.truncated and self._files.headers_only:
                noted["in part"].append(name)
            elif header.truncated:
                outcomes[file] = account.truncated(name, header.format)
            if header.orientation > 1:
                noted["turned"].append(name)
        self._headers = list(distinct)

    def headers(self, opened: Bools) -> Listing["Header"]:
        """Of these image files."""
        return Listing(self._files.images.where(opened).names, Picked(self._headers, self.header_of[opened]))

    def resolved(self, labels: list[LabelFile], entries: list[Entries]) -> list[Annotations]:
        """It empties `labels` and `entries`."""
        sets, doubt = list[Annotations](), None
        for group in self._groups(labels, entries):
            own = Entries.joined([some for _, some in group])
            files = np.concatenate([label.files for label, _ in group])
            try:
                sets.append(self._in_pixels(_as_one(group), own))
            except InputError as error:
                doubt, outcome = doubt or error, account.unreadable(error)
                for label_file in files.data:
                    self._ledger.of_labels[label_file] = outcome
        if doubt and not sets:
            raise doubt
        return sets

    def _groups(self, labels: list[LabelFile], entries: list[Entries]) -> Iterable[list[_Paired]]:
        """Files that mean the same by their numbers and ids are decided together."""
        groups = defaultdict[tuple[Reading, int], list[_Paired]](list)
        used = filter(None, starmap(self._used, zip(labels, entries, strict=True)))
        for label, own in sorted(used, key=lambda paired: paired[0].files[0]):
            groups[label.raw.reading, id(label.names)].append((label, own))
        labels.clear()
        entries.clear()
        return groups.values()

    def _used(self, label: LabelFile, entries: Entries) -> _Paired | None:
        """Without the files whose images all take their labels from others."""
        if entries.chosen.all() or (entries.chosen.any() and not label.raw.read_together):
            return label, entries
        outcomes, unused = self._ledger.of_labels, ~entries.chosen
        for outcome, rows in (account.NO_BOXES, unused), (account.RELABELLED, unused & entries.has_boxes):
            for label_file in entries.label_file[rows].data:
                outcomes[label_file] = outcome
        if unused.all():
            return None
        entries = entries.take(entries.chosen)
        return read_again(label, entries.label_file, self._files.labels, self._reading), entries

    def _in_pixels(self, raw: Raw, entries: Entries) -> Annotations:
        """Those of the upright images."""
        raw = replace(raw, image_names=self._image_names(raw.image_names, entries))
        sizes, turns = self._real_sizes(raw.image_sizes, entries)
        decision = decide(raw, self._reading, sizes, self._model)
        kept = ((sizes[:, 0] > 0) | (decision.reading.units == "pixels")) & entries.chosen
        names, skipped = raw.image_names, decision.raw.skipped
        del raw
        release_freed(len(decision.raw.boxes))  # Each step frees the arrays that it replaces.
        if not kept.all():
            decision = replace(decision, raw=decision.raw.take(kept[decision.raw.image_of]))
            release_freed(len(decision.raw.boxes))
            decision, sizes = replace(decision, raw=only_images(decision.raw, kept)), sizes[kept]
        read = replace(in_pixels(decision, sizes, self._model), original=None)
        self._account_for(names, entries, kept)
        self._ledger.skipped_records += sum(n for kind, n in skipped.items() if kind not in _NO_LABELS)
        self._ledger.noted["labelled as stored"].extend(Picked(names, np.flatnonzero(turns)))
        turns = turns[kept]
        return turned_upright(read, {image: int(turns[image]) for image in np.flatnonzero(turns).tolist()})

    def _real_sizes(self, declared: Ints, entries: Entries) -> tuple[Ints, Ints]:
        """Then the orientation of each image that is labelled as stored, and keeps that size; else 0."""
        turns = np.zeros(len(declared), dtype=np.int8)
        if not self._headers:
            return declared, turns
        sizes = declared.copy()
        upright = np.array([header.size for header in self._headers])
        for images in nonzero_rows((entries.file != NO_FILE) & (self.header_of[entries.file] >= 0)):
            sizes[images] = upright[self.header_of[entries.file[images]]]
            differ = (declared[images, 0] > 0) & (declared[images] != sizes[images]).any(axis=1)
            for image in images[differ].tolist():
                file, size = int(entries.file[image]), tuple(declared[image].tolist())
                if size == (header := self._headers[self.header_of[file]]).stored_size:
                    sizes[image], turns[image] = size, header.orientation
                else:
                    sides = f"{size_text(header.size)}, declared {size_text(size)}"
                    self._ledger.noted["resized"].append(f"{self._files.images.names[file]} ({sides})")
        return sizes, turns

    def _image_names(self, stated: Sequence[str], entries: Entries) -> Sequence[str]:
        """Their files' names. Without a file, one whose name another label file has used says whose it is."""
        images, label_files = self._files.images.names, self._files.labels.names
        if not images and len(label_files) == 1:
            return stated

        def fileless(name: str, label_file: int) -> str:
            if (number := self._fileless.add(name)) == len(self._stated_by):
                self._stated_by.append(label_file)
            return name if self._stated_by[number] == label_file else f"{name} ({label_files[label_file]})"

        each = zip(stated, entries.file.data, entries.label_file.data, strict=True)
        return held(fileless(name, label) if file == NO_FILE else images[file] for name, file, label in each)

    def _account_for(self, names: Sequence[str], entries: Entries, kept: Bools) -> None:
        ledger, has_images = self._ledger, bool(self._files.images)
        if has_images:
            ledger.noted["missing"].extend(Picked(names, np.flatnonzero(kept & (entries.file == NO_FILE))))
        ledger.noted["relabelled"].extend(Picked(names, np.flatnonzero(~entries.chosen & entries.has_boxes)))
        if not len(sizeless := np.flatnonzero(entries.chosen & ~kept)):
            return
        used = _marked(len(ledger.of_labels), entries.label_file[kept])
        remedy = "No single image has its name." if has_images else "Give the folder of images."
        for image in sizeless.data:
            name, label_file = names[image], entries.label_file[image]
            message = f"The boxes of {name} need their image's size. {remedy}"
            if used[label_file]:
                ledger.noted["unplaced"].append(name)
                ledger.unplaced[name] = message
            elif entries.file[image] != NO_FILE:
                ledger.of_labels[label_file] = account.IMAGE_UNREADABLE
            else:
                ledger.of_labels[label_file] = account.unreadable(message)


def _marked(total: int, *places: Ints) -> Bools:
    """For each of so many files, whether it is among these."""
    marks = np.zeros(total, dtype=np.bool_)
    for some in places:
        marks[some[some != NO_FILE]] = True
    return marks


def _as_one(group: list[_Paired]) -> Raw:
    """With their class names. It empties `group`, whose arrays it has copied."""
    raw, names = joined([label.raw for label, _ in group]), group[0][0].names
    group.clear()
    raw = names.applied(raw) if names else raw
    release_freed(len(raw.boxes))
    return raw


def _with_unlabelled(sets: Sequence[Annotations], headers: Mapping[str, "Header"]) -> Annotations:
    """As one, followed by these images. A lone set's boxes are not copied."""
    nothing = Annotations(Boxes.of(), np.zeros(0, dtype=np.int32), (), np.zeros((0, 2), dtype=np.int64))
    if not headers:
        return concatenated([*sets, nothing])
    whole = concatenated([one for one in sets if one.image_names] or [nothing])
    sides = np.fromiter(chain.from_iterable(header.size for header in headers.values()), np.int64)
    sizes = np.vstack([whole.image_sizes, sides.reshape(-1, 2)])
    return replace(whole, image_names=held(chain(whole.image_names, headers)), image_sizes=sizes)
