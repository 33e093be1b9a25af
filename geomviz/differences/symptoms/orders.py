"""The right views, patches or values, in another order or with more or fewer of them."""

import math
from collections.abc import Callable, Sequence
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.words import count
from geomviz.differences.account import Account
from geomviz.differences.difference import REORDERED, shapes_text
from geomviz.differences.symptoms.pictures import Pictures, Symptom, Weight, constant
from geomviz.measuring.gaps import FLOAT_ORDER, ROUNDING

Array = NDArray[Any]
_TURNS: dict[str, Callable[[Array], Array]] = {
    "mirrored left to right": np.fliplr,
    "flipped top to bottom": np.flipud,
    "turned by half": lambda view: view[::-1, ::-1],
    "transposed, with x and y exchanged": lambda view: view.swapaxes(0, 1),
    "turned a quarter clockwise": lambda view: np.rot90(view, -1),
    "turned a quarter anticlockwise": np.rot90,
}
_FEW_STEPS = 16
"""An order that nested loops give has no more distinct steps from one patch to the next."""


def of_views(views: Sequence[Pictures]) -> Symptom | None:
    """Of views that are each whole and right in itself, or blank."""
    for name, turn in _TURNS.items():
        if all(_alike(turn(view.wanted), view.got, ROUNDING) for view in views):
            if len(views) == 1:
                return Symptom("orientation", f"The finished picture is {name}.")
            text = f"The views come in the right order, and each by itself is {name}."
            return Symptom("orientation", text, Weight.SURE)
    if len(views) == 1:
        return None
    return _matched([view.wanted for view in views], [view.got for view in views], ROUNDING)


def _matched(wanted: Sequence[Array], got: Sequence[Array], allowed: float) -> Symptom | None:
    names = []
    for index, view in enumerate(got):
        own_first = sorted(range(len(wanted)), key=lambda n: n != index)
        match = next((n for n in own_first if _alike(wanted[n], view, allowed)), None)
        if match is None and not _is_blank(view):
            return None
        names.append("blank" if match is None else str(match + 1))
    if names.count("blank") == len(names):
        return None
    right, shown = [str(n + 1) for n in range(len(wanted))], [name for name in names if name != "blank"]
    if names == right:
        return None
    if names == right + ["blank"] * (added := len(got) - len(wanted)):
        text = f"The views are right, and are followed by {count(added, 'blank tile')}"
        return Symptom("tiles", f"{text}: {len(got)}, where the reference has {len(wanted)}.", Weight.SURE)
    text = f"The reference has {count(len(wanted), 'view')}. By their numbers, these are {', '.join(names)}."
    is_odd = len(set(shown)) < len(names) == len(wanted)
    return Symptom("tiles", text, Weight.SURE if is_odd else Weight.LIKELY)


def _alike(one: Array, other: Array, allowed: float) -> bool:
    """A few rows are compared first, as most pairs differ."""
    return one.shape == other.shape and all(
        (np.abs(one[part].astype(np.float32) - other[part]) <= allowed).all()
        for part in (np.s_[:: max(len(one) // 8, 1)], np.s_[:])
    )


def _is_blank(view: Array) -> bool:
    planes = view if view.shape[-1] == 3 else np.moveaxis(view, 0, -1)
    return constant(planes) is not None


def of_other_shape(reference: Account, wanted: Array, got: Array) -> Symptom | None:
    allowed = ROUNDING * reference.level
    shapes = shapes_text(wanted.shape, got.shape)
    is_tiled = bool(reference.plan.cut) and "patch" not in reference.output.packing
    if is_tiled and wanted.ndim > 2 and wanted.shape[-3:] == got.shape[-3:]:
        one, other = (list(tensor.reshape(-1, *tensor.shape[-3:])) for tensor in (wanted, got))
        return _matched(one, other, allowed)
    if "patch" in reference.output.packing and _alike(wanted.squeeze().T, got.squeeze(), allowed):
        return Symptom("layout", f"{shapes} The tensor is transposed.", Weight.SURE)
    if wanted.size == got.size:
        found = permuted(wanted, got)
        return found and Symptom("layout", f"{shapes} {found.text}", Weight.HINT)
    if wanted.ndim != got.ndim or len(axes := np.flatnonzero(np.subtract(wanted.shape, got.shape))) > 1:
        return None
    axis = int(axes[0])
    short, long = sorted((np.moveaxis(tensor, axis, 0) for tensor in (wanted, got)), key=len)
    for end, part in (("end", long[: len(short)]), ("start", long[-len(short) :])):
        if _alike(short, part, allowed):
            change = f"{len(long) - len(short):,} {'more' if got.size > wanted.size else 'fewer'}"
            text = f"{shapes} The values agree, but axis {axis} has {change} at its {end}."
            packing = reference.output.packing
            is_spatial = "patch" not in packing and packing[::-1][wanted.ndim - 1 - axis :][:1] in ("H", "W")
            is_sure = not is_spatial and "patch" not in packing
            return Symptom(
                "placement" if is_spatial else "layout", text, Weight.SURE if is_sure else Weight.LIKELY
            )
    return None


def slid(view: Pictures, wanted: Array, got: Array, level: float) -> Symptom | None:
    """The whole buffer, by a few places. With padding at a row's ends, that is only another margin."""
    if view.inside[1] != slice(0, view.bad.shape[1]):
        return None
    one, other = wanted.ravel(), got.ravel()
    for places in (1, -1, 2, -2, 3, -3, 4, -4):
        if one.size > 1000 and _alike(one[4:-4], other[4 + places :][: one.size - 8], ROUNDING * level):
            way = f"{count(abs(places), 'place')} {'later' if places > 0 else 'earlier'}"
            return Symptom(
                "placement", f"Every value is stored {way}, so rows run into each other.", Weight.SURE
            )
    return None


def permuted(wanted: Array, got: Array) -> Symptom | None:
    one, other = (np.sort(tensor, axis=None).astype(np.float32) for tensor in (wanted, got))
    if np.allclose(one, other, 0, 1e-4 * float(np.ptp(one))):
        return Symptom("layout", REORDERED, Weight.HINT)
    return None


def of_patches(reference: Account, wanted: Array, got: Array) -> Symptom | None:
    """The right patches in another order, or the right values in another order inside each."""
    output = reference.output
    if output.packing not in ("merged-patches", "patches") or reference.own_packing:
        return None
    one, other = (tensor.reshape(-1, wanted.shape[-1]) for tensor in (wanted, got))
    axes = {"channel": 3, "frame": output.frames, "y": output.patch, "x": output.patch}
    names = list(axes) if output.packing == "merged-patches" else ["y", "x", "channel"]
    names, level = [name for name in names if axes[name] > 1], reference.level
    split = one.reshape(-1, *(axes[name] for name in names))
    for order in permutations(range(len(names))):
        moved = split.transpose(0, *(n + 1 for n in order))
        if _alike(moved, other.reshape(moved.shape), ROUNDING * level):
            found, right = ", ".join(names[n] for n in order), ", ".join(names)
            text = f"Inside a patch the axes are ({found}), where the reference's are ({right})."
            return Symptom("layout", text, Weight.SURE)
    weights = np.random.default_rng(0).normal(0, 1 / math.sqrt(one.shape[1]), one.shape[1])
    ours, theirs = one @ weights, other @ weights
    if not np.allclose(np.sort(ours), np.sort(theirs), 0, FLOAT_ORDER * level):
        return None
    places = np.argsort(ours)[np.argsort(np.argsort(theirs))]
    first = int(np.argmax(places != np.arange(len(places))))
    numbers = ", ".join(map(str, places[first : first + 4].tolist()))
    text = (
        f"The patches are right, and come in another order: from place {first}, they are numbers {numbers}."
    )
    is_shuffled = len(np.unique(np.diff(places))) > max(_FEW_STEPS, len(places) // 8)
    return Symptom("layout", text, Weight.SURE if is_shuffled else Weight.LIKELY)
