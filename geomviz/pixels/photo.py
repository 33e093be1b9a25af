"""The image under study. Its size is known at once; its pixels are made only when something needs them."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import partial
from threading import RLock
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from geomviz.core.files import File
from geomviz.core.limits import MAX_IMAGE_PIXELS, check_image_size
from geomviz.core.result import Finding

if TYPE_CHECKING:
    from PIL.Image import Image

PREVIEW_SIDE = 1600
TURNED_BY_READER = ("TIFF", "HEIF")
"""The formats that Pillow opens upright."""
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Original:
    """What a photo was made from, of which a model's loader may make something else."""

    open: Callable[[], "Image | NDArray[Any]"]
    """Gives it turned like the photo, but in its own mode; an array, if it was one of more than 8 bits."""
    mode: str
    has_alpha: bool = False
    bits: int = 8
    file: File | None = None
    """None for an image that was handed over in memory."""
    format: str = ""
    unapplied: int = 1
    """The EXIF orientation of an image in memory."""

    @property
    def plain(self) -> bool:
        """Whether every loader gives the pixels that are shown."""
        return self.mode in ("RGB", "L", "1", "P") and self.bits <= 8 and not self.has_alpha


@dataclass(frozen=True, eq=False)
class Photo:
    name: str
    size: tuple[int, int]
    """Width and height, upright."""
    load: Callable[[], "Image"]
    """Makes the upright 8-bit RGB pixels. Call `image`, which keeps them."""
    orientation: int = 1
    """The EXIF orientation that was applied; 1 is none."""
    findings: tuple[Finding, ...] = ()
    """What was done to the file's pixels to get there."""
    stand_in: bool = False
    """True for a typed size, whose pixels are a test pattern."""
    key: str = field(default_factory=lambda: secrets.token_hex(16))
    """Stands for the pixels in caches."""
    load_preview: Callable[[], "Image"] | None = None
    """A quicker way to the preview than shrinking `image`, if there is one."""
    original: Original | None = field(default=None, repr=False)
    _made: dict[str, Any] = field(default_factory=dict, repr=False, init=False)
    _lock: RLock = field(default_factory=RLock, repr=False, init=False)

    @classmethod
    def of_size(cls, width: int, height: int) -> "Photo":
        check_image_size(width, height)
        name, size = f"{width}x{height}", (width, height)
        whole, preview = partial(_pattern, *size), partial(_pattern, *preview_size(size))
        return cls(name, size, whole, stand_in=True, key=name, load_preview=preview)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy makes its own pixels, when it needs them."""
        return Photo, tuple(getattr(self, one.name) for one in fields(self) if one.init)

    @property
    def stored_size(self) -> tuple[int, int]:
        return turned_size(self.size, self.orientation)

    @property
    def file_name(self) -> str:
        """What a box file calls it. A typed size has no name."""
        return "" if self.stand_in else self.name.removeprefix("example:")

    def image(self) -> "Image":
        lift_pillow_limit()
        return self.once("image", self.load)

    def preview(self) -> "Image":
        """The photo at screen size."""
        return self.once("preview", self.load_preview or (lambda: shrunk(self.image())))

    def once(self, name: str, make: Callable[[], T]) -> T:
        """A browser asks for many pictures at once: one thread decodes, and the others wait for it."""
        with self._lock:
            if name not in self._made:
                self._made[name] = make()
            return cast(T, self._made[name])


def turned_size(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    """The upright size from the stored one, or the reverse: EXIF orientations 5 to 8 exchange the sides."""
    return (size[1], size[0]) if orientation >= 5 else size


def lift_pillow_limit() -> None:
    """Raise Pillow's pixel limit to ours. It has one for the whole process, and checks it even on a crop."""
    from PIL import Image

    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_IMAGE_PIXELS)


def preview_size(size: tuple[int, int], side: int = PREVIEW_SIDE) -> tuple[int, int]:
    scale = min(1.0, side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def shrunk(image: "Image", side: int = PREVIEW_SIDE) -> "Image":
    """The image with no side longer than `side`, for looking at."""
    from PIL.Image import Resampling

    size = preview_size(image.size, side)
    return image if size == image.size else image.resize(size, Resampling.BILINEAR, reducing_gap=1.2)


def mirrored(image: "Image", x: bool, y: bool) -> "Image":
    from PIL.Image import Transpose

    if x and y:
        return image.transpose(Transpose.ROTATE_180)
    return image.transpose(Transpose.FLIP_LEFT_RIGHT if x else Transpose.FLIP_TOP_BOTTOM) if x or y else image


def _pattern(width: int, height: int) -> "Image":
    """A colour ramp that tells the corners apart, under a circle and squares that show any stretch."""
    from PIL import Image, ImageDraw

    corners = np.array([[[62, 106, 168], [84, 170, 170]], [[150, 104, 160], [226, 176, 110]]], dtype=np.uint8)
    image = Image.fromarray(corners).resize((width, height), Image.Resampling.BILINEAR)
    draw, short = ImageDraw.Draw(image, "RGBA"), min(width, height)
    square = max(short / 6, max(width, height) / 200, 1)
    for y, x in np.ndindex(int(height / square) + 1, int(width / square) + 1):
        if (x + y) % 2:
            left, top, right, bottom = (round(n * square) for n in (x, y, x + 1, y + 1))
            draw.rectangle((left, top, max(left, right - 1), max(top, bottom - 1)), fill=(255, 255, 255, 26))
    draw.circle((width / 2, height / 2), short / 3, outline=(255, 255, 255, 190), width=max(1, short // 120))
    return image
