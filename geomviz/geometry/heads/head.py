"""What the heads share. Boxes are xyxy in the model's pixels; arithmetic is float32, as upstream's is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geomviz.core.arrays import Bools, Floats, Ints

Singles = NDArray[np.float32]
COARSEST_BACKBONE_STRIDE = 32
"""Every input is a multiple of this: torchvision pads to it, and Ultralytics rounds `imgsz` up."""


class Sites(NamedTuple):
    """Cells or anchors that one box may have, the best first."""

    levels: Ints
    xyxy: Floats
    won: Bools
    """False where another box gets it."""


@dataclass(frozen=True, eq=False)
class Assignment:
    counts: Ints
    """For each box and level, how many cells or anchors it gets."""
    sites: Sites
    """Those of the box that was asked for."""
    rivals: Ints
    """For each box, another that takes a cell or anchor from it, or -1."""
    weak: Bools
    """The boxes that are taken only by the head's rule of last resort."""

    @classmethod
    def uncontested(cls, counts: Ints, sites: Sites, weak: Bools | None = None) -> "Assignment":
        none = np.zeros(len(counts), dtype=np.bool_)
        return cls(counts, sites, np.full(len(counts), -1), none if weak is None else weak)


class Head(ABC):
    title: ClassVar[str]
    strides: ClassVar[tuple[int, ...]]
    site: ClassVar[str] = "cell"
    clips: ClassVar[bool] = False
    """Whether its library clips boxes to the image before it trains."""
    contests: ClassVar[bool] = False
    """Whether geometry decides which of two boxes gets a cell or an anchor."""
    caveat: ClassVar[str] = ""
    """What the network's predictions decide, and geometry does not."""
    last_resort: ClassVar[str] = ""
    """Ends the sentence "It is taken …", for the boxes that `Assignment.weak` marks."""

    def spacing(self, canvas: ArrayLike, level: int) -> tuple[Ints, Ints]:
        """A level's columns and rows, and the distance between them.

        torchvision takes that to be the input over the grid, which can be under the stride.
        """
        grid = -(-padded(canvas) // self.strides[level])
        return grid, padded(canvas) // grid

    def grids(self, canvas: tuple[int, int]) -> Ints:
        return np.array([self.spacing(canvas, level)[0] for level in range(len(self.strides))])

    def steps(self, canvas: tuple[int, int]) -> Ints:
        return padded(canvas) // self.grids(canvas)

    def origin(self, level: int) -> float:
        """Where the first cell's point lies, on either axis."""
        return 0.0

    @abstractmethod
    def assign(self, boxes: Singles, canvas: tuple[int, int], shown: int, contested: bool) -> Assignment:
        """For boxes of one image, each with an area. Unless `contested`, each is judged as if alone."""

    def takes(self, boxes: Singles, canvases: Ints) -> Bools:
        """Whether each box, alone on its own canvas, gets a cell or an anchor. Quick for a data set."""
        return np.ones(len(boxes), dtype=np.bool_)

    def fault(self, boxes: Singles, canvas: tuple[int, int]) -> tuple[Bools, str]:
        """The boxes that upset the library's assigner, and what it then does."""
        return np.zeros(len(boxes), dtype=np.bool_), ""

    @abstractmethod
    def formulas(self, box: Singles, canvas: tuple[int, int]) -> list[str]:
        """For each level, why it does or does not answer for the box."""


def padded(canvas: ArrayLike) -> Ints:
    return -(-np.asarray(canvas, dtype=np.int64) // COARSEST_BACKBONE_STRIDE) * COARSEST_BACKBONE_STRIDE


def areas(boxes: Singles) -> Singles:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def winners(sites: Ints, rows: Ints, quality: Singles) -> Ints:
    """For each claim of a box on a site, the box that gets that site: the best, and of equals the first."""
    order = np.lexsort((rows, -quality, sites))
    is_first = np.diff(sites[order], prepend=-1) != 0
    found = np.empty_like(rows)
    found[order] = rows[order][is_first][np.cumsum(is_first) - 1]
    return found


def contest(rows: Ints, levels: Ints, owners: Ints, shape: tuple[int, int]) -> tuple[Ints, Ints]:
    """`Assignment.counts` and `rivals`, from claims and the boxes that get them."""
    won, rivals = owners == rows, np.full(shape[0], -1)
    rivals[rows[~won]] = owners[~won]
    counts = np.bincount(rows[won] * shape[1] + levels[won], minlength=shape[0] * shape[1])
    return counts.reshape(shape), rivals
