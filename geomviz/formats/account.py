"""What became of each file of a data set. A file has exactly one outcome, and all but "used" are told."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple, TypeAlias

from geomviz.core.result import Finding
from geomviz.core.texts import Texts
from geomviz.core.words import count
from geomviz.formats.boxes.wording import first_few


class Outcome(NamedTuple):
    kind: Literal["used", "passed over", "skipped", "truncated", "unreadable"]
    """What is passed over holds no labels of the set's images; what is skipped may."""
    reason: str


Account: TypeAlias = Mapping[str, Outcome]
"""By file name. A folder that was not entered is one entry, which ends in a slash."""

IMAGE = Outcome("used", "image")
LABELS = Outcome("used", "labels")
CLASS_NAMES = Outcome("used", "class names")
SPLITS = Outcome("used", "list of splits or images")

HIDDEN = Outcome("passed over", "hidden or made by the operating system")
READ_ME = Outcome("passed over", "read-me or licence")
MASK = Outcome("passed over", "segmentation mask")
RUN = Outcome("passed over", "output of a YOLO run")
NO_BOXES = Outcome("passed over", "list, notes or settings, with no boxes")
OTHER_TASK = Outcome("passed over", "another COCO task for the same images")
LINK = Outcome("passed over", "link to a folder that is read already")
ARCHIVE = Outcome("passed over", "archive inside the data set; give it by itself")
UNKNOWN_SUFFIX = Outcome("passed over", "suffix of no known image or label format")
UNLISTED = Outcome("passed over", "image that the labels do not name")
OTHER_IMAGES = Outcome("passed over", "image outside the given folder of images")
NOT_AN_IMAGE = Outcome("passed over", "in the folder of images, but no image")
NO_NAMES = Outcome("passed over", "YAML in which no class names can be read")
UNUSED_NAMES = Outcome("passed over", "class names that no label file needs")
OTHER_NAMES = Outcome("passed over", "class names that differ from those used")
RIVAL_NAMES = Outcome("passed over", "class names that disagree, so numbers are kept")

RELABELLED = Outcome("skipped", "its images take their labels from another file")
IMAGE_UNREADABLE = Outcome("skipped", "its image is unreadable")

_WARNED_OF = (ARCHIVE, OTHER_NAMES, RIVAL_NAMES)
_FAULTS = {"truncated": "truncated", "unreadable": "unreadable and skipped"}


def unreadable(reason: object) -> Outcome:
    return Outcome("unreadable", str(reason))


def truncated(name: str, format: str) -> Outcome:
    return Outcome("truncated", f"{name} stops before the mark that ends a {format} file. Copy it again.")


def faults(account: Account) -> dict[str, str]:
    """The message for each file that is unreadable or truncated."""
    return {name: outcome.reason for name, outcome in account.items() if outcome.kind in _FAULTS}


def account_findings(account: Account) -> Iterator[Finding]:
    """One for each reason. Between them, they count every file that is not used."""
    groups = defaultdict[Outcome, Texts](Texts)
    for name, outcome in account.items():
        if outcome.kind != "used":
            groups[Outcome(outcome.kind, "") if outcome.kind in _FAULTS else outcome].append(name)
    for outcome, names in groups.items():
        folders = sum(name.endswith("/") for name in names)
        counts = [count(n, noun) for n, noun in ((len(names) - folders, "file"), (folders, "folder")) if n]
        subject = f"{' and '.join(counts)} {'was' if len(names) == 1 else 'were'}"
        what = _FAULTS.get(outcome.kind) or f"{outcome.kind} ({outcome.reason})"
        harmless = outcome.kind == "passed over" and outcome not in _WARNED_OF
        yield Finding(f"{subject} {what}: {first_few(names, len(names))}.", "note" if harmless else "warning")
