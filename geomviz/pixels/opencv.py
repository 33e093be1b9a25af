"""The only importer of OpenCV, which is optional: whichever build is installed serves, if any is."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.errors import InputError
from geomviz.geometry.plan import Plan
from geomviz.geometry.route import route
from geomviz.geometry.stages import Resize, Stage


def resize(pixels: NDArray[Any], size: tuple[int, int], name: str, factor: float | None) -> NDArray[Any]:
    """`cv2.resize` with the filter of this name. With a `factor`, it samples by that."""
    import cv2

    method = getattr(cv2, "INTER_LANCZOS4" if name == "lanczos" else f"INTER_{name.upper()}")
    if factor:
        return cv2.resize(pixels, None, fx=factor, fy=factor, interpolation=method)
    return cv2.resize(pixels, size, interpolation=method)


def decode(data: bytes) -> NDArray[Any] | None:
    """What `cv2.imread` gives for a file of these bytes, in RGB order."""
    import cv2

    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    except cv2.error:
        return None
    return None if pixels is None else pixels[..., ::-1]


def refusal(plan: Plan, *stages: Stage) -> str:
    """Why the exact pixels of these stages, by default of all views, cannot be made. Empty if they can."""
    ends = stages or plan.in_order([plan.tiles], lambda overview: overview)
    steps = (stage.primitive for end in ends for stage in route(end))
    needed = any(isinstance(step, Resize) and step.resampler.startswith("opencv") for step in steps)
    return problem() if needed else ""


def require(plan: Plan, *stages: Stage) -> None:
    if reason := refusal(plan, *stages):
        raise InputError(reason)


@cache
def problem() -> str:
    """Why OpenCV cannot be used, if it cannot. Tried once: only the first failed import names the cause."""
    try:
        from cv2 import resize  # noqa: F401 - an uninstalled build can leave an empty package behind
    except Exception as error:  # a missing system library, or a build for another numpy
        if isinstance(error, ModuleNotFoundError) and error.name == "cv2":
            state, options = "is not installed", ""
        else:
            cause = " ".join(str(error).split())[:80]
            state, options = f"does not load ({cause})", "--force-reinstall --no-deps "
        return (
            f"The exact pixels need OpenCV, which {state}. "
            f"Run `pip install {options}opencv-python-headless` and start again."
        )
    return ""
