"""Whether two resizes use the same filter, judged by what they do at these sizes and not by their names."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from geomviz.core.words import size_text
from geomviz.differences.account import Account
from geomviz.geometry.route import added_overview, main_view, route, size_before
from geomviz.geometry.stages import Resampler, Resize, Stage
from geomviz.measuring.gaps import ROUNDING
from geomviz.pixels import opencv
from geomviz.pixels.resample import resized

_NAMES: dict[Resampler, str] = {
    "pillow-bilinear": "bilinear with antialiasing (Pillow's BILINEAR)",
    "pillow-bicubic": "bicubic with antialiasing (Pillow's BICUBIC)",
    "pillow-lanczos": "Lanczos with antialiasing (Pillow's LANCZOS)",
    "pillow-nearest": "nearest-neighbour (Pillow's NEAREST)",
    "pillow-box": "a box filter (Pillow's BOX)",
    "pillow-hamming": "a Hamming filter (Pillow's HAMMING)",
    "opencv-linear": "bilinear without antialiasing (OpenCV's INTER_LINEAR)",
    "opencv-cubic": "bicubic without antialiasing (OpenCV's INTER_CUBIC)",
    "opencv-lanczos": "Lanczos without antialiasing (OpenCV's INTER_LANCZOS4)",
    "opencv-nearest": "nearest-neighbour, rounding down (OpenCV's INTER_NEAREST)",
    "opencv-area": "area averaging (OpenCV's INTER_AREA)",
    "float-linear": "bilinear without antialiasing, in floats",
    "float-cubic": "bicubic without antialiasing, in floats",
    "float-gaussian": "a Gaussian blur and bilinear (scikit-image's resize)",
    "float-linear-corners": "bilinear with align_corners",
    "float-cubic-corners": "bicubic with align_corners",
    "float-linear-asymmetric": "bilinear without the half-pixel offset",
    "torch-bilinear": "bilinear with antialiasing (torchvision's, in 8 bits)",
    "torch-bicubic": "bicubic with antialiasing (torchvision's, in 8 bits)",
    "torch-lanczos": "Lanczos with antialiasing (torchvision's, in 8 bits)",
    "torch-linear": "bilinear without antialiasing (torchvision's, in 8 bits)",
    "torch-cubic": "bicubic without antialiasing (torchvision's, in 8 bits)",
    "float-bilinear": "bilinear with antialiasing, in floats",
    "float-bicubic": "bicubic with antialiasing, in floats",
    "rounded-linear": "bilinear without antialiasing, in floats that are then rounded",
    "rounded-cubic": "bicubic without antialiasing, in floats that are then rounded",
}
IN_FLOATS: dict[Resampler, Resampler] = {"opencv-linear": "float-linear", "opencv-cubic": "float-cubic"}
"""The same filters, which need no OpenCV."""


class _Pass(NamedTuple):
    resampler: Resampler
    before: tuple[int, int]
    after: tuple[int, int]


def filter_difference(reference: Account, candidate: Account, exact: bool) -> str | None:
    """The filters are compared at the reference's sizes."""
    ends = [("resize", main_view(reference.plan), main_view(candidate.plan))]
    overviews = added_overview(reference.plan), added_overview(candidate.plan)
    if overviews[0] and overviews[1] and candidate.knows_overview:
        ends.append(("overview's resize", overviews[0], overviews[1]))
    if reference.own_filter or (candidate.own_filter and candidate.tones):
        return None
    for what, one, other in ends:
        wanted, got = _passes(one), _passes(other)
        if not (wanted and got):
            continue
        right = f"where the reference's is {_text(wanted)}"
        if candidate.own_filter:
            if len(wanted) > 1:  # measuring finds one resize, and so cannot tell
                return None
            return (
                f"The {what} is no filter that geomviz knows, {right}. The nearest is {_text(got)}: "
                "look for a second resize, a blur, or samples that are off by part of a pixel."
            )
        if not _alike(wanted, got):
            return f"The {what} is {_text(got)}, {right}.{_antialias(wanted[-1], got[-1])}"
        if exact and wanted[-1].resampler != got[-1].resampler:
            return f"The {what} has the same filter with other rounding: it is {_text(got)}, {right}."
    return None


def _passes(end: Stage) -> list[_Pass]:
    return [
        _Pass(stage.primitive.resampler, size_before(stage), stage.size.at(0))
        for stage in route(end)
        if isinstance(stage.primitive, Resize)
    ]


def _text(passes: Sequence[_Pass]) -> str:
    *earlier, last = passes
    return ", then ".join(
        [*(f"{_NAMES[one.resampler]} to {size_text(one.after)}" for one in earlier), _NAMES[last.resampler]]
    )


def _antialias(wanted: _Pass, got: _Pass) -> str:
    shrinks = any(after < before for before, after in zip(wanted.before, wanted.after, strict=True))
    has, lacks = (
        [f"{word} antialiasing" in _NAMES[one.resampler] for one in (wanted, got)]
        for word in ("with", "without")
    )
    if shrinks and has[0] and lacks[1]:
        return " The antialiasing is missing."
    return " The reference does not antialias." if shrinks and has[1] and lacks[0] else ""


def _alike(wanted: Sequence[_Pass], got: Sequence[_Pass]) -> bool:
    if len(wanted) != len(got):
        return False
    for one, other in zip(wanted, got, strict=True):
        first, second = (IN_FLOATS.get(each.resampler, each.resampler) for each in (one, other))
        if first == second:
            continue
        if "opencv" in first + second and opencv.problem():
            return False
        for before, after in zip(one.before, one.after, strict=True):
            line = Image.fromarray(np.random.default_rng(0).integers(60, 196, (1, before, 3), np.uint8))
            a, b = (resized(line, (after, 1), each, (0, 0, after, 1)) for each in (first, second))
            if np.abs(np.asarray(a, np.int16) - np.asarray(b)).max() >= ROUNDING:
                return False
    return True
