"""What the user has given, by name, and the workspace without each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from geomviz.pixels import examples
from geomviz.workspace.state import Workspace


@dataclass(frozen=True)
class Item:
    role: str
    name: str
    remove: Callable[[Workspace], Workspace]


def in_use(workspace: Workspace) -> Iterator[Item]:
    state = workspace.box_state
    if not (workspace.is_example or workspace.photo.stand_in):
        yield Item("Photo", workspace.photo.name, lambda w: w.with_photo(examples.photo(examples.DEFAULT)))
    if state.source:
        edited = "" if state.origin == "file" else ", edited"
        yield Item("Boxes", state.source.file.name + edited, Workspace.without_boxes)
    if state.waiting and not (state.source and state.source.file is state.waiting.file):
        yield Item("Not read yet", state.waiting.file.name, Workspace.without_waiting_boxes)
    if state.names:
        yield Item("Class names", state.names.name, lambda w: w.with_names(None))
    for group, own in workspace.models.items():
        names = ", ".join(file.name for file in own.recipe.files) or own.recipe.name
        yield Item(
            group.replace("_", " ").title(), names, partial(Workspace.with_model, group=group, model=None)
        )
    if waiting := workspace.waiting_config:
        names = ", ".join(file.name for file in waiting.files)
        yield Item("Not read yet", names, lambda w: replace(w, waiting_config=None))
    for drop in workspace.dataset:
        yield Item("Data set", drop.name, partial(Workspace.without_drop, drop=drop))
    if workspace.dump:
        yield Item("Dump", workspace.dump.name, lambda w: w.with_dump(None))
    if workspace.truth:
        yield Item("Ground truth", workspace.truth.name, lambda w: w.with_truth(None))
    if workspace.outputs:
        yield Item("Outputs", workspace.outputs.name, lambda w: w.with_outputs(None))
