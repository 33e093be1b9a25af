"""The element type, from a few rows of bytes."""

import numpy as np

from geomviz.core.arrays import Bytes
from geomviz.features.diagnose.tensor.hints import Hints
from geomviz.features.diagnose.tensor.storage.strided import DType, StridedView, plausible

_HOPELESS = 14
"""Points behind the likeliest type."""


def dtype_evidence(view: StridedView, hints: Hints) -> dict[DType, float]:
    """Points for each type that a strided view of bytes may hold."""
    rows = view.spread(0, view.rows - 1)
    points = _from_bytes(view.left(view.values(rows)), view.left(view.values(rows + 1)))
    if hints.chosen.dtype:
        named = (dtype for dtype in points if dtype.name == hints.chosen.dtype)
        return {max(named, key=points.__getitem__): 0.0}
    if (claimed := hints.claimed_dtype) is not None:
        # Bytes are often saved as uint8 whatever they hold. A wider type is rarely declared in error.
        points.setdefault(claimed, 0)
        for dtype in points.keys() & {claimed, claimed.newbyteorder()}:
            points[dtype] += 5 if claimed.itemsize == 1 else 18 + 2 * (dtype == claimed != claimed.name)
    return {dtype: value for dtype, value in points.items() if value > max(points.values()) - _HOPELESS}


def _from_bytes(rows: Bytes, below: Bytes) -> dict[DType, float]:
    """Given some rows, and the row below each."""
    floats: dict[str, float] = {}
    # The upper half of a float is much like a float itself, so the widest that fits is taken.
    for size in (8, 4, 2):
        wider = max(floats.values(), default=0)
        little, big = (_float_likeness(rows, below, np.dtype(f"{end}f{size}")) for end in "<>")
        floats |= {f"<f{size}": little * (1 - wider), f">f{size}": big * (1 - max(wider, little))}
    signed, integer = _signedness(rows, below), 1 - max(floats.values())
    points = {name: 20 * (likeness - 1) - 2 * name.startswith(">") for name, likeness in floats.items()}
    points |= {"uint8": 20 * (integer - 1) - max(signed, 0), "int8": 20 * (integer - 1) + min(signed, 0) - 1}
    return {np.dtype(name): value for name, value in points.items()}


def _float_likeness(rows: Bytes, below: Bytes, dtype: DType) -> float:
    """From 0 to 1. Floats are of a plausible size, and their last byte is unlike their other bytes."""
    whole = rows.shape[1] // dtype.itemsize * dtype.itemsize
    words, under = (part[:, :whole].reshape(-1, dtype.itemsize) for part in (rows, below))
    if dtype.byteorder == ">":
        words, under, dtype = words[:, ::-1], under[:, ::-1], dtype.newbyteorder()
    # Blank areas say little. Garbage is left out by its last byte, which is unlike that of the row below.
    steady = np.abs((words - under).view(np.int8).astype(np.int16)) <= 2
    telling = steady[:, -1] & (words != under).any(axis=1) & words.any(axis=1)
    words, steady = np.ascontiguousarray(words[telling]), steady[telling]
    sane = plausible(words.view(dtype)[:, 0])
    if np.count_nonzero(sane) < 16:
        return 0.0
    exponents = (words[sane] & 0x7F).astype(np.int16)
    spread = np.subtract(*np.percentile(exponents[:, -1], [75, 25]))
    if dtype.itemsize == 2:
        # In an 8-bit picture, even and odd bytes take the same values and are equally steady.
        low, high = (np.bincount(lane // 4, minlength=64) / len(lane) for lane in words[sane].T)
        distinct = _ramp(np.abs(low - high).sum() / 2, 0.45, 0.65) * _ramp(steady[:, 0].mean(), 0.55, 0.3)
        return _ramp(sane.mean(), 0.7, 0.85) * _ramp(spread, 30, 20) * distinct
    alike = (np.abs(exponents[:, :-1] - exponents[:, -1:]) <= 10).mean(axis=0).max()
    return _ramp(sane.mean(), 0.3, 0.5) * _ramp(spread, 15, 10) * _ramp(alike, 0.8, 0.55)


def _ramp(value: float, no: float, yes: float) -> float:
    """0 at `no` and 1 at `yes`."""
    return float(np.clip((value - no) / (yes - no), 0, 1))


def _signedness(rows: Bytes, below: Bytes) -> float:
    """Positive for int8. Neighbours straddle the middle of a type's range; shadows pile up at its start."""
    changing = rows != below
    rows, below = rows[changing], below[changing]
    if rows.max(initial=0) < 128:  # Both types read the same, but only int8 has a reason to stop just there.
        return 3 if rows.max(initial=0) > 120 else 0
    return float(np.clip(_straddling(rows, below) + 2 * _shadows(rows), -12, 12))


def _straddling(rows: Bytes, below: Bytes) -> float:
    """Small steps from 255 to 0, less those from 127 to 128, in standard deviations."""
    low, high = np.minimum(rows, below), np.maximum(rows, below)
    crossing, gap = (low < 128) & (high >= 128), high - low
    unsigned = np.count_nonzero(crossing & (gap <= 24) & (low < 127) & (high > 128))
    signed = np.count_nonzero(crossing & (gap >= 232) & (low > 0) & (high < 255))
    return float((signed - unsigned) / np.sqrt(signed + unsigned + 16))


def _shadows(values: Bytes) -> float:
    """How much bytes pile up just above 128, less how much they do just above 0."""
    counts = np.bincount(values, minlength=256) + 1 + values.size / 20_000
    signed = np.log(counts[129:141].sum() / counts[115:127].sum())
    unsigned = np.log(counts[1:13].sum() / counts[243:255].sum())
    return float(max(signed, 0) - max(unsigned, 0))
