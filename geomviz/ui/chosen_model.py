"""The recipe that a session has chosen, and how a link holds it.

A preset is its name and its overrides. A config or an edited pipeline travels as pipeline JSON, which gives
the same numbers anywhere, while the session that loaded it keeps its keys and their origins.
"""

from dataclasses import dataclass, replace
from typing import Any

from geomviz.core.files import File
from geomviz.formats.models import load_recipe
from geomviz.formats.pipelines import write_pipeline
from geomviz.recipes.presets import preset
from geomviz.recipes.recipe import Recipe
from geomviz.ui.session import current
from geomviz.ui.widgets import group_values

PIPELINE_FILE = "pipeline.json"


@dataclass
class _Own:
    link: str = ""
    recipe: Recipe | None = None
    base: Recipe | None = None
    """As it was loaded, before the user's settings."""


@dataclass(frozen=True)
class ChosenModel:
    group: str
    default: str

    def recipe(self) -> Recipe:
        session = current()
        with session.refusals():
            link = session.params.get(self.group, self.default)
            return session.cached(self.group, (link, session.group(self.group)), lambda: self._build(link))
        self.choose(self.default)
        return preset(self.default)

    def choose(self, name: str) -> None:
        """A preset, with its own settings."""
        current().reset(self.group)
        current().params.pop(self.group, None)
        if name != self.default:
            current().params[self.group] = name

    def adopt(self, recipe: Recipe) -> None:
        """A recipe that is no preset. Two on one page often share a file name, so each then gets a folder."""
        if recipe.files and self.group != "model":
            files = tuple(File(f"{self.group}/{file.name}", file.data) for file in recipe.files)
            recipe = replace(recipe, name=files[0].name, files=files)
        self._keep(recipe, base=recipe)

    def adopt_pipeline(self, recipe: Recipe) -> None:
        """Rules and an output that no file holds yet."""
        self.adopt(load_recipe(File(PIPELINE_FILE, write_pipeline(recipe))))

    def override(self, name: str, value: Any) -> None:
        recipe = self.recipe().with_settings(**{name: value})
        if base := self._own_base():
            self._keep(recipe, base)
        elif value == preset(recipe.name).settings[name]:
            current().reset(self.group, name)
        else:
            current().update(self.group, {name: value})

    def reset(self) -> None:
        if base := self._own_base():
            self._keep(base, base)
        current().reset(self.group)

    def _keep(self, recipe: Recipe, base: Recipe) -> None:
        own = self._own()
        own.link, own.recipe, own.base = write_pipeline(recipe, compact=True).decode(), recipe, base
        self.choose(own.link)

    def _own(self) -> _Own:
        return current().kept(f"own {self.group}", _Own)

    def _own_base(self) -> Recipe | None:
        own = self._own()
        return own.base if own.link == current().params.get(self.group) else None

    def _build(self, link: str) -> Recipe:
        if not link.startswith("{"):
            base = preset(link)
            return base.with_settings(**group_values(self.group, base.declared))
        if not self._own_base():
            self.adopt_pipeline(load_recipe(File(PIPELINE_FILE, link.encode(errors="replace"))))
        recipe = self._own().recipe
        assert recipe
        return recipe
