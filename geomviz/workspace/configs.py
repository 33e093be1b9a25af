"""Config files that arrive together or one by one, as a model of the workspace."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.formats.configs.documents import parse
from geomviz.formats.configs.read import kind_of
from geomviz.workspace.models import OwnModel, WaitingConfig
from geomviz.workspace.state import Workspace


def with_configs(workspace: Workspace, group: str, files: Sequence[File], **overrides: Any) -> Workspace:
    """They complete files that are waiting, or replace the model, or complete it. Otherwise they wait."""
    waiting, own, kinds = workspace.waiting_config, workspace.models.get(group), set(map(_kind, files))

    def beside(others: Sequence[File]) -> list[File]:
        return [*(file for file in others if _kind(file) not in kinds), *files]

    attempts = [beside(waiting.files)] if waiting and waiting.group == group else []
    attempts.append(list(files))
    if own and kinds <= {"model", "processor"}:
        attempts.append(beside(own.recipe.files))
    problem = InputError("No config files were given. Give those of one model.")
    for attempt in attempts:
        try:
            return workspace.with_model(group, OwnModel.of_files(attempt, **overrides))
        except InputError as error:
            problem = error if attempt == list(files) else problem
    return replace(workspace, waiting_config=WaitingConfig(group, tuple(files), problem))


def _kind(file: File) -> str:
    with suppress(InputError):
        return kind_of(parse(file))
    return ""
