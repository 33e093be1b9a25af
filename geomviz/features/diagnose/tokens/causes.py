"""One cause of a mismatch, and the code that gives its count."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from geomviz.features.diagnose.tokens.search import CountMatch
from geomviz.geometry.rules.registry import RULES
from geomviz.recipes.presets import PRESETS, preset
from geomviz.recipes.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Cause:
    text: str
    tokens: int
    """The count that it explains."""
    probability: float
    """Its share among the causes and "none of these". Before ranking, how often it gives these counts."""
    match: CountMatch | None = None
    """None for a cause that the counts alone show."""
    model: str | None = None
    """With `settings`, the arguments of `load_recipe` that give the count for these images."""
    settings: Mapping[str, Any] | None = None
    doubt: str = ""
    """Why the counts do not prove it, and what would."""

    @classmethod
    def of(cls, match: CountMatch, tokens: int, often: float, sizes: object, lead: str = "") -> "Cause":
        """`sizes` are the user's own."""
        changes, recipe = lead + ", and ".join(match.variant.changes), match.variant.recipe
        text = f"{changes[0].upper()}{changes[1:]}."
        is_whole = match.tokens == tokens and match.variant.sizes == sizes and not match.recounted
        if not (is_whole and _loads_by_name(recipe)):
            return cls(text, tokens, often, match)
        return cls(text, tokens, often, match, recipe.name, recipe.overrides)

    def to_dict(self) -> dict[str, Any]:
        recipe = {"model": self.model, "settings": self.settings} if self.model else {}
        return {"text": self.text, "tokens": self.tokens, "probability": self.probability, **recipe}

    def formula(self) -> str:
        if not self.match:
            return ""
        parts = self.match.breakdowns
        terms = parts[0].formula() if len(parts) == 1 else " + ".join(str(part.tokens) for part in parts)
        return f"{terms} = {self.match.tokens}"

    def fix(self) -> str:
        """Python that gives the count: by a recipe where one does, or else as its formula."""
        if not self.match:
            return ""
        variant = self.match.variant
        if self.match.recounted or not (made := _made(variant.recipe)):
            return f"# {self.formula()}\n"
        return f"{made}\nassert recipe.plan({list(variant.sizes)}).tokens.sum() == {variant.tokens}\n"


def _loads_by_name(recipe: Recipe) -> bool:
    """Rules that were put together in Python, and measured functions, have no name to load."""
    if recipe.name in PRESETS and not recipe.files:
        return preset(recipe.name, **recipe.overrides) == recipe
    return bool(recipe.files) or (recipe.sweeps and recipe.name != "pipeline")


def _made(recipe: Recipe) -> str:
    """Statements that make `recipe` again, if any do."""
    if _loads_by_name(recipe):
        overrides = recipe.overrides.items()
        settings = (f"{k}={v!r}" if k.isidentifier() else f"**{{{k!r}: {v!r}}}" for k, v in overrides)
        return f"import geomviz as gv\n\nrecipe = gv.load_recipe({', '.join([repr(recipe.name), *settings])})"
    if not recipe.rules or any(RULES.get(rule.name) is not type(rule) for rule in recipe.rules):
        return ""
    calls = (f"    rules.{type(rule).__name__}(**{rule.changed()!r}),\n" for rule in recipe.rules)
    return f"import geomviz as gv\nfrom geomviz import rules\n\nrecipe = gv.Recipe.of([\n{''.join(calls)}])"
