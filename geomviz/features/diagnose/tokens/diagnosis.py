"""Why image tokens and features do not match: what the message says, the causes, and a verdict."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from geomviz.core.errors import InputError
from geomviz.core.result import Columns, Finding, Metric, Result, Table
from geomviz.core.words import count, first_sentence, listed, percent, size_text
from geomviz.features.diagnose.tokens.causes import Cause
from geomviz.features.diagnose.tokens.elements import in_tokens
from geomviz.features.diagnose.tokens.message import Count, Message
from geomviz.features.diagnose.tokens.prompts import PROBES, unexpanded_cause
from geomviz.features.diagnose.tokens.ranking import Side, ranked
from geomviz.features.diagnose.tokens.search import Variant
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe


@dataclass(frozen=True, kw_only=True, eq=False)
class TokenDiagnosis(Result):
    photo: Photo | None
    ours: Variant | None
    """The model on the user's images. With no size given, None, unless every size costs the same."""
    message: Message
    causes: tuple[Cause, ...]
    parts: tuple[int, ...] = ()
    """The features of each image or view, where those are known."""

    @property
    def counts(self) -> tuple[Count, ...]:
        return self.message.counts

    def answer(self) -> str:
        lead = self.findings[0]
        return f"{'Likeliest cause: ' * (lead.level == 'fault')}{first_sentence(lead.text)}"

    def postscript(self) -> str:
        best = self.causes[0] if self.findings[0].level == "fault" else None
        return f"# Cause 1, as a program\n{best.fix().rstrip()}" if best and best.settings else ""

    def headline(self) -> Sequence[Metric]:
        base = self.ours.tokens if self.ours and not self.message.sided else self.counts[-1].tokens
        gaps = ((c, f"{c.tokens - base:+,}".replace("-", "−") * (c.tokens != base)) for c in self.counts)
        got = [Metric(c.label or "Got", f"{c.tokens:,}", gap) for c, gap in gaps]
        if not self.ours:
            return got
        sizes, expected = self.ours.sizes, f"{self.ours.tokens:,}"
        what = count(len(sizes), "image") if sizes[1:] else size_text(sizes[0]) if self.photo else "any image"
        same = [
            f", as the {c.label.lower()}" for c in self.counts if c.label and c.tokens == self.ours.tokens
        ]
        others = (metric for metric in got if metric.value != expected)
        return [Metric("Expected", expected, f"for {what}{''.join(same[:1])}"), *others]

    def numbers(self) -> Mapping[str, Any]:
        return {
            "tokens": self.ours and self.ours.tokens,
            "got": [other.tokens for other in self.counts],
            "causes": [cause.to_dict() for cause in self.causes],
        }

    def tables(self) -> Sequence[Table]:
        return [Table("Causes", self._columns)] if self.causes else []

    def _columns(self) -> Columns:
        formulas = [cause.formula() for cause in self.causes]
        return {
            "No.": range(1, len(self.causes) + 1),
            "Likely": [percent(cause.probability) for cause in self.causes],
            "Cause": [cause.text for cause in self.causes],
            **({"Count": formulas} if any(formulas) else {}),
        }


def diagnose(
    photo: Photo | None, others: Sequence[tuple[int, int]], recipe: Recipe, printed: Message
) -> TokenDiagnosis:
    sizes = (*([photo.size] if photo else []), *others)
    ours = _expected(recipe, sizes)
    expected = ours.tokens if ours else None
    message, hidden = in_tokens(printed, expected)
    about = ours if message.unit == "image" else None
    causes: list[Cause] = []
    findings: list[Finding] = []
    pairs = _pairs(message, about)
    for prompt, encoder in pairs:
        if message.unit == "unexpanded":
            found = [unexpanded_cause(prompt.tokens, encoder.tokens, expected)]
        else:
            found = ranked(prompt, encoder, about, recipe, message)
        lead = f"{prompt.tokens:,} tokens: " * (len(pairs) > 1)
        findings += _verdict(found, prompt.tokens - encoder.tokens, message, len(causes), lead)
        causes += found
    if not pairs:
        same = f"{message.counts[0].tokens:,}"
        how = (
            f"both counts are {same}"
            if message.sided
            else f"this model gives {same} tokens for this size too"
        )
        findings.append(Finding(f"There is no mismatch: {how}."))
    findings += _reading(printed, message, hidden, about)
    shown = ours.plan if ours and sizes else None
    findings += (*(shown.findings() if shown else ()), *(photo.findings if photo else ()), *recipe.findings)
    encoder = Side.of(message.counts[-1].tokens, about)
    return TokenDiagnosis(
        photo=photo or (Photo.of_size(*others[0]) if others else None),
        ours=ours,
        message=message,
        causes=tuple(causes),
        parts=message.terms or (tuple(about.plan.tokens.tolist()) * encoder.copies if about else ()),
        findings=tuple(findings),
        steps=tuple(shown.steps()) if shown else (),
    )


def _expected(recipe: Recipe, sizes: tuple[tuple[int, int], ...]) -> Variant | None:
    plans = [recipe.plan_one(size) for size in dict.fromkeys(sizes)] or [recipe.plan(PROBES)]
    if not plans[0].token_parts:
        raise InputError(f"{recipe.name} has no count of image tokens. Name a vision-language model.")
    if sizes:
        return Variant(recipe, sizes)
    return Variant(recipe, PROBES[:1]) if len({*plans[0].tokens.tolist()} - {0}) == 1 else None


def _pairs(message: Message, ours: Variant | None) -> list[tuple[Side, Side]]:
    """Each mismatch, as the prompt's side and the encoder's. A bare count is set against the expected one."""
    tokens = [one.tokens for one in message.counts]
    if message.counts[0].label and (message.sided or not ours):
        pair = Side.of(tokens[0], ours), Side.of(tokens[1], ours, message.terms)
        return [pair] if tokens[0] != tokens[1] else []
    if not ours:
        raise InputError(
            "This model's count depends on the image. Give the image or its size, or the message that holds "
            'both counts, such as "tokens: 256, features: 1200".'
        )
    return [(Side.of(n, ours), Side(ours.tokens, 1)) for n in dict.fromkeys(tokens) if n != ours.tokens]


def _verdict(
    causes: Sequence[Cause], gap: int, message: Message, before: int, lead: str
) -> Iterator[Finding]:
    """`before` is how many causes are listed ahead of these."""
    if not causes or causes[0].probability < 1 - sum(cause.probability for cause in causes):
        how = f"{abs(gap):,} {'more' if gap > 0 else 'fewer'}"
        spare = count(abs(gap), "placeholder") + (" too many" if gap > 0 else " too few")
        what = f"the prompt has {spare}" if message.sided else f"the count is {how} than expected"
        rest = "Those listed are far-fetched. " * bool(causes) + "Check the model and the number of images."
        yield Finding(f"{lead}No likely cause was found for why {what}. {rest}", "warning")
        return
    best = causes[0]
    yield Finding(lead + best.text, "fault")
    equals = [str(n) for n, one in enumerate(causes, before + 1) if one.probability >= best.probability / 3]
    if len(equals) > 1:
        remedy = "The counts for a second size tell them apart."
        yield Finding(f"Causes {listed(equals, 6)} fit about equally. {remedy}", "warning")
    if best.doubt:
        yield Finding(best.doubt)


def _reading(printed: Message, message: Message, hidden: int, ours: Variant | None) -> Iterator[Finding]:
    """How the counts were understood."""
    features = message.counts[-1].tokens
    if hidden:
        yield Finding(
            f"The message counts elements: {printed.counts[1].tokens:,} is read as {features:,} features × a "
            f"hidden size of {hidden:,}."
        )
    if message.unit in ("video", "audio"):
        yield Finding(f"The counts are of {message.unit} tokens, so only causes in the prompt were tried.")
    if not ours or len(message.counts) < 2:
        return
    sides = Side.of(message.counts[0].tokens, ours), Side.of(features, ours, message.terms)
    if not any(side.copies for side in sides) and features:
        text = f"Neither count is the {ours.tokens:,} expected, nor a multiple of it."
        yield Finding(f"{text} Check the size, the model's settings and the number of images.", "warning")
    elif message.sided and sides[1].others:
        yield Finding(
            f"The message lists {len(message.terms)} images. Yours, with {ours.tokens:,}, is right."
        )
    elif message.sided and sides[1].copies > 1:
        images = count(sides[1].copies * len(ours.sizes), "image")
        yield Finding(f"The features are right for {images}: {sides[1].copies} × {ours.tokens:,}.")
