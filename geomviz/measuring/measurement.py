"""Measures one size: probes, a fit, and a replay."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PIL import Image

from geomviz.core.errors import InputError, spelt
from geomviz.core.limits import check_image_size
from geomviz.core.result import Finding
from geomviz.core.words import listed, number, size_text
from geomviz.measuring.axis import picks_pixels
from geomviz.measuring.failures import CodeRaised, Unmeasurable
from geomviz.measuring.fitting import ResamplerFit
from geomviz.measuring.gaps import COARSE_TYPES, ROUNDING
from geomviz.measuring.outputs import output_of
from geomviz.measuring.packing import Packed, unpack
from geomviz.measuring.patterns import Size
from geomviz.measuring.probes import Subject, replay_image
from geomviz.measuring.replay import replay
from geomviz.measuring.returned import Returned
from geomviz.measuring.scan import Planes, Scan, Values
from geomviz.measuring.tiling import Arrangement, Geometry, arrange
from geomviz.measuring.tones import Tones
from geomviz.pixels.output import Output
from geomviz.pixels.photo import lift_pillow_limit

Run = Callable[[Image.Image, int], Returned]
"""Calls the code on an image, with this much added to the seed."""

_OTHER_SEEDS = 3
_MOST_TIES = 3
_SLIVER = 8
_TINY = 32
_NONE = 0.05
"""Levels of error that floats alone explain."""
_CONTENT = "so what it does depends on the picture's content"


@dataclass(frozen=True, eq=False)
class Measurement:
    """What the code does to images of one size. It has passed its replay."""

    geometry: Geometry
    output: Output
    """The nearest that an `Output` comes."""
    beyond_output: tuple[str, ...]
    """What the code does that `output` cannot say, each a phrase such as "makes the picture grey"."""
    shape: tuple[int, ...]
    dtype: str
    planes: Planes
    packed: Packed
    """Where the pixels of each view are stored, without empty slots."""
    tokens: tuple[int, str] | None
    """The count, and what showed it."""
    exact: bool
    """Whether the resamplers that the geometry names reproduce the values, give or take rounding."""
    random: bool
    findings: tuple[Finding, ...]

    @property
    def cell(self) -> int:
        """The side of what becomes one token or patch; 0 if the tensor has no patches."""
        return self.packed.patch * self.packed.merge


def measure_size(run: Run, name: str, size: Size) -> Measurement:
    """`CodeRaised` means that the code refuses this size, and `Unmeasurable` that no plan describes it."""
    check_image_size(*size)
    lift_pillow_limit()
    trial = _Trial(run, size)
    try:
        with np.errstate(all="ignore"):
            return trial.measurement()
    except Unmeasurable as error:
        tiny = ". Or the image is too small to tell: try a larger one" if min(size) < _TINY else ""
        cause = trial.randomness() or error.args[0] + tiny
        raise Unmeasurable(f"{name} cannot be measured at {size_text(size)}. {cause}.") from error


class _Trial:
    def __init__(self, run: Run, size: Size) -> None:
        self.run, self.size, self.calls = run, size, 1
        self.grainy = partial(replay_image, size, "grainy")
        """Made anew for each use, as the code may draw on it."""
        self.first = run(self.grainy(), 0)
        self.answered = self.first.tensor.flatten()

    def answer(self, image: Image.Image) -> Values:
        self.calls += 1
        try:
            tensor = self.run(image, 0).tensor
        except CodeRaised as error:
            raise Unmeasurable(
                f"It takes one image of this size and not another, {_CONTENT}. {error}"
            ) from error
        if tensor.shape != (shape := self.first.tensor.shape):
            raise Unmeasurable(
                f"Two images of this size give shapes {list(shape)} and {list(tensor.shape)}, {_CONTENT}"
            )
        reused = np.may_share_memory(tensor, self.first.tensor)  # a port may fill one buffer again and again
        return tensor.flatten() if reused else tensor.ravel()

    def randomness(self) -> str:
        for _ in range(6):  # a coin can fall the same way several times
            try:
                again = self.run(self.grainy(), 0).tensor.ravel()
            except InputError:
                return ""
            if not np.array_equal(again, self.answered, equal_nan=True):
                return (
                    "It is random: the same image gave two different tensors, although the generators of "
                    "Python, numpy, torch and Albumentations were held fixed. Seed its own generator inside "
                    "the function, or leave out the random step"
                )
        return ""

    def varies_with_the_seed(self) -> bool:
        """Albumentations draws for every step, even for one that always runs."""
        for more in range(1, 1 + _OTHER_SEEDS * self.first.drew):
            self.calls += 1
            try:
                other = self.run(self.grainy(), more).tensor
            except CodeRaised:
                return True
            if not np.array_equal(other.ravel(), self.answered):
                return True
        return False

    def measurement(self) -> Measurement:
        first = self.first
        scan = Scan(self.answer, self.size, first.tensor.shape, COARSE_TYPES.get(first.dtype, 0.0))
        packed = unpack(scan, first.tensor.shape, first.patches)
        found = arrange(scan, packed)
        geometry, error = self._proven(scan, packed, found)
        packed = replace(packed, views=found.views)
        output, beyond = output_of(scan, packed, geometry.main.resampler, first)
        tokens = first.tokens or _tokens_from_grid(first, packed)
        varies = self.varies_with_the_seed()
        findings = tuple(self._findings(geometry, found.fits, error, beyond, scan.planes.tones, varies))
        shape = first.tensor.shape
        return Measurement(
            geometry,
            output,
            beyond,
            shape,
            first.dtype,
            scan.planes,
            packed,
            tokens,
            error is not None,
            varies,
            findings,
        )

    def _proven(self, scan: Scan, packed: Packed, found: Arrangement) -> tuple[Geometry, float | None]:
        """The geometry with its best resampler, and the error on a grainy image if that is only rounding."""
        geometry, least, grey = found.geometry, math.inf, scan.planes.grey
        if all(fit.exact for fit in found.fits):
            answer = self.answer(self.grainy(grey)) if grey else self.answered
            image = self.grainy(grey)
            for other in _with_each_resampler(found):
                error = replay(scan, other, found.views, packed.copies, image, answer)
                if error < least - _NONE:
                    geometry, least = other, error
                if least < _NONE:
                    break
        smooth: tuple[Subject, ...] = ("pale",) if least <= ROUNDING else ("pale", "dark")
        for image in (replay_image(self.size, subject, grey) for subject in smooth):
            error = replay(
                scan, geometry, found.views, packed.copies, image, self.answer(image.copy()), slack=1
            )
            if error > ROUNDING:
                raise Unmeasurable(
                    f"The plan that fits the test patterns misses another image by {min(error, 255):.0f} of "
                    "255 levels. So it depends on the picture's content, or does more than resize, pad, "
                    "crop, tile and normalise, such as a change of contrast, a blur or a cut-out"
                )
        return geometry, least if least <= ROUNDING else None

    def _findings(
        self,
        geometry: Geometry,
        fits: Sequence[ResamplerFit],
        error: float | None,
        beyond: tuple[str, ...],
        tones: Tones,
        varies: bool,
    ) -> Iterator[Finding]:
        proof = "two further, smooth images"
        if error is not None:
            within = "exactly" if error < _NONE else f"to within {number(error, 1)} of 255 levels"
            proof = f"a further image {within}"
        yield Finding(
            f"This plan was measured, by running the code {self.calls} times. It predicted {proof}."
        )
        if error is None:
            shift = max(fit.shift for fit in fits)
            off = f" Its samples lie up to {_pixels(shift)} from the plan's." if shift >= 0.1 else ""
            if off or not all(fit.exact or (fit.x.is_whole and fit.y.is_whole) for fit in fits):
                off += " The crop or the padding may be a pixel off."
            cause = (
                "No one resampler gives its values, as when code resizes twice or has a filter of its own."
            )
            cause = "What it does to the values hides its resampler." if tones.phrases else cause
            nearest = next((fit for fit in fits if not fit.exact), fits[0]).resamplers[0]
            yield Finding(
                f"{cause} The pictures use the nearest, {nearest}.{off}",
                "warning" if off else "note",
            )
        if (doubt := max(map(_doubt, fits))) > 0.01:
            yield Finding(
                "Other steps give the very same tensor, as nearest-neighbour or box sampling can pass for "
                "a crop, padding or mirror. The plan has the fewest. If the code takes others, its "
                f"boxes may lie up to {_pixels(doubt)} from the plan's.",
                "note",
            )
        if geometry.tiles_cover:
            yield Finding(
                "Its last tiles are cut short, enlarged and cropped, so they leave out a part of the canvas. "
                "A box is listed in the tiles that it touches before that crop.",
                "warning",
            )
        main = fits[0]
        if any(axis.source != axis.resized > _SLIVER * axis.after.length for axis in (main.x, main.y)):
            yield Finding("Only a sliver of the image is kept, so its size before the crop is an estimate.")
        if varies:
            another = spelt("settings", "1", "seed")
            yield Finding(
                f"The code draws random numbers. This is one draw; {another} gives another.", "warning"
            )
        elif self.first.drew:
            yield Finding(
                f"The code draws random numbers, but {_OTHER_SEEDS} other seeds gave the same tensor."
            )
        if beyond:
            yield Finding(f"The code also {' and '.join(beyond)}.", "note")
        if others := self.first.others:
            yield Finding(
                f"It also returns {listed(list(others))}, not shown here. Return one alone to measure it.",
                "warning",
            )


def _doubt(fit: ResamplerFit) -> float:
    """Whole pixels that were picked do not show where in each the sample fell, whatever rivals were found."""
    resizes = any(axis.resized != axis.before.length or axis.cut != axis.tile for axis in (fit.x, fit.y))
    return max(fit.doubt, resizes and any(map(picks_pixels, fit.resamplers)))


def _pixels(bound: float) -> str:
    return f"{number(math.ceil(10 * bound - 1e-6) / 10, 1)} px"


def _with_each_resampler(found: Arrangement) -> Iterator[Geometry]:
    """Filters that tie on a single line can differ in how they round an image."""
    geometry = found.geometry
    for resampler in found.fits[0].resamplers[:_MOST_TIES]:
        overview = geometry.overview
        if overview and resampler in found.fits[1].resamplers:
            overview = replace(overview, resampler=resampler)
        yield replace(geometry, main=replace(geometry.main, resampler=resampler), overview=overview)


def _tokens_from_grid(returned: Returned, packed: Packed) -> tuple[int, str] | None:
    """A grid counts patches. How many make a token is known from the object, or from their order."""
    merge = returned.merge or (packed.merge if packed.merge > 1 else None)
    if not (merge and packed.patch and returned.patches):
        return None
    return sum(
        returned.patches
    ) // merge**2, f"its grid of {sum(returned.patches):,} patches, {merge}×{merge} to a token"
