"""The normalisations that have a name."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.recipes.families.common import CLIP_MEAN, CLIP_STD, IMAGENET_MEAN, IMAGENET_STD

_STATISTICS = {
    "ImageNet's mean and std": (IMAGENET_MEAN, IMAGENET_STD),
    "CLIP's mean and std": (CLIP_MEAN, CLIP_STD),
}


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
    yield Normalisation("0 to 255, divided by 255 twice", 0 * ones, 255**2 * ones, mistake=True)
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
