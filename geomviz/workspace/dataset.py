"""A data set as the user handed it over: in one drop, or as labels, images and class names apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from geomviz.core.files import File
from geomviz.core.words import count


@dataclass(frozen=True, eq=False)
class Drop:
    """Files that arrived together. One with neither labels nor images holds class names."""

    files: tuple[File, ...]
    has_labels: bool
    has_images: bool
    headers_only: bool = False
    """Whether the images were too large together, so that the browser sent only their beginnings."""

    @cached_property
    def name(self) -> str:
        tops = sorted({file.name.partition("/")[0] for file in self.files})
        return ", ".join(tops) if len(tops) < 4 else count(len(self.files), "file")

    @cached_property
    def size(self) -> int:
        return sum(len(file.data) for file in self.files)


def joined(drops: Sequence[Drop], new: Drop) -> tuple[Drop, ...]:
    """The new drop, after those that it completes. Two sets of labels never mix."""
    apart = [drop for drop in drops if not (drop.has_labels and drop.has_images)]
    if new.has_labels and new.has_images:
        kept = []
    elif new.has_labels:  # Images and names stay if they were waiting for labels, or these are a new version.
        is_other = any(drop.has_labels and drop.name != new.name for drop in drops)
        kept = [] if is_other else [drop for drop in apart if not drop.has_labels]
    elif new.has_images:
        kept = apart if any(drop.has_labels for drop in apart) else []
    else:
        kept = [drop for drop in drops if drop.has_labels or drop.has_images]
    return (*(drop for drop in kept if drop.files != new.files), new)
