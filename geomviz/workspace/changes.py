"""What an action did, in the few words that follow "Undo"."""

from collections.abc import Iterator

from geomviz.workspace.boxes import PASTED, BoxState
from geomviz.workspace.state import Workspace

_LONGEST_VALUE = 16


def change(before: Workspace, after: Workspace) -> str:
    """The most telling difference; empty if there is none but in where the user is looking."""
    return next(_changes(before, after), "")


def _changes(before: Workspace, after: Workspace) -> Iterator[str]:
    if after.lesson is not before.lesson:
        yield "opening the lesson" if after.lesson else "closing the lesson"
    if after.photo is not before.photo:
        yield f"opening {after.photo.name}"
    if after.dump is not before.dump:
        yield f"opening {after.dump.name}" if after.dump else "removing the dump"
    if after.outputs is not before.outputs:
        yield f"opening {after.outputs.name}" if after.outputs else "removing the outputs"
    if after.truth is not before.truth:
        yield f"opening {after.truth.name}" if after.truth else "removing the ground truth"
    if after.dataset != before.dataset:
        new = [drop for drop in after.dataset if drop not in before.dataset]
        yield f"opening {new[0].name}" if new else "removing the data set"
    yield from _box_changes(before.box_state, after.box_state)
    for group in sorted({*before.models, *after.models}):
        if (own := after.models.get(group)) is not before.models.get(group):
            yield f"choosing {own.recipe.name if own else after.settings.get(group, 'the default model')}"
    if after.waiting_config is not before.waiting_config:
        yield f"opening {after.waiting_config.files[0].name}" if after.waiting_config else "removing a config"
    keys = [
        k for k in {**after.settings, **before.settings} if before.settings.get(k) != after.settings.get(k)
    ]
    for key in sorted(keys, key=lambda key: ("." in key, key not in after.settings)):
        name, value = key.partition(".")[2], after.settings.get(key)
        if not name:
            yield f"choosing {value or 'the default model'}"
        elif key == "diagnose_boxes.file":
            yield "pasting numbers" if value else "clearing the numbers"
        elif value is None:
            yield f"resetting {name}" if len(keys) == 1 else "resetting settings"
        else:
            yield f"{name} = {value}" if 0 < len(value) <= _LONGEST_VALUE else f"changing {name}"


def _box_changes(before: BoxState, after: BoxState) -> Iterator[str]:
    old, new = before.latest, after.latest
    if before.waiting and not after.waiting and after.source is before.source:
        yield f"removing {before.waiting.file.name}"
    if new and (not old or new.file is not old.file):
        yield "pasting boxes" if new.file.name == PASTED else f"opening {new.file.name}"
    if after.names is not before.names:
        yield f"opening {after.names.name}" if after.names else "removing the class names"
    if old and not new:
        yield f"removing {old.file.name}"
    if old and new and (new.reading, new.model) != (old.reading, old.model):
        yield "changing how boxes are read"
    if after.boxes is not before.boxes:
        more = len(after.boxes) - len(before.boxes)
        yield {1: "adding a box", -1: "deleting a box"}.get(more, "editing boxes")
