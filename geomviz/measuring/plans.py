"""One `Plan` from the geometries that were measured, a row for each size."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from geomviz.core.arrays import Bools, Ints
from geomviz.geometry.plan import Overview, Plan
from geomviz.geometry.stages import (
    Either,
    Fill,
    Formula,
    Mirror,
    PadOrCrop,
    Pair,
    Primitive,
    Resize,
    Rotate90,
    Split,
    Stage,
)
from geomviz.measuring.axis import MeasuredAxis
from geomviz.measuring.failures import Unmeasurable
from geomviz.measuring.tiling import Geometry, Padding, ViewChain


def unchanged(size: tuple[int, int]) -> Geometry:
    """For a row that is refused, whose numbers mean nothing."""
    x, y = (MeasuredAxis.stretch(side, side) for side in size)
    return Geometry(False, (False, False), ViewChain(x, y, "pillow-bilinear"))


def plan_of(sizes: Pair, geometries: Sequence[Geometry], rows: Ints) -> Plan:
    """`rows` says which of the geometries each size has. A stage that no size needs is left out."""
    builder = _Builder(sizes, rows)
    upright = builder.oriented(geometries)
    mains = [geometry.main for geometry in geometries]
    canvas = builder.mirrored(builder.chain(upright, mains, "Resize"), geometries, last=True)
    with_overview = [geometry for geometry in geometries if geometry.overview]
    tiles = builder.tiles(canvas, geometries, bool(with_overview))
    overview = None
    if with_overview:
        # With one tile the two views can look alike, so the size with the most says how they go together.
        telling = max(with_overview, key=lambda one: len(one.main.x.starts) * len(one.main.y.starts))
        of_canvas = any(geometry.overview_of == "canvas" for geometry in with_overview)
        chains = [_overview(geometry, of_canvas) for geometry in geometries]
        stage = builder.chain(canvas if of_canvas else upright, chains, "Overview", always=True)
        marked = builder.column([geometry.overview is not None for geometry in geometries])
        overview = Overview(stage, marked, telling.overview_first)
    return Plan(tuple(builder.stages), canvas, tiles, overview)


def _overview(geometry: Geometry, of_canvas: bool) -> ViewChain:
    main, own = geometry.main, geometry.overview
    if own and (geometry.overview_of == "canvas") == of_canvas:
        return own
    x, y = (
        MeasuredAxis.stretch(axis.after.length if of_canvas else axis.source, small.tile)
        for axis, small in ((main.x, (own or main).x), (main.y, (own or main).y))
    )
    if own and not np.allclose(_ends(own), _ends(main), atol=0.005):
        raise Unmeasurable(
            "Its overview is made in different ways at these sizes. Measure them one at a time."
        )
    return ViewChain(x, y, (own or main).resampler)


def _ends(chain: ViewChain) -> list[float]:
    """Where the canvas starts and ends along each axis, as shares of the source."""
    return [
        ((end - axis.after.offset) * axis.before.length / axis.resized - axis.before.offset) / axis.source
        for axis in (chain.x, chain.y)
        for end in (0, axis.after.length)
    ]


def fill_of(padding: Padding | None, chain: ViewChain) -> Fill:
    if padding is None:
        return Fill(extension=max(chain.x.extension, chain.y.extension, key=lambda one: one != "constant"))
    red, green, blue = (min(max(round(level), 0), 255) for level in padding.levels)
    miss = np.abs(np.subtract(padding.levels, (red, green, blue))).max()
    if padding.is_zero and miss > 0.01:
        return Fill((red, green, blue), "after")
    return Fill((red, green, blue), levels=padding.levels if miss > 0.3 else None)


class _Builder:
    def __init__(self, sizes: Pair, rows: Ints) -> None:
        self.rows = rows
        self.stages = [Stage("Source", sizes, Formula(""))]

    def column(self, values: Sequence[Any]) -> Any:
        return np.array(values)[self.rows]

    def pair(self, chains: Sequence[ViewChain], read: Callable[[MeasuredAxis], int]) -> Pair:
        both = np.array([(read(chain.x), read(chain.y)) for chain in chains], dtype=np.int64).reshape(-1, 2)
        return Pair(*both[self.rows].T.copy())

    def add(
        self, parent: Stage, title: str, size: Pair, step: Primitive, text: str | Either, **values: Any
    ) -> Stage:
        formula = Formula(text, {"before": parent.size, "after": size, **values})
        self.stages.append(Stage(title, size, formula, step, parent))
        return self.stages[-1]

    def oriented(self, geometries: Sequence[Geometry]) -> Stage:
        stage = self.stages[0]
        if (turned := self.column([geometry.turned for geometry in geometries])).any():
            size = Pair(*np.where(turned, stage.size[::-1], stage.size))
            text = Either(turned, "{before} is turned a quarter clockwise: {after}.", "It is not turned.")
            stage = self.add(stage, "Turn", size, Rotate90(turned), text)
        return self.mirrored(stage, geometries, last=False)

    def mirrored(self, stage: Stage, geometries: Sequence[Geometry], last: bool) -> Stage:
        ways = [one.mirrored_last if last else one.mirrored for one in geometries]
        if (mirrored := self.column(ways)).any():
            mirror = Mirror(*mirrored.T)
            stage = self.add(stage, "Mirror", stage.size, mirror, mirror.wording)
        return stage

    def chain(self, stage: Stage, chains: Sequence[ViewChain], title: str, always: bool = False) -> Stage:
        stage = self._window(stage, chains, "before", [chain.before for chain in chains])
        size = self.pair(chains, lambda axis: axis.resized)
        if (changed := _differ(size, stage.size)).any() or always:
            factors = self.column([chain.x.factor or 0.0 for chain in chains])
            resize = Resize(chains[self.rows[changed.argmax()]].resampler, factors if factors.any() else None)
            text = Either(
                changed, "{before} is resized to {after}, as {filter} does.", "{before} is not resized."
            )
            names = self.column([chain.resampler for chain in chains])
            stage = self.add(stage, title, size, resize, text, filter=names)
        paddings = [chain.after for chain in chains]
        return self._window(self._window(stage, chains, "trimmed", paddings), chains, "placed", paddings)

    def _window(
        self, parent: Stage, chains: Sequence[ViewChain], when: str, paddings: Sequence[Padding | None]
    ) -> Stage:
        """`when` names one of the windows of an `Axis`."""
        size = self.pair(chains, lambda axis: getattr(axis, when).length)
        offset = self.pair(chains, lambda axis: getattr(axis, when).offset)
        ends = size.stacked() - offset.stacked() - parent.size.stacked()
        if not (margins := np.hstack([offset.stacked(), ends])).any():
            return parent
        pads, crops = margins.max(axis=1) > 0, margins.min(axis=1) < 0
        fills = [*map(fill_of, paddings, chains)]
        names = self.column([fill.name for fill in fills])
        padded = "padded with {fill}: {left} left, {top} above, {right} right and {bottom} below."
        cropped = "The crop of {after} starts at x = {x} and y = {y}."
        text = Either(
            crops,
            Either(pads, f"{cropped} It is {padded}", cropped),
            Either(pads, "{before} becomes {after}, " + padded, "{before} is neither padded nor cropped."),
        )
        sides = dict(zip(("left", "top", "right", "bottom"), np.maximum(margins, 0).T, strict=True))
        title = "Pad and crop" if pads.any() and crops.any() else "Pad" if pads.any() else "Crop"
        step = PadOrCrop(offset, fills[self.rows[pads.argmax()]])
        return self.add(parent, title, size, step, text, fill=names, x=-offset.x, y=-offset.y, **sides)

    def tiles(self, canvas: Stage, geometries: Sequence[Geometry], always: bool) -> Stage:
        chains = [geometry.main for geometry in geometries]
        grid, cut = self.pair(chains, lambda axis: len(axis.starts)), self.pair(chains, lambda axis: axis.cut)
        several = grid.x * grid.y > 1
        if not (several.any() or always):
            return canvas
        split = Split(grid, by_column=any(geometry.by_column for geometry in geometries))
        axes = [[chain.x for chain in chains], [chain.y for chain in chains]]
        uneven = [
            any(a.starts != tuple(range(0, a.after.length, a.cut)) for a in pair)
            for pair in zip(*axes, strict=True)
        ]
        if any(uneven):
            split = replace(split, starts=(self._starts(axes[0]), self._starts(axes[1])))
        text = "{before} is cut into {rows}×{columns} (rows × columns) of {after}"
        text += ", column by column" if split.by_column else ""
        where = [f"x = {_listed(chain.x.starts)} and y = {_listed(chain.y.starts)}" for chain in chains]
        wording = Either(
            several,
            Either(self.column(uneven), text + ", which start at {where}.", text + "."),
            "{before} is one tile.",
        )
        stage = self.add(
            canvas,
            "Cut into tiles",
            cut,
            split,
            wording,
            rows=grid.y,
            columns=grid.x,
            where=self.column(where),
        )
        size = self.pair(chains, lambda axis: axis.tile)
        short = self.column([chain.x.ends_short or chain.y.ends_short for chain in chains])
        if (changed := _differ(size, cut) | short).any():
            resampler = chains[self.rows[changed.argmax()]].resampler
            text = f"Each tile is resized to {{after}}, as {resampler} does."
            if cover := any(geometry.tiles_cover for geometry in geometries):
                text += " One that is cut short keeps its proportions, and is cropped about its centre."
            stage = self.add(stage, "Resize the tiles", size, Resize(resampler, cover=cover), text)
        return stage

    def _starts(self, axes: Sequence[MeasuredAxis]) -> Ints:
        most = max(len(axis.starts) for axis in axes)
        table: Ints = self.column(
            [axis.starts + (axis.after.length,) * (most - len(axis.starts)) for axis in axes]
        )
        return table


def _listed(starts: Sequence[int]) -> str:
    return ", ".join(map(str, starts if len(starts) < 8 else (*starts[:3], "…", *starts[-2:])))


def _differ(one: Pair, other: Pair) -> Bools:
    differ: Bools = (one.x != other.x) | (one.y != other.y)
    return differ
