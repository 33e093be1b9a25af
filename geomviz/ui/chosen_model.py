"""The recipe that a session has chosen, and how a link holds it.

A preset is its name and its overrides. A config or an edited pipeline travels as pipeline JSON, which gives
the same numbers anywhere, while the session that loaded it keeps its keys and their origins.
"""

from dataclasses import dataclass
from typing import Any

from geomviz.core.files import File
from geomviz.formats.pipelines import read_pipeline, write_pipeline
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

    def adopt(self, recipe: Recipe, base: Recipe | None = None) -> None:
        """A recipe that is no preset. `reset` goes back to `base`, or else to this."""
        link = write_pipeline(recipe, compact=True).decode()
        self.choose(link)
        self._own()[:] = [(link, base or recipe, recipe)]

    def override(self, name: str, value: Any) -> None:
        recipe = self.recipe().with_settings(**{name: value})
        if base := self._own_base():
            self.adopt(recipe, base)
        elif value == preset(recipe.name).settings[name]:
            current().reset(self.group, name)
        else:
            current().update(self.group, {name: value})

    def reset(self) -> None:
        if base := self._own_base():
            self.adopt(base)
        current().reset(self.group)

    def _own(self) -> list[tuple[str, Recipe, Recipe]]:
        return current().kept(f"own {self.group}", list)

    def _own_base(self) -> Recipe | None:
        return next((base for link, base, _ in self._own() if link == current().params.get(self.group)), None)

    def _build(self, link: str) -> Recipe:
        if not link.startswith("{"):
            base = preset(link)
            return base.with_settings(**group_values(self.group, base.declared))
        if not self._own_base():
            shared = read_pipeline(File(PIPELINE_FILE, link.encode(errors="replace")))
            self._own()[:] = [(link, shared, shared)]
        return self._own()[0][2]
