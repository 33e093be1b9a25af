"""Two accounts of one size, in the words of a code review. What follows from an earlier slip is left out."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.differences import filters
from geomviz.differences.account import Account, PadValue
from geomviz.differences.difference import STEPS, Difference, StepName, levels_text, shapes_text
from geomviz.differences.placing import geometry_difference
from geomviz.differences.rounding import Elsewhere
from geomviz.differences.values import channels_text, normalisation_text, value_order
from geomviz.geometry.stages import Fill
from geomviz.geometry.views import view_sizes
from geomviz.measuring.gaps import same_shape

_PACKINGS = {"CHW": "channels first", "HWC": "channels last"}


def review(
    reference: Account, candidate: Account, exact: bool = False, elsewhere: Sequence[Elsewhere] | None = ()
) -> list[Difference]:
    """With `exact`, the same filter in another library is a difference too.

    A way of rounding is named only if it explains the sizes `elsewhere` too; never if those are None.
    """
    moved = geometry_difference(reference, candidate, elsewhere)
    texts: dict[StepName, str | None] = {
        "resampler": None if moved else filters.filter_difference(reference, candidate, exact),
        "pad-value": _pad_value(reference, candidate),
        "channel-order": _channel_order(reference, candidate),
        "normalisation": _normalisation(reference, candidate),
        "layout": _layout(reference, candidate, shapes_follow=not moved),
        "dtype": dtype_difference(reference.dtype, candidate.dtype),
        "tokens": token_difference(reference.tokens, candidate.tokens),
        "values": _tones(reference, candidate),
    }
    texts |= dict([moved] if moved else [])
    return [Difference(step, text, reference.size) for step in STEPS if (text := texts.get(step))]


def dtype_difference(reference: str, candidate: str) -> str | None:
    """float64 in place of float32 loses nothing."""
    if reference == candidate or {reference, candidate} == {"float32", "float64"}:
        return None
    return f"The values are {candidate}, where the reference's are {reference}."


def token_difference(reference: Mapping[str, int], candidate: Mapping[str, int]) -> str | None:
    """Each count is given by its parts. One that is a single number may leave out the other's markers."""
    if not (reference and candidate):
        return None
    for whole, parts in ((reference, candidate), (candidate, reference)):
        if len(whole) == 1 and sum(whole.values()) in _sums(list(parts.values())):
            return None
    wanted, got = sum(reference.values()), sum(candidate.values())
    return None if wanted == got else f"The image takes {got:,} tokens, where the reference has {wanted:,}."


def _sums(parts: list[int]) -> Iterator[int]:
    *others, most = sorted(parts)
    return (most + sum(some) for n in range(len(parts)) for some in combinations(others, n))


def _pad_value(reference: Account, candidate: Account) -> str | None:
    wanted, got = reference.pad, candidate.pad
    if not (wanted and got):
        return None
    if wanted.extension == got.extension:
        doubt = max(reference.doubt, candidate.doubt)
        stored = [_stored(one, np.array(pad.levels)) for one, pad in ((reference, wanted), (candidate, got))]
        if (
            wanted.extension != "constant"
            or np.allclose(wanted.levels, got.levels, 0, doubt)
            or np.allclose(stored[0], stored[1], 0, doubt * reference.level)
        ):
            return None
    found, right = _pad_text(candidate, got), _pad_text(reference, wanted)
    return f"The padding is {found}, where the reference's is {right}."


def _stored(account: Account, levels: Floats) -> Floats:
    """The values of these colours, plane by plane."""
    values: Floats = levels * account.gain + account.offset
    return values[..., ["RGB".index(c) for c in account.order]] if len(account.order) == 3 else values


def _pad_text(account: Account, pad: PadValue) -> str:
    levels = np.array(pad.levels)
    red, green, blue = (int(level) for level in np.rint(levels).clip(0, 255))
    values = _stored(account, levels).round(4) + 0.0
    if pad.extension != "constant":
        return Fill(extension=pad.extension).name
    if np.allclose(levels, (red, green, blue), 0, 0.05):
        return f"{Fill((red, green, blue)).name} ({channels_text(values).strip('()')} in the tensor)"
    return f"{channels_text(values)}, put in after normalising"


def _channel_order(reference: Account, candidate: Account) -> str | None:
    if reference.order == candidate.order:
        return None
    swap = " Red and blue are exchanged." if reference.order == candidate.order[::-1] else ""
    return f"The channels are {candidate.order}, where the reference's are {reference.order}.{swap}"


def _normalisation(reference: Account, candidate: Account) -> str | None:
    if reference.inverted != candidate.inverted:
        who = "candidate" if candidate.inverted else "reference"
        return f"Only the {who} inverts the values, so that white is the least."
    ends, doubt = np.array([[0.0], [255.0]]), max(reference.doubt, candidate.doubt)

    def alike(one: Floats, other: Floats) -> bool:
        return bool((np.abs(one - other) <= doubt * reference.level).all())

    wanted, got = (ends * one.gain + one.offset for one in (reference, candidate))
    if alike(wanted, got) or alike(_stored(reference, ends), _stored(candidate, ends)):
        return None
    right = normalisation_text(reference.output)
    formulas = f"A value is {normalisation_text(candidate.output)}, where the reference has {right}."
    rescale, ratio = reference.output.rescale, float(np.median(candidate.gain / reference.gain))
    if alike(ends * reference.gain * ratio + reference.offset, got):
        divisor = 1 / (rescale * ratio)
        if abs(divisor - 1) < 0.01:
            return f"Pixels are not divided by {1 / rescale:.6g}. The reference has {right}."
        if abs(ratio / rescale - 1) < 0.01:
            return f"Pixels are divided by {1 / rescale:.6g} twice. The reference has {right}."
        return f"Pixels are divided by {divisor:.4g}, where the reference has {right}."
    if alike(wanted[:, ::-1], got):
        return f"The mean and the deviation are in reverse channel order. {formulas}"
    if not any(candidate.output.mean) and any(reference.output.mean):
        return f"No mean is subtracted. {formulas}"
    if alike(ends * reference.gain, ends * candidate.gain):
        return f"The mean differs. {formulas}"
    if alike(-reference.offset / reference.gain * candidate.gain, -candidate.offset):
        return f"The standard deviation differs. {formulas}"
    off = levels_text(float((np.abs(wanted - got) / reference.gain).max()))
    return f"{formulas} They are up to {off} of 255 apart."


def _tones(reference: Account, candidate: Account) -> str | None:
    if reference.tones == candidate.tones:
        return None
    did, right = (" and ".join(one.tones) or "only scales the values" for one in (candidate, reference))
    return f"The candidate {did}, where the reference {right}."


def _layout(reference: Account, candidate: Account, shapes_follow: bool) -> str | None:
    """`shapes_follow` if the geometry is the same, so that the shapes must be too."""
    shapes = shapes_text(reference.shape, candidate.shape)
    reshaped = shapes_follow and not same_shape(reference.shape, candidate.shape)
    wanted, got = _packing_text(reference), _packing_text(candidate)
    if wanted != got and "grey" not in (reference.order, candidate.order):
        stored = f"The values are stored {got}, where the reference stores them {wanted}."
        return f"{stored} {shapes}" if reshaped else stored
    if not reshaped or (reference.order == "grey") != (candidate.order == "grey"):
        return None
    if np.prod(reference.shape) == np.prod(candidate.shape):
        return f"{shapes} The values are in the same order, as after a reshape in place of a transpose."
    return f"{shapes} The pictures are the same, so the empty slots or the copies differ."


def _packing_text(account: Account) -> str:
    packing, patch, blocks = value_order(account.output)
    if not patch:
        return "in an order of its own" if account.own_packing else f"{_PACKINGS[packing]} ({packing})"
    text = f"as {'a strip of ' * (packing == 'patch-strip')}patches of {patch} px"
    if blocks:
        merge, frames = blocks
        # In a single column of blocks, or a single row of patches, both orders are the same.
        is_plain = merge == 1 or all(width <= patch * merge for width, _ in view_sizes(account.plan))
        text += ", row by row" if is_plain else f", in blocks of {merge}×{merge}"
        text += f", in {frames} frames" if frames > 1 else ", in one frame"
    inside = "another order" if account.own_packing else "channels last" if packing == "patches" else ""
    return f"{text}, with {inside} inside a patch" if inside else text
