"""Arm Compute Library's (ACL's) execution window: the positions that a kernel visits."""

from dataclasses import dataclass
from typing import NamedTuple

from geomviz.core.errors import InputError
from geomviz.geometry.buffer import NO_SIDES, Sides, TensorShape


class Span(NamedTuple):
    """One dimension of a window. The end is exclusive."""

    start: int
    end: int
    step: int = 1

    @property
    def last(self) -> int:
        """Where ACL takes the last iteration to start. In an empty span it lies before the start."""
        return self.end - self.step

    @property
    def positions(self) -> range:
        return range(self.start, self.end, self.step)

    def __str__(self) -> str:
        return f"{self.start}..{self.end}"


Window = tuple[Span, ...]
"""x, y, then any higher dimensions."""


@dataclass(frozen=True)
class Region:
    """ACL's `ValidRegion`. A negative size is kept signed; ACL holds it as 2^64 minus that much."""

    anchor: tuple[int, ...]
    shape: TensorShape

    def start(self, axis: int) -> int:
        return self.anchor[axis] if axis < len(self.anchor) else 0

    @property
    def xywh(self) -> tuple[int, int, int, int]:
        return self.start(0), self.start(1), self.shape.width, self.shape.height

    @property
    def is_empty(self) -> bool:
        return min(self.shape.width, self.shape.height) <= 0


def max_window(region: Region, steps: tuple[int, ...], border: Sides = NO_SIDES) -> Window:
    """`calculate_max_window`: the region less the `border` to skip, rounded up to whole steps."""
    rank = len(region.anchor)
    x = _covering(region, 0, steps[0], border)
    y = _covering(region, 1, steps[1], border) if rank > 1 else Span(0, 1)
    # Above y a span ends at the size, whatever the anchor, and only z takes a step.
    higher = (
        Span(region.start(axis), max(1, region.shape.dim(axis)), steps[2] if axis == 2 < len(steps) else 1)
        for axis in range(2, rank)
    )
    return x, y, *higher


def validate(window: Window) -> None:
    """`Window::validate`, whose assertions become refusals."""
    for axis, span in enumerate(window):
        name = f"The window's {'xyz'[axis] if axis < 3 else f'dimension {axis}'} is {span}"
        if span.end < span.start:
            raise InputError(f"{name}, so ACL asserts. It must not end before it starts.")
        if span.step and (span.end - span.start) % span.step:
            raise InputError(f"{name}, so ACL asserts. It must be a whole number of steps of {span.step}.")


def _covering(region: Region, axis: int, step: int, border: Sides) -> Span:
    if step < 1:
        raise InputError(f"The window's step along {'xy'[axis]} is {step}. It must be at least 1.")
    before, after = border.along(axis)
    start = region.start(axis) + before
    length = max(0, region.shape.dim(axis) - before - after)
    return Span(start, start + length + -length % step, step)
