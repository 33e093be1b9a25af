"""Pixels that are in the right place, and whose values are a function of the reference's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.words import number
from geomviz.differences.account import Account
from geomviz.differences.symptoms.pictures import COLOURS, Pictures, Symptom, Weight, constant, planes_text
from geomviz.measuring.gaps import ROUNDING

_SAMPLES = 30_000
_TIGHT = 0.1
"""Of a channel's spread: what a function may leave unexplained."""
_MOST_LEFT = 0.5
"""Of the difference: what a mix of channels may leave."""
_LEAST_BIN = 10
_COARSEST = 8
"""Levels to a step, of integers that still hold a picture."""
_LUMA = np.array([0.299, 0.587, 0.114])


def quantised(reference: Account, wanted: NDArray[Any], got: NDArray[Any]) -> Symptom | None:
    """The reference's floats as integers, with one scale and zero point. Plain pixels are not that."""
    if wanted.dtype.kind != "f" or got.dtype.kind == "f":
        return None
    places = np.random.default_rng(0).integers(0, wanted.size, _SAMPLES)
    real, stored = (tensor.flat[places].astype(np.float64) for tensor in (wanted, got))
    free = (stored > stored.min()) & (stored < stored.max()) & np.isfinite(real)  # the rest may be saturated
    if len(np.unique(real[free])) < _LEAST_BIN:
        return None
    (steps, zero), level = np.polyfit(real[free], stored[free], 1), reference.level
    misses = np.abs((real * steps + zero).clip(stored.min(), stored.max()) - stored)
    if not (steps * level * _COARSEST > 1 and misses.max() <= 1 + ROUNDING * level * steps):
        return None
    ends = np.array([[0], [255]])
    if np.allclose((ends * reference.gain + reference.offset) * steps + zero, ends, 0, 1.5):
        return None
    text = (
        f"The values are {got.dtype}, where the reference's are {reference.dtype}. They are the reference's, "
        f"quantised with a scale of about {1 / steps:.3g} and a zero point of {round(zero)}."
    )
    return Symptom("dtype", text, Weight.SURE)


def related(view: Pictures) -> Symptom | None:
    if not view.bad[view.inside].any():
        return None
    if wrapped := _wrapped(view):
        return wrapped
    random, (rows, columns) = np.random.default_rng(0), view.inside
    places = tuple(random.integers(part.start, part.stop, _SAMPLES) for part in (rows, columns))
    wanted, got = (levels[places].astype(np.float64) for levels in (view.wanted, view.got))
    if not (np.isfinite(wanted).all() and np.isfinite(got).all()) or wanted.std(axis=0).min() < 2:
        return None
    turns = (places[0] * view.bad.shape[1] + places[1]) % 3
    found = _mixed(wanted, got) or _curved(wanted, got)
    return found or _by_turns(wanted, got, turns) or _in_chroma(got - wanted)


def _by_turns(wanted: Floats, got: Floats, turns: Ints) -> Symptom | None:
    """No one line gives a channel, but one for each of three places does."""

    def left(some: Bools) -> float:
        x, y = wanted[some, 0], got[some, 0]
        return float((np.polyval(np.polyfit(x, y, 1), x) - y).std()) if some.any() and np.ptp(x) else np.inf

    if not left(turns >= 0) > max(1, *(3 * left(turns == n) for n in range(3))):
        return None
    text = "The picture is in place, but within a channel three normalisations take turns."
    return Symptom("normalisation", f"{text} Look at how the mean and the deviation are indexed.")


def _wrapped(view: Pictures) -> Symptom | None:
    """Nearly all that is wrong lies where the reference is black or white, and is at the other end."""
    wanted, gaps = view.wanted[view.bad], np.abs(view.got - view.wanted)[view.bad]
    flipped = (np.abs(wanted - 127.5) > 127.5 - ROUNDING) & (gaps > 192)
    if flipped.sum() < max(0.8 * np.count_nonzero(gaps > 64), _LEAST_BIN) or view.bad.mean() > 0.2:
        return None
    text = "Some of the darkest or brightest values are at the other end of the range."
    return Symptom("values", f"{text} Look for a filter's overshoot that is cast to a byte, and not clipped.")


def _mixed(wanted: Floats, got: Floats) -> Symptom | None:
    """Each channel as a sum of the reference's three."""
    one, other = (levels - levels.mean(axis=0) for levels in (wanted, got))
    matrix = np.linalg.lstsq(one, other)[0].T
    if ((other - one @ matrix.T).std(axis=0) > _TIGHT * other.std(axis=0) + 1e-3).any():
        return None
    if (other - one @ matrix.T).std() > _MOST_LEFT * (other - one).std() + 1:
        return None  # a blur, too, is a little nearer to some mix than to none
    shares = np.nan_to_num(np.abs(matrix) / np.abs(matrix).sum(axis=1, keepdims=True))
    is_flat = np.ptp(got, axis=0) == 0
    if is_flat.all() or (not is_flat.any() and (shares.diagonal() > 0.97).all()):
        return None
    if (is_flat | (shares.max(axis=1) > 0.97)).all():
        held = [
            f"one level ({constant(got[:, [n]].round(1))})" if is_flat[n] else COLOURS[shares[n].argmax()]
            for n in range(3)
        ]
        text = f"{planes_text(held)}."
        return Symptom("channel-order", text, Weight.LIKELY if set(held) == set(COLOURS) else Weight.SURE)
    if np.ptp(shares, axis=0).max() < 0.03:
        return Symptom("channel-order", "The picture is grey: its three channels hold the same mix.")
    worst = int(shares.diagonal().argmin())
    terms = " ".join(f"{weight:+.2f} {name}" for weight, name in zip(matrix[worst], COLOURS, strict=True))
    text = f"The channels are mixed: {COLOURS[worst]} follows {terms.lstrip('+')} of the reference's."
    return Symptom("values", f"{text} Look for a colour profile, or a YUV matrix.")


def _curved(wanted: Floats, got: Floats) -> Symptom | None:
    """Each channel as a curve of the reference's own."""
    curves = [_curve(wanted[:, n], got[:, n]) for n in range(3)]
    if any(len(levels) < _LEAST_BIN for levels, _ in curves):
        return None
    left = np.abs(got - np.stack([np.interp(wanted[:, n], *curves[n]) for n in range(3)], axis=1))
    bad = (gaps := np.abs(got - wanted)) > ROUNDING
    if bad.sum() < 100 or np.median(left[bad]) > 0.25 * np.median(gaps[bad]):
        return None
    if (np.median(left, axis=0) > _TIGHT * got.std(axis=0) + 1e-3).any():
        return None
    lines = [np.polyfit(*curve, 1) for curve in curves]
    bends = [
        np.abs(np.polyval(line, levels) - values).max() / max(abs(line[0]), 1e-9)
        for line, (levels, values) in zip(lines, curves, strict=True)
    ]
    if max(bends) <= 1.5:
        if any(left[:, n].mean() > 0.75 * max(abs(lines[n][0]), 1e-6) for n in range(3)):
            return None
        n = int(gaps.mean(axis=0).argmax())
        text = (
            f"The picture is in place, and its values are scaled: in levels of {COLOURS[n]}, they are "
            f"{lines[n][0]:.4g} times the reference's {'plus' if lines[n][1] > 0 else 'minus'} "
            f"{abs(lines[n][1]):.4g} on this image."
        )
        return Symptom("normalisation", text)
    n = int(np.argmax(bends))
    return Symptom("values", f"The picture is in place, and {_bend_text(COLOURS[n], *curves[n])}")


def _curve(wanted: Floats, got: Floats) -> tuple[Floats, Floats]:
    """The usual value for each level that is common."""
    levels = np.rint(wanted)
    kinds, starts, counts = np.unique(np.sort(levels), return_index=True, return_counts=True)
    common = counts >= _LEAST_BIN
    return kinds[common], got[np.lexsort((got, levels))][(starts + counts // 2)[common]]


def _bend_text(colour: str, levels: Floats, values: Floats) -> str:
    gaps = values - levels
    right = np.abs(gaps) <= 1.5
    if right.any() and not right.all():
        if (np.abs(np.abs(gaps[~right]) - 256) <= ROUNDING).mean() > 0.8:
            first, last = levels[~right][[0, -1]]
            advice = "Look for bytes that are read as signed, or that wrap round."
            return f"levels from {number(first)} to {number(last)} are off by 256. {advice}"
        low, high = values.min(), values.max()
        if np.allclose(levels.clip(low, high), values, 0, 1.5):
            ends = [f"below {number(low, 0)}"] * int(gaps[0] > 1.5) + [f"above {number(high, 0)}"] * int(
                gaps[-1] < -1.5
            )
            return f"its values are clamped: no level of {colour} is {' or '.join(ends)}."
    marks = np.linspace(0, len(levels) - 1, 3).astype(int)
    pairs = ", ".join(f"{levels[n]:.0f} becomes {values[n]:.0f}" for n in marks.tolist())
    return f"its tones follow a curve: in levels of {colour}, {pairs}. Look for a gamma, or a table."


def _in_chroma(gaps: Floats) -> Symptom | None:
    if np.sqrt(np.square(gaps @ _LUMA).mean()) < 0.35 * np.sqrt(np.square(gaps).mean()) > 0.2:
        text = "The brightness is nearly right, and the colours are not."
        return Symptom(
            "values", f"{text} Look for a pass through YUV 4:2:0, such as a camera's frame or a JPEG."
        )
    return None
