"""Where a convolution's or a pooling's kernel lies on its input, one axis at a time."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from geomviz.core.arrays import Bools, Ints

Padding = Literal["same", "valid", "symmetric"]


@dataclass(frozen=True)
class Slide:
    """A kernel sliding along an axis of `length`, with padding `before` and `after` it."""

    length: int
    kernel: int
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0

    @property
    def span(self) -> int:
        """From the first tap to the last, both included."""
        return self.dilation * (self.kernel - 1) + 1

    @property
    def outputs(self) -> int:
        """0 if the kernel does not fit."""
        return max(0, (self.before + self.length + self.after - self.span) // self.stride + 1)

    @property
    def spare(self) -> int:
        """How much of the padded axis lies past the last window."""
        return self.before + self.length + self.after - (self.outputs - 1) * self.stride - self.span

    def padded(self, rule: Padding, amount: int | None = None) -> "Slide":
        """TensorFlow's VALID or SAME, or PyTorch's `amount` on both sides: by default half the kernel."""
        if rule == "same":
            last_start = (self.length - 1) // self.stride * self.stride
            total = max(0, last_start + self.span - self.length)
            return replace(self, before=total // 2, after=total - total // 2)
        each = 0 if rule == "valid" else (self.span - 1) // 2 if amount is None else amount
        return replace(self, before=each, after=each)

    def taps(self, outputs: Ints | int) -> Ints:
        """The input index under each tap, along a last axis. Padding lies below 0 and from `length` on."""
        first: Ints = np.asarray(outputs)[..., None] * self.stride - self.before
        return first + self.dilation * np.arange(self.kernel)

    def touched(self) -> Bools:
        """Which input elements reach any output."""
        padded = np.zeros(self.before + self.length + self.after, dtype=np.bool_)
        for tap in range(0, self.span, self.dilation):
            padded[tap :: self.stride][: self.outputs] = True
        return padded[self.before :][: self.length]
