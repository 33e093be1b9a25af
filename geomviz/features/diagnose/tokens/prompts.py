"""Causes that the two counts show by themselves, with no image: most lie in the prompt.

Each yields how often it would give exactly this many placeholders: how common it is, shared among all the
counts that it could give. So a cut, which can leave any number, is strong only just under a usual limit.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from geomviz.core.errors import InputError
from geomviz.core.settings import as_text
from geomviz.core.words import count
from geomviz.features.diagnose.tokens.breakdown import TokenBreakdown
from geomviz.features.diagnose.tokens.causes import Cause
from geomviz.features.diagnose.tokens.message import Message
from geomviz.features.diagnose.tokens.search import merged_patches
from geomviz.recipes.recipe import Recipe

PROBES = ((1280, 720), (500, 900), (224, 224), (3000, 2400))
_LIMITS = (*(2**n for n in range(7, 18)), 384, 768, 1536, 3072, 1000, 2000, 4000, 8000)
_MOST_TEXT = 200
"""Tokens of text before an image, beyond which a limit is no better evidence than any other number."""
_MOST_IMAGES = 256


@dataclass(frozen=True)
class Counts:
    placeholders: int
    features: int
    images: tuple[int, ...]
    """The features of each image, where those are known."""
    view: int
    """The tokens of one view, for a model whose every count is a multiple of that. Otherwise 0."""

    @property
    def gap(self) -> int:
        return self.placeholders - self.features

    def cause(self, text: str, often: float, doubt: str = "") -> Cause:
        return Cause(text, self.placeholders, often, doubt=doubt)


def prompt_causes(counts: Counts, message: Message) -> Iterator[Cause]:
    noun = message.unit if message.unit in ("video", "audio") else "image"
    if not counts.features:
        yield counts.cause(f"No {noun} was passed, though the prompt has placeholders for one.", 1)
    elif not counts.placeholders:
        remedy = f"Apply the chat template to a message with the {noun}, and see that no limit cuts it off."
        yield counts.cause(f"The prompt has no {noun} placeholder. {remedy}", 3)
    else:
        yield from _whole_images(counts) if message.unit == "image" else ()
        yield from _cut(counts, message) if counts.gap < 0 else _stray(counts, noun)
        yield from _expanded_twice(counts)


def unexpanded_cause(placeholders: int, images: int, each: int | None) -> Cause:
    """For a model that expands one placeholder an image by itself. `each` is an image's tokens, if known."""
    if placeholders == images * (each or 0) > 0 or placeholders >= 32 * images > 0:
        text = (
            "The processor has expanded the placeholders, but this model's code expects one for each image."
        )
        return Cause(f"{text} Use a processor and a model of the same version.", placeholders, 1)
    has = count(placeholders, "image placeholder") if placeholders else "no image placeholder"
    return Cause(
        f"The prompt has {has} for {count(images, 'image')}. Give each exactly one.", placeholders, 1
    )


def _cut(counts: Counts, message: Message) -> Iterator[Cause]:
    left, whole = counts.placeholders, counts.features
    near = [(1.0, value, f"{name} of {value:,}") for name, value in message.limits.items()]
    near += [(0.3 if n & (n - 1) == 0 else 0.05, n, f"a limit of {n:,} tokens") for n in _LIMITS]
    fits = [(share * _text_before(limit - left), name) for share, limit, name in near]
    often, limit = max(fits)
    what = f"{left:,} of {whole:,} " + ("tokens" if message.unit == "sequence" else "placeholders")
    if len(counts.images) > 1:
        what += f" for {count(len(counts.images), 'image')}"
    named = often > 0.3 / whole
    text = (
        f"The prompt was cut: {what} are left, {whole - left:,} too few{f', which fits {limit}' * named}. "
        "Turn truncation off, or raise max_length, the context length or the prefill chunk above "
        f"{whole:,} plus the text."
    )
    if message.blames_length or message.unit == "sequence":
        yield counts.cause(text, 10)
    else:
        doubt = "A cut can leave any smaller count, so the counts do not prove it. If it is the cause, the "
        doubt += "length of the prompt's ids equals one of your limits."
        yield counts.cause(text, 0.3 * often + 0.3 / whole, doubt * (not named))


def _text_before(tokens: int) -> float:
    """How often so many tokens share a limit with the placeholders."""
    return 0.2 * (tokens == 0) + 0.02 * math.exp(-tokens / 40) if 0 <= tokens <= _MOST_TEXT else 0.0


def _stray(counts: Counts, noun: str) -> Iterator[Cause]:
    text = (
        f"The prompt has {count(counts.gap, 'stray placeholder')}, beyond the {counts.features:,} that have "
        f"features. Look for the {noun} token in text that was typed or generated, such as a question, an "
        "earlier reply or a rollout, and remove it."
    )
    if counts.gap < counts.features:
        yield counts.cause(text, 0.06 / counts.gap**1.5)


def _expanded_twice(counts: Counts) -> Iterator[Cause]:
    """A second pass expands either the first placeholder of each image, or every one."""
    images = counts.images or (counts.features,)
    firsts = counts.features - counts.gap == len(images)
    if counts.gap > 1 and (firsts or counts.placeholders == sum(n * n for n in images)):
        how = "one placeholder of each image" if firsts else "every placeholder"
        text = f"The prompt was expanded twice: {how} became a whole image's again. Pass the prompt as it was"
        yield counts.cause(f"{text} before the processor, with one placeholder for each image.", 0.03)


def _whole_images(counts: Counts) -> Iterator[Cause]:
    """The sides disagree on how many images or views there are."""
    have, whole, images, view = counts.placeholders, counts.features, counts.images, counts.view
    views = whole // view if view and whole % view == 0 else 0
    if have in (1, len(images), views) or (not images and have <= 8 and 16 * have <= whole):
        text = (
            f"The prompt's {'placeholder was' if have == 1 else f'{have} placeholders were'} never expanded"
        )
        yield counts.cause(f"{text}. Tokenise it with the processor, and not the tokenizer alone.", 3 / have)
    remedy = "Give each image one placeholder, and pass both through one call of the processor."
    if have % whole == 0 and (times := have // whole) <= _MOST_IMAGES:
        text = f"The number of images in the prompt is {times} times the number encoded"
        yield counts.cause(
            f"{text}: its {have:,} placeholders are {times} × {whole:,}. {remedy}", 0.8 / times**3
        )
    elif len(images) > 1 and (some := _number_that_give(have, images)):
        text = f"The sides disagree on the number of images: the prompt has placeholders for {some}, and"
        yield counts.cause(
            f"{text} {len(images)} images were encoded. {remedy}", 0.2 / math.sqrt(len(images))
        )
    elif views and have % view == 0:
        text = (
            f"The prompt has placeholders for {count(have // view, 'view')} of {view}, while "
            f"{count(views, 'view')} {'was' if views == 1 else 'were'} encoded. Let the processor expand "
            "each placeholder, with the images and the tiling that the encoder gets."
        )
        yield counts.cause(text, 0.06 if have == view else 0.1 / max(views, have // view))
    elif not images and (each := math.gcd(have, whole)) >= max(16, max(have, whole) / 16):
        text = (
            f"The sides disagree on the number of images: the prompt has placeholders for {have // each}, and"
        )
        encoded = f"{whole // each} images of {each:,} were encoded"
        yield counts.cause(f"{text} {encoded}. {remedy}", 0.05 * each**2 / (have * whole))


def _number_that_give(tokens: int, images: tuple[int, ...]) -> int:
    """How many of the images have so many tokens: the first few, the last few, one, or one more or less."""
    for order in (images, images[::-1]):
        if tokens in (sums := list(accumulate(order + order))):
            return sums.index(tokens) + 1
    gap = tokens - sum(images)
    return 1 if tokens in images else len(images) + (1 if gap > 0 else -1) if abs(gap) in images else 0


def counting_causes(counts: Counts, recipe: Recipe) -> Iterator[Cause]:
    """Other ways of counting that would show at any size, for when the size is not known."""
    if not (counts.placeholders and counts.features and recipe.sweeps):
        return
    plan, (less, more) = recipe.plan(PROBES[:1]), sorted((counts.placeholders, counts.features))
    own, patches = TokenBreakdown.of(plan), merged_patches(recipe, plan)
    side = "prompt" if counts.gap > 0 else "encoder"
    if patches > 1 and more == patches * less:
        yield counts.cause(f"The {side} counts patches before each {patches} merge into one token.", 0.01)
    if own.each == 1 and own.tokens == own.rows * own.columns and len(counts.images) < 2:
        rows, (columns, spare) = more - less, divmod(less, more - less)
        if not spare and 1 / 3 <= columns / rows <= 3:
            text = (
                f"The {side} counts one separator for each of {rows} rows, or one column more, if the image"
            )
            yield counts.cause(f"{text} is {rows} rows × {columns} columns of tokens.", 0.001)
    yield from _constant_offsets(counts, recipe)


def _constant_offsets(counts: Counts, recipe: Recipe) -> Iterator[Cause]:
    """Keys that only the prompt's side reads, and that move the count of every image alike."""
    ours = recipe.plan(PROBES).tokens
    for key in recipe.config.processor_keys:
        value, choices = recipe.settings[key], recipe.declared[key].choices
        for other in choices or ((value - 1, value + 1) if type(value) is int else ()):
            try:
                offsets = np.unique(recipe.with_settings(**{key: other}).plan(PROBES).tokens - ours)
            except InputError:
                continue
            images, spare = divmod(counts.gap, int(offsets[0]) or counts.gap * 2)
            fits = (
                images == len(counts.images) if counts.images else 1 <= images <= counts.features / min(ours)
            )
            if len(offsets) == 1 and not spare and fits:
                each = f"{abs(offsets[0])} {'more' if counts.gap > 0 else 'less'}"
                text = f"The setting {key} is {as_text(other)}, not {as_text(value)}, which gives {each} "
                text += f"for each of {images} images." if images > 1 else "for an image of any size."
                yield counts.cause(text, 0.1 / images**2)
