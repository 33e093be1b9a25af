"""A recipe: everything that one model's preprocessing does, as rules and an output.

This is its public face. `edits` makes one recipe from another, and `planning` runs its rules.
"""

import hashlib
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.core.result import Finding
from geomviz.core.settings import Setting
from geomviz.core.stated import words_for
from geomviz.core.words import size_text
from geomviz.geometry.plan import Plan
from geomviz.geometry.rules.batches import BatchesLike
from geomviz.geometry.rules.draft import Rule
from geomviz.geometry.rules.slices import Slices
from geomviz.geometry.slicing import sliced_plan
from geomviz.geometry.stages import Stage
from geomviz.geometry.views import passes, view_sizes
from geomviz.pixels.decode import as_photo
from geomviz.pixels.loaders import Loader, as_loaded
from geomviz.pixels.output import Output
from geomviz.pixels.passes import joined_shape
from geomviz.recipes.batches import Sizes
from geomviz.recipes.config import MAX_RULES, Pipeline, ProcessorConfig
from geomviz.recipes.edits import as_same_model, with_overrides, with_slicing
from geomviz.recipes.origins import PRESET_KEY, Note, Origin
from geomviz.recipes.planning import plan_by_rules, plan_with_loading
from geomviz.recipes.slices import PREFIX, SLICE_SETTINGS, slice_values

if TYPE_CHECKING:
    from PIL.Image import Image

    from geomviz.pixels.decode import ImageLike
    from geomviz.pixels.run import Run


@dataclass(frozen=True)
class Recipe:
    """One model's preprocessing. `load_recipe` and `Recipe.of` make one; the `with_` methods make another.

    Args:
        name: What messages call it.
        config: The library's settings, from which `rules` and `output` follow.

    Example:
        >>> [rule.name for rule in gv.load_recipe("yolo").rules]
        ['fit', 'pad']
    """

    name: str
    config: ProcessorConfig = field(hash=False, repr=False)
    given: Mapping[str, Origin] = field(default_factory=dict, compare=False, repr=False)
    """Where each setting came from that is not the library's default."""
    notes: tuple[Note, ...] = field(default=(), repr=False)
    processor: str = field(default="", repr=False)
    """The class of transformers' Processor, where it is known. It tells the units of the model's boxes."""
    overrides: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """The settings that `load_recipe` needs beside `name` to make it again."""
    preset: str = field(default="", repr=False)
    """The preset that it started from, if any."""
    base_family: str = field(default="", repr=False)
    """The family that it started from. Unlike `family`, it outlasts an edit of the rules or the output."""
    files: tuple[File, ...] = field(default=(), compare=False, repr=False)
    """If it was read from memory: the files that, once saved, `name` loads."""
    batch: tuple[tuple[int, int], ...] = field(default=(), repr=False)
    """The sizes of the other images with which each image goes to the model; see `in_batch`."""
    slices: Slices = field(default=Slices(), repr=False)
    """How an image is sliced before the rules get it. Without a `side`, it is not."""
    rules: tuple[Rule, ...] = field(init=False)
    output: Output = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "base_family", self.base_family or self.family)
        object.__setattr__(self, "rules", tuple(self.config.rules()))
        object.__setattr__(self, "output", self.config.output())
        if len(self.rules) > MAX_RULES:
            raise InputError(f"{self.name} has {len(self.rules):,} rules. The limit is {MAX_RULES}.")
        self._plan(())  # an order of rules that cannot work is refused here, for every size alike

    @classmethod
    def of(cls, rules: Iterable[Rule], output: Output | None = None, name: str = "pipeline") -> "Recipe":
        """A pipeline of your own.

        Args:
            rules: From `geomviz.rules`, in the order in which they act.
            output: How pixels become the tensor. By default, RGB from 0 to 1 in NCHW.
            name: What messages call it.

        Example:
            >>> from geomviz.rules import Fit
            >>> gv.Recipe.of([Fit(640, 640)]).plan_one((1280, 720)).canvas.size.at(0)
            (640, 360)
        """
        pipeline = Pipeline.of(rules, output or Output())
        return cls(name, pipeline, dict.fromkeys(pipeline.fields(), "file"))

    @property
    def family(self) -> str:
        """Whose settings it takes: "pipeline" once its rules or output were edited."""
        return self.config.family

    @property
    def key(self) -> str:
        """Stands for the slices, the rules and the output in caches."""
        parts = self.slices, self.rules, self.output, self.batch
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]

    @property
    def loader(self) -> Loader:
        """Whose way with EXIF orientations, alpha and 16 bits its tensors follow. Slices are cut upright."""
        return "shown" if self.slices.side else self.config.output().loader

    @property
    def sweeps(self) -> bool:
        """Whether `plan` answers for many sizes at next to no cost, so that a search may ask for them."""
        return True

    @property
    def beyond_output(self) -> tuple[str, ...]:
        """What measured code does that `output` cannot say, in phrases like "makes the picture grey"."""
        return ()

    @property
    def provenance(self) -> tuple[Finding, ...]:
        """That its plans are measured, if they are: for results that leave out `Plan.findings`."""
        return ()

    @property
    def unconfirmed(self) -> tuple[Finding, ...]:
        """That its preset is unconfirmed, if it is: for results that leave out `findings`."""
        return tuple(replace(note.finding, about_model=True) for note in self.notes if note.key == PRESET_KEY)

    @property
    def declared(self) -> Mapping[str, Setting]:
        """The settings that it takes, under the library's own names, and `slices.*` if any is set."""
        return {**self.config.fields(), **(SLICE_SETTINGS if self.slices.changed() else {})}

    @property
    def settings(self) -> dict[str, Any]:
        """The value of each of `declared`."""
        own = {key: copy(value) for key, value in self.config.values().items()}  # a size can be a dict
        return own | (slice_values(self.slices) if self.slices.changed() else {})

    @property
    def origins(self) -> dict[str, Origin]:
        """Where each setting's value came from."""
        by_processor = self.config.processor_keys + self.config.forced_keys
        return {
            key: self.given.get(key, "Processor" if key in by_processor else "default")
            for key in self.declared
        }

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What holds for every image. `Plan.findings` has the rest."""
        found = (*(note.finding for note in self.notes), *self.config.findings())
        if self.slices.changed() and not self.slices.side:
            found += (Finding("Nothing is sliced until slices.side is set."),)
        return tuple(replace(finding, about_model=True) for finding in found)

    def loaded(self) -> "Recipe":
        """Itself, once any code behind it is imported. That is when a wrong name or a broken file shows.

        Example:
            >>> gv.load_recipe("yolo").loaded().name
            'yolo'
        """
        return self

    def stated(self) -> str:
        """Its name and changed settings, as an export states them. A pipeline's name says too little.

        Example:
            >>> gv.load_recipe("yolo", imgsz=320).stated()
            'yolo (imgsz=320)'
        """
        if self.family != Pipeline.family:
            changed = words_for(self.overrides, "pairs")
            return words_for(self.name, "model") + (f" ({changed})" if changed else "")
        parts = [*((rule.name, rule) for rule in self.rules), ("output", self.output)]
        sliced = f"slices({words_for(self.slices.changed(), 'pairs')}) → " if self.slices.side else ""
        return sliced + " → ".join(f"{name}({words_for(part.changed(), 'pairs')})" for name, part in parts)

    def as_rules(self) -> "Recipe":
        """Itself or, for measured code, rules that equal it. If none do, that raises `InputError`.

        Example:
            >>> gv.load_recipe("yolo").as_rules().name
            'yolo'
        """
        return self

    def with_settings(self, /, **overrides: Any) -> "Recipe":
        """The same model with other settings.

        Args:
            **overrides: Under the library's names. A key of a rule or of the output, such as `crop.like` or
                `output.dtype`, applies last, and makes a pipeline of your own. Every model also takes
                `slices.side`, `slices.overlap` and `slices.whole`, the arguments of `sliced`.

        Example:
            >>> gv.load_recipe("yolo").with_settings(imgsz=320).tensor((1280, 720)).shape
            (1, 3, 320, 320)
        """
        slicing = {key: overrides.pop(key) for key in [*overrides] if key.startswith(PREFIX)}
        return with_slicing(self._with_own_settings(overrides), slicing)

    def sliced(self, side: int | None, overlap: float = 0.2, whole: bool = True) -> "Recipe":
        """The same model, run on overlapping slices of an image as SAHI cuts them.

        Args:
            side: Of a square slice, in pixels of the source. None turns slicing off.
            overlap: The share of a slice's side that the next one repeats.
            whole: Where there are several slices, run it on the whole image too.

        Example:
            >>> gv.load_recipe("yolo").sliced(640).plan([(1920, 1080), (640, 480)]).passes
            array([9, 1])
        """
        wanted, now = slice_values(Slices(side, overlap, whole)), slice_values(self.slices)
        return self.with_settings(**{key: value for key, value in wanted.items() if value != now[key]})

    def _with_own_settings(self, overrides: dict[str, Any]) -> "Recipe":
        return with_overrides(self, overrides)

    def with_rules(self, rules: Iterable[Rule]) -> "Recipe":
        """A pipeline of your own for the same model, with this recipe's output.

        Args:
            rules: From `geomviz.rules`, in the order in which they act.

        Example:
            >>> yolo = gv.load_recipe("yolo")
            >>> yolo.with_rules(yolo.rules[:1]).tensor((1280, 720)).shape  # without the padding
            (1, 3, 360, 640)
        """
        return as_same_model(Recipe.of(rules, self.output), self)

    def with_output(self, /, **changes: Any) -> "Recipe":
        """A pipeline of your own for the same model, with this recipe's rules.

        Args:
            **changes: Arguments of `geomviz.rules.Output`.

        Example:
            >>> gv.load_recipe("yolo").with_output(packing="NHWC").tensor((1280, 720)).shape
            (1, 640, 640, 3)
        """
        return as_same_model(Recipe.of(self.rules, Output.of({**vars(self.output), **changes})), self)

    def in_batch(self, others: Sizes) -> "Recipe":
        """The same model, given each image in one batch with images of other sizes.

        Args:
            others: Their widths and heights.

        Example:
            >>> gv.load_recipe("detr").in_batch([(480, 640)]).tensor((640, 480)).shape
            (1, 3, 1066, 1066)
        """
        if not len(others):
            return replace(self, batch=()) if self.batch else self
        plan = self.plan(others, batches=[0] * len(others))
        for row in np.flatnonzero(plan.refused)[:1]:
            raise InputError(f"{self.name} refuses the batch's {size_text(others[row])}. {plan.refusal(row)}")
        return replace(self, batch=tuple(map(plan.source.size.at, range(len(plan)))))

    def plan(self, sizes: ArrayLike, batches: BatchesLike | None = None) -> Plan:
        """What happens to images of many sizes. A refused size marks its row and stops nothing.

        Args:
            sizes: An (N, 2) array of widths and heights.
            batches: A number for each size. Those with the same number go to the model together.

        Example:
            >>> gv.load_recipe("qwen2.5-vl").plan([[280, 140], [560, 560]]).tokens
            array([ 50, 400])
        """
        if not self.slices.side:
            return self._plan(sizes, batches)
        if self.batch or batches is not None:
            raise InputError(
                "Slices are batched only with those of their own image, which all have one size. "
                "Leave out the batch, or the slices."
            )
        return sliced_plan(self._plan, sizes, self.slices)

    def _plan(self, sizes: ArrayLike, batches: BatchesLike | None = None) -> Plan:
        """Without slices."""
        return plan_by_rules(self, sizes, batches)

    def plan_one(self, size: tuple[int, int]) -> Plan:
        """What happens to an image of one size. If the model refuses it, that raises `InputError`.

        Args:
            size: Width and height.

        Example:
            >>> gv.load_recipe("yolo").plan_one((1280, 720)).to_model([[0, 0]]).tolist()
            [[0.0, 140.0]]
        """
        plan = self.plan([size])
        if reason := plan.refusal():
            raise InputError(f"{self.name} refuses an image of {size[0]}×{size[1]}. {reason}")
        return plan

    def plan_image(self, image: "ImageLike") -> Plan:
        """Like `plan_one`, but with loading as the first step: a loader may ignore an EXIF orientation.

        Args:
            image: As for `tensor`.

        Example:
            >>> gv.load_recipe("yolo").plan_image("example:coffee").resized.at(0)
            (640, 427)
        """
        return plan_with_loading(self, as_photo(image))

    def shape(self, plan: Plan, row: int = 0) -> tuple[int, ...]:
        """The shape of the tensor, without making it. A whole image that cannot join its slices is left out.

        Args:
            plan: From `plan` or `plan_one`.
            row: Which of its sizes.

        Example:
            >>> clip = gv.load_recipe("clip")
            >>> clip.shape(clip.plan_one((640, 480)))
            (1, 3, 336, 336)
        """
        if plan.slicing:
            return joined_shape([(self.shape(one, row), times) for one, times in passes(plan, row)])
        return self._shape(plan, row)

    def _shape(self, plan: Plan, row: int) -> tuple[int, ...]:
        return self.output.for_batch(plan, row).shape(view_sizes(self.output.held(plan), row))

    def tensor(self, image: "ImageLike") -> NDArray[Any]:
        """The array that the library hands to the model. With slices, those of all passes as one batch.

        Args:
            image: A path, a Pillow image, an array, an example's name, or a width and height.

        Example:
            >>> gv.load_recipe("yolo").tensor(np.full((64, 64, 3), 255, np.uint8)).min().item()
            1.0
        """
        from geomviz.pixels.tensor import tensor

        photo = as_photo(image)
        plan = self.plan_image(photo)
        return tensor(as_loaded(photo, self.loader), plan, self.output.for_batch(plan))

    def stage_image(self, image: "ImageLike", plan: Plan, stage: Stage) -> "Image":
        """The 8-bit pixels at one stage; after a split, those of the first tile.

        Args:
            image: As for `tensor`.
            plan: From `plan_image`, or from `plan_one` for the image's size.
            stage: One of `plan.stages`.

        Example:
            >>> yolo = gv.load_recipe("yolo")
            >>> plan = yolo.plan_one((1280, 720))
            >>> yolo.stage_image("1280x720", plan, plan.stages[1]).size
            (640, 360)
        """
        return _run(image, plan, self.loader).image(stage)

    def view_images(self, image: "ImageLike", plan: Plan) -> list["Image"]:
        """The 8-bit pixels of each tile and of the overview, in the tensor's order.

        Args:
            image: As for `tensor`.
            plan: From `plan_image`, or from `plan_one` for the image's size.

        Example:
            >>> internvl = gv.load_recipe("internvl")
            >>> [view.size for view in internvl.view_images("896x448", internvl.plan_one((896, 448)))]
            [(448, 448), (448, 448), (448, 448)]
        """
        return _run(image, plan, self.loader).view_images()


def _run(image: "ImageLike", plan: Plan, loader: Loader) -> "Run":
    from geomviz.pixels.run import Run

    return Run(as_loaded(as_photo(image), loader), plan)
