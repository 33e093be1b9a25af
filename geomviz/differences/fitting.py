"""An account of a tensor from its image alone, for outputs that cannot be measured by running the code again.

The reference says what to look for. The means of rows and of columns give the geometry, one axis at a time.
Then each resampler is run on the image, and a line through its pixels and the tensor's gives the values.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations, product
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Floats
from geomviz.differences.account import Account, PadValue
from geomviz.differences.locating import locate
from geomviz.geometry.plan import Plan
from geomviz.geometry.stages import DistinctResampler, Resampler, Resize, Stage
from geomviz.geometry.views import view_sizes, views
from geomviz.measuring.gaps import COARSE_TYPES, CONSTANTS
from geomviz.pixels import opencv
from geomviz.pixels.output import Output
from geomviz.pixels.photo import Photo
from geomviz.pixels.run import Run
from geomviz.pixels.tensor import unpacked

Size = tuple[int, int]
_EXACT, _LOOSE = 0.8, 12.0
"""Levels of root mean square error: what rounding explains, and what another filter can."""
_NOISE = 1.0
"""Levels by which a line through resampled pixels can miss the normalisation."""
_SAMPLES = 20_000


class _Reading(NamedTuple):
    output: Output
    sizes: list[Size]

    def views(self, tensor: NDArray[Any]) -> list[NDArray[Any]]:
        return unpacked(tensor.reshape(self.output.shape(self.sizes)), self.sizes, self.output)


class _Line(NamedTuple):
    error: float
    plan: Plan
    channels: tuple[int, ...]
    gain: Floats
    offset: Floats


def fitted(
    reference: Account, photo: Photo, tensor: NDArray[Any], dtype: str, flats: Sequence[NDArray[Any]] = ()
) -> Account | None:
    """None if no picture of the photo is found. `flats` are the tensors of a black and of a white image."""
    with np.errstate(all="ignore"):
        readings = list(readings_of(reference, tensor.shape))
        if not readings or not np.isfinite(tensor).all():
            return None
        reading = min(readings, key=lambda one: _roughness(one.views(tensor)))
        pictures = reading.views(tensor)
        plans = [reference.plan] * (reading.sizes == view_sizes(reference.plan))
        plans += filter(None, [locate(np.asarray(photo.image()), pictures, reference.plan)])
        line = _best_line(photo, plans, pictures, reference.output.resampler)
    if line is None or not line.error < _LOOSE:
        return None
    gain, offset, doubt = line.gain, line.offset, _NOISE if line.error <= _EXACT else line.error
    if flats and all(flat.shape == tensor.shape for flat in flats):
        black, white = (np.median(_inside(line.plan, reading.views(flat)), axis=0) for flat in flats)
        if (np.abs([black - offset, white - offset - 255 * gain]) > _LOOSE * np.abs(gain)).any():
            return None  # the values are no line at all, as when bytes are read as signed
        if (black != white).all():
            gain, offset, doubt = (white - black) / 255.0, black, COARSE_TYPES.get(dtype, CONSTANTS)
    planes = [line.channels.index(channel) for channel in range(3)]
    order, pad = "".join("RGB"[channel] for channel in line.channels), _padding(line.plan, pictures)
    return Account(
        line.plan,
        _normalising(reading.output, gain[planes], offset[planes], order, doubt),
        tensor.shape,
        dtype,
        order,
        None if pad is None else PadValue(tuple(((pad - offset) / gain)[planes].tolist())),
        doubt,
        inverted=bool((gain < 0).any()),
        own_filter=line.error > _EXACT,
        knows_overview=line.plan.source is reference.plan.source,
    )


def readings_of(reference: Account, shape: tuple[int, ...]) -> Iterator[_Reading]:
    """The packings and view sizes that a tensor of this shape may have, the reference's first."""
    output, sizes, total = reference.output, view_sizes(reference.plan), math.prod(shape)
    outputs = [replace(output, packing=packing) for packing in ("NCHW", "NHWC")]
    if "patch" in output.packing:
        outputs = [output, replace(output, merge=1), replace(output, frames=1), *outputs]
    guesses = [sizes]
    if len(sizes) > 1 or reference.plan.cut:
        guesses.append(sizes[:1] * (total // (3 * math.prod(sizes[0]))))
    for one in outputs:
        one = one if math.prod(one.shape(sizes)) == total else replace(one, slots=0)
        if "patch" in one.packing or len(shape) < 3:
            own = [[size] for size in _sizes_like(sizes[0], one, total)]
        else:
            planes, height, width = shape[-3:] if one.packing == "NCHW" else (shape[-1], *shape[-3:-1])
            own = [[(width, height)] * math.prod(shape[:-3])] if planes == 3 else []
        for guess in (*guesses, *own):
            if guess and math.prod(one.shape(guess)) == total:
                yield _Reading(one, guess)


def _sizes_like(size: Size, output: Output, total: int) -> Iterator[Size]:
    """The sizes of one view with this many values, in about these proportions or on its side."""
    step = output.patch * output.merge if "patch" in output.packing else 1
    cells = total // math.prod(output.shape([(step, step)]))
    for short in range(1, math.isqrt(cells) + 1):
        if cells % short == 0 and cells / short**2 < 3 * max(size) / min(size):
            yield from {(short * step, cells // short * step), (cells // short * step, short * step)}


def _roughness(pictures: Sequence[NDArray[Any]]) -> float:
    """A picture that is read rightly changes little from pixel to pixel."""
    values = pictures[0].astype(np.float32)
    steps = sum(float(np.abs(np.diff(values, axis=axis)).sum()) for axis in (0, 1))
    return steps / values.size


def _best_line(
    photo: Photo, plans: Sequence[Plan], pictures: Sequence[NDArray[Any]], first: Resampler
) -> _Line | None:
    known = dict.fromkeys((first, *get_args(DistinctResampler)))
    usable = [one for one in known if not (one.startswith("opencv") and opencv.problem())]
    best = None
    for resampler, plan in product(usable, plans):
        plan = _resampled_by(plan, resampler)
        got = _inside(plan, pictures)
        line = _line(plan, _inside(plan, [np.asarray(view) for view in Run(photo, plan).views()]), got)
        if line and (best is None or line.error < best.error - 0.05):
            best = line
        if best and best.error < (_EXACT if resampler == first else 0.05):
            break
    return best


def _line(plan: Plan, levels: Floats, values: Floats) -> _Line | None:
    if len(levels) < 3:
        return None
    related = np.nan_to_num(np.abs(np.corrcoef(values.T, levels.T)[:3, 3:]))
    channels = max(permutations(range(3)), key=lambda order: float(related[range(3), order].sum()))
    levels = levels[:, channels]
    gain = ((levels - levels.mean(axis=0)) * values).mean(axis=0) / levels.var(axis=0)
    offset = values.mean(axis=0) - gain * levels.mean(axis=0)
    error = float(np.sqrt(np.square((values - offset) / gain - levels).mean()))
    return _Line(error, plan, channels, gain, offset) if math.isfinite(error) else None


def _inside(plan: Plan, pictures: Sequence[NDArray[Any]]) -> Floats:
    """A sample of the tiles' pixels that hold picture, always from the same places."""
    random, found = np.random.default_rng(0), [np.empty((0, 3))]
    for view, picture in zip(views(plan), pictures, strict=False):
        (left, top), (right, bottom) = np.ceil(view.content[:2]), np.floor(view.content[2:])
        if left < right and top < bottom and (view.cell or len(pictures) == 1):
            x, y = random.integers((left, top), (right, bottom), (_SAMPLES // len(pictures) + 1, 2)).T
            found.append(picture[y, x])
    return np.concatenate(found)


def _padding(plan: Plan, pictures: Sequence[NDArray[Any]]) -> Floats | None:
    """The values of a corner that holds no picture."""
    for view, picture in zip(views(plan), pictures, strict=False):
        if (view.content[:2] >= 1).any():
            return np.array(picture[0, 0], np.float64)
        if (view.content[2:] <= np.subtract(view.size, 1)).any():
            return np.array(picture[-1, -1], np.float64)
    return None


def _normalising(output: Output, gain: Floats, offset: Floats, order: str, doubt: float) -> Output:
    rescale, decimals = 1 / 255 if np.abs(gain).max() < 0.25 else 1.0, 5 if doubt < _NOISE else 3
    std = rescale / np.abs(gain)
    mean = np.round(-offset * std, decimals).clip(-1e6, 1e6) + 0.0
    settings = {
        "rescale": rescale,
        "mean": mean.tolist(),
        "std": std.round(decimals).clip(1e-9, 1e6).tolist(),
    }
    return Output.of({**vars(output), **settings, "channel_order": "BGR" if order == "BGR" else "RGB"})


def _resampled_by(plan: Plan, resampler: Resampler) -> Plan:
    made: dict[Stage, Stage] = {plan.source: plan.source}
    for stage in plan.stages[1:]:
        step = stage.primitive
        step = replace(step, resampler=resampler) if isinstance(step, Resize) else step
        made[stage] = replace(stage, primitive=step, parent=stage.parent and made[stage.parent])
    overview = plan.overview and replace(plan.overview, stage=made[plan.overview.stage])
    return replace(
        plan, stages=tuple(made.values()), canvas=made[plan.canvas], tiles=made[plan.tiles], overview=overview
    )
