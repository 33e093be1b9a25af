"""Config files that arrive together or one by one, as a model of the workspace."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.formats.configs.documents import parse
from geomviz.formats.configs.openmmlab import heir_first
from geomviz.formats.configs.read import kind_of
from geomviz.workspace.models import OwnModel, WaitingConfig
from geomviz.workspace.state import Workspace


def with_configs(workspace: Workspace, group: str, files: Sequence[File], **overrides: Any) -> Workspace:
    """They complete files that are waiting, or replace the model, or complete it. Otherwise they wait."""
    waiting, own, kinds = workspace.waiting_config, workspace.models.get(group), set(map(_kind, files))

    def beside(others: Sequence[File]) -> list[File]:
        return [*(file for file in others if _kind(file) not in kinds), *files]

    waiting_files = waiting.files if waiting and waiting.group == group else ()
    files = _with_kin(files, waiting_files or (own.recipe.files if own else ()))
    attempts = [beside(waiting_files)] if waiting_files else []
    attempts.append(list(files))
    if own and kinds <= {"model", "processor", "deepstream"}:
        attempts.append(beside(own.recipe.files))
    problem = InputError("No config files were given. Give those of one model.")
    for attempt in attempts:
        try:
            return workspace.with_model(group, OwnModel.of_files(attempt, **overrides))
        except InputError as error:
            problem = error if attempt == list(files) else problem
    return replace(workspace, waiting_config=WaitingConfig(group, tuple(files), problem))


def _with_kin(files: Sequence[File], earlier: Sequence[File]) -> Sequence[File]:
    """With the earlier files, if they all are one Python config and its `_base_` files."""
    names = {file.name for file in files}
    together = [*(file for file in earlier if file.name not in names), *files]
    with suppress(InputError):
        if {*map(_kind, together)} == {"openmmlab"} and heir_first([*map(parse, together)]):
            return together
    return files


def _kind(file: File) -> str:
    with suppress(InputError):
        return kind_of(parse(file))
    return ""
