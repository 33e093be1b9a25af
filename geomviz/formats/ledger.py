"""What becomes of each file and image while a data set is read, and how that is told."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from geomviz.core.errors import InputError
from geomviz.core.result import Finding
from geomviz.core.texts import Texts
from geomviz.core.words import count, listed
from geomviz.formats import account
from geomviz.formats.account import Account, Outcome, account_findings, faults
from geomviz.formats.inventory import Inventory
from geomviz.formats.listing import Chained, Listing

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


class Gaps(NamedTuple):
    """What a data set lacks of what was given or named, as phrases such as "2 image files are unreadable"."""

    labels: tuple[str, ...] = ()
    """Why some boxes may not be in it."""
    images: tuple[str, ...] = ()
    """Why some images are not in it."""
    image_files: tuple[str, ...] = ()
    """Why some of its images could not be opened, though others were."""


class Ledger:
    def __init__(self, files: Inventory, unread: Mapping[str, Outcome]) -> None:
        """`unread` is as `read_labels` gives it."""
        self._files = files
        self.of_images = [account.UNLISTED] * len(files.images)
        self.of_labels = [unread.get(name, account.LABELS) for name in files.labels]
        read = Listing(files.labels.names, self.of_labels).where(map(account.LABELS.__eq__, self.of_labels))
        self.account: Account = Chained(
            {**unread, **files.settled}, Listing(files.images.names, self.of_images), read
        )
        self.unplaced: dict[str, str] = {}
        self.noted = {kind: Texts() for kind in _NOTES}
        self.skipped_records = 0

    def findings(self) -> Iterator[Finding]:
        yield from account_findings(self.account)
        for kind, note in _NOTES.items():
            if images := self.noted[kind]:
                subject = count(len(images), "image is", "images are")
                yield Finding(f"{subject} {note.text}: {listed(images, 3)}.", note.level)

    def gaps(self) -> Gaps:
        files = self._files
        labels, images = _lost(self.of_labels), _lost(self.of_images)
        splits = (_lost(files.settled.values()), "split is", "splits are", "not there")
        unplaced = (len(self.unplaced), "image is", "images are", "left out for want of a size")
        return Gaps(
            _phrases(
                (labels, "label file is", "label files are", "unreadable or skipped"),
                (self.skipped_records, "record is", "records are", "skipped"),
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
        if account.LABELS in self.of_labels:
            return InputError("There is nothing to audit. The labels hold no boxes and no image sizes.")
        told = [finding.text for finding in account_findings(self.account)]
        remedy = "Give an annotation file, or a folder that holds some."
        return InputError(" ".join(["No labels and no images were found.", *told, remedy]))


def _lost(outcomes: Iterable[Outcome]) -> int:
    return sum(outcome.kind in ("skipped", "unreadable") for outcome in outcomes)


def _phrases(*kinds: tuple[int, str, str, str]) -> tuple[str, ...]:
    return tuple(f"{count(total, one, many)} {what}" for total, one, many, what in kinds if total)
