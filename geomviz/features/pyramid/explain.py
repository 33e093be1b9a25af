"""A pyramid in words: its findings, and each level's formula."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.core.result import Finding, Step
from geomviz.core.words import count, listed, number, percent, size_text
from geomviz.features.pyramid.result import PyramidResult
from geomviz.geometry.boxes import sides
from geomviz.geometry.pyramid import ORB, Shrink, safe_size


def findings(result: PyramidResult) -> Iterator[Finding]:
    for check in (_zero_side, _no_shrink, _nearly_orb, _boxes, _doubling, _border, _others, _float32, _costs):
        yield from check(result)


def steps(result: PyramidResult) -> Iterator[Step]:
    at_orb = result.settings.factor == ORB

    def formula(shrink: Shrink) -> str:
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
    if 0 < abs(result.settings.factor - ORB) < 0.001:
        yield Finding(
            f"Scale {result.settings.factor!s} is not ACL's ORB constant, {ORB!s}, so the general rule "
            "applies and sizes can differ. Use scale orb for the ORB table.",
            "warning",
        )


def _boxes(result: PyramidResult) -> Iterator[Finding]:
    boxes, levels, extents = result.boxes, result.vanish_levels, sides(result.inside)
    least = f"{number(result.settings.min_side)} px"
    if len(never_seen := np.flatnonzero(levels == 0)):
        yield Finding(f"Off the image, or under {least} at level 0: {_named(result, never_seen)}.", "warning")
    lost = np.flatnonzero((levels > 0) & (levels < len(result.levels)))
    if len(lost):
        lost = lost[np.argsort(levels[lost], kind="stable")]
        first, level = lost[0], levels[lost[0]]
        size = "×".join(map(number, extents[first] * result.ratios[level]))
        text = f"“{boxes.name_of(first)}” vanishes at level {level}: it is {size} there, under {least}."
        if len(lost) > 1:
            text += f" By the last level so {'does' if len(lost) == 2 else 'do'} {_named(result, lost[1:])}."
        yield Finding(text, "warning")
    elif len(boxes) and not len(never_seen):
        at_last = extents * result.ratios[-1]
        row = int(at_last.min(axis=1).argmin())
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
        remedy = (
            f"The nearest safe size for {levels} levels is {size_text(safe_size(result.photo.size, levels))}."
            if 2 ** (levels - 1) <= 2 * max(result.photo.size)
            else f"No size near this one is safe for {levels} levels."
        )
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
