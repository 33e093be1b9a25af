"""Limits, the same for files, flags, URL parameters and config values. Check before allocating."""

from geomviz.core.errors import InputError

MAX_IMAGE_PIXELS = 250_000_000
MAX_UPLOAD_BYTES = 512 * 2**20
MAX_UPLOAD_FILES = 250_000
MAX_ANNOTATION_BYTES = 8 * 2**30
MAX_UNZIPPED_BYTES = 64 * 2**30
MAX_UNZIPPED_UPLOAD_BYTES = 2 * 2**30
MAX_ZIP_MEMBERS = 1_000_000
MAX_PYRAMID_LEVELS = 64
MAX_TILES = 1024
MAX_SLICES = 10_000
MAX_SWEEP_SIZES = 25_000_000
MAX_TENSOR_BYTES = 2 * 2**30
MAX_COORDINATE = 1e12


def check_image_size(width: int, height: int, what: str = "The image") -> None:
    if width < 1 or height < 1:
        raise InputError(f"{what} is {width}x{height}. Width and height must be at least 1.")
    if width * height > MAX_IMAGE_PIXELS:
        raise InputError(
            f"{what} is {width}x{height}, past the limit of {MAX_IMAGE_PIXELS // 10**6} megapixels. "
            "Use a smaller one."
        )
