"""The two token counts in a runtime's error message."""

import math
import re
from dataclasses import dataclass

from geomviz.core.errors import InputError, quoted

MAX_MESSAGE_CHARACTERS = 1_000_000

_NUMBER = r"(?:\d{1,3}(?:,\d{3}){1,2}|\d{1,9})(?!\d)"
_WORDINGS = (
    # transformers
    r"tokens ?[:=] ?{prompt},? ?features ?[:=]? ?{features}",
    r"tokens \({prompt}\)[^()]{{0,80}}\({features}\)",
    r"ids=\[{prompt}[^\]]{{0,200}}\] and text=\[{features}",
    r"number of image tokens is {prompt} while the number of images? given to the model is (?P<features>)",
    # vLLM: the total follows a sum or a product, as in "7 x 256 = 1792"
    r"{features} (?:multimodal|image) tokens to {prompt} placeholder",
    # SGLang
    r"got {prompt} tokens in the text but {features} tokens",
    # llama.cpp
    r"expected output {prompt} tokens, got {features}",
    # PyTorch, where a runtime assigns the features unchecked
    r"value tensor of shape {feature_shape} cannot be broadcast to indexing result of shape {prompt_shape}",
)
_PATTERN_PARTS = {
    "prompt": f"(?P<prompt>{_NUMBER})",
    "features": rf"(?<!\d)(?P<features>{_NUMBER})",
    "prompt_shape": r"\[(?P<prompt>(?:\d{1,9}, ){1,2})\d+\]",
    "feature_shape": r"\[(?P<features>(?:\d{1,9}, ){1,2})\d+\]",
}
_PATTERNS = [re.compile(wording.format_map(_PATTERN_PARTS), re.IGNORECASE) for wording in _WORDINGS]


@dataclass(frozen=True)
class Count:
    tokens: int
    label: str = ""
    """Whose count it is, if the message says."""


def read_counts(message: str) -> tuple[Count, ...]:
    """One count from a bare number, or both from an error message, wherever it stands in a log."""
    if len(message) > MAX_MESSAGE_CHARACTERS:
        raise InputError("The error message is over a million characters long. Paste only its last lines.")
    text = " ".join(message.split())
    for pattern in _PATTERNS:
        if match := pattern.search(text):
            sides = (("prompt", "Placeholders"), ("features", "Features"))
            return tuple(Count(_value(match[key]), label) for key, label in sides if match[key])
    numbers = re.findall(rf"(?<![\w.,-]){_NUMBER}(?!\w|\.\d)", text)
    if len(numbers) not in (1, 2):
        raise InputError(
            f"Cannot find the token counts in {quoted(text)}. "
            "Give the count as a whole number from 0, or paste the line that holds both."
        )
    return tuple(Count(_value(number)) for number in numbers)


def _value(text: str) -> int:
    """A number with or without thousands separators, or the product of a shape's leading axes."""
    return math.prod(int(factor.replace(",", "")) for factor in text.split())
