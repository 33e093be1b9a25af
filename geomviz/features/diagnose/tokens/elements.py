"""Counts that transformers printed as tokens × hidden size."""

from dataclasses import replace

from geomviz.features.diagnose.tokens.message import Message

_HIDDEN_SIZES = (
    4096, 2048, 3584, 5120, 2560, 3072, 1536, 1024, 896, 8192, 7168, 6144, 5376, 3840, 2304, 4608, 1152,
    1280, 960, 768, 576,
)  # fmt: skip
"""Of the language models in common use, the commonest first."""
_MOST_TOKENS = 500_000


def in_tokens(message: Message, expected: int | None) -> tuple[Message, int]:
    """The message with such counts divided, and the hidden size, or 0 if they were tokens already."""
    if not message.maybe_elements:
        return message, 0
    prompt, features = (count.tokens for count in message.counts)
    fitting = [n for n in _HIDDEN_SIZES if features and features % n == 0]
    if expected and features % expected == 0 and (ratio := features // expected) % 64 == 0:
        fitting.append(ratio)  # a hidden size that is on no list
    fitting = [n for n in fitting if n >= 512 and 16 <= features // n != prompt]
    both = [n for n in fitting if prompt > _MOST_TOKENS and prompt % n == 0]
    if not both and (not fitting or features < 100_000 or features < 100 * prompt):
        return message, 0

    def misfit(hidden: int) -> tuple[bool, bool, float]:
        tokens = features // hidden
        gap = abs(tokens - prompt) / tokens if prompt > 8 and not both else 0
        nearness = gap if gap < 0.02 else 1 + (tokens < prompt)
        return tokens != expected, bool(expected and tokens % expected), nearness

    hidden = min(both or fitting, key=misfit)
    tokens = (prompt // hidden if both else prompt, features // hidden)
    counts = tuple(replace(count, tokens=n) for count, n in zip(message.counts, tokens, strict=True))
    return replace(message, counts=counts), hidden
