"""Floats that went through a narrower type on their way, which the tensor's own type does not show."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.differences.difference import Difference
from geomviz.measuring.patterns import Size
from geomviz.pixels.output import to_bfloat16

_Cast = Callable[[NDArray[Any]], NDArray[Any]]
_HALVES: dict[str, _Cast] = {"bfloat16": to_bfloat16, "float16": lambda values: values.astype(np.float16)}
_SAMPLES = 20_000


def narrowing(wanted: NDArray[Any], got: NDArray[Any], level: float, size: Size) -> Difference | None:
    """Of two tensors with as many values. `level` is what one step of an 8-bit pixel is worth."""
    places = np.random.default_rng(0).integers(0, wanted.size, _SAMPLES)
    wanted, got = wanted.ravel()[places].astype(np.float32), got.ravel()[places].astype(np.float32)

    def went_through(cast: _Cast) -> bool:
        with np.errstate(all="ignore"):
            narrow = cast(wanted)
            changed = narrow != wanted
            is_narrow = np.array_equal(cast(got), got)
        return bool(is_narrow and changed.any() and (narrow == got)[changed].mean() > 0.9)

    if level < 0.5 and any(map(went_through, (np.floor, np.trunc, np.rint))):
        text = "The values have lost their fractions: look for an integer division, or an integer buffer."
        return Difference("normalisation", text, size)
    for name, cast in _HALVES.items():
        if went_through(cast):
            return Difference(
                "dtype", f"The values were rounded to {name}, and the reference's were not.", size
            )
    return None
