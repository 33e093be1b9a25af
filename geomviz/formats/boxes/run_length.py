"""COCO's run-length masks, of which only the box around them is needed."""

from collections.abc import Sequence

import numpy as np

from geomviz.core.arrays import Ints


def mask_box(height: int, counts: str | Sequence[int]) -> tuple[float, ...] | None:
    """x, y, width and height; None for an empty mask. Runs go down the columns, background first."""
    runs = _unpacked(counts) if isinstance(counts, str) else np.array(counts, dtype=np.int64)
    lengths, past = runs[1::2], np.cumsum(runs)[1::2]
    if height < 1 or not (filled := lengths > 0).any():
        return None
    (left, top), (right, bottom) = (np.divmod(at[filled], height) for at in (past - lengths, past - 1))
    y1, y2 = (0, height) if (left != right).any() else (top.min(), bottom.max() + 1)
    return tuple(map(float, (left.min(), y1, right.max() + 1 - left.min(), y2 - y1)))


def _unpacked(text: str) -> Ints:
    """Each character, less 48, holds five bits of a signed number and a sixth that says more follow."""
    codes = np.frombuffer(text.encode("ascii", "ignore"), np.uint8).astype(np.int64) - 48
    if not len(ends := np.flatnonzero(codes & 32 == 0)):
        return ends
    codes, starts = codes[: ends[-1] + 1], np.append(0, ends[:-1] + 1)
    shifts = 5 * (np.arange(len(codes)) - np.repeat(starts, ends - starts + 1))
    runs: Ints = np.add.reduceat((codes & 31) << shifts, starts) - ((codes[ends] & 16) << shifts[ends] + 1)
    # From the fourth on, each is the difference from the run before last.
    runs[1::2], runs[2::2] = np.cumsum(runs[1::2]), np.cumsum(runs[2::2])
    return runs
