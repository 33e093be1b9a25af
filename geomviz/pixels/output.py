"""How 8-bit views become a tensor: resampler, values, channel order and packing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from geomviz.core.errors import InputError
from geomviz.core.limits import MAX_IMAGE_PIXELS, MAX_TENSOR_BYTES, check_image_size
from geomviz.core.settings import Settings, setting
from geomviz.core.words import byte_size
from geomviz.geometry.plan import Overview, Plan
from geomviz.geometry.rules.draft import MAX_SIDE, Draft, length
from geomviz.geometry.stages import Resampler, Resize
from geomviz.geometry.views import passes, view_sizes
from geomviz.pixels import opencv
from geomviz.pixels.loaders import Loader
from geomviz.pixels.passes import check_joinable

Channels = tuple[float, float, float]
Packing = Literal["NCHW", "NHWC", "CHW", "HWC", "1NCHW", "11NCHW", "merged-patches", "patches", "patch-strip"]
"""N counts views. The last three are the patch orders of Qwen and GLM, SigLIP 2 and Gemma 4, and MiniCPM."""

_MAX_RESAMPLED_SIDE = 2**22  # Pillow's table of weights takes up to 70 bytes for each pixel of a side


@dataclass(frozen=True)
class Output(Settings):
    """How pixels become the tensor. A value is (pixel × rescale − mean) / std.

    Example:
        >>> gv.Recipe.of([], Output(packing="HWC")).tensor((64, 32)).shape
        (32, 64, 3)
    """

    resampler: Resampler = setting("pillow-bilinear", "The library and filter that resize.")
    rescale: float = setting(1 / 255, "Each 8-bit value is first multiplied by this.", low=1e-9, high=1e6)
    mean: Channels = setting(
        (0.0, 0.0, 0.0), "Then this is subtracted: red, green, blue.", low=-1e6, high=1e6
    )
    std: Channels = setting(
        (1.0, 1.0, 1.0), "Then it is divided by this: red, green, blue.", low=1e-9, high=1e6
    )
    channel_order: Literal["RGB", "BGR"] = setting("RGB", "The order in which channels are stored.")
    packing: Packing = setting("NCHW", "The order of the tensor's axes.")
    dtype: Literal["float32", "bfloat16", "uint8"] = setting(
        "float32", "bfloat16 values come in a float32 array, as numpy has no such type.", advanced=True
    )
    slots: int = setting(0, "Zeros fill up to this many views, or patches.", low=0, advanced=True)
    room: tuple[int, int] = setting(
        (0, 0),
        "With stacking padded, the least width and height of a view.",
        low=0,
        high=MAX_SIDE,
        advanced=True,
    )
    patch: int = length(14, "Side of a patch, for the packings that have them.", advanced=True)
    merge: int = setting(1, "Patches along a side of a merged block.", low=1, high=64, advanced=True)
    frames: int = setting(1, "Copies in time of each merged patch.", low=1, high=64, advanced=True)
    loader: Loader = setting(
        "shown", "Whose way with EXIF, alpha and 16 bits is followed before the first rule.", advanced=True
    )
    flat: bool = setting(
        True, "Make each merged patch one row. Otherwise it keeps three axes.", advanced=True
    )
    stacking: Literal["equal", "padded", "overview", "tiles"] = setting(
        "equal",
        "Views are of equal size; or zeros pad them to the largest; "
        "or the tensor has only the overview or the tiles.",
        advanced=True,
    )

    @property
    def zero_colour(self) -> tuple[int, int, int]:
        """The 8-bit colour that comes nearest to 0.0."""
        red, green, blue = (min(max(round(mean / self.rescale), 0), 255) for mean in self.mean)
        return red, green, blue

    def for_batch(self, plan: Plan, row: int = 0) -> "Output":
        """With room for the zeros that a row's batch adds."""
        if plan.slots is None:
            return self
        room = plan.room.at(row) if plan.room and self.stacking == "padded" else (0, 0)
        least = max(self.room[0], room[0]), max(self.room[1], room[1])
        return replace(self, slots=max(self.slots, int(plan.slots[row])), room=least)

    def held(self, plan: Plan) -> Plan:
        """The plan of only those views that the tensor holds."""
        if self.stacking in ("equal", "padded"):
            return plan
        if of := plan.slicing:
            return replace(plan, slicing=replace(of, each=self.held(of.each), whole=self.held(of.whole)))
        if self.stacking == "tiles" or not plan.overview:
            return replace(plan, overview=None)
        return replace(plan, tiled=~plan.overview.rows)

    def normalised(self, pixels: NDArray[Any]) -> NDArray[Any]:
        """Values from 0 to 255, with red, green and blue on the last axis, in upstream's float order."""
        rounded = (
            to_bfloat16 if self.dtype == "bfloat16" else lambda value: np.asarray(value, dtype=np.float32)
        )
        values = rounded(pixels.astype(np.float64) * self.rescale)
        values = rounded(rounded(values - rounded(self.mean)) / rounded(self.std))
        return np.clip(np.rint(values), 0, 255).astype(np.uint8) if self.dtype == "uint8" else values

    def check(self, draft: Draft) -> None:
        """Refuse what cannot be packed this way."""
        if draft.canvas and self.packing in ("CHW", "HWC"):
            raise InputError(
                f"The packing {self.packing} holds one view. Choose one that holds tiles, like NCHW."
            )
        sizes = [draft.size, draft.overview.stage.size] if draft.overview else [draft.size]
        if "patch" in self.packing:
            side = self.patch * (self.merge if self.packing == "merged-patches" else 1)
            for size in sizes:
                draft.refuse(
                    (size.x // side * side != size.x) | (size.y // side * side != size.y),
                    "{size} cannot be cut into patches: its sides must be multiples of {side}. Resize it.",
                    size=size,
                    side=side,
                )
        if self.stacking == "tiles" and draft.tiled is not None:
            draft.refuse(~draft.tiled, "It gets no tiles, so they make no tensor. Use a larger image.")
        if (
            draft.overview
            and self.stacking == "equal"
            and self.packing not in ("merged-patches", "patch-strip")
        ):
            self._check_stack(draft, draft.overview)

    def _check_stack(self, draft: Draft, overview: Overview) -> None:
        last, whole = draft.current.primitive, overview.stage.size
        both = overview.rows if draft.tiled is None else overview.rows & draft.tiled
        for tile in (isinstance(last, Resize) and last.each) or [draft.size]:
            unlike = (tile.x != whole.x) | (tile.y != whole.y)
            if self.packing == "patches":
                room = self.slots * self.patch**2
                unlike = np.maximum(tile.x * tile.y, room) != np.maximum(whole.x * whole.y, room)
            draft.refuse(
                both & unlike,
                "Tiles of {tile} cannot be stacked with an overview of {whole}. "
                + (
                    "Give each view more slots."
                    if self.packing == "patches"
                    else "Choose a packing of patches."
                ),
                tile=tile,
                whole=whole,
            )

    def check_limits(self, plan: Plan) -> None:
        """Refuse a tensor that is empty, is too large to make, or needs an OpenCV that is not there."""
        if any(min(one.canvas.size.at(0)) == 0 for one, _ in passes(plan)):
            raise InputError(
                "The image is resized to nothing, so it has no tensor. Use a less elongated one."
            )
        shapes = [(self.shape(view_sizes(self.held(one))), times) for one, times in passes(plan)]
        check_joinable([shape for shape, _ in shapes])
        needed = sum(math.prod(shape) * times for shape, times in shapes) * (
            1 if self.dtype == "uint8" else 4
        )
        if needed > MAX_TENSOR_BYTES:
            raise InputError(
                f"The tensor would take {byte_size(needed)}, "
                f"past the limit of {byte_size(MAX_TENSOR_BYTES)}. "
                "Use a smaller image or smaller settings."
            )
        check_stage_sizes(plan)
        opencv.require(plan)

    def shape(self, sizes: Sequence[tuple[int, int]]) -> tuple[int, ...]:
        """The tensor's shape for views of these widths and heights."""
        patches, area = sum(w * h for w, h in sizes) // self.patch**2, self.patch**2
        match self.packing:
            case "merged-patches":
                planes = 3 * self.frames
                return (patches, planes * area) if self.flat else (patches, planes, self.patch, self.patch)
            case "patches":
                return len(sizes), max([self.slots, *(w * h // area for w, h in sizes)]), 3 * area
            case "patch-strip":
                return 1, 3, self.patch, patches * self.patch
        width, height = map(max, zip(*sizes, self.room if self.stacking == "padded" else (0, 0), strict=True))
        axes = {"1": 1, "N": max(len(sizes), self.slots), "C": 3, "H": height, "W": width}
        return tuple(axes[axis] for axis in self.packing)


def check_stage_sizes(plan: Plan) -> None:
    """Refuse to make pixels if a stage, or all the views together, would be past the limit for an image."""
    for stage in plan.stages:
        if min(size := stage.size.at(0)) > 0:
            check_image_size(*size, f"After the step {stage.title!r}, the image")
        if max(size) > _MAX_RESAMPLED_SIDE:
            raise InputError(
                f"A side of {max(size):,} is too long to resample. The limit is {_MAX_RESAMPLED_SIDE:,}."
            )
    if sum(w * h for w, h in view_sizes(plan)) > MAX_IMAGE_PIXELS:
        raise InputError(
            f"The views together pass {MAX_IMAGE_PIXELS // 10**6} megapixels. Use smaller settings."
        )


def to_bfloat16(value: Any) -> NDArray[np.float32]:
    """Rounded to 8 bits of mantissa, halves to even."""
    bits = np.asarray(value, dtype=np.float32).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32)
