"""Undo and redo: the workspaces before and after the present one."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from geomviz.workspace.changes import change
from geomviz.workspace.state import Workspace

MOST_STEPS = 100
MOST_BYTES = 512 * 2**20
"""Of what only earlier steps hold. The last step can always be undone."""


@dataclass(frozen=True, eq=False)
class UndoStep:
    name: str
    workspace: Workspace
    """Where undoing or redoing it leads."""
    moves: bool
    """Whether it also leads to that workspace's page."""


@dataclass(frozen=True, eq=False)
class History:
    present: Workspace
    past: tuple[UndoStep, ...] = ()
    future: tuple[UndoStep, ...] = ()
    """In both, the nearest step is the last."""

    def then(self, workspace: Workspace, name: str = "") -> Self:
        """After one action. It is named by what it changed, unless it has a `name`."""
        before = self.present
        if workspace is before:
            return self
        if not (changed := change(before, workspace)):
            return replace(self, present=workspace)
        moves = workspace.page != before.page or workspace.lesson is not before.lesson
        past = (*self.past, UndoStep(name or changed, before, moves))
        return replace(self, present=workspace, past=_affordable(past, workspace), future=())

    def undone(self) -> Self:
        if not self.past:
            return self
        present, back = self._taken(self.past[-1])
        return replace(self, present=present, past=self.past[:-1], future=(*self.future, back))

    def redone(self) -> Self:
        if not self.future:
            return self
        present, back = self._taken(self.future[-1])
        return replace(self, present=present, past=(*self.past, back), future=self.future[:-1])

    @cached_property
    def sizes(self) -> dict[int, int]:
        workspaces = (self.present, *(step.workspace for step in self.past + self.future))
        return {part: size for workspace in workspaces for part, size in workspace.sizes.items()}

    def _taken(self, step: UndoStep) -> tuple[Workspace, UndoStep]:
        view = step.workspace if step.moves else self.present
        reached = replace(step.workspace, page=view.page, tabs=view.tabs, question="")
        return reached, replace(step, workspace=self.present)


def _affordable(past: tuple[UndoStep, ...], present: Workspace) -> tuple[UndoStep, ...]:
    seen, total = set(present.sizes), 0
    for kept, step in enumerate(reversed(past)):
        total += sum(size for part, size in step.workspace.sizes.items() if part not in seen)
        seen.update(step.workspace.sizes)
        if kept == MOST_STEPS or (kept and total > MOST_BYTES):
            return past[-kept:]
    return past
