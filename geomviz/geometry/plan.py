"""A plan: what a recipe does to each of N image sizes, worked out without a pixel."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.errors import InputError
from geomviz.core.result import Finding, Step
from geomviz.geometry.coordinates import mapped
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.rectangles import area, clipped, frames
from geomviz.geometry.stages import Fill, Formula, PadOrCrop, Pair, Resize, Split, Stage

T = TypeVar("T")
RemarkLevel = Literal["note", "warning", "fault", "refusal", "model"]
"""A remark of level "model" tells of the model's own code, which no choice of image would mend."""


@dataclass(frozen=True, eq=False)
class Overview:
    """A view of the whole picture that goes to the model beside the tiles, on the rows marked."""

    stage: Stage
    rows: Bools
    first: bool


@dataclass(frozen=True, eq=False)
class Remark:
    """Something to say about the rows marked. A refusal means that upstream raises there."""

    rows: Bools
    formula: Formula
    level: RemarkLevel


@dataclass(frozen=True, eq=False)
class Passes:
    """What a sliced model does to the images that it is given."""

    each: "Plan"
    """For a slice as an image of its own."""
    whole: "Plan"
    with_whole: Bools
    """The rows on which the whole image goes to the model, after the slices."""


@dataclass(frozen=True, eq=False)
class Plan:
    """What a recipe does to each of N image sizes. Every array has one row for each size.

    Attributes:
        stages: In the order they were planned; the first is the source.
        canvas: The stage whose pixels are "model coordinates": the main view, padded or cropped, before any
            split. With slices, or pan and scan, which cut the source, it is that of the whole image.
        tiles: The last stage of the main view. It is the canvas, unless the canvas is split.
        overview: A view of the whole picture that goes to the model beside the tiles, if there is one.
        tiled: Where the main view can be absent, leaving only the overview: the rows that have it.
        token_parts: The named terms of the token count; empty for a model that has no image tokens.
        token_formula: How the count is worked out, which `steps` puts in words.
        token_cell: Width and height of the part of a tile that becomes one token or patch.
        remarks: What `findings` and `refusal` put in words.
        slots: Where a batch is padded with views of zeros: how many views that makes.
        room: Where the views of a batch differ in size: the largest width and height among them.
        deferred: Gives further remarks, which cost more than a sweep should pay for.
        slicing: If the model is sliced: `split` then cuts the slices, and `overview` is the whole image.

    Example:
        >>> plan = gv.load_recipe("qwen2.5-vl").plan([(280, 280), (560, 280)])
        >>> plan.tokens.tolist(), plan.canvas.size.x.tolist()
        ([100, 200], [280, 560])
    """

    stages: tuple[Stage, ...]
    canvas: Stage
    tiles: Stage
    overview: Overview | None = None
    tiled: Bools | None = None
    token_parts: Mapping[str, Ints] = field(default_factory=dict)
    token_formula: Formula | None = None
    token_cell: tuple[float, float] | None = None
    remarks: tuple[Remark, ...] = ()
    slots: Ints | None = None
    room: Pair | None = None
    deferred: "Callable[[Plan], Iterable[Remark]] | None" = field(default=None, repr=False)
    slicing: Passes | None = None

    def __len__(self) -> int:
        return len(self.source.size.x)

    @property
    def source(self) -> Stage:
        """The image as it was given."""
        return self.stages[0]

    @cached_property
    def all_remarks(self) -> tuple[Remark, ...]:
        """`remarks`, and those that are deferred."""
        return (*self.remarks, *(self.deferred(self) if self.deferred else ()))

    @cached_property
    def refused(self) -> Bools:
        """The rows that upstream refuses. Their other numbers mean nothing."""
        refusals = (remark.rows for remark in self.remarks if remark.level == "refusal")
        return reduce(np.logical_or, refusals, np.zeros(len(self), dtype=np.bool_))

    @cached_property
    def tokens(self) -> Ints:
        """Image tokens for each size: 0 where it is refused, or where the model has none."""
        total = sum(self.token_parts.values(), np.zeros(len(self), dtype=np.int64))
        total[self.refused] = 0
        return total

    @property
    def split(self) -> Stage | None:
        """The stage that cuts tiles, if there is one."""
        return next((stage for stage in self.tiles.lineage() if isinstance(stage.primitive, Split)), None)

    @property
    def cut(self) -> Split | None:
        """What `split` does."""
        return self.split.primitive if self.split and isinstance(self.split.primitive, Split) else None

    @property
    def uncut(self) -> Stage:
        """The stage that is cut into tiles; without a split, the main view."""
        return (self.split and self.split.parent) or self.tiles

    @property
    def per_pass(self) -> "Plan":
        """The model's plan for one slice as an image of its own; without slices, this plan."""
        return self.slicing.each if self.slicing else self

    @property
    def passes(self) -> Ints:
        """How often the model runs for each size: on each slice and perhaps on the whole image, or once."""
        if not self.slicing:
            return np.ones(len(self), dtype=np.int64)
        return self.grid[:, 0] * self.grid[:, 1] + self.slicing.with_whole

    def slice(self, index: int) -> "Plan":
        """The plan of one slice, which crops the source to it. Its `to_model` and `to_source` map both ways.

        Args:
            index: From 0, row by row.

        Example:
            >>> plan = gv.load_recipe("yolo").sliced(320).plan_one((1280, 720))
            >>> plan.slice(1).to_source([[0, 0, 640, 640]]).tolist()
            [[256.0, 0.0, 576.0, 320.0]]
        """
        if not (self.slicing and self.split):
            raise InputError("The plan has no slices. Plan with recipe.sliced(SIDE).")
        if not 0 <= index < (fewest := self.grid.prod(axis=1).min(initial=2**62)):
            raise InputError(f"There is no slice {index}. Give an index from 0 to {fewest - 1}.")
        down, across = np.divmod(index, self.grid[:, 1])
        x, y = self.split.tile_starts(0, across), self.split.tile_starts(1, down)
        values = {"size": self.split.size, "x": x, "y": y}
        formula = Formula("The slice of {size} starts at x = {x} and y = {y}.", values)
        crop = PadOrCrop(Pair(-x, -y), Fill())
        return self.slicing.each.after(Stage("Slice", self.split.size, formula, crop, self.source))

    def after(self, start: Stage) -> "Plan":
        """The same steps from a stage of another plan, which takes the place of the source.

        Args:
            start: It has the source's size.

        Example:
            >>> wide, tall = (gv.load_recipe(name).plan_one((640, 640)) for name in ("yolo", "clip"))
            >>> [stage.title for stage in tall.after(wide.canvas).stages[:3]]
            ['Source', 'Fit', 'Pad']
        """
        made = {self.source: start}
        for stage in self.stages[1:]:
            made[stage] = replace(stage, parent=made[stage.parent or self.source])
        return replace(
            self,
            stages=(*start.lineage()[:-1], *made.values()),
            canvas=made[self.canvas],
            tiles=made[self.tiles],
            overview=self.overview and replace(self.overview, stage=made[self.overview.stage]),
            deferred=None,
        )

    def has_tiles(self, row: int = 0) -> bool:
        """Whether the model gets the main view, and not only the overview."""
        return self.tiled is None or bool(self.tiled[row])

    def in_order(self, tiles: list[T], of_overview: Callable[[Stage], T], row: int = 0) -> list[T]:
        """One item for each view, in the order in which the model gets them."""
        tiles = tiles if self.has_tiles(row) else []
        if self.cut and self.cut.by_column:
            columns = int(self.grid[row, 1])
            tiles = [tile for column in range(columns) for tile in tiles[column::columns]]
        if not (self.overview and self.overview.rows[row]):
            return tiles
        overview = of_overview(self.overview.stage)
        return [overview, *tiles] if self.overview.first else [*tiles, overview]

    @property
    def grid(self) -> Ints:
        """Rows and columns of tiles, the overview not counted."""
        if self.cut:
            return self.cut.grid.stacked()[:, ::-1]
        return np.ones((len(self), 2), dtype=np.int64)

    @property
    def resized(self) -> Pair:
        """The picture's size after the canvas's last resize, before any pad or crop."""
        resizes = [stage for stage in self.canvas.lineage() if isinstance(stage.primitive, Resize)]
        return (resizes[-1] if resizes else self.source).size

    @property
    def padding_share(self) -> Floats:
        """How much of the canvas holds no picture; with slices, of a slice's canvas."""
        if self.slicing:
            return self.slicing.each.padding_share
        whole = self.canvas.size.x * self.canvas.size.y
        return np.where(whole > 0, 1 - area(self.content()) / np.maximum(whole, 1), 0.0)

    @property
    def kept_share(self) -> Floats:
        """How much of the source reaches the canvas."""
        return area(self.kept()) / (self.source.size.x * self.source.size.y)

    def mapping(self, stage: Stage | None = None) -> PointMap:
        """The scale and offset from source coordinates to those of a stage.

        Args:
            stage: One of `stages`; by default the canvas.

        Example:
            >>> gv.load_recipe("yolo").plan_one((1280, 640)).mapping().offset.tolist()
            [[0.0, 160.0]]
        """
        steps = (step.from_parent for step in (stage or self.canvas).lineage())
        return reduce(PointMap.then, steps, PointMap.of())

    def content(self, stage: Stage | None = None) -> Floats:
        """The rectangle of a stage in which the picture lies, as xyxy.

        Args:
            stage: One of `stages`; by default the canvas.

        Example:
            >>> gv.load_recipe("yolo").plan_one((1280, 640)).content().tolist()
            [[0.0, 160.0, 640.0, 480.0]]
        """
        rectangle = frames(self.source.size.stacked())
        for step in (stage or self.canvas).lineage():
            rectangle = clipped(step.from_parent.boxes(rectangle), frames(step.size.stacked()))
        return np.round(rectangle, 6)

    def kept(self) -> Floats:
        """The rectangle of the source that reaches the canvas, as xyxy.

        Example:
            >>> gv.load_recipe("clip").plan_one((672, 336)).kept().tolist()
            [[168.0, 0.0, 504.0, 336.0]]
        """
        return np.nan_to_num(self.to_source(self.content()).round(6))

    def to_model(self, coordinates: ArrayLike) -> Floats:
        """Points or boxes, from source to canvas, in the shape that they came in. Nothing is clipped.

        Args:
            coordinates: Any array whose last axis is x, y or x1, y1, x2, y2. With N sizes, its first axis
                has a row for each; a single row, point or box is mapped for all N.

        Example:
            >>> gv.load_recipe("yolo").plan_one((1280, 640)).to_model([[100, 100, 500, 400]]).tolist()
            [[50.0, 210.0, 250.0, 360.0]]
        """
        return mapped(self.mapping(), coordinates)

    def to_source(self, coordinates: ArrayLike) -> Floats:
        """The exact inverse of `to_model`.

        Args:
            coordinates: Points or boxes on the canvas, shaped as for `to_model`.

        Example:
            >>> gv.load_recipe("yolo").plan_one((1280, 640)).to_source(np.zeros((3, 17, 2))).shape
            (3, 17, 2)
        """
        with np.errstate(invalid="ignore"):
            return mapped(self.mapping().inverse(), coordinates)

    def refusal(self, row: int = 0) -> str | None:
        """Why the model's own library raises for a size, or None if it does not.

        Args:
            row: The index of the size.

        Example:
            >>> plan = gv.load_recipe("qwen2.5-vl").plan([(280, 280), (4020, 20)])
            >>> [plan.refusal(row) is None for row in (0, 1)]
            [True, False]
        """
        reasons = (r.formula.at(row) for r in self.remarks if r.level == "refusal" and r.rows[row])
        return next(reasons, None)

    def findings(self, row: int = 0) -> list[Finding]:
        """The notes, warnings and faults for a size.

        Args:
            row: The index of the size.

        Example:
            >>> gv.load_recipe("qwen2.5-vl").plan_one((280, 280)).findings()
            []
        """
        return [
            Finding(r.formula.at(row), "note" if r.level == "model" else r.level, r.level == "model")
            for r in self.all_remarks
            if r.level != "refusal" and r.rows[row]
        ]

    def steps(self, row: int = 0) -> list[Step]:
        """The formulas of the stages that a size goes through.

        Args:
            row: The index of the size.

        Example:
            >>> gv.load_recipe("qwen2.5-vl").plan_one((280, 280)).steps()[-1].title
            'Tokens'
        """
        tokens = [Step("Tokens", self.token_formula.at(row))] if self.token_formula else []
        if self.slicing and self.split:
            steps = [Step(self.split.title, self.split.formula.at(row))]
            whole = self.slicing.whole.steps(row) if self.slicing.with_whole[row] else []
            for name, own in (("Each slice", self.slicing.each.steps(row)), ("Whole image", whole)):
                steps += [replace(step, title=f"{name}: {step.title.lower()}") for step in own]
            return steps + tokens
        ends = self.in_order([self.tiles], lambda overview: overview, row)
        used = {stage for end in ends for stage in end.lineage()}
        return [
            Step(title, formula.at(row))
            for stage in self.stages[1:]
            if stage in used
            for title, formula in (*stage.decisions, (stage.title, stage.formula))
        ] + tokens
