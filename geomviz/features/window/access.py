"""An ACL kernel's result: its two tensors, its window, and what each iteration touches."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.core.result import Columns, Metric, Table
from geomviz.core.words import count, listed, size_text
from geomviz.features.window.result import XY, Four, WindowResult
from geomviz.geometry.access import Access, Tensor, needed_padding
from geomviz.geometry.buffer import Buffer, Format, Sides
from geomviz.geometry.window import Region, Window

Resizable = Literal["both", "input", "output", "neither"]


class AccessSettings(NamedTuple):
    resizable: Resizable
    border_undefined: bool
    iteration: int | None
    input_padding: int | Four
    output_padding: int | Four
    format: Format
    window: Four | None
    input_region: Four | None
    output_size: XY | None


class RowAccess(NamedTuple):
    """One row of one access, which is contiguous in memory. `end` and `end_byte` are exclusive."""

    y: int
    start: int
    end: int
    first_byte: int
    end_byte: int


@dataclass(frozen=True)
class Operand:
    """A tensor and the kernel's access to it."""

    name: str
    verb: str
    access: Access
    given: Tensor
    buffer: Buffer
    """With its padding after the update."""

    @property
    def size(self) -> XY:
        return self.buffer.shape.width, self.buffer.shape.height

    def needs(self, window: Window) -> Sides:
        return needed_padding(self.buffer, self.access, window)

    def lacks(self, window: Window) -> Sides:
        return Sides(*(max(0, a - b) for a, b in zip(self.needs(window), self.buffer.padding, strict=True)))

    def runs(self, position: Ints) -> list[RowAccess]:
        x1, y1, x2, y2 = self.access.rects(position[None])[0].tolist()
        byte_at = self.buffer.byte_at
        return [RowAccess(y, x1, x2, byte_at(x1, y), byte_at(x2, y)) for y in range(y1, y2)]

    def landing(self, run: RowAccess) -> str:
        """What a run touches, in the order of its bytes."""
        (width, height), padding, total = self.size, self.buffer.padding, self.buffer.total_bytes
        in_buffer = -padding.top <= run.y < height + padding.bottom
        start, end = max(run.start, -padding.left), min(run.end, width + padding.right)
        in_data = 0 <= run.y < height
        places = {
            "before the buffer": run.first_byte < 0,
            "the row above": run.start < start and -padding.top < run.y <= height + padding.bottom,
            "data": in_data and start < width and end > 0,
            "padding": in_buffer and start < end and not (in_data and start >= 0 and end <= width),
            "the row below": run.end > end and -padding.top - 1 <= run.y < height + padding.bottom - 1,
            "past the end of the buffer": run.end_byte > total,
        }
        return listed([place for place, touched in places.items() if touched])


@dataclass(frozen=True, kw_only=True, eq=False)
class AccessResult(WindowResult):
    settings: AccessSettings
    border: Sides
    """How far the filter reaches, whether or not that border is skipped."""
    input: Operand
    output: Operand
    original_window: Window
    window: Window
    """The window that runs: the original, shrunk to fit any tensor that cannot be resized."""
    window_changed: bool
    valid_region: Region
    """The output's."""

    @property
    def operands(self) -> tuple[Operand, Operand]:
        return self.input, self.output

    @property
    def grid(self) -> XY:
        """Iterations along x and along y."""
        return len(self.window[0].positions), len(self.window[1].positions)

    @property
    def iterations(self) -> int:
        return math.prod(self.grid)

    @property
    def iteration(self) -> int:
        """The one on show, from 1; 0 if the window is empty."""
        return min(self.settings.iteration or self.iterations, self.iterations)

    def position(self, iteration: int) -> Ints:
        row, column = divmod(iteration - 1, self.grid[0])
        return np.array([self.window[0].positions[column], self.window[1].positions[row]])

    def iteration_at(self, operand: Operand, xy: Sequence[float]) -> int:
        """The iteration whose step holds this point of a tensor, or else the nearest one."""
        column, row = (
            int(np.clip((value / float(reach.scale) - span.start) // span.step, 0, many - 1))
            for value, reach, span, many in zip(xy, operand.access.axes, self.window, self.grid, strict=True)
        )
        return row * self.grid[0] + column + 1

    def answer(self) -> str:
        missed = self.coverage.missed
        outcome = (
            f"leaves {count(missed, 'output element')} uncomputed" if missed else "computes the whole output"
        )
        return f"The kernel runs {count(self.iterations, 'time')} and {outcome}."

    def headline(self) -> Sequence[Metric]:
        paddings = {o.name.capitalize(): ", ".join(map(str, o.buffer.padding)) for o in self.operands}
        return [
            *(Metric(f"{name} padding", text, "top, right, bottom, left") for name, text in paddings.items()),
            Metric("Iterations", f"{self.iterations:,}", window_text(self.window)),
            self.missed_metric("Never computed", "output"),
        ]

    def numbers(self) -> Mapping[str, Any]:
        tensors = {
            operand.name: {
                "size": operand.size,
                "resizable": operand.given.resizable,
                "access": operand.access,
                "needed_padding": operand.needs(self.original_window)._asdict(),
                "missing_padding": operand.lacks(self.original_window)._asdict(),
                **operand.buffer.layout(),
            }
            for operand in self.operands
        }
        return {
            "mode": "access",
            "original_window": [span._asdict() for span in self.original_window],
            "window": [span._asdict() for span in self.window],
            "window_changed": self.window_changed,
            **tensors,
            "valid_region": dict(zip(("x", "y", "width", "height"), self.valid_region.xywh, strict=True)),
            "never_computed": self.coverage.missed,
            "iterations": self.iterations,
            "iteration": self.iteration,
            "accesses": [
                {"tensor": operand.name, **run._asdict(), "touches": operand.landing(run)}
                for operand, run in self._shown_runs()
            ],
        }

    def tables(self) -> Sequence[Table]:
        reads = [Table("Reads and writes", self._run_columns)] if self.iteration else []
        return [*reads, Table("Tensors", self._tensor_columns)]

    def _shown_runs(self) -> list[tuple[Operand, RowAccess]]:
        operands = self.operands if self.iteration else ()
        return [(o, run) for o in operands for run in o.runs(self.position(self.iteration))]

    def _run_columns(self) -> Columns:
        shown = self._shown_runs()
        return {
            f"Iteration {self.iteration:,}": [f"{operand.verb} {operand.name}" for operand, _ in shown],
            "y": [run.y for _, run in shown],
            "x": [f"{run.start}..{run.end}" for _, run in shown],
            "First byte": [run.first_byte for _, run in shown],
            "Last byte": [run.end_byte - 1 for _, run in shown],
            "Touches": [operand.landing(run) for operand, run in shown],
        }

    def _tensor_columns(self) -> Columns:
        both, window = self.operands, self.original_window
        return {
            "Tensor": [o.name for o in both],
            "Size": [size_text(o.size) for o in both],
            "Resizable": [o.given.resizable for o in both],
            "Had": [sides_text(o.given.buffer.padding) for o in both],
            "Whole window needs": [sides_text(o.needs(window)) for o in both],
            "Gets": [sides_text(o.buffer.padding) for o in both],
            "Row bytes": [o.buffer.row_bytes for o in both],
            "First element": [o.buffer.offset_bytes for o in both],
            "Total bytes": [o.buffer.total_bytes for o in both],
        }


def window_text(window: Window) -> str:
    return f"x {window[0]}, y {window[1]}"


def sides_text(sides: Sides) -> str:
    return ", ".join(f"{side} {amount:,}" for side, amount in sides._asdict().items() if amount) or "none"
