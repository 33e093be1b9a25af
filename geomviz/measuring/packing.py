"""Finds the views in a tensor: which stored pixel lies at each row and column of each.

A packing is guessed from the shape, and kept only if the source's x then follows the column alone and its y
the row alone, or the reverse.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.core.limits import MAX_TILES
from geomviz.measuring.failures import Unmeasurable
from geomviz.measuring.probes import Along
from geomviz.measuring.scan import Scan

_LARGEST_PATCH = 40
"""Where the shape is that of a stack of squares, larger ones are tiles."""
_MOST_FLAT_VIEWS = 128
_CHECKS = 300
_BLOCKS = ((2, False), (3, False), (4, False), (1, False), (2, True), (3, True), (4, True))
"""The side of a merged block, and whether it is stored column by column."""


@dataclass(frozen=True, eq=False)
class Stored:
    """One view. Its pixel at a row and a column is number `rows[row] + columns[column]`."""

    columns: Ints
    rows: Ints
    inside: tuple[int, int] | None
    """The column and row of a pixel that holds picture, if any does."""

    @property
    def size(self) -> tuple[int, int]:
        return len(self.columns), len(self.rows)

    def line(self, along: Along) -> Ints:
        """The pixels of the row, or the column, that passes through `inside`."""
        column, row = self.inside or (0, 0)
        line: Ints = self.rows + self.columns[column] if along else self.columns + self.rows[row]
        return line


@dataclass(frozen=True, eq=False)
class Packed:
    views: Sequence[Stored]
    turned: bool
    """Whether the source's y, and not its x, changes along a row."""
    patch: int = 0
    """The side of a patch; 0 if views are stored whole."""
    merge: int = 1
    copies: tuple[int, ...] = (0,)
    """What to add to a pixel's number to reach each of its copies in time."""
    strip: bool = False
    by_column: bool = False

    def source_axis(self, along: Along) -> Along:
        return along if not self.turned else 0 if along else 1


class _Patches(NamedTuple):
    side: int
    total: int
    step: int
    """Pixels from the start of one patch to that of the next."""
    row_step: int
    copies: tuple[int, ...] = (0,)
    groups: tuple[int, ...] = ()
    """How many patches each view has, where the shape or the outputs say."""
    by_column: bool = False
    """Whether a merged block holds its patches column by column."""


def unpack(scan: Scan, shape: tuple[int, ...], counts: tuple[int, ...]) -> Packed:
    """`counts` are the patches in each view, if the code returned a grid."""
    for guess in _guesses(scan, shape):
        if isinstance(guess, _Patches):
            found = _patched(scan, guess._replace(groups=counts) if sum(counts) == guess.total else guess)
            if found and guess.groups and not counts and _are_rows(found):
                found = _patched(scan, guess._replace(groups=())) or found
        else:
            found = _whole(scan, *guess)
        if found:
            return found
    raise Unmeasurable(
        f"In its tensor of shape {list(shape)}, the picture's rows and columns could not be found. It turns "
        "the picture by an odd angle, warps or shuffles it, or packs it in an unknown order"
    )


def _are_rows(packed: Packed) -> bool:
    """Whether each view is one row of patches, as when the shape has an axis for rows and one for columns."""
    return len(packed.views) > 1 and all(view.size[1] == packed.patch * packed.merge for view in packed.views)


def _guesses(scan: Scan, shape: tuple[int, ...]) -> Iterator[tuple[int, int] | _Patches]:
    """The width and height of whole views, or patches; the likeliest first."""
    stride, count, axes = scan.planes.stride, scan.count, list(shape)
    named = [n for n, length in enumerate(shape) if length == 3 and math.prod(shape[n + 1 :]) == stride]
    is_plain = bool(named) or len(scan.planes.channels) == 1
    if len(scan.planes.channels) == 1:
        axes = axes[:-1] if len(axes) > 2 and axes[-1] == 1 else axes
    elif named:
        del axes[named[-1]]
    elif axes[-1] % 3 == 0:
        axes[-1] //= 3
    if is_plain and len(axes) > 1:
        height, width = axes[-2:]
        if 1 < width == height <= _LARGEST_PATCH and count > width**2:
            frames = axes[-3] if len(axes) > 3 and axes[-3] <= 4 else 1
            yield from (_stacked(count, width, n) for n in sorted({frames, 1}, reverse=True))
        yield width, height
        if count == width * height and width % height == 0 and height > 1:
            yield _Patches(height, width // height, height, width)
    last, rows = (axes or [1])[-1], axes[-2] if len(axes) > 2 else 0
    for merge in (1, 2, 3, 4):
        for frames in (4, 3, 2, 1):
            side = math.isqrt(last // (frames * merge**2))
            if 1 < side <= 128 and frames * (merge * side) ** 2 == last:
                patches = _stacked(count, side, frames)
                each = rows * merge**2
                yield patches._replace(groups=(each,) * (patches.total // each)) if each else patches
    yield _stacked(count, 1, 1)


def _stacked(pixels: int, side: int, frames: int) -> _Patches:
    area = side * side
    return _Patches(
        side, pixels // (area * frames), area * frames, side, tuple(range(0, frames * area, area))
    )


def _whole(scan: Scan, width: int, height: int) -> Packed | None:
    starts = range(0, scan.count, width * height)
    if len(starts) > 2 * MAX_TILES:
        return None
    views = []
    turns = {False, True}
    for start in starts:
        views.append(_stored(scan, np.arange(width), start + np.arange(height) * width))
        if not (turns := {turned for turned in turns if _is_upright(scan, views[-1], turned)}):
            return None
    if len(views) > 2 and _are_copies(scan, np.r_[views[0].line(0), views[0].line(1)], starts):
        return Packed(views[:1], min(turns), copies=tuple(starts))
    return Packed(views, min(turns))


def _are_copies(scan: Scan, pixels: Ints, shifts: Sequence[int]) -> bool:
    alongs: tuple[Along, ...] = (0, 1)
    return all(
        np.allclose(scan.at(pixels + shift, along), scan.at(pixels, along), 0, 1e-6, equal_nan=True)
        for shift in shifts[1:]
        for along in alongs
    )


def _stored(scan: Scan, columns: Ints, rows: Ints) -> Stored:
    inside = len(columns) // 2, len(rows) // 2
    if abs(scan.cover(columns[[inside[0]]] + rows[inside[1]])[0] - 1) < 0.01:
        return Stored(columns, rows, inside)
    step = max(1, min(len(columns), len(rows)) // 32)
    for every in dict.fromkeys((step, 1)):
        cover = scan.cover(rows[::every, None] + columns[::every])
        if len(found := np.argwhere(np.abs(cover - 1) < 0.01)):
            row, column = (int(n) * every for n in np.median(found, axis=0))
            if abs(cover[row // every, column // every] - 1) >= 0.01:
                row, column = (found[0] * every).tolist()
            return Stored(columns, rows, (column, row))
    return Stored(columns, rows, None)


def _is_upright(scan: Scan, view: Stored, turned: bool) -> bool:
    """Whether a sample of its pixels lie where its one row and one column say."""
    if view.inside is None:
        return True
    random, lines = np.random.default_rng(0), (view.line(0), view.line(1))
    # Half are taken on the picture, which may be a sliver of the view.
    places = [
        np.r_[
            random.integers(0, len(line), _CHECKS), random.choice(np.flatnonzero(scan.cover(line)), _CHECKS)
        ]
        for line in lines
    ]
    pixels = view.columns[places[0]] + view.rows[places[1]]
    alongs: tuple[Along, Along] = (1, 0) if turned else (0, 1)
    for line, place, along in zip(lines, places, alongs, strict=True):
        if np.mean(np.abs(scan.at(pixels, along) - scan.at(line[place], along)) > scan.doubt(along)) > 0.02:
            return False
    return True


def _patched(scan: Scan, patches: _Patches) -> Packed | None:
    """Of the sizes of merged block that fit, the one that leaves the fewest views."""
    starts = np.arange(patches.total) * patches.step
    centres = starts + patches.side // 2 * (patches.row_step + 1)
    if not _are_copies(scan, centres[:: max(1, len(centres) // _CHECKS)], patches.copies):
        return None
    at, best = np.stack([scan.at(centres, 0), scan.at(centres, 1)]), None
    for turned in (False, True):
        for merge, by_column in _BLOCKS if patches.side > 1 else [(1, False)]:
            most = len(best.views) - 1 if best else MAX_TILES
            ordered = patches._replace(by_column=by_column)
            if views := _assembled(scan, ordered, at[::-1] if turned else at, merge, turned, most):
                strip = patches.row_step != patches.side
                side = patches.side if patches.side > 1 else 0
                best = Packed(views, turned, side, merge, patches.copies, strip, by_column)
        if best:
            return best
    return None


def _assembled(
    scan: Scan, patches: _Patches, at: Floats, merge: int, turned: bool, most: int
) -> list[Stored] | None:
    """Blocks of `merge` × `merge` patches, row by row. A view ends where its rows stop following on."""
    each, views = merge**2, list[Stored]()
    doubts = (scan.doubt(1), scan.doubt(0)) if turned else (scan.doubt(0), scan.doubt(1))
    for start, end in pairwise([0, *accumulate(patches.groups or (patches.total,))]):
        while start < end and not _is_empty(scan, patches, start, end):
            if len(views) >= most or end - start < each:
                return None
            across, down = at[:, start : start + (end - start) // each * each : each]
            columns, rows = _grid(across, down, doubts)
            while _is_empty(scan, patches, start + (rows - 1) * columns * each, end) and rows > 1:
                rows -= 1
            if merge > 2 and columns == 1:  # the same as no merging at all
                return None
            if patches.side == 1 and columns * rows * _MOST_FLAT_VIEWS < end:
                return None  # a scrap of a scrambled buffer: each costs a pass over all of it
            views.append(_view(scan, patches, start, columns, rows, merge))
            if views[-1].inside is None and not patches.groups:
                return None
            if not _is_upright(scan, views[-1], turned):
                return None
            start += columns * rows * each
    return views


def _is_empty(scan: Scan, patches: _Patches, start: int, end: int) -> bool:
    """Whether these patches are slots that were left at zero."""
    last = (patches.side - 1) * (patches.row_step + 1)
    for stop in (start + 1, end):
        corners = (np.arange(start, stop) * patches.step)[:, None] + np.array([0, last])
        if scan.planes.stored(scan.black, corners).any() or scan.planes.stored(scan.white, corners).any():
            return False
    return True


def _grid(across: Floats, down: Floats, doubts: tuple[float, float]) -> tuple[int, int]:
    """Columns and rows of the first view among blocks at these positions, which are NaN in padding."""
    first = int(np.isfinite(down).argmax())
    moved = np.flatnonzero(np.abs(down[first:] - down[first]) > doubts[1])
    if not len(moved):
        return len(down), 1
    columns = int(moved[0])
    rows = len(down) // columns
    xs, ys = (one[: rows * columns].reshape(rows, columns) for one in (across, down))
    row, column = divmod(first, columns)
    steps = np.diff(ys[:, column], prepend=np.nan)
    broken = (np.abs(xs - xs[row]) > doubts[0]).any(axis=1) | (np.abs(ys - ys[:, [column]]) > doubts[1]).any(
        1
    )
    if row + 1 < rows:
        broken |= np.abs(steps - steps[row + 1]) > 0.3 * abs(steps[row + 1]) + 2 * doubts[1]
    return columns, max(int(broken.argmax()), 1) if broken.any() else rows


def _view(scan: Scan, patches: _Patches, start: int, columns: int, rows: int, merge: int) -> Stored:
    def offsets(blocks: int, block_step: int, patch_step: int, pixel_step: int) -> Ints:
        block, patch, pixel = np.indices((blocks, merge, patches.side)).reshape(3, -1)
        found: Ints = (block * block_step + patch * patch_step) * patches.step + pixel * pixel_step
        return found

    right, below = (merge, 1) if patches.by_column else (1, merge)
    down = offsets(rows, columns * merge**2, below, patches.row_step) + start * patches.step
    return _stored(scan, offsets(columns, merge**2, right, 1), down)
