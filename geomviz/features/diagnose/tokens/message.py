"""What a runtime's error message says: both counts, whose each is, the terms of a sum, and any limit."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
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
    r"tokens ?[:=] ?{prompt},? ?features ?[:=]? ?(?:{features}|torch\.Size\(\[{value}\])",
    r"tokens \({prompt}\)[^()]{{0,80}}\({features}\)",
    r"ids=\[(?P<ids>{list})\] and text=\[(?P<texts>{list})\]",
    r"number of image tokens is {prompt} while the number of images? given to the model is (?P<images>\d+)",
    r"images in the text \[(?P<marks>{list})\] and images \[(?P<given>{list})\]",
    # vLLM: the total follows a sum or a product, as in "7 x 256 = 1792"
    r"(?:assign (?P<terms>{sum}) = )?{features} (?:multimodal|image) tokens to {prompt} placeholder",
    r"to (?P<images>\d{{1,9}}) \w+ items, but \w+ found {prompt} prompt",
    # llama.cpp, which counts an image twice by two formulas of its own
    r"(?P<apart>expected) output {prompt} tokens, got {features}",
    # PyTorch and InternVL, where the features are assigned unchecked
    r"value tensor of shape \[{value}\] cannot be broadcast to indexing result of shape \[{target}\]",
    r"input_embeds\[selected\]\.shape=torch\.Size\(\[{target}\]\), "
    r"vit_embeds\.shape=torch\.Size\(\[{value}\]",
)
_PARTS = {
    "prompt": rf"(?P<prompt>{_NUMBER})",
    "features": rf"(?<![\d,])(?P<features>{_NUMBER})",
    "list": r"\d{1,12}(?:, ?\d{1,12})*+",
    "sum": r"\d{1,9}(?: [x+] \d{1,9})*+",
    "value": r"(?P<value>\d{1,9}(?:, \d{1,9}){1,3})",
    "target": r"(?P<target>\d{1,9}(?:, \d{1,9}){1,2})",
}
_PATTERNS = [re.compile(wording.format_map(_PARTS), re.IGNORECASE) for wording in _WORDINGS]
_TENSOR = re.compile(r"tensor\(\[?(\d+)\]?(?:, device='[\w:]+')?\)")
_COUNT = re.compile(rf"(?<![\w.,/-])(?<!\bline )(?<!dimension )(?<!\d:)(?<!\.py:){_NUMBER}(?!\w|[.:/-]\d)")
_SENTENCE_END = re.compile(r"[.!] |Error\b|['\"], ['\"]|\d\]:? ")
_CLAUSE_END = re.compile(
    r"[,;]|!=|\b(?:but|and|while|whereas|to|for|vs|with|than|should|must|\w*match\w*)\b", re.IGNORECASE
)
_ROLES = {
    "features": r"feature|embed|encoder|(?:vision|visual|multimodal) (?:tok|tow|out)|pixel_values",
    "prompt": r"placeholder|token|text|prompt|slot",
    "images": r"\bimages?\b",
}
"""Whose count a clause gives: the first of these that it has a word of."""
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
    log = _TENSOR.sub(r"\1", log)
    text = " ".join(log.split())
    known = ((match[0], match.groupdict()) for pattern in _PATTERNS if (match := pattern.search(text)))
    if found := next(chain(known, _by_their_words(log), _by_their_words(text)), None):
        said = found[0]
        before, _, after = text.partition(said.strip())
        before, after = before[-70:], after[:_AFTERWORD]
        limits = {name: int(value) for name, value in _LIMIT.findall(text)}
        message = _read(found[1], text=before + said + after)
        other = re.search(
            r"\b(video|audio)\b(?!.*\bimage\b)", before.rpartition("Error")[2] + said, re.IGNORECASE
        )
        return replace(
            message,
            text=" ".join([message.text, *(f"{name}={value}" for name, value in limits.items())]),
            unit=("video" if other[1].lower() == "video" else "audio") if other else message.unit,
            blames_length=message.blames_length or bool(re.search("due to `?trunc|raising `?chunked", after)),
            limits=limits,
        )
    lines = [line for line in log.splitlines() if _COUNT.search(line)]
    numbers = _COUNT.findall(text)
    on_topic = len(text) <= 80 or all(re.search("token|feature|match", one, re.IGNORECASE) for one in lines)
    if len(numbers) not in (1, 2) or not on_topic:
        raise InputError(
            f"Cannot find the token counts in {quoted(text)}. "
            "Give the count as a whole number from 0, or paste the line that holds both."
        )
    return Message(tuple(Count(_value(number)) for number in numbers), " ".join(" ".join(lines).split()))


def _by_their_words(log: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Sentences of any wording that hold two numbers, with words beside each that say whose it is.

    Each comes on a line of its own, so that it is found again in `Message.text`.
    """
    for sentence in (one for line in log.splitlines() for one in _SENTENCE_END.split(line)):
        if len(numbers := _COUNT.findall(sentence)) == 2:
            head, middle, tail = map(_CLAUSE_END.split, _COUNT.split(sentence))
            roles = [
                next((role for role, words in _ROLES.items() if re.search(words, clause, re.IGNORECASE)), "")
                for clause in (f"{head[-1]} {middle[0]}", f"{middle[-1]} {tail[0]}")
            ]
            if middle[1:] and {*roles} in ({"prompt", "features"}, {"prompt", "images"}):
                yield f"\n{' '.join(sentence.split())}\n", dict(zip(roles, numbers, strict=True))


def _read(parts: Mapping[str, str | None], text: str) -> Message:
    def sides(prompt: int, features: int, labels: str = "Placeholders Features") -> Message:
        return Message(tuple(map(Count, (prompt, features), labels.split())), text, sided=True)

    def first_unlike(ours: str, theirs: str) -> tuple[int, int]:
        """Of lists with a count for each prompt of a batch."""
        pairs = list(zip_longest(_values(parts[ours]), _values(parts[theirs]), fillvalue=0))
        return next((pair for pair in pairs if pair[0] != pair[1]), pairs[0])

    if parts.get("ids"):  # after tokenising and before
        return replace(sides(*first_unlike("ids", "texts")), blames_length=True)
    if parts.get("marks"):
        return replace(sides(*first_unlike("marks", "given"), "Placeholders Images"), unit="unexpanded")
    if parts.get("value"):
        value = _values(parts["value"])
        target = _values(parts.get("target")) or [_value(parts["prompt"]), value[-1]]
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
