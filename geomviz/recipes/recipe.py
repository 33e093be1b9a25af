"""A recipe: everything that one model's preprocessing does, as rules and an output."""

import hashlib
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.core.result import Finding
from geomviz.core.settings import Setting
from geomviz.geometry.plan import Plan
from geomviz.geometry.rules.draft import Draft, Rule
from geomviz.geometry.stages import Stage
from geomviz.geometry.views import view_sizes
from geomviz.pixels.output import Output
from geomviz.recipes.config import Family, ProcessorConfig
from geomviz.recipes.pipeline import MAX_RULES, Pipeline

if TYPE_CHECKING:
    from PIL.Image import Image

    from geomviz.pixels.decode import ImageLike
    from geomviz.pixels.photo import Photo

Origin = Literal["preset", "file", "default", "Processor", "user"]
CLASS_KEY = "image_processor_type"


@dataclass(frozen=True)
class Note:
    """What reading a file turned up. One about a key lapses when the user sets that key."""

    finding: Finding
    key: str = ""


@dataclass(frozen=True)
class Recipe:
    """Recipes with the same name, rules and output are equal and hash alike."""

    name: str
    config: ProcessorConfig = field(compare=False, repr=False)
    given: Mapping[str, Origin] = field(default_factory=dict, compare=False, repr=False)
    """Where each setting came from that is not upstream's default."""
    notes: tuple[Note, ...] = field(default=(), compare=False, repr=False)
    processor: str = field(default="", compare=False, repr=False)
    """The class of transformers' Processor, where it is known."""
    chosen_class: str = field(default="", compare=False, repr=False)
    """The image processor's class, where the user named it and not the file."""
    files: tuple[File, ...] = field(default=(), compare=False, repr=False)
    """If it was read from memory: the files that, once saved, `name` loads."""
    rules: tuple[Rule, ...] = field(init=False)
    output: Output = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "rules", tuple(self.config.rules()))
        object.__setattr__(self, "output", self.config.output())
        if len(self.rules) > MAX_RULES:
            raise InputError(f"{self.name} has {len(self.rules):,} rules. The limit is {MAX_RULES}.")
        self.plan(())  # an order of rules that cannot work is refused here, for every size alike

    @classmethod
    def of(cls, rules: Iterable[Rule], output: Output | None = None, name: str = "pipeline") -> "Recipe":
        """A pipeline of your own."""
        pipeline = Pipeline.of(rules, output or Output())
        return cls(name, pipeline, dict.fromkeys(pipeline.fields(), "file"))

    @property
    def family(self) -> str:
        return self.config.family

    @property
    def key(self) -> str:
        """Stands for the rules and the output in caches."""
        return hashlib.sha256(repr((self.rules, self.output)).encode()).hexdigest()[:24]

    @property
    def declared(self) -> Mapping[str, Setting]:
        """The settings that it takes, under upstream's key names."""
        return self.config.fields()

    @property
    def settings(self) -> dict[str, Any]:
        return {key: copy(value) for key, value in self.config.values().items()}  # a size can be a dict

    @property
    def origins(self) -> dict[str, Origin]:
        family = self.config
        by_processor = family.processor_keys + family.forced_keys if isinstance(family, Family) else ()
        return {
            key: self.given.get(key, "Processor" if key in by_processor else "default")
            for key in self.declared
        }

    @property
    def overrides(self) -> dict[str, Any]:
        """The settings that the user gave."""
        values = {key: value for key, value in self.settings.items() if self.given.get(key) == "user"}
        return {CLASS_KEY: self.chosen_class, **values} if self.chosen_class else values

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What holds for every image. `Plan.findings` has the rest."""
        standing = (note.finding for note in self.notes if self.given.get(note.key) != "user")
        return (*standing, *self.config.findings())

    def with_settings(self, /, **overrides: Any) -> "Recipe":
        if self.chosen_class and overrides.get(CLASS_KEY) == self.chosen_class:
            del overrides[CLASS_KEY]
        if not overrides:
            return self
        values = self.config.normalise_keys(overrides)
        given: dict[str, Origin] = {**self.given, **dict.fromkeys(values, "user")}
        return replace(self, config=self.config.updated(values), given=given)

    def with_rules(self, rules: Iterable[Rule]) -> "Recipe":
        """A pipeline of your own, with this recipe's output."""
        return Recipe.of(rules, self.output)

    def with_output(self, /, **changes: Any) -> "Recipe":
        """A pipeline of your own, with this recipe's rules."""
        return Recipe.of(self.rules, Output.of({**vars(self.output), **changes}))

    def plan(self, sizes: ArrayLike) -> Plan:
        """For an (N, 2) array of widths and heights. A refused size marks its row and stops nothing."""
        with np.errstate(all="ignore"):  # refused rows carry on with meaningless numbers
            draft = Draft(sizes, self.output.resampler, self.output.zero_colour)
            for number, rule in enumerate(self.rules, 1):
                try:
                    rule.apply(draft)
                except InputError as error:
                    raise InputError(
                        f"Rule {number} of {self.name}, {rule.name}, cannot run. {error}"
                    ) from error
            self.output.check(draft)
        return draft.plan()

    def plan_one(self, size: tuple[int, int]) -> Plan:
        """The plan for one width and height, or upstream's refusal of them."""
        plan = self.plan([size])
        if reason := plan.refusal():
            raise InputError(f"{self.name} refuses an image of {size[0]}×{size[1]}. {reason}")
        return plan

    def shape(self, plan: Plan, row: int = 0) -> tuple[int, ...]:
        """The shape of the tensor, as upstream returns it."""
        return self.output.shape(view_sizes(plan, row))

    def check_tensor(self, plan: Plan) -> None:
        """Raise, at no cost, what `tensor` would raise for this plan: a limit, or an empty result."""
        self.output.check_limits(plan)

    def tensor(self, image: "ImageLike") -> NDArray[Any]:
        """The array that upstream hands to the model."""
        from geomviz.pixels.decode import as_photo
        from geomviz.pixels.tensor import tensor

        photo = as_photo(image)
        return tensor(photo, self.plan_one(photo.size), self.output)

    def stage_image(self, photo: "Photo", plan: Plan, stage: Stage) -> "Image":
        """The 8-bit pixels of a stage of `plan_one(photo.size)`; after a split, those of the first tile."""
        from geomviz.pixels.run import Run

        return Run(photo, plan).image(stage)

    def view_images(self, photo: "Photo", plan: Plan) -> list["Image"]:
        """The 8-bit pixels of each of `views(plan)`."""
        from geomviz.pixels.run import Run

        return Run(photo, plan).view_images()
