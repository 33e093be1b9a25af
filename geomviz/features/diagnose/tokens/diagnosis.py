"""Why image tokens and features do not match: the causes that give the other count, ranked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from geomviz.core.errors import InputError
from geomviz.core.result import Columns, Finding, Metric, Result, Table, gravest_first
from geomviz.core.words import first_sentence, listed, size_text
from geomviz.features.diagnose.tokens.message import Count
from geomviz.features.diagnose.tokens.search import LIKELY, CountMatch, Variant, search
from geomviz.pixels.photo import Photo
from geomviz.recipes.presets import PRESETS, preset
from geomviz.recipes.recipe import Recipe

_MOST_CAUSES = 6
_WORTH_LISTING = 0.03
"""Of the best cause's weight."""
_FAR_FETCHED = 0.01
"""Some change of less weight than this gives almost any count."""


@dataclass(frozen=True, eq=False)
class Cause:
    text: str
    tokens: int
    """The count that it explains."""
    match: CountMatch | None = None
    """None for a remark about the prompt."""
    model: str | None = None
    """With `settings`, the arguments of `load_recipe` that give `tokens` for this image."""
    settings: Mapping[str, Any] | None = None

    def to_dict(self) -> dict[str, Any]:
        recipe = {"model": self.model, "settings": self.settings} if self.model else {}
        return {"text": self.text, "tokens": self.tokens, **recipe}

    def formula(self) -> str:
        return f"{self.match.breakdown.formula()} = {self.tokens}" if self.match else ""

    def fix(self) -> str:
        """Python that gives the count: by a recipe where one does, or else as its formula."""
        if not self.match:
            return ""
        if not self.model:
            return f"# {self.formula()}\n"
        arguments = ", ".join([repr(self.model), *(f"{k}={v!r}" for k, v in (self.settings or {}).items())])
        return (
            f"import geomviz as gv\n\nrecipe = gv.load_recipe({arguments})\n"
            f"assert recipe.plan([{self.match.variant.size}]).tokens[0] == {self.tokens}\n"
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class TokenDiagnosis(Result):
    photo: Photo
    ours: Variant
    counts: tuple[Count, ...]
    causes: tuple[Cause, ...]

    def answer(self) -> str:
        tokens = self.ours.tokens
        differing = list(dict.fromkeys(other.tokens for other in self.counts if other.tokens != tokens))
        lead = gravest_first([*_verdict(self.causes, differing), *_sides(tokens, self.counts)])[0]
        return f"{'Likeliest cause: ' * (lead.level == 'fault')}{first_sentence(lead.text)}"

    def headline(self) -> Sequence[Metric]:
        tokens = self.ours.tokens
        agreeing = (f", as the {c.label.lower()}" for c in self.counts if c.tokens == tokens and c.label)
        gaps = [(c, c.tokens - tokens) for c in self.counts if c.tokens != tokens]
        others = (Metric(c.label or "Got", f"{c.tokens:,}", f"{gap:+,}".replace("-", "−")) for c, gap in gaps)
        detail = f"for {size_text(self.ours.size)}{next(agreeing, '')}"
        return [Metric("Expected", f"{tokens:,}", detail), *others]

    def numbers(self) -> Mapping[str, Any]:
        return {
            "tokens": self.ours.tokens,
            "got": [other.tokens for other in self.counts],
            "causes": [cause.to_dict() for cause in self.causes],
        }

    def tables(self) -> Sequence[Table]:
        return [Table("Causes", self._columns)] if self.causes else []

    def _columns(self) -> Columns:
        return {
            "No.": range(1, len(self.causes) + 1),
            "Cause": [cause.text for cause in self.causes],
            "Count": [cause.formula() for cause in self.causes],
        }


def diagnose(photo: Photo, recipe: Recipe, counts: tuple[Count, ...], model: str | None) -> TokenDiagnosis:
    """`model` is what `load_recipe` takes to make `recipe` again, before its overrides, if anything does."""
    plan = recipe.plan_one(photo.size)
    if not plan.token_parts:
        raise InputError(f"{recipe.name} has no count of image tokens. Name a vision-language model.")
    ours = Variant(recipe, photo.size)
    differing = list(dict.fromkeys(other.tokens for other in counts if other.tokens != ours.tokens))
    matches = [match for wanted in differing if wanted for match in search(ours, wanted)]
    matches.sort(key=lambda match: -match.variant.weight)
    least = _WORTH_LISTING * matches[0].variant.weight if matches else 0
    matches = [match for match in matches[:_MOST_CAUSES] if match.variant.weight >= least]
    found = [_cause(match, ours, model) for match in matches]
    remarks = list(_remarks(ours.tokens, differing))
    ahead = sum(match.variant.weight >= LIKELY / 2 for match in matches[:2])
    causes = (*found[:ahead], *remarks, *found[ahead:])
    findings = (*_sides(ours.tokens, counts), *_verdict(causes, differing), *plan.findings(), *photo.findings)
    findings += recipe.findings
    return TokenDiagnosis(
        photo=photo, ours=ours, counts=counts, causes=causes, findings=findings, steps=tuple(plan.steps())
    )


def _cause(match: CountMatch, ours: Variant, model: str | None) -> Cause:
    other = match.variant
    changes = ", and ".join(other.changes)
    text = f"{changes[0].upper()}{changes[1:]}."
    name = other.recipe.name
    if name in PRESETS and preset(name, **other.recipe.overrides) == other.recipe:
        model = name
    if match.recounted or other.size != ours.size or model is None:
        return Cause(text, match.breakdown.tokens, match)
    return Cause(text, match.breakdown.tokens, match, model, other.recipe.overrides)


def _remarks(ours: int, differing: Sequence[int]) -> Iterator[Cause]:
    """What the prompt or the number of images would explain."""
    for tokens in differing:
        against = next((other for other in differing if other not in (tokens, 0)), ours)
        if tokens == 0:
            yield Cause("A count of 0: the prompt has no image placeholder, or no image was passed.", tokens)
        elif tokens == 1:
            yield Cause("A count of 1: the prompt's placeholder was never expanded by the processor.", tokens)
        elif base := next((n for n in (ours, against) if n > 1 and tokens % n == 0), None):
            times = tokens // base
            yield Cause(
                f"{tokens:,} is exactly {times} × {base:,}: the number of images may be {times}, "
                "or the prompt may repeat the placeholder.",
                tokens,
            )
        elif ours % tokens == 0:
            yield Cause(
                f"{ours:,} is exactly {ours // tokens} × {tokens:,}: the two sides may disagree on the "
                "number of images or views, or the prompt may lack placeholders.",
                tokens,
            )


def _sides(ours: int, counts: Sequence[Count]) -> Iterator[Finding]:
    agreeing = [other for other in counts if other.tokens == ours]
    if len(agreeing) == len(counts):
        yield Finding(f"There is no mismatch: this model gives {ours:,} tokens for this size too.")
    elif len(counts) > 1 and not agreeing:
        text = f"Neither count is the {ours:,} expected. Check the size, the model and the number of images."
        yield Finding(text, "warning")


def _verdict(causes: Sequence[Cause], differing: Sequence[int]) -> Iterator[Finding]:
    for tokens in differing:
        own = {n: cause for n, cause in enumerate(causes, 1) if cause.tokens == tokens}
        weights = {n: cause.match.variant.weight for n, cause in own.items() if cause.match}
        best = next(iter(own.values()), None)
        if best is None or (best.match and best.match.variant.weight < _FAR_FETCHED):
            found = "Only far-fetched changes give" if best else "No setting, grid or other model gives"
            advice = "The prompt may be truncated, or the count may cover several images."
            yield Finding(f"{found} {tokens:,}. {advice}", "warning")
            continue
        yield Finding(f"{tokens:,} tokens: {best.text}" if len(differing) > 1 else best.text, "fault")
        equals = [str(n) for n, weight in weights.items() if weight >= max(weights.values()) / 3]
        if len(equals) > 1:
            remedy = "The count for a second size tells them apart."
            yield Finding(f"Causes {listed(equals, 6)} fit about equally. {remedy}", "warning")
        yield from (Finding(cause.text) for cause in own.values() if not cause.match and cause is not best)
