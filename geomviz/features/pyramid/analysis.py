"""From an image, its boxes and the settings to a pyramid, with its findings and each level's formula."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, zip_longest

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.core.result import Finding, Step
from geomviz.core.words import count, listed, number, percent, size_text
from geomviz.features.pyramid.result import OtherLibrary, PyramidResult, PyramidSettings
from geomviz.formats.inputs import Inputs
from geomviz.geometry import pyramid as rules
from geomviz.geometry.buffer import ELEMENT_BYTES
from geomviz.geometry.pyramid import Size

_MOST_OPENVX_LEVELS = 8


def analyse_pyramid(inputs: Inputs, settings: PyramidSettings) -> PyramidResult:
    photo, boxes, item_bytes = inputs.photo, inputs.boxes, ELEMENT_BYTES[settings.format]
    levels = rules.acl_levels(photo.size, settings.levels, settings.factor, item_bytes, settings.auto_padding)
    others = list(_other_libraries([level.size for level in levels], settings))
    result = PyramidResult(photo=photo, boxes=boxes, settings=settings, levels=levels, others=others)
    checks = _zero_side, _no_shrink, _nearly_orb, _boxes, _doubling, _border, _others, _float32, _costs
    findings = [finding for check in checks for finding in check(result)]
    return replace(result, findings=(*findings, *inputs.findings), steps=tuple(_steps(result)))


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
        sizes = rules.orb_detector_sizes(size, count, divisor)
        yield library("opencv_orb", "OpenCV's ORB detector", "scales level 0 and rounds to nearest", sizes)


def _steps(result: PyramidResult) -> Iterator[Step]:
    at_orb = result.settings.factor == rules.ORB

    def formula(shrink: rules.Shrink) -> str:
        base, way = (shrink.base, "up") if at_orb else (f"({shrink.base - 1} + 1)", "down")
        return f"{base} × {shrink.factor!s} = {np.float32(shrink.product)!s}, rounded {way} to {shrink.side}"

    yield Step("Level 0 buffer", result.levels[0].buffer.formula())
    for index, level in enumerate(result.levels[1:], 1):
        yield Step(f"Level {index}", "width {}; height {}".format(*map(formula, level.shrinks)))


def _zero_side(result: PyramidResult) -> Iterator[Finding]:
    for index, level in enumerate(result.levels):
        if 0 in (computed := [shrink.side for shrink in level.shrinks]):
            yield Finding(
                f"Level {index} works out as {size_text(computed)}. ACL raises no error and stores it as "
                f"{size_text(level.size)}. Use at most {count(index, 'level')}.",
                "fault",
            )
            return


def _no_shrink(result: PyramidResult) -> Iterator[Finding]:
    sizes = result.sizes
    if result.settings.factor >= 1 and len(sizes) > 1:
        yield Finding(
            f"The levels grow, to {size_text(sizes[-1])}. ACL accepts a scale of 1 or more, and adds 1 to "
            "each side before it multiplies.",
            "warning",
        )
    elif (first := sizes.index(sizes[-1])) < len(sizes) - 1 and 0 not in sizes[-1]:
        yield Finding(f"The size stays {size_text(sizes[-1])} from level {first} on.")


def _nearly_orb(result: PyramidResult) -> Iterator[Finding]:
    if 0 < abs(result.settings.factor - rules.ORB) < 0.001:
        yield Finding(
            f"Scale {result.settings.factor!s} is not ACL's ORB constant, {rules.ORB!s}, so the general rule "
            "applies and sizes can differ. Use scale orb for the ORB table.",
            "warning",
        )


def _boxes(result: PyramidResult) -> Iterator[Finding]:
    boxes, levels = result.boxes, result.vanish_levels
    least = f"{number(result.settings.min_side)} px"
    if len(never_seen := np.flatnonzero(levels == 0)):
        yield Finding(f"Off the image, or under {least} at level 0: {_named(result, never_seen)}.", "warning")
    lost = np.flatnonzero((levels > 0) & (levels < len(result.levels)))
    if len(lost):
        lost = lost[np.argsort(levels[lost], kind="stable")]
        first, level = lost[0], levels[lost[0]]
        size = "×".join(map(number, result.sides_at(level)[first]))
        text = f"“{boxes.name_of(first)}” vanishes at level {level}: it is {size} there, under {least}."
        if len(lost) > 1:
            text += f" By the last level so {'does' if len(lost) == 2 else 'do'} {_named(result, lost[1:])}."
        yield Finding(text, "warning")
    elif not result.sizeless.all() and not len(never_seen):
        at_last = result.sides_at(-1)
        row = int(np.where(result.sizeless, np.inf, at_last.min(axis=1)).argmin())
        yield Finding(
            f"No box vanishes. The thinnest, “{boxes.name_of(row)}”, is {size_text(at_last[row])} "
            "at the last level."
        )


def _named(result: PyramidResult, rows: Ints) -> str:
    if len(rows) > 3:
        return count(len(rows), "box", "boxes")
    return listed([f"“{result.boxes.name_of(row)}”" for row in rows])


def _doubling(result: PyramidResult) -> Iterator[Finding]:
    odd = [
        (index, axis, side, half)
        for index, (size, halved) in enumerate(pairwise(result.sizes))
        for axis, side, half in zip(("width", "height"), size, halved, strict=True)
        if 2 * half != side
    ]
    if odd and result.settings.halving:
        index, axis, side, half = odd[0]
        levels = len(result.levels)
        remedy = f"No size near this one is safe for {levels} levels."
        if 2 ** (levels - 1) <= 2 * max(result.photo.size):
            safe = rules.safe_size(result.photo.size, levels)
            remedy = f"The nearest safe size for {levels} levels is {size_text(safe)}."
        yield Finding(
            f"Doubling level {index + 1} does not restore level {index}: its {axis} goes {side}, {half}, "
            f"{2 * half}. {remedy}",
            "warning",
        )


def _border(result: PyramidResult) -> Iterator[Finding]:
    if not result.settings.halving:
        if result.settings.border != "replicate":
            yield Finding("The border mode is modelled at half scale only, and has no effect here.")
    elif empty := [index for index, region in enumerate(result.valid_regions) if 0 in region[2:]]:
        yield Finding(f"With an undefined border, no pixel is valid from level {empty[0]} on.", "warning")


def _others(result: PyramidResult) -> Iterator[Finding]:
    for other in result.others:
        if not other.differing:
            continue
        level = other.differing[0]
        if level < len(other.sizes):
            sizes = f"{size_text(other.sizes[level])} at level {level}, not {size_text(result.sizes[level])}"
            yield Finding(f"{other.name} has {sizes}: it {other.rule}.")
        else:
            yield Finding(f"{other.name} stops after level {level - 1}, as the size no longer changes.")
    if agreeing := [other.name for other in result.others if not other.differing]:
        yield Finding(f"The sizes are the same in {listed(agreeing)}.")


def _float32(result: PyramidResult) -> Iterator[Finding]:
    for index, level in enumerate(result.levels):
        for shrink in level.shrinks:
            in_double = shrink.rounding(shrink.base * float(shrink.factor))
            if in_double != shrink.side:
                yield Finding(
                    f"Level {index} depends on float32 rounding: a side is {shrink.side}, where the same "
                    f"factor multiplied in double gives {in_double}."
                )
                return


def _costs(result: PyramidResult) -> Iterator[Finding]:
    if result.padding_share > 0.5:
        yield Finding(f"Auto padding takes {percent(result.padding_share)} of the memory: 40 elements a row.")
    if not result.settings.halving:
        yield Finding("Sizes and bytes are exact. The pixels drawn are ACL's own at half scale only.")
