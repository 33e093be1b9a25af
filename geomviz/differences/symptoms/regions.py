"""Differences that keep to one part of the tensor, while all the rest agrees."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bools
from geomviz.core.words import count, listed, percent
from geomviz.differences.account import Account
from geomviz.differences.symptoms.pictures import COLOURS, Pictures, Symptom, Weight, constant
from geomviz.measuring.gaps import ROUNDING

_LEAST_BLOCK = 16
_REACH = 4
"""Pixels of the image, or of the view if they are larger, over which a filter feels an edge."""


def in_one_frame(reference: Account, wanted: NDArray[Any], got: NDArray[Any]) -> Symptom | None:
    """In some of a patch's copies in time, while another is right."""
    frames, area = reference.output.frames, reference.output.patch**2
    if frames == 1 or reference.output.packing != "merged-patches":
        return None
    bad = _bad(reference, wanted, got)
    shares = bad.reshape(-1, frames, area).mean(axis=(0, 2))
    if shares.all() or not shares.any():
        return None
    frame, held = int(shares.argmax()), constant(got.ravel()[bad, None]) or "something else"
    text = f"Frame {int(shares.argmin()) + 1} of each patch is right. In frame {frame + 1}, its copy,"
    return Symptom("values", f"{text} {percent(shares[frame])} of the values hold {held}.", Weight.SURE)


def in_the_slots(reference: Account, wanted: NDArray[Any], got: NDArray[Any]) -> Symptom | None:
    """For tensors whose pictures all agree."""
    if not (bad := _bad(reference, wanted, got)).any():
        return None
    held = constant(got.ravel()[bad, None]) or "something else"
    return Symptom("pad-value", f"Only the empty slots differ: they hold {held}.", Weight.SURE)


def _bad(reference: Account, wanted: NDArray[Any], got: NDArray[Any]) -> Bools:
    bad: Bools = ~(np.abs(wanted.ravel() - got.ravel()) <= ROUNDING * reference.level)
    return bad


def in_the_padding(differing: Sequence[Pictures]) -> Symptom | None:
    if any(view.bad[view.inside].any() for view in differing):
        return None
    view = differing[0]
    rows, columns = view.inside
    margins = {
        "above": view.bad[: rows.start],
        "below": view.bad[rows.stop :],
        "to the left": view.bad[rows, : columns.start],
        "to the right": view.bad[rows, columns.stop :],
    }
    sides = [side for side, bad in margins.items() if bad.any()]
    is_all = all(bad.all() for bad in margins.values())
    text = "Only the padding differs" + ("" if is_all else f", {' and '.join(sides)}")
    if not (held := constant(view.stored[view.bad])):
        advice = "Look for a border mode, or for a buffer that is not cleared."
        weight = Weight.LIKELY if _continues(view) else Weight.SURE
        return Symptom("pad-value", f"{text}: it is not one colour. {advice}", weight)
    text += f": it holds {held}"
    if right := constant(view.wanted[view.bad].round(1)):
        text += f" in the tensor, where the reference's is level {right}"
    is_plain = is_all and np.isfinite(view.got).all()
    return Symptom("pad-value", f"{text}.", Weight.LIKELY if is_plain else Weight.SURE)


def _continues(view: Pictures) -> bool:
    """Whether the padding is the picture, repeated or mirrored, which measuring can name."""
    margins = [
        (part.start, length - part.stop) for part, length in zip(view.inside, view.bad.shape, strict=True)
    ]
    picture = view.got[..., 0][view.inside]
    return bool(picture.size) and any(
        np.array_equal(np.pad(picture, margins, mode), view.got[..., 0])
        for mode in ("edge", "reflect", "symmetric")
    )


def confined(view: Pictures) -> Symptom | None:
    """To whole rows and columns, to one block, or to the values that are no number."""
    bad = view.bad[view.inside]
    if not bad.any():
        return None
    held = constant(view.stored[view.inside][bad])
    if held and bad.mean() > 0.95:
        text = f"The whole picture holds {held}."
        return Symptom("values" if np.isfinite(view.got).any() else "normalisation", text, Weight.SURE)
    rows, columns = (_span(bad.sum(axis=axis) > 0) for axis in (1, 0))
    lines = bad.mean(axis=1) > 0.5, bad.mean(axis=0) > 0.5
    if held and not bad[~lines[0]][:, ~lines[1]].any():
        is_edge = any(line[0] or line[-1] for line in lines)
        return _unwritten(_lines_text(view, lines), held, is_edge)
    block = bad[rows, columns]
    if held and block.mean() > 0.5 and block.size >= _LEAST_BLOCK:
        y, x = (
            _range_text(own.start + part.start, own.stop + part.start)
            for own, part in zip((rows, columns), view.inside, strict=True)
        )
        is_edge = (
            rows.stop == bad.shape[0] or columns.stop == bad.shape[1] or 0 in (rows.start, columns.start)
        )
        return _unwritten(f"a block at x {x}, y {y}", held, is_edge)
    if not np.isfinite(view.got).all():
        return _no_numbers(view)
    reach = int(_REACH * max(view.scale, 1))
    if min(bad.shape) > 4 * reach and not bad[reach:-reach, reach:-reach].any():
        text = (
            f"The picture differs only within {reach} px of a view's edge. Look at what the filter reads "
            "past it: a border colour, or a piece that was cut before resizing."
        )
        return Symptom("resampler", text, Weight.HINT if view.padding_differs else Weight.LIKELY)
    return None


def _unwritten(where: str, held: str, is_edge: bool) -> Symptom:
    text = f"The picture is missing from {where}: the tensor holds {held} there, and is right elsewhere."
    return Symptom("placement" if is_edge else "values", f"{text} Look at the loops' bounds.", Weight.SURE)


def _no_numbers(view: Pictures) -> Symptom:
    lost = ~np.isfinite(view.got[view.inside])
    if planes := [name for name, whole in zip(COLOURS, lost.mean(axis=(0, 1)) == 1, strict=True) if whole]:
        text = f"All of {' and '.join(planes)} is NaN or infinity. Look for a division by 0."
        return Symptom("normalisation", text, Weight.SURE)
    y, x, plane = np.argwhere(~np.isfinite(view.got))[0].tolist()
    some = count(int(np.count_nonzero(~np.isfinite(view.got))), "value")
    text = f"The picture has NaN or infinity in {some}, first in {COLOURS[plane]} at x {x}, y {y}."
    return Symptom("values", text, Weight.SURE)


def _span(marked: Bools) -> slice:
    first, last = np.flatnonzero(marked)[[0, -1]].tolist()
    return slice(first, last + 1)


def _range_text(start: int, stop: int) -> str:
    return str(start) if stop == start + 1 else f"{start} to {stop - 1}"


def _lines_text(view: Pictures, lines: Sequence[Bools]) -> str:
    texts = []
    for name, marked, part in zip(("row", "column"), lines, view.inside, strict=True):
        runs = np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2) + part.start
        ranges = listed([_range_text(*run) for run in runs.tolist()] or [""], 3)
        if marked.any() and not marked.all():
            texts.append(f"{name}{'s' * int(marked.sum() > 1)} {ranges}")
    return " and ".join(texts) or "most of the view"
