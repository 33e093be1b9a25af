"""Floats that went through a narrower type on their way, which the tensor's own type does not show."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.differences.difference import Difference, levels_text
from geomviz.measuring.gaps import COARSE_TYPES, ROUNDING
from geomviz.measuring.patterns import Size
from geomviz.pixels.output import to_bfloat16

_Cast = Callable[[NDArray[Any]], NDArray[Any]]
_HALVES: dict[str, _Cast] = {"bfloat16": to_bfloat16, "float16": lambda values: values.astype(np.float16)}
_SAMPLES = 20_000
_LEAST_STEPS = 8


def narrowing(wanted: NDArray[Any], got: NDArray[Any], level: float, size: Size) -> Difference | None:
    """Of two tensors with as many values. `level` is what one step of an 8-bit pixel is worth."""
    wanted, got = _sampled(wanted, got)

    def went_through(cast: _Cast) -> bool:
        with np.errstate(all="ignore"):
            narrow = cast(wanted)
            changed = narrow != wanted
            is_narrow = np.array_equal(cast(got), got)
        return bool(is_narrow and changed.any() and (narrow == got)[changed].mean() > 0.9)

    if level < 0.5 and any(map(went_through, (np.floor, np.trunc, np.rint))):
        text = "The values have lost their fractions: look for an integer division, or an integer buffer."
        return Difference("normalisation", text, size)
    if name := next(
        (name for name, cast in _HALVES.items() if went_through(cast)), half_type(wanted, got, level)
    ):
        return Difference("dtype", f"The values were rounded to {name}, and the reference's were not.", size)
    step, is_8_bit = _step(got), len(np.unique(wanted)) <= 3 * 256
    is_coarser = step > max(1.01 * _step(wanted), 0 if is_8_bit else 1.5 * level)
    if is_coarser and np.abs(got - wanted).max() <= 1.01 * step:
        steps = f"steps of {step:.4g}, which is {levels_text(step / level)} of 255"
        return Difference("dtype", f"The values are quantised, in {steps}.", size)
    return None


def half_type(wanted: NDArray[Any], got: NDArray[Any], level: float) -> str | None:
    """The 16-bit type that holds `got`, as after arithmetic in it. Bytes, which any holds, do not count."""
    wanted, got = _sampled(wanted, got)
    with np.errstate(all="ignore"):
        for name, cast in _HALVES.items():
            if np.array_equal(cast(got), got) and (cast(wanted) != wanted).mean() > 0.2:
                is_near = np.abs(got - wanted).max() <= (ROUNDING + COARSE_TYPES[name]) * level
                return name if is_near and len(np.unique(got)) > 4 * _LEAST_STEPS and not _step(got) else None
    return None


def _sampled(wanted: NDArray[Any], got: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    places = np.random.default_rng(0).integers(0, wanted.size, _SAMPLES)
    return wanted.flat[places].astype(np.float32), got.flat[places].astype(np.float32)


def _step(values: NDArray[Any]) -> float:
    """Of the even scale on which all these lie; 0 if there is none."""
    kinds = np.unique(values).astype(np.float64)
    if len(kinds) < _LEAST_STEPS or not np.isfinite(kinds).all():
        return 0
    steps = np.diff(kinds)
    counts = steps / steps.min()
    is_even = np.allclose(counts, np.rint(counts), 0, 0.01) and np.median(counts) < 1.5
    return float(steps.min()) if is_even else 0
