"""One model of the workspace, as a page sees it: with the page's default, and the changed settings."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from geomviz.core.errors import InputError
from geomviz.core.result import Finding
from geomviz.recipes.recipe import Recipe
from geomviz.recipes.slices import SLICE_SETTINGS, slice_values
from geomviz.ui.session import current
from geomviz.ui.widgets import group_values
from geomviz.workspace.models import OwnModel, named_model, served


def settings_of(recipe: Recipe) -> dict[str, Any]:
    """With those of slices, even if none is set."""
    return recipe.settings | slice_values(recipe.slices)


@dataclass(frozen=True)
class ChosenModel:
    group: str
    default: str

    @property
    def choice(self) -> OwnModel | str:
        workspace = current().workspace
        return workspace.models.get(self.group) or workspace.settings.get(self.group, self.default)

    def recipe(self) -> Recipe:
        """Settings of a link that are wrong, or do not go together, are dropped with a message."""
        session, choice = current(), self.choice
        source = served.get(choice, choice) if isinstance(choice, str) else choice  # code can be loaded again
        base = session.cached(f"base {self.group}", source, self._base)
        values = group_values(self.group, {**base.declared, **SLICE_SETTINGS})
        if values and self.group not in {*session.workspace.models, *session.workspace.settings}:
            # Another page has another default, to which these settings would not belong.
            named = {**session.workspace.settings, self.group: self.default}
            session.amend(replace(session.workspace, settings=named))
        try:
            return session.cached(self.group, (source, values), lambda: base.with_settings(**values))
        except InputError as error:
            session.notices.append(Finding(str(error), "fault"))
            session.amend(session.workspace.without_settings(self.group))
            return base

    def choose(self, model: OwnModel | str) -> None:
        """With its own settings."""
        session = current()
        session.workspace = session.workspace.with_model(self.group, None if model == self.default else model)

    def override(self, name: str, value: Any) -> None:
        self.adopt({name: value})

    def adopt(self, values: Mapping[str, Any]) -> None:
        """Settings that may only be right together."""
        self.recipe().with_settings(**values)  # a refusal must change nothing
        for name, value in values.items():
            if value == settings_of(self._base())[name]:
                current().reset(self.group, name)
            else:
                current().update(self.group, {name: value})

    def reset(self) -> None:
        current().reset(self.group)

    def _base(self) -> Recipe:
        choice = self.choice
        return named_model(choice) if isinstance(choice, str) else choice.in_group(self.group)
