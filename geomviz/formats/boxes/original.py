"""What annotations remember of the files that they were read from, so that a save can give it back."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from geomviz.core.arrays import Ints
from geomviz.formats.boxes.reading import Task

if TYPE_CHECKING:
    from geomviz.formats.boxes.raw import Raw

NUMBER_IN_CELL = re.compile(r"(?<![\w.])([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")


@dataclass(frozen=True)
class Declared:
    """What a label file, or the file of class names beside it, declares."""

    names: Mapping[str, str] = field(default_factory=dict)
    """By class id, in the declared order."""
    kind: Literal["list", "categories", "some"] = "list"
    """Whether the ids count from 0, or are all of a COCO file's categories, or only some of them."""
    task: Task = "auto"
    """What a data.yaml says that YOLO's rows hold."""
    keypoints: int = 0


class TableLayout(NamedTuple):
    """Where a table has what was read. A record is a row's place under the header."""

    delimiter: str
    decimal: str
    header_line: int
    width: int
    box: tuple[int, ...]
    """Four columns, or one that holds all four numbers."""
    size: tuple[int, ...]
    label: int | None
    score: int | None
    image: int | None


class Original(NamedTuple):
    raw: "Raw"
    """The rows that were read, as written."""
    sizes: Ints
    """The image sizes with which they were taken to pixels."""
