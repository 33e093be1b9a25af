"""The recipe that a session has chosen, and how a link holds it.

The link has a preset's name, or else pipeline JSON. Each setting that the user changed is its own parameter.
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


@dataclass(frozen=True)
class ChosenModel:
    group: str
    default: str

    def recipe(self) -> Recipe:
        session = current()
        with session.refusals():
            base = self._base()
            key = base, base.files, session.group(self.group)
            return session.cached(
                self.group, key, lambda: base.with_settings(**group_values(self.group, base.declared))
            )
        self.choose(self.default)
        return preset(self.default)

    def choose(self, name: str) -> None:
        """A preset, with its own settings."""
        current().reset(self.group)
        current().params.pop(self.group, None)
        if name != self.default:
            current().params[self.group] = name

    def adopt(self, recipe: Recipe) -> None:
        """A recipe that is no preset."""
        link = write_pipeline(recipe, compact=True).decode()
        self._keep(link, recipe)
        self.choose(link)

    def adopt_pipeline(self, recipe: Recipe) -> None:
        """Rules and an output that no file holds yet."""
        self.adopt(_as_file(recipe))

    def override(self, name: str, value: Any) -> None:
        self.recipe().with_settings(**{name: value})  # a refusal must change nothing
        if value == self._base().settings[name]:
            current().reset(self.group, name)
        else:
            current().update(self.group, {name: value})

    def reset(self) -> None:
        current().reset(self.group)

    def _keep(self, link: str, recipe: Recipe) -> None:
        """Two recipes on one page often share a file name, so each then gets a folder."""
        if recipe.files and self.group != "model":
            files = tuple(File(f"{self.group}/{file.name}", file.data) for file in recipe.files)
            recipe = replace(recipe, name=files[0].name, files=files)
        self._own().clear()
        self._own()[link] = recipe

    def _own(self) -> dict[str, Recipe]:
        """The last recipe loaded, with its files, by its link."""
        return current().kept(f"own {self.group}", dict)

    def _base(self) -> Recipe:
        link = current().params.get(self.group, self.default)
        if not link.startswith("{"):
            return preset(link)
        if link not in self._own():
            self._keep(link, _as_file(load_recipe(File(PIPELINE_FILE, link.encode(errors="replace")))))
        return self._own()[link]


def _as_file(recipe: Recipe) -> Recipe:
    return load_recipe(File(PIPELINE_FILE, write_pipeline(recipe)))
