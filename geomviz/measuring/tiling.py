"""Sorts the views of a tensor into a grid of tiles and an overview, and fits each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.geometry.stages import Resampler
from geomviz.measuring.axis import MeasuredAxis, is_lopsided
from geomviz.measuring.failures import Unmeasurable
from geomviz.measuring.fitting import LOPSIDED, ResamplerFit, fit, fit_stretch, refit
from geomviz.measuring.line import NoiseLine, slope, straight
from geomviz.measuring.packing import Packed, Stored
from geomviz.measuring.probes import Along
from geomviz.measuring.scan import Scan

_FARTHEST = 0.6
"""Pixels by which positions may miss whole numbers, as they do after two resizes or an affine warp."""
_ALONGS: tuple[Along, Along] = (0, 1)

Levels = tuple[float, float, float]
Flips = tuple[bool, bool]


class Padding(NamedTuple):
    levels: Levels
    """Red, green and blue, from 0 to 255 if the value is one that a pixel could have."""
    is_zero: bool
    """Whether the tensor holds 0 there."""


@dataclass(frozen=True)
class ViewChain:
    """The way from the upright source to the tiles, or to the overview."""

    x: MeasuredAxis
    y: MeasuredAxis
    resampler: Resampler
    before: Padding | None = None
    """What is put around the picture before it is resized."""
    after: Padding | None = None


@dataclass(frozen=True)
class Geometry:
    """All that is done to an image of one size."""

    turned: bool
    """A quarter clockwise, first of all."""
    mirrored: Flips
    """Then left to right, and top to bottom."""
    main: ViewChain
    by_column: bool = False
    overview: ViewChain | None = None
    overview_first: bool = True
    overview_of: Literal["source", "canvas"] = "source"
    mirrored_last: Flips = (False, False)
    """A mirror that acts on the canvas, not on the source. Only a lopsided resampler shows that."""
    tiles_cover: bool = False
    """Whether a short tile keeps its proportions as it is enlarged, and is then cropped."""


class Arrangement(NamedTuple):
    geometry: Geometry
    views: Sequence[Stored]
    """In the tensor's order, without empty slots."""
    fits: Sequence[ResamplerFit]
    """Of the tiles, and of any overview."""


def arrange(scan: Scan, packed: Packed) -> Arrangement:
    reader = _Reader(scan, packed)
    views = list(packed.views)
    used = max((n + 1 for n, view in enumerate(views) if not reader.is_slot(view)), default=0)
    for cover, count in product((False, True), range(used, len(views) + 1)):
        fits = (reader.fitted(views[:count], *way, cover) for way in reader.ways(views[:count], cover))
        if found := [*filter(None, fits)]:
            return min(found, key=_preference)
    if used > 1:
        raise Unmeasurable(
            f"Its {used} views are not one grid of equal tiles, with or without an overview, which is "
            "all that a plan holds. Return one view, or one grid, to measure that"
        )
    raise Unmeasurable(
        "Its pixels are not evenly spaced in the image. "
        "It depends on the picture's content, warps or repeats it, or bends the tones"
    )


def _preference(arrangement: Arrangement) -> tuple[bool, bool, float]:
    """Of two views that both show everything, the overview is the smaller, or the one without padding."""
    overview = arrangement.geometry.overview
    is_padded = bool(overview and (overview.x.pads or overview.y.pads))
    return not arrangement.fits[0].exact, is_padded, overview.x.tile * overview.y.tile if overview else 0


class _Reader:
    def __init__(self, scan: Scan, packed: Packed) -> None:
        self.scan, self.packed = scan, packed
        self.at = cache(lambda view, along: scan.at(view.line(along), packed.source_axis(along)))
        self.doubts = [scan.doubt(packed.source_axis(along)) for along in _ALONGS]
        self.falling = [self._falls(along) for along in _ALONGS]

    def _falls(self, along: Along) -> bool:
        """Whether positions fall along the views' axis."""
        source = self.scan.size[self.packed.source_axis(along)]
        lines = (self.at(view, along) for view in self.packed.views)
        return source > 1 and sum(slope(at, straight(at, source, self.doubts[along])) for at in lines) < -1e-4

    def is_slot(self, view: Stored) -> bool:
        return view.inside is None and not self.scan.planes.stored(self.scan.black, view.line(0)).any()

    def ways(
        self, views: Sequence[Stored], cover: bool
    ) -> Iterator[tuple[int | None, list[list[Stored]], bool]]:
        """The index of the overview, the rows of tiles, and whether those are stored column by column."""
        for overview in (None, 0, len(views) - 1) if len(views) > 1 else (None,):
            tiles = [view for n, view in enumerate(views) if n != overview]
            if len({tile.size for tile in tiles}) != 1 or (
                overview is not None and not views[overview].inside
            ):
                continue
            for columns in (n for n in range(1, len(tiles) + 1) if len(tiles) % n == 0):
                rows = len(tiles) // columns
                by_row = [tiles[n * columns : (n + 1) * columns] for n in range(rows)]
                if self._is_grid(by_row, cover):
                    yield overview, by_row, False
                elif min(rows, columns) > 1 and self._is_grid(
                    by_column := [tiles[n::rows] for n in range(rows)], cover
                ):
                    yield overview, by_column, True

    def _is_grid(self, rows: Sequence[Sequence[Stored]], cover: bool) -> bool:
        """Tiles of a column show the same x, and those of the next column a later one. So too for rows.

        With `cover`, the last of a column may show less.
        """
        for along, groups in zip(_ALONGS, (list(zip(*rows, strict=True)), rows), strict=True):
            spans = []
            for group in groups:
                lines = [self.at(tile, along) for tile in group if tile.inside]
                lines = lines[:-1] if cover and group[-1].inside and len(lines) > 1 else lines
                if any((np.abs(line - lines[0]) > self.doubts[along]).any() for line in lines):
                    return False
                if lines:
                    spans.append((np.nanmin(lines[0]), np.nanmax(lines[0])))
            moves = np.diff(spans, axis=0) * (-1 if self.falling[along] else 1) if spans else -np.ones((1, 2))
            if (moves < -self.doubts[along]).any() or (
                moves.max(axis=1, initial=0) <= self.doubts[along]
            ).any():
                return False
        return True

    def fitted(
        self,
        views: Sequence[Stored],
        overview: int | None,
        rows: list[list[Stored]],
        by_column: bool,
        cover: bool,
    ) -> Arrangement | None:
        pixels, lines = self._lines(rows)
        main, late = fit(*lines), (False, False)
        for flips in self._late_flips(main) if overview is None else ():
            backwards, others = self._lines(rows, flips)
            other = fit(*others, among=LOPSIDED)
            if other and other.exact and _is_even(other) and (not main or _rank(other) < _rank(main)):
                main, pixels, late = other, backwards, flips
        main = main and refit(main, *lines)
        if not main or main.shift > _FARTHEST or (cover and not (main.x.ends_short or main.y.ends_short)):
            return None
        turned = self.packed.turned
        mirrored = self.falling[0] ^ late[0] ^ turned, self.falling[1] ^ late[1]
        geometry = Geometry(
            turned, mirrored, self._chain(main, pixels), by_column, mirrored_last=late, tiles_cover=cover
        )
        if overview is None:
            return Arrangement(geometry, views, [main])
        pixels, own = self._lines([[views[overview]]])
        small, geometry = fit(*own), replace(geometry, overview_first=overview == 0)
        if main.x.pads or main.y.pads or not (small and small.exact):
            of_canvas = fit_stretch(
                _on_canvas(own[0], lines[0], main.x), _on_canvas(own[1], lines[1], main.y)
            )
            if of_canvas and of_canvas.shift < 0.15 and (of_canvas.exact or not (small and small.exact)):
                small, geometry = of_canvas, replace(geometry, overview_of="canvas")
        # An overview shows about as much of the picture as all the tiles do.
        if (
            not small
            or small.shift > _FARTHEST
            or any(_span(a) < 0.8 * _span(b) for a, b in zip(own, lines, strict=True))
        ):
            return None
        return Arrangement(replace(geometry, overview=self._chain(small, pixels)), views, [main, small])

    def _late_flips(self, found: ResamplerFit | None) -> list[Flips]:
        """The mirrors after the resize that may explain more than this fit does, the likeliest first."""
        is_upright = not (any(self.falling) or self.packed.turned)
        if _is_symmetric(found) or (is_upright and not (found and found.exact and _rank(found) > (0, 0))):
            return []
        ways = [(True, False), (False, True), (True, True)]
        return sorted(ways, key=lambda flips: list(flips) != self.falling)

    def _lines(
        self, rows: Sequence[Sequence[Stored]], backwards: Flips = (False, False)
    ) -> tuple[list[Ints], list[NoiseLine]]:
        """Read `backwards` or not, the source is mirrored where positions would fall, so that they grow."""
        scan, found, lines = self.scan, [], []
        for along, groups in zip(_ALONGS, (list(zip(*rows, strict=True)), rows), strict=True):
            tiles = [max(group, key=lambda tile: tile.inside is not None) for group in groups]
            pixels = np.concatenate([tile.line(along) for tile in tiles])[:: -1 if backwards[along] else 1]
            found.append(pixels)
            source = self.packed.source_axis(along)
            sent, seen = scan.sent[source].noise, scan.seen(pixels, source).noise
            seen = seen - scan.planes.level(scan.black, pixels, 2)
            line = NoiseLine(
                sent, seen, scan.at(pixels, source), scan.cover(pixels), len(tiles), self.doubts[along]
            )
            lines.append(line.mirrored() if self.falling[along] != backwards[along] else line)
        return found, lines

    def _chain(self, found: ResamplerFit, lines: Sequence[Ints]) -> ViewChain:
        pixels, late = np.concatenate(lines), np.concatenate([found.x.padded_after(), found.y.padded_after()])
        before, after = self._padding(pixels[~late]), self._padding(pixels[late])
        return ViewChain(found.x, found.y, found.resamplers[0], before, after)

    def _padding(self, pixels: Ints) -> Padding | None:
        """From the pixel that holds the least picture. In the answer for black, the rest is padding."""
        cover = self.scan.cover(pixels)
        if not len(pixels) or np.abs(cover).min() > 0.9:
            return None
        least = np.abs(cover).argmin()
        red, green, blue = self.scan.planes.levels(self.scan.black, pixels[least]) / (1 - cover[least])
        is_zero = not self.scan.planes.stored(self.scan.black, pixels[least]).any()
        return Padding((float(red), float(green), float(blue)), is_zero)


def _is_symmetric(found: ResamplerFit | None) -> bool:
    """Whether a mirror before the resize gives the same values as one after it."""
    return found is not None and found.exact and not is_lopsided(found.resamplers[0])


def _is_even(found: ResamplerFit) -> bool:
    """Whether its tiles are the same when counted from the other end."""
    return all(
        axis.after.length == len(axis.starts) * axis.tile == axis.starts[-1] + axis.cut
        for axis in (found.x, found.y)
    )


def _rank(found: ResamplerFit) -> tuple[float, int]:
    """The error, and then how many crops and pads it takes."""
    steps = sum(axis.is_windowed_first + axis.is_cropped + axis.pads for axis in (found.x, found.y))
    return round(found.error, 1), steps


def _span(line: NoiseLine) -> float:
    return float(np.ptp(line.at[line.whole]))


def _on_canvas(overview: NoiseLine, tiles: NoiseLine, axis: MeasuredAxis) -> NoiseLine:
    """The overview's line, as if the canvas that the tiles were cut from were the source."""
    canvas: Floats = np.zeros(axis.after.length)
    canvas[axis.on_canvas()] = tiles.seen
    at = axis.landing(overview.at)
    return replace(overview, sent=canvas, at=at, cover=np.ones_like(at))
