"""Names what was measured of the values and the packing in the terms of an `Output`."""

import math
from typing import Any

import numpy as np

from geomviz.geometry.stages import Resampler
from geomviz.measuring.packing import Packed
from geomviz.measuring.returned import Returned
from geomviz.measuring.scan import Planes, Scan
from geomviz.pixels.output import Output

_ORDERS: dict[tuple[int, ...], str] = {(0, 1, 2): "RGB", (2, 1, 0): "BGR"}
_PRECISION = {"float16": 1e-3, "bfloat16": 8e-3}


def output_of(
    scan: Scan, packed: Packed, resampler: Resampler, returned: Returned
) -> tuple[Output, tuple[str, ...]]:
    """The nearest `Output`, and phrases for what it cannot say."""
    planes, beyond = scan.planes, [*scan.planes.tones.phrases]
    if planes.grey:
        beyond.append("makes the picture grey")
    elif planes.channels not in _ORDERS:
        beyond.append(f"stores the channels as {''.join('RGB'[n] for n in planes.channels)}")
    if (planes.gain < 0).any():
        beyond.append("inverts the values, so that white is the least")
    settings = _normalisation(planes, _PRECISION.get(returned.dtype, 3e-7))
    if returned.dtype in Output.declared()["dtype"].choices:
        settings["dtype"] = returned.dtype
    else:
        beyond.append(f"returns {returned.dtype}")
    packing, is_named = _packing(scan, packed, returned.tensor.shape)
    if not (is_named or planes.grey):
        beyond.append("packs the values in an order of its own")
    order = _ORDERS.get(planes.channels, "RGB")
    return Output.of({"resampler": resampler, "channel_order": order, **settings, **packing}), tuple(beyond)


def _normalisation(planes: Planes, precision: float) -> dict[str, Any]:
    """Only a gain and an offset can be seen. They are written as people write them, with 1/255 if it fits."""
    stored = [n % len(planes.channels) if planes.grey else planes.channels.index(n) for n in range(3)]
    gain, offset = np.abs(planes.gain[stored]), planes.offset[stored]
    rescale = 1 / 255 if gain.max() < 0.25 else 1.0
    std = rescale / gain
    return {
        "rescale": rescale,
        "mean": tuple(_short(-o * s, precision * (abs(o) + 1) * s) for o, s in zip(offset, std, strict=True)),
        "std": tuple(min(max(_short(s, precision * s), 1e-9), 1e6) for s in std),
    }


def _short(value: float, doubt: float) -> float:
    """The number with the fewest decimals that is within `doubt`."""
    rounded = (round(float(value), decimals) + 0.0 for decimals in range(12))
    return next((one for one in rounded if abs(one - value) <= doubt), float(value))


def _packing(scan: Scan, packed: Packed, shape: tuple[int, ...]) -> tuple[dict[str, Any], bool]:
    """Settings, and whether they give the elements in the code's order."""
    stride, side, frames = scan.planes.stride, packed.patch, len(packed.copies)
    used = sum(math.prod(view.size) for view in packed.views) * frames
    if side:
        settings = {"patch": side, "merge": packed.merge, "frames": frames}
        if packed.strip:
            return {"packing": "patch-strip", **settings}, stride == scan.count
        if stride == 1 and packed.merge == frames == len(packed.views) == 1:
            slots = scan.count // side**2 if used < scan.count else 0
            return {"packing": "patches", "slots": slots, **settings}, True
        is_named = stride == frames * side**2 and used == scan.count and not packed.by_column
        return {"packing": "merged-patches", **settings}, is_named
    area = math.prod(packed.views[0].size)
    slots = scan.count // area if used < scan.count else 0
    stacked = len(shape) > 3 or scan.count > area
    if stride == 1 and area > 1:
        return {"packing": "NHWC" if stacked else "HWC", "slots": slots}, frames == 1
    packing = "1" * min(max(len(shape) - 4, 0), 2) + "NCHW" if stacked else "CHW"
    return {"packing": packing, "slots": slots}, stride == area and frames == 1
