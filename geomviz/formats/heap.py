"""Memory that has been freed, but that the process still holds."""

import ctypes
import sys

_MANY_BOXES = 400_000


def release_freed(boxes: int) -> None:
    """glibc keeps small freed blocks, and large arrays then come on top of them. Few boxes leave too few."""
    if (
        boxes > _MANY_BOXES
        and sys.platform == "linux"
        and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None))
    ):
        trim(ctypes.c_size_t(0))
