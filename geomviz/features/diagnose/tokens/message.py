"""What a runtime's error message says: both counts, whose each is, the terms of a sum, and any limit."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from geomviz.core.errors import InputError, quoted

MAX_MESSAGE_CHARACTERS = 1_000_000
_MOST_TERMS = 10_000
_AFTERWORD = 300
"""How far past the counts a message's own advice is looked for, in characters."""

Unit = Literal["image", "video", "audio", "sequence", "unexpanded"]
"""What is counted: the tokens of a kind of input, whole sequences, or placeholders against images."""

_NUMBER = r"(?:\d{1,3}(?:,\d{3}){1,3}|\d{1,12})(?!\d)"
_WORDINGS = (
    # transformers
    r"tokens ?[:=] ?{prompt},? ?features ?[:=]? ?{features}",
    r"tokens \({prompt}\)[^()]{{0,80}}\({features}\)",
    r"ids=\[(?P<ids>{list})\] and text=\[(?P<texts>{list})\]",
    r"number of image tokens is {prompt} while the number of images? given to the model is (?P<images>\d+)",
    # vLLM: the total follows a sum or a product, as in "7 x 256 = 1792"
    r"(?:assign (?P<terms>{sum}) = )?{features} (?:multimodal|image) tokens to {prompt} placeholder",
    # SGLang
    r"got {prompt} tokens in the text but {features} tokens",
    # llama.cpp, which counts an image twice by two formulas of its own
    r"(?P<apart>expected) output {prompt} tokens, got {features}",
    # PyTorch and InternVL, where the features are assigned unchecked
    r"value tensor of shape \[{value}\] cannot be broadcast to indexing result of shape \[{target}\]",
    r"input_embeds\[selected\]\.shape=torch\.Size\(\[{target}\]\), "
    r"vit_embeds\.shape=torch\.Size\(\[{value}\]",
)
_PARTS = {
    "prompt": rf"(?:tensor\()?(?P<prompt>{_NUMBER})(?:, device='[\w:]+'\)|(?<=\d)\)(?=,))?",
    "features": rf"(?<![\d,])(?P<features>{_NUMBER})",
    "list": r"\d{1,12}(?:, ?\d{1,12})*+",
    "sum": r"\d{1,9}(?: [x+] \d{1,9})*+",
    "value": r"(?P<value>\d{1,9}(?:, \d{1,9}){1,3})",
    "target": r"(?P<target>\d{1,9}(?:, \d{1,9}){1,2})",
}
_PATTERNS = [re.compile(wording.format_map(_PARTS), re.IGNORECASE) for wording in _WORDINGS]
_LIMIT = re.compile(
    r"\b(max[_-](?:(?:seq|prompt|model)[_-])?len(?:gth)?|model_max_length|cutoff_len|chunked[_-]prefill[_-]size"
    r"|max[_-]num[_-]batched[_-]tokens)['\"]? ?[=: ] ?(\d{2,7})\b"
)


@dataclass(frozen=True)
class Count:
    tokens: int
    label: str = ""
    """Whose count it is, if the message says."""


@dataclass(frozen=True)
class Message:
    counts: tuple[Count, ...]
    text: str
    """The part of a log that says all of this."""
    sided: bool = False
    """Whether `counts` are the prompt's and then the encoder's, both from one processor's output."""
    terms: tuple[int, ...] = ()
    """The features of each image or view, where it lists them."""
    unit: Unit = "image"
    blames_length: bool = False
    limits: Mapping[str, int] = field(default_factory=dict)
    """Limits on the prompt's length that the log states, by name."""
    maybe_elements: bool = False
    """Whether a count may be tokens × hidden size, as some versions of transformers print it."""


def read_message(log: str) -> Message:
    """A bare number, or a message, wherever it stands in a log."""
    if len(log) > MAX_MESSAGE_CHARACTERS:
        raise InputError("The error message is over a million characters long. Paste only its last lines.")
    text = " ".join(log.split())
    if match := next(filter(None, (pattern.search(text) for pattern in _PATTERNS)), None):
        limits = {name: int(value) for name, value in _LIMIT.findall(text)}
        before, after = text[max(match.start() - 70, 0) : match.start()], text[match.end() :][:_AFTERWORD]
        message = _read(match.groupdict(), text=before + match[0] + after)
        other = re.search(r"\b(video|audio)\b(?!.*\bimage\b)", before.rpartition("Error")[2], re.IGNORECASE)
        return replace(
            message,
            text=" ".join([message.text, *(f"{name}={value}" for name, value in limits.items())]),
            unit=("video" if other[1].lower() == "video" else "audio") if other else message.unit,
            blames_length=message.blames_length or bool(re.search("due to `?trunc|raising `?chunked", after)),
            limits=limits,
        )
    numbers = re.findall(rf"(?<![\w.,-]){_NUMBER}(?!\w|\.\d)", text)
    if len(numbers) not in (1, 2):
        raise InputError(
            f"Cannot find the token counts in {quoted(text)}. "
            "Give the count as a whole number from 0, or paste the line that holds both."
        )
    return Message(tuple(Count(_value(number)) for number in numbers), " ".join(numbers))


def _read(parts: Mapping[str, str | None], text: str) -> Message:
    def sides(prompt: int, features: int, labels: str = "Placeholders Features") -> Message:
        return Message(tuple(map(Count, (prompt, features), labels.split())), text, sided=True)

    if ids := parts.get("ids"):  # one count for each prompt of a batch, after tokenising and before
        pairs = list(zip(_values(ids), _values(parts["texts"]), strict=False))
        found = sides(*next((pair for pair in pairs if pair[0] != pair[1]), pairs[0]))
        return replace(found, blames_length=True)
    if parts.get("value"):
        value, target = _values(parts["value"]), _values(parts["target"])
        if value[:-1] == target[:-1] and value[-1] != target[-1]:  # positions, with a row for each axis
            return replace(sides(target[-1], value[-1], "Prompt Positions"), unit="sequence")
        found = sides(math.prod(target[:-1]), math.prod(value[:-1]))
        return replace(found, terms=_terms([value[:-1]]) if value[2:] else ())
    prompt = _value(parts["prompt"])
    if parts.get("images"):
        return replace(sides(prompt, _value(parts["images"]), "Placeholders Images"), unit="unexpanded")
    found = replace(sides(prompt, _value(parts["features"])), sided=not parts.get("apart"))
    if "terms" not in parts:
        return replace(found, maybe_elements=found.sided)
    terms = _terms([_values(term) for term in (parts["terms"] or "0").split("+")])
    return replace(found, terms=terms if sum(terms) == found.counts[1].tokens else ())


def _terms(shapes: list[list[int]]) -> tuple[int, ...]:
    """7 × 256 is seven terms."""
    if sum(math.prod(shape[:-1]) for shape in shapes) > _MOST_TERMS:
        return ()
    return tuple(shape[-1] for shape in shapes for _ in range(math.prod(shape[:-1])) if shape[-1])


def _values(text: str | None) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text or "")]


def _value(text: str | None) -> int:
    """A number with or without thousands separators."""
    return int((text or "0").replace(",", "")[:18])
