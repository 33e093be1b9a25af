"""Which side the images account for, and every cause of the gap, weighed against "none of these"."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from geomviz.features.diagnose.tokens.breakdown import TokenBreakdown
from geomviz.features.diagnose.tokens.causes import Cause
from geomviz.features.diagnose.tokens.message import Message
from geomviz.features.diagnose.tokens.parameters import ADVANCED
from geomviz.features.diagnose.tokens.prompts import PROBES, Counts, counting_causes, prompt_causes
from geomviz.features.diagnose.tokens.search import CountMatch, Variant, search
from geomviz.recipes.recipe import Recipe

_MOST_CAUSES = 6
_MOST_COPIES = 256
_WORTH_LISTING = 0.03
"""Of the likeliest change's weight."""
_UNKNOWN = 0.15
"""How often the cause is none that is tried here."""
_A_CHANGE, _STEEPER = 0.01, 1.5
"""How often a change of weight 1 is the cause, and the power of its weight within one processor."""
_THIS_IMAGE_ALONE = 0.05
"""How often a change leaves the counts of the other images that a message lists as they were."""
_TOLD_APART = 0.03
"""For a bare count, from another program: how much rarer a fault of the prompt is than in a message."""


@dataclass(frozen=True)
class Side:
    """One count, as so many copies of the user's images and the listed features of any others."""

    tokens: int
    copies: int = 0
    others: tuple[int, ...] = ()

    @classmethod
    def of(cls, tokens: int, ours: Variant | None, terms: tuple[int, ...] = ()) -> "Side":
        if ours and tokens % ours.tokens == 0 and tokens // ours.tokens <= _MOST_COPIES:
            return cls(tokens, tokens // ours.tokens)
        if ours and ours.tokens in terms:
            return cls(tokens, terms.count(ours.tokens), tuple(n for n in terms if n != ours.tokens))
        return cls(tokens)

    @property
    def often(self) -> float:
        """How often a right count is this one, given the images."""
        if not self.copies:
            return 0.2 / max(self.tokens, 1)
        return 1.0 if self.copies == 1 or self.others else 0.4 / self.copies**1.5


def ranked(
    prompt: Side, encoder: Side, ours: Variant | None, recipe: Recipe, message: Message
) -> list[Cause]:
    """The likeliest first. `ours` is the model on the user's images, if the message is about those."""
    view = _view(ours or Variant(recipe, PROBES[:1])) if message.unit == "image" else 0
    counts = Counts(prompt.tokens, encoder.tokens, _images(encoder, ours, message.terms, view), view)
    best = max((side.often for side in (prompt, encoder) if side.copies), default=encoder.often)
    given = best if encoder.copies or not prompt.tokens else encoder.often
    found = [*prompt_causes(counts, message)]
    if not (prompt.copies or encoder.copies) and message.unit == "image":
        found += counting_causes(counts, recipe)
    scale = given * (1 if message.sided else _TOLD_APART)
    found = [replace(cause, probability=cause.probability * scale) for cause in found]
    if ours and prompt.tokens and encoder.tokens:
        rival = max((cause.probability for cause in found), default=0)
        found += _searched(ours, encoder, prompt.tokens, message, "prompt", rival)
        found += _searched(ours, prompt, encoder.tokens, message, "encoder", rival) if message.sided else ()
    if prompt.copies and not encoder.copies and counts.gap < 0 and message.sided:
        text = (
            f"The encoder has {-counts.gap:,} features beyond those of this image, which the prompt has "
            "placeholders for. Check whether another image was passed, and give it a placeholder."
        )
        found.append(Cause(text, encoder.tokens, 0.1 * prompt.often / encoder.tokens))
    # A cause that is on no list is likelier to miss by a little than by a lot, as the listed ones are.
    unknown = _UNKNOWN * best * (1 / max(prompt.tokens, encoder.tokens) + 0.05 / abs(counts.gap) ** 1.5)
    total = sum(cause.probability for cause in found) + unknown * (1 if message.sided else 0.3)
    found.sort(key=lambda cause: -cause.probability)
    return [replace(cause, probability=cause.probability / total) for cause in found[:_MOST_CAUSES]]


def _searched(
    ours: Variant, right: Side, wrong: int, message: Message, whose: str, rival: float
) -> Iterator[Cause]:
    """What would turn the count of the side that is right into the other, and could matter beside `rival`."""
    wanted, spare = divmod(wrong - sum(right.others), right.copies or 1)
    if not right.copies or spare or wanted <= 0:
        return
    least = _WORTH_LISTING * rival / (right.often * _A_CHANGE)
    matches = search(ours, wanted, least ** (1 / _STEEPER) if message.sided else least)
    lead = f"for each of {right.copies} images, " if right.copies > 1 else ""
    for match in matches[:_MOST_CAUSES]:
        if match.variant.weight >= _WORTH_LISTING * matches[0].variant.weight:
            often = right.often * _often(match, ours, whose if message.sided else "")
            often *= _THIS_IMAGE_ALONE if right.others else 1
            yield Cause.of(match, wrong, often, ours.sizes, lead)


def _often(match: CountMatch, ours: Variant, whose: str) -> float:
    """`whose` is the side that differs, if both counts came of one processor's output.

    Its image settings then seldom differ between them, unlike the keys that only the prompt's side reads.
    """
    other, weight = match.variant.recipe, match.variant.weight
    if not whose:
        return _A_CHANGE * weight
    before = ours.recipe.settings
    keys = {key for key in other.overrides if key in before and before[key] != other.settings.get(key)}
    if keys and keys <= {*other.config.processor_keys} and whose == "prompt":
        is_rare = all(other.declared[key].advanced for key in keys)
        is_class_token = abs(match.tokens - ours.tokens) == len(ours.sizes)
        return (0.1 if is_class_token else 0.01) * min(weight / (ADVANCED if is_rare else 1), 1) ** 3
    return _A_CHANGE * (0.4 if keys else 1) * math.pow(min(weight, 1), _STEEPER)


def _view(ours: Variant) -> int:
    own = TokenBreakdown.of(ours.plan)
    return own.each if own.each > 1 and not (own.row_separators or own.markers) and ours.plan.split else 0


def _images(encoder: Side, ours: Variant | None, terms: tuple[int, ...], view: int) -> tuple[int, ...]:
    """Listed terms are images, unless they are the views of a model that tiles."""
    if ours and encoder.copies and not encoder.others:
        return tuple(ours.plan.tokens.tolist()) * encoder.copies
    return () if {*terms} == {view} else terms
