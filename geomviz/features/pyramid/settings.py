"""What can be chosen about a pyramid."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from geomviz.core.errors import InputError
from geomviz.core.limits import MAX_PYRAMID_LEVELS
from geomviz.core.settings import Settings, setting
from geomviz.geometry.buffer import Format
from geomviz.geometry.pyramid import HALF, ORB

NAMED_SCALES = {"half": HALF, "orb": ORB}


@dataclass(frozen=True)
class PyramidSettings(Settings):
    levels: int = setting(5, "How many levels, level 0 included.", low=1, high=MAX_PYRAMID_LEVELS)
    scale: Literal["half", "orb"] | float = setting(
        "half", "From one level to the next: half, orb (2^-1/4) or any number.", low=0, high=16
    )
    view: Literal["filtered", "unfiltered", "laplacian"] = setting(
        "filtered",
        "Draw the blurred levels, pixels dropped without the blur, or the detail that each step loses.",
    )
    same_size: bool = setting(False, "Enlarge every level to the size of level 0.", advanced=True)
    format: Format = setting("U8", "ACL's element format, which sets strides and bytes.", advanced=True)
    auto_padding: bool = setting(True, "Pad each level as init_auto_padding does.", advanced=True)
    border: Literal["replicate", "constant", "undefined"] = setting(
        "replicate", "What the blur reads outside the image, at half scale.", advanced=True
    )
    border_value: int = setting(0, "The value of a constant border.", low=0, high=255, advanced=True)
    min_side: float = setting(
        1.0, "A box has vanished once a side is under this many pixels.", low=0.01, high=4096, advanced=True
    )
    downscale: float | None = setting(
        None,
        "scikit-image's downscale and the ORB detector's scaleFactor, if not 1 / scale.",
        low=1,
        high=4096,
        advanced=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.factor == 0:
            raise InputError("scale is 0, which ACL refuses. Use half, orb or a number above 0.")

    @property
    def factor(self) -> np.float32:
        """The scale as ACL holds it."""
        return NAMED_SCALES[self.scale] if isinstance(self.scale, str) else np.float32(self.scale)

    @property
    def halving(self) -> bool:
        return bool(self.factor == HALF)

    @property
    def divisor(self) -> float:
        """The scale as libraries that divide take it."""
        return self.downscale or 1 / float(str(self.factor))

    @property
    def scale_name(self) -> str:
        return {HALF: "half scale", ORB: "ORB scale"}.get(self.factor, f"scale {self.factor!s}")
