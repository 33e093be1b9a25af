"""An account of a tensor from its image alone, for outputs that cannot be measured by running the code again.

The reference says what to look for, and each of its choices stands unless another fits clearly better.
`locating` gives the geometry. Then each resampler is run on the image, and a line through its pixels and
the tensor's gives the values. Only samples are fitted: `proving` holds the account to every value.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Floats, Ints
from geomviz.differences.account import Account, PadValue
from geomviz.differences.lines import EXACT, ROUNDED, Line, fit_line, settled
from geomviz.differences.locating import located
from geomviz.differences.readings import likeliest_reading
from geomviz.geometry.plan import Plan
from geomviz.geometry.restaging import filled_with, resampled_by
from geomviz.geometry.route import added_overview
from geomviz.geometry.stages import (
    DistinctResampler,
    Extension,
    Fill,
)
from geomviz.geometry.views import view_sizes, views
from geomviz.measuring.gaps import COARSE_TYPES, CONSTANTS, ROUNDING
from geomviz.measuring.patterns import Size
from geomviz.pixels import opencv
from geomviz.pixels.output import Output
from geomviz.pixels.photo import Photo
from geomviz.pixels.run import Run

_Places = tuple[int, Ints, Ints]
"""A view, and rows and columns in it."""
_LOOSE = 12.0
"""Levels of root mean square error that another filter can explain."""
_SAMPLES = 10_000


class _Fit(NamedTuple):
    plan: Plan
    line: Line


def fitted(
    reference: Account, photo: Photo, tensor: NDArray[Any], dtype: str, flats: Sequence[NDArray[Any]] = ()
) -> Account | None:
    """None if no picture of the photo is found. `flats` are the tensors of a black and of a white image."""
    with np.errstate(all="ignore"):
        reading = likeliest_reading(reference, tensor)
        if reading is None or not np.isfinite(tensor).all():
            return None
        pictures = reading.views(tensor)
        search = _Search(reference, photo, pictures)
        if (fit := search.best(search.plans(reading.sizes))) is None:
            return None
        padded, pad = search.padded(fit)
        if padded is not fit.plan and fit.line.error > EXACT:  # padding may blend into the picture's edge
            padded, line = search.best([padded]) or fit
        else:
            line = fit.line
        line = settled(line, reference)
        if not line.error < min(_LOOSE, line.levels.std(axis=0).max() / 2):
            return None
        plan = search.with_overview(padded, line)
    gain, offset, doubt = line.gain, line.offset, line.doubt
    if flats and all(flat.shape == tensor.shape for flat in flats):
        black, white = (np.median(_at(_places_inside(plan), reading.views(flat)), axis=0) for flat in flats)
        if (np.abs([black - offset, white - offset - 255 * gain]) > _LOOSE * np.abs(gain)).any():
            return None  # the values are no line at all, as when bytes are read as signed
        if (black != white).all():
            gain, offset, doubt = (white - black) / 255.0, black, COARSE_TYPES.get(dtype, CONSTANTS)
    planes = [line.channels.index(channel) for channel in range(3)]
    order = "".join("RGB"[channel] for channel in line.channels)
    return Account(
        plan,
        _normalising(reading.output, gain[planes], offset[planes], order, doubt),
        tensor.shape,
        dtype,
        order,
        pad and PadValue(tuple(((pad[0] - offset) / gain)[planes].tolist()), pad[1]),
        max(doubt, COARSE_TYPES.get(dtype, 0)),
        inverted=bool((gain < 0).any()),
        own_filter=line.error > ROUNDED,
        knows_overview=plan.source is reference.plan.source,
    )


class _Search:
    def __init__(self, reference: Account, photo: Photo, pictures: Sequence[NDArray[Any]]) -> None:
        self.reference, self.photo, self.pictures = reference, photo, pictures
        self.resamplers = [
            one for one in get_args(DistinctResampler) if "opencv" not in one or not opencv.problem()
        ]

    def plans(self, sizes: list[Size]) -> Iterator[Plan]:
        like, usual = self.reference.plan, self.reference.output.resampler
        if sizes == view_sizes(like) and not opencv.refusal(like):
            yield like
        for plan in located(np.asarray(self.photo.image()), self.pictures, like):
            yield resampled_by(plan, "float-linear" if "opencv" in usual and opencv.problem() else usual)

    def best(self, plans: Iterable[Plan]) -> _Fit | None:
        fits = []
        for fit in filter(None, map(self._fit, plans)):
            if fit.line.error < EXACT:
                return fit
            fits.append(fit)
            if fit.line.error < ROUNDED / 2:
                break
        least = min((fit.line.error for fit in fits), default=0)
        near = (fit for fit in fits if fit.line.error <= 2.5 * least)
        return _first_that_stands(filter(None, (_first_that_stands(self._filters(fit)) for fit in near)))

    def _filters(self, fit: _Fit) -> Iterator[_Fit]:
        yield fit
        places = _places_inside(fit.plan)
        yield from filter(None, (self._fit(resampled_by(fit.plan, one), places) for one in self.resamplers))

    def _fit(self, plan: Plan, places: list[_Places] | None = None) -> _Fit | None:
        places = places or _places_inside(plan)
        line = fit_line(_at(places, self._levels(plan)), _at(places, self.pictures), self.reference)
        return _Fit(plan, line) if line else None

    def _levels(self, plan: Plan) -> list[NDArray[Any]]:
        return [np.asarray(view) for view in Run(self.photo, plan).views()]

    def padded(self, fit: _Fit) -> tuple[Plan, tuple[Floats, Extension] | None]:
        """The plan with the tensor's own padding, and the values of that."""
        plan, line = fit
        parts = sorted(enumerate(views(plan)), key=lambda pair: pair[1].cell is None)
        index, outside = next(((n, mask) for n, view in parts if (mask := view.padding).any()), (0, None))
        if outside is None:
            return plan, None
        values = self.pictures[index][outside].astype(np.float64)
        usual = np.median(values, axis=0)
        if (np.abs(line.as_levels(values) - line.as_levels(usual)) < 0.5).all(axis=1).mean() > 0.5:
            red, green, blue = (int(level) for level in np.rint(line.as_levels(usual)).clip(0, 255))
            known = self.reference.pad if plan.source is self.reference.plan.source else None
            if (
                known
                and known.extension == "constant"
                and np.allclose(known.levels, (red, green, blue), 0, 0.6)
            ):
                return plan, (usual, "constant")
            return filled_with(plan, Fill((red, green, blue))), (usual, "constant")
        for extension in get_args(Extension)[1:]:
            extended = filled_with(plan, Fill(extension=extension))
            if np.abs(self._levels(extended)[index][outside] - line.as_levels(values)).max() <= ROUNDING:
                return extended, (usual, extension)
        return plan, None

    def with_overview(self, plan: Plan, line: Line) -> Plan:
        """The overview may have a resampler of its own."""
        if not (plan.overview and (stage := added_overview(plan))):
            return plan
        got = line.as_levels(self.pictures[0 if plan.overview.first else -1])

        def error(one: Plan) -> float:
            assert one.overview
            return float(
                np.sqrt(np.square(np.asarray(Run(self.photo, one).image(one.overview.stage)) - got).mean())
            )

        if error(plan) <= ROUNDED:
            return plan
        own = set(stage.lineage()) - set(plan.tiles.lineage())
        best = min((resampled_by(plan, one, own) for one in self.resamplers), key=error)
        return best if error(best) <= ROUNDED else plan


def _first_that_stands(fits: Iterable[_Fit]) -> _Fit | None:
    """The first, or else the best. Nothing is tried after one that is exact."""
    tried = []
    for fit in fits:
        tried.append(fit)
        if fit.line.error < EXACT:
            break
    best = min(tried, key=lambda fit: fit.line.error, default=None)
    return tried[0] if best and tried[0].line.stands_against(best.line) else best


def _places_inside(plan: Plan) -> list[_Places]:
    """A sample of the tiles' pixels that hold picture, always the same."""
    random, every, found = np.random.default_rng(0), views(plan), []
    for index, view in enumerate(every):
        (left, top), (right, bottom) = np.ceil(view.content[:2]), np.floor(view.content[2:])
        if left < right and top < bottom and (view.cell or len(every) == 1):
            x, y = random.integers((left, top), (right, bottom), (_SAMPLES // len(every) + 1, 2)).T
            found.append((index, y, x))
    return found


def _at(places: list[_Places], pictures: Sequence[NDArray[Any]]) -> Floats:
    return np.concatenate([np.empty((0, 3)), *(pictures[index][y, x] for index, y, x in places)])


def _normalising(output: Output, gain: Floats, offset: Floats, order: str, doubt: float) -> Output:
    """With as many decimals as are known."""
    rescale = 1 / 255 if np.abs(gain).max() < 0.25 else 1.0
    std = rescale / np.abs(gain)
    decimals = (5 if doubt <= CONSTANTS else 4 if doubt < 1 else 3) + max(int(-np.log10(std.min())), 0)
    settings = {
        "rescale": rescale,
        "mean": (np.round(-offset * std, decimals).clip(-1e6, 1e6) + 0.0).tolist(),
        "std": std.round(decimals).clip(1e-9, 1e6).tolist(),
    }
    return Output.of({**vars(output), **settings, "channel_order": "BGR" if order == "BGR" else "RGB"})
