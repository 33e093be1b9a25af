"""From an image, its boxes and the settings to a result."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from geomviz.core.result import Finding
from geomviz.features.pyramid import explain
from geomviz.features.pyramid.result import OtherLibrary, PyramidResult, PyramidSettings
from geomviz.geometry import pyramid as rules
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.buffer import ELEMENT_BYTES
from geomviz.geometry.pyramid import Size
from geomviz.pixels.photo import Photo

_MOST_OPENVX_LEVELS = 8


def build_pyramid(
    photo: Photo, boxes: Boxes, settings: PyramidSettings, input_findings: Sequence[Finding] = ()
) -> PyramidResult:
    element_bytes = ELEMENT_BYTES[settings.format]
    levels = rules.acl_levels(
        photo.size, settings.levels, settings.factor, element_bytes, settings.auto_padding
    )
    others = list(_other_libraries([level.size for level in levels], settings))
    result = PyramidResult(photo=photo, boxes=boxes, settings=settings, levels=levels, others=others)
    findings = (*explain.findings(result), *input_findings)
    return replace(result, findings=findings, steps=tuple(explain.steps(result)))


def _other_libraries(acl: list[Size], settings: PyramidSettings) -> Iterator[OtherLibrary]:
    """Those that can shrink by this scale."""

    def library(key: str, name: str, rule: str, sizes: list[Size]) -> OtherLibrary:
        differing = [level for level, (one, other) in enumerate(zip_longest(acl, sizes)) if one != other]
        return OtherLibrary(key, name, rule, sizes, differing)

    size, count, scale, divisor = acl[0], settings.levels, settings.factor, settings.divisor
    if scale < 1:
        in_sample = scale in (rules.HALF, rules.ORB) and count <= _MOST_OPENVX_LEVELS
        name = "OpenVX" if in_sample else "OpenVX's rule"
        yield library("openvx", name, "rounds the product up", rules.openvx_sizes(size, count, scale))
    if settings.halving:
        yield library("opencv_pyrdown", "OpenCV pyrDown", "rounds up", rules.pyrdown_sizes(size, count))
    if divisor > 1:
        rule = f"divides each level by {divisor:.6g} and rounds up"
        yield library("skimage_gaussian", "scikit-image", rule, rules.skimage_sizes(size, count, divisor))
        rule = "scales level 0 and rounds to nearest"
        yield library(
            "opencv_orb", "OpenCV's ORB detector", rule, rules.orb_detector_sizes(size, count, divisor)
        )
