"""How a source's colours became a tensor's values: channel order, scale and offset."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations, product
from typing import Self

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.differences.matching import WORST_MISFIT, SourcePlacement
from geomviz.features.diagnose.tensor.hints import Quantisation
from geomviz.features.diagnose.tensor.storage.search import Storage
from geomviz.recipes.families.common import CLIP_MEAN, CLIP_STD, IMAGENET_MEAN, IMAGENET_STD

_STATISTICS = {
    "ImageNet's mean and std": (IMAGENET_MEAN, IMAGENET_STD),
    "CLIP's mean and std": (CLIP_MEAN, CLIP_STD),
}
RGB_TO_YUV = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]])
"""BT.601 at full range, before 128 is added to U and V."""
YUV_TO_RGB = np.linalg.inv(RGB_TO_YUV)
_MIXES = dict(zip("RGBYUV", [*np.eye(3), *RGB_TO_YUV], strict=True))
_USUAL_ORDERS = {"RGB": 0.0, "BGR": -0.3, "YUV": 0.0, "YVU": -0.3, "Y": 0.0, "YYY": -1.0}
_TWICE = "divided by 255 twice"
_TOLERANCE = 1.2
"""In 8-bit levels."""


@dataclass(frozen=True, eq=False)
class Normalisation:
    """value = (pixel − mean) / std, for each stored channel."""

    name: str
    mean: Floats
    std: Floats
    meant_for: str = ""
    """The channel order that its constants are in, if they differ by channel."""
    mistake: bool = False


def known_normalisations(order: str) -> Iterator[Normalisation]:
    """Those in common use, the plainest first, then the usual ways of getting them wrong."""
    ones = np.ones(len(order))
    yield Normalisation("0 to 255", 0 * ones, ones)
    yield Normalisation("0 to 1", 0 * ones, 255 * ones)
    yield Normalisation("−1 to 1", 127.5 * ones, 127.5 * ones)
    yield Normalisation("pixel − 128", 128 * ones, ones)
    yield Normalisation("(pixel − 127.5) / 128", 127.5 * ones, 128 * ones)
    yield Normalisation("−0.5 to 0.5", 127.5 * ones, 255 * ones)
    yield Normalisation(f"0 to 255, {_TWICE}", 0 * ones, 255**2 * ones, mistake=True)
    yield Normalisation(
        f"mean and std 0.5 of pixels {_TWICE}", 255**2 * ones / 2, 255**2 * ones / 2, mistake=True
    )
    yield Normalisation("mean and std 0.5 with no division by 255", ones / 2, ones / 2, mistake=True)
    if "U" in order:
        gain = np.array([219, 224, 224]) / 255
        yield Normalisation("video range", (0, 128, 128) - np.array([16, 128, 128]) / gain, 1 / gain)
    elif len(order) == 3:
        for (name, constants), (meant_for, turn) in product(_STATISTICS.items(), [("RGB", 1), ("BGR", -1)]):
            mean, std = np.array(constants)[:, ::turn]
            yield Normalisation(name, 255 * mean, 255 * std, meant_for)
            yield Normalisation(f"{name.removesuffix(' and std')} subtracted", 255 * mean, ones, meant_for)
            yield Normalisation(f"{name} with no division by 255", mean, std, meant_for, mistake=True)
            yield Normalisation(f"{name} of pixels {_TWICE}", 255**2 * mean, 255**2 * std, meant_for, True)


@dataclass(frozen=True, eq=False)
class PixelEncoding:
    order: str
    """A letter for each stored channel. Y alone is grey."""
    scale: Floats
    offset: Floats
    normalisation: Normalisation | None
    """The known one that these numbers come from."""
    quantisation: Quantisation | None
    """Between the normalised and the stored values: as the user gave it, or as the numbers imply."""
    error: float = 0
    """What is left unexplained, in 8-bit levels."""

    @classmethod
    def named(cls, order: str, normalisation: Normalisation, quantisation: Quantisation | None) -> Self:
        step = quantisation or Quantisation()
        scale = 1 / (normalisation.std * step.scale)
        return cls(order, scale, step.zero_point - normalisation.mean * scale, normalisation, quantisation)

    @classmethod
    def exactly(cls, order: str, scale: Floats, offset: Floats, doubt: float) -> Self:
        """With a name only if that gives black and white to within `doubt` levels."""
        ends = np.array([[0.0], [255.0]])
        for known in known_normalisations(order):
            if np.abs((ends * scale + offset) * known.std + known.mean - ends).max() <= doubt:
                return cls.named(order, known, None)
        return cls(order, scale, offset, None, None)

    @property
    def crossed(self) -> bool:
        """True if the constants of one channel order were applied to the other."""
        return bool(self.normalisation and self.normalisation.meant_for not in ("", self.order))

    @property
    def points(self) -> float:
        unusual = 2 if self.normalisation is None else 0.5 * self.crossed + self.normalisation.mistake
        return _USUAL_ORDERS.get(self.order, -3) - unusual

    def pixels(self, values: Floats) -> Floats:
        return (values - self.offset) / self.scale

    def rgb(self, values: Floats) -> Floats:
        return as_rgb(self.pixels(values), self.order)


def _in_order(rgb: Floats, order: str) -> Floats:
    """The source's colours as the channels that `order` names."""
    mixes, centres = np.array([_MIXES[c] for c in order]), [128.0 * (c in "UV") for c in order]
    channels: Floats = rgb @ mixes.T + centres
    return channels


def rgb_places(order: str) -> list[int]:
    """The stored channels that hold R, G and B, or Y, U and V. A lone channel stands for all three."""
    return [max(order.find(letter), 0) for letter in ("YUV" if "U" in order else "RGB")]


def as_rgb(pixels: Floats, order: str) -> Floats:
    """The way back from `_in_order`."""
    three = pixels[..., rgb_places(order)]
    return (three - [0, 128, 128]) @ YUV_TO_RGB.T if "U" in order else three


def find_encodings(
    placement: SourcePlacement, storage: Storage, given: Quantisation | None
) -> list[PixelEncoding]:
    """The channel orders that fit about equally well, the most usual first; none if none fits."""
    if placement.misfit > WORST_MISFIT:
        return []
    rgb, values = placement.pairs(most=32, smallest=10)
    if storage.layout.is_yuv:
        orders = ["YUV", "YVU"]
    else:
        orders = ["Y", *"RGB"] if values.shape[1] == 1 else [*map("".join, permutations("RGB")), "YYY", "YUV"]
    encodings = [_fitted(_in_order(rgb, order), values, order, storage, given) for order in orders]
    least = min(encoding.error for encoding in encodings)
    if least > 0.5 * _rms(rgb - rgb.mean(axis=0)):
        return []
    close = (encoding for encoding in encodings if encoding.error <= 1.08 * least + 0.01)
    return sorted(close, key=lambda encoding: -encoding.points)


def guess_encoding(values: Floats, storage: Storage, given: Quantisation | None) -> PixelEncoding | None:
    """Without the source: the known normalisation that the values fill best, or None if they fit none.

    `values` is (pixels, channels). The order is that of the normalisation's constants, or else the usual one.
    """
    order = "YUV" if storage.layout.is_yuv else "RGB" if values.shape[1] == 3 else "Y"
    if storage.dtype.kind != "f" and given is None:
        plain = Normalisation("0 to 255", np.zeros(len(order)), np.ones(len(order)))
        signed = replace(plain, name="pixel − 128", mean=plain.mean + 128)
        return PixelEncoding.named(order, signed if storage.dtype == "int8" else plain, None)
    step = None if storage.dtype.kind == "f" else given
    encodings = [
        PixelEncoding.named(one.meant_for or order, one, step) for one in known_normalisations(order)
    ]
    values = values[values.any(axis=1)] if values.any() else values  # Zeros may be padding, added afterwards.
    points = []
    for rank, one in enumerate(encodings):
        fill = _fill(one.pixels(values), exact=step is None)
        # Many ranges look like a missing division, so that takes whole pixels. None looks like a second one.
        is_doubtful = one.normalisation and one.normalisation.mistake and _TWICE not in one.normalisation.name
        points.append(0 if is_doubtful and fill <= 1 else fill - 0.002 * rank)
    return encodings[np.argmax(points)] if max(points) > 0.25 else None


def _fill(pixels: Floats, exact: bool) -> float:
    """The share of 0 to 255 that these would-be pixels use, and 1 more if they are whole numbers."""
    low, high = np.percentile(pixels, [0.1, 99.9], axis=0)
    if low.min() < -4 or high.max() > 259 or high.max() - low.min() < 32:
        return 0
    whole = exact and np.mean(np.abs(pixels - pixels.round()) < 0.13) > 0.98
    return float(whole + (high - low).mean() / 255)


def _fitted(
    pixels: Floats, values: Floats, order: str, storage: Storage, given: Quantisation | None
) -> PixelEncoding:
    """A line from pixels to values for each channel: that of a known normalisation, if one is close."""
    x, y = pixels - pixels.mean(axis=0), values - values.mean(axis=0)
    overall = np.sqrt((np.square(y).sum() + 1e-30) / (np.square(x).sum() + 1e-9))
    # A channel that hardly varies says nothing of its scale, and is given that of the rest.
    slope = ((x * y).mean(axis=0) + 1e-3 * overall) / (np.square(x).mean(axis=0) + 1e-3)
    scale = np.maximum(slope, overall / 20)
    offset = values.mean(axis=0) - scale * pixels.mean(axis=0)
    error, fitted = _rms(y - scale * x) / overall, pixels * scale + offset

    quantised = storage.dtype.itemsize == 1
    costs = {PixelEncoding(order, scale, offset, None, given if quantised else None): np.inf}
    # Quantising would undo a second division.
    knowns = (one for one in known_normalisations(order) if not (quantised and _TWICE in one.name))
    for rank, normalisation in enumerate(knowns):
        real = (pixels - normalisation.mean) / normalisation.std
        for doubt, step in enumerate(_quantisations(real, fitted, given, storage) if quantised else [None]):
            known = PixelEncoding.named(order, normalisation, step)
            gap = _rms(pixels * known.scale + known.offset - fitted) / overall
            if gap < _TOLERANCE + error / 2:
                costs[known] = gap + 0.02 * rank + 0.4 * doubt
    return replace(min(costs, key=costs.__getitem__), error=error)


def _quantisations(
    real: Floats, stored: Floats, given: Quantisation | None, storage: Storage
) -> Iterator[Quantisation | None]:
    """The one that was given; or none, and failing that the one that best turns `real` into `stored`."""
    yield given
    if given is None and not storage.layout.is_yuv and np.ptp(real) > 0:
        slope = np.sum((real - real.mean()) * stored) / np.square(real - real.mean()).sum()
        if slope > 0:
            yield Quantisation(1 / slope, round(stored.mean() - slope * real.mean()))


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.square(values).mean()))
