"""The verdict on one tensor of one photo. An account is fitted, run on the photo, and held to every value."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from geomviz.core.errors import InputError
from geomviz.core.words import number, percent
from geomviz.differences.account import Account
from geomviz.differences.difference import REORDERED, Difference, StepName, levels_text
from geomviz.differences.filters import filter_difference
from geomviz.differences.fitting import fitted
from geomviz.differences.lines import ROUNDED
from geomviz.differences.narrowing import narrowing
from geomviz.differences.review import review
from geomviz.differences.symptoms import Symptom, Weight, symptom
from geomviz.geometry.route import main_view, route
from geomviz.geometry.stages import Resize
from geomviz.geometry.views import view_sizes, views
from geomviz.measuring.gaps import COARSE_TYPES, CONSTANTS, FLOAT_ORDER, ROUNDING, gap, same_shape
from geomviz.pixels.photo import Photo
from geomviz.pixels.run import Run

Verdict = Literal["identical", "noise", "fault"]
Tensor = NDArray[Any]

_MOST_LEFT = 0.3
_MOST_STRAYS = 0.02
"""The share of the values that the right filter may miss."""
_CELL, _CELL_BIAS = 16, 1.25
"""Rounding leaves no cell of this many pixels a side off by that many levels on average."""


@dataclass(frozen=True, eq=False)
class Proof:
    verdict: Verdict
    differences: Sequence[Difference] = ()
    unexplained: str = ""
    """What is left of the error once the differences are allowed for. Empty if they give every value."""
    account: Account | None = None
    """Of the tensor, if one fits closely."""
    left: float = 0
    """The mean error that the differences leave, in levels."""


def prove(reference: Account, wanted: Tensor, photo: Photo, got: Tensor, step: float = 0) -> Proof:
    """`wanted` is the reference's tensor. `step` is the levels that the storage of `got` may have cost."""
    level, alike = reference.level, wanted.size == got.size

    def named(name: StepName, text: str) -> Proof:
        return Proof("fault", [Difference(name, text, reference.size)])

    worst = gap(wanted, got, level, 0).worst if alike else np.inf
    if worst <= FLOAT_ORDER + step:
        return Proof("identical", account=reference)
    if broken := got.size - np.count_nonzero(np.isfinite(got)):
        shown = _shown(reference, _seen(reference, wanted, got))
        return Proof("fault", shown, f"{percent(broken / got.size)} of the values are NaN or infinite.")
    if got.min() == got.max() and wanted.min() != wanted.max():
        blank = named("values", f"Every value is {got.min():.4g}: the buffer may not have been filled.")
        return replace(blank, unexplained="It holds no picture to compare.")
    step = max(step, COARSE_TYPES.get(reference.dtype, 0))
    narrowed = narrowing(wanted, got, level, reference.size) if alike and not step else None
    if narrowed and worst <= 1 / level + ROUNDING:
        return Proof("fault", [narrowed])
    account = None
    with suppress(InputError):  # a plan that was guessed may be past a limit
        account = fitted(reference, photo, got, reference.dtype)
    proof = account and _replayed(
        reference, replace(account, doubt=max(account.doubt, step)), photo, got, step
    )
    # Where the reference's own filter is not known, only its values can show that a filter is the same.
    may_be_noise = alike and (worst <= ROUNDING + step or not reference.own_filter)
    if proof and not proof.unexplained and (proof.differences or may_be_noise):
        return proof
    seen = _seen(reference, wanted, got)
    if alike and gap(np.sort(wanted, None), np.sort(got, None), level, 0).worst <= CONSTANTS + step:
        if seen and (seen.weight == Weight.SURE or seen.step == "orientation"):
            return named(seen.step, seen.text)
        return named("layout", REORDERED)
    pictures = reference.views(got) if same_shape(got.shape, wanted.shape) else None
    # Differences that do not give every value are kept only if they take most of the error away.
    whole = (
        float(np.abs(got.ravel() - wanted.ravel().astype(np.float32)).mean()) / level if pictures else np.inf
    )
    is_close = proof and proof.differences and (proof.account or proof.left < _MOST_LEFT * whole)
    if proof and is_close and not (seen and _overrules(seen, proof.differences)):
        return proof
    if pictures is None:
        shown = _shown(reference, seen)
        unknown = "The picture in it is not one that geomviz can make of this image."
        return Proof("fault", shown, "It is not the reference's length or shape." if shown else unknown)
    pairs = zip(pictures, reference.views(wanted) or (), strict=True)
    misses = [reference.levels(one) - reference.levels(right) for one, right in pairs]
    far = gap(wanted, got, level, ROUNDING + step)
    text = _misses_text(misses, far.worst, far.beyond / got.size, ROUNDING + step)
    # What a hint points at, another photo could cause too. Tiles that are all right rule that out.
    tiles = [miss for miss, view in zip(misses, views(reference.plan), strict=True) if view.cell]
    is_same_photo = bool(tiles) and all(np.abs(miss).max() <= ROUNDING + step for miss in tiles)
    return Proof("fault", _shown(reference, seen, Weight.HINT if is_same_photo else Weight.LIKELY), text)


def _seen(reference: Account, wanted: Tensor, got: Tensor) -> Symptom | None:
    """Values with no shape take the reference's, however many of its outermost parts they make."""
    inner = wanted.shape[int(np.argmax(np.greater(wanted.shape, 1))) + 1 :]
    if got.ndim == 1 and got.size % math.prod(inner) == 0:
        got = got.reshape(*wanted.shape[: -len(inner) - 1], -1, *inner)
    return symptom(reference, (wanted, got))


def _shown(reference: Account, seen: Symptom | None, least: Weight = Weight.LIKELY) -> list[Difference]:
    if seen is None or seen.weight < least:
        return []
    doubt = {Weight.HINT: "Possibly", Weight.LIKELY: "Likely"}.get(seen.weight)
    text = f"{doubt}: {seen.text[0].lower()}{seen.text[1:]}" if doubt else seen.text
    return [Difference(seen.step, text, reference.size)]


def _overrules(seen: Symptom, differences: Sequence[Difference]) -> bool:
    """Those of an account that does not give every value. Where both name a step, the account says more."""
    is_new = all(one.step != seen.step for one in differences)
    return seen.weight == Weight.SURE or (seen.weight == Weight.LIKELY and is_new)


def _replayed(reference: Account, account: Account, photo: Photo, got: Tensor, step: float) -> Proof:
    differences = review(reference, account)
    allowed, pictures = ROUNDING + step, account.views(got) or []
    misses = list(_misses(account, photo, pictures, allowed))
    beyond = sum(np.count_nonzero(np.abs(miss) > allowed) for miss in misses) / sum(m.size for m in misses)
    if account.own_filter or beyond > _MOST_STRAYS:
        # A filter that only comes nearest is no finding: the error may have any cause.
        differences = [one for one in differences if one.step != "resampler"]
    worst = max(float(np.abs(miss).max()) for miss in misses)
    is_resized = any(isinstance(stage.primitive, Resize) for stage in route(main_view(account.plan)))
    is_rounding = is_resized and not beyond and all(_cancels_out(miss, step) for miss in misses)
    unexplained = ""
    if not (is_rounding or worst <= max(account.doubt, step) < 1.01):
        unexplained = _misses_text(misses, worst, beyond, allowed)
    for text, is_blank in _outside_the_views(account, got):
        if is_blank:
            differences.append(Difference("values", text, reference.size))
        else:
            unexplained = f"{unexplained} {text}".strip()
    # `review` leaves the filter to a second look if the geometry differs, and a dump gets no second look.
    is_named = unexplained or account.own_filter or any(one.step == "resampler" for one in differences)
    if differences and not is_named and (other := filter_difference(reference, account, exact=False)):
        differences.append(Difference("resampler", other, reference.size))
    verdict: Verdict = "fault" if differences or unexplained else "noise"
    left = float(np.mean([np.abs(miss).mean() for miss in misses]))
    return Proof(verdict, differences, unexplained, None if account.own_filter else account, left)


def _misses(account: Account, photo: Photo, pictures: Sequence[Tensor], allowed: float) -> Iterator[Tensor]:
    """For each view, the levels by which each value is not what the account makes of the photo."""
    planes, sign = np.argsort([*map("RGB".index, account.order)]), -1 if account.inverted else 1
    unclipped = None
    for index, (view, made) in enumerate(
        zip(views(account.plan), Run(photo, account.plan).views(), strict=True)
    ):
        got = ((pictures[index][..., planes] - account.offset) / (sign * account.gain)).astype(np.float32)
        miss, outside = got - np.asarray(made), view.padding
        if account.pad and account.pad.extension == "constant":  # its value need not be an 8-bit colour
            own = got[outside] - account.pad.levels
            miss[outside] = np.where(np.abs(own) < np.abs(miss[outside]), own, miss[outside])
        if np.abs(miss).max() > allowed and not account.own_filter:
            # Libraries clip a filter's overshoot at different points. At half the contrast none is clipped.
            if unclipped is None:
                faint = Image.eval(photo.image(), lambda level: level // 2 + 64)
                unclipped = Run(Photo("", photo.size, faint.copy), account.plan).views()
            overshoot = 2 * np.asarray(unclipped[index], np.float32) - 127.5 - np.asarray(made)
            far = (np.abs(miss) > allowed) & (miss * overshoot > 0) & ~outside[..., None]
            miss[far] -= np.sign(miss[far]) * np.minimum(np.abs(overshoot[far]), np.abs(miss[far]))
        yield miss


def _cancels_out(miss: Tensor, step: float) -> bool:
    rows, columns = (np.arange(0, max(side - _CELL, 0) + 1, _CELL) for side in miss.shape[:2])
    sums = np.add.reduceat(np.add.reduceat(miss, rows, axis=0), columns, axis=1)
    areas = np.outer(np.diff(rows, append=len(miss)), np.diff(columns, append=miss.shape[1]))
    is_even = np.abs(sums / areas[..., None]).max() <= _CELL_BIAS + step
    return bool(is_even and miss.std() <= ROUNDED + step / 2)


def _outside_the_views(account: Account, got: Tensor) -> Iterator[tuple[str, bool]]:
    """What is wrong with the copies in time and the empty slots, and whether that is all there is to say."""
    output, pixels = account.output, sum(width * height for width, height in view_sizes(account.plan))
    frames = output.frames if output.packing == "merged-patches" else 1
    if frames > 1:
        copies = got.reshape(-1, frames, output.patch**2)
        if not copies[:, 1:].any():
            which = "The second frame is" if frames == 2 else "The frames after the first are"
            yield (
                f"{which} all zeros, where the reference repeats the image in each of {frames} frames.",
                True,
            )
        elif (copies != copies[:, :1]).any():
            yield f"The {frames} frames in time differ, where the reference's are copies.", False
    slots = got.ravel()[3 * frames * pixels :]
    if slots.size and (output.stacking == "padded" or output.packing == "patches"):  # they lie between views
        places = account.views(np.arange(got.size, dtype=np.uint32)) or []
        slots = np.delete(got, np.concatenate([one.ravel() for one in places]))
    if slots.any():
        is_blank = bool(np.ptp(slots) == 0)
        held = number(float(slots[0]), 4) if is_blank else "other values"
        yield f"The empty slots hold {held}, where the reference's hold zeros.", is_blank


def _misses_text(misses: Sequence[Tensor], worst: float, share: float, allowed: float) -> str:
    most = f"by up to {levels_text(worst)} of 255"
    if not share:
        return f"The values are off {most}, which is not how rounding leaves them."
    text = f"{percent(share)} of the values are off by more than rounding, {most}."
    wrong = [
        (n, far)
        for n, miss in enumerate(misses)
        if (far := np.asarray((np.abs(miss) > allowed).any(axis=2))).any()
    ]
    if len(wrong) != 1:
        return text
    (index, far), view = wrong[0], f" of view {wrong[0][0] + 1}" * (len(misses) > 1)
    rows, columns = (np.flatnonzero(far.any(axis=axis)) for axis in (1, 0))
    if (np.ptp(rows) + 1) * (np.ptp(columns) + 1) > far.size / 3:
        return text + f" They are all in view {index + 1}." * bool(view)
    return f"{text} They lie in {_span('row', rows)} and {_span('column', columns)}{view}."


def _span(noun: str, places: Tensor) -> str:
    return f"{noun} {places[0]}" if len(places) == 1 else f"{noun}s {places[0]} to {places[-1]}"
