"""A pipeline while it is edited. It may be unfinished; the model in use is then the last one that ran."""

from dataclasses import dataclass, replace
from typing import Self

from geomviz.core.errors import InputError
from geomviz.formats.pipelines import read_draft, write_draft
from geomviz.geometry.rules.draft import Rule
from geomviz.pixels.output import Output
from geomviz.recipes.edits import as_same_model
from geomviz.recipes.recipe import Recipe
from geomviz.workspace.models import OwnModel
from geomviz.workspace.state import Workspace

GROUP = "model-draft"
"""As a setting, an unfinished pipeline is in undo, links and saved files. Choosing a model drops it."""


@dataclass(frozen=True)
class PipelineDraft:
    rules: tuple[Rule, ...]
    output: Output

    @classmethod
    def unfinished(cls, workspace: Workspace) -> Self | None:
        text = workspace.group(GROUP).get("pipeline")
        return cls(*read_draft(text)) if text else None

    def recipe(self, model: Recipe) -> Recipe:
        """For the same model. Refuses rules that can run on no image."""
        return as_same_model(Recipe.of(self.rules, self.output), model)

    def problem(self, size: tuple[int, int] | None) -> str:
        """Why it cannot run, on an image of this size or else on any. Empty if it can."""
        try:
            recipe = Recipe.of(self.rules, self.output, "this pipeline")
        except InputError as error:
            return str(error)
        reason = size and recipe.plan([size]).refusal()
        return f"It refuses this image. {reason}" if reason else ""

    def culprit(self, size: tuple[int, int]) -> int:
        """The index of the rule at which its problem arises. Past the last, it is the output's."""
        problem, count = self.problem(size), len(self.rules)
        starts = (PipelineDraft(self.rules[: index + 1], Output()) for index in range(count))
        return next((index for index, start in enumerate(starts) if start.problem(size) == problem), count)

    def with_rule(self, rule: Rule) -> Self:
        """At the latest place where the whole can run, or else at the end."""
        places = reversed(range(len(self.rules) + 1))
        drafts = [replace(self, rules=(*self.rules[:at], rule, *self.rules[at:])) for at in places]
        return next((draft for draft in drafts if not draft.problem(None)), drafts[0])

    def put(self, workspace: Workspace, model: Recipe) -> Workspace:
        """In place of the model if it runs on the photo, and otherwise beside it."""
        if not self.problem(workspace.photo.size):
            return workspace.with_model("model", OwnModel.of_rules(self.recipe(model)))
        text = write_draft(self.rules, self.output)
        read_draft(text)  # refuses more rules than the limit
        return workspace.with_settings(GROUP, {"pipeline": text})
