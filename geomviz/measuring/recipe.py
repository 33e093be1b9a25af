"""The user's code as a model: a `Recipe` whose plans are measured, one size at a time."""

import secrets
from collections import OrderedDict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from threading import RLock
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geomviz.core.arrays import Ints
from geomviz.core.errors import InputError, unknown
from geomviz.core.progress import tracked
from geomviz.core.result import Finding
from geomviz.core.settings import setting
from geomviz.geometry.plan import Plan, Remark
from geomviz.geometry.rules.batches import BatchesLike
from geomviz.geometry.rules.draft import Draft, Rule
from geomviz.geometry.stages import Formula
from geomviz.measuring import Takes
from geomviz.measuring.code import Code
from geomviz.measuring.failures import CodeRaised, NoRules, Unmeasurable
from geomviz.measuring.measurement import Measurement, measure_size
from geomviz.measuring.patterns import Size
from geomviz.measuring.plans import plan_of, unchanged
from geomviz.measuring.returned import Returned
from geomviz.pixels.decode import ImageLike, as_photo
from geomviz.pixels.output import Output
from geomviz.pixels.passes import joined, pass_rectangles
from geomviz.recipes.config import Family
from geomviz.recipes.edits import with_values
from geomviz.recipes.recipe import Recipe

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_MEASURED_SIZES = 1000
"""The most distinct sizes that one plan measures, and that a recipe remembers."""
_FEW_SIZES = 16
"""Measuring this many takes about as many calls as inferring rules does."""
_USUAL_SIZE = (640, 480)
_SLIVER = 16
"""An image with a side under this may show too little. Among other sizes, it then counts as refused."""
_ONE_USER = RLock()
"""The app has a thread for each user. Code may keep state, or fill one buffer again and again."""


@dataclass(frozen=True)
class Measured(Family):
    family = "measured"
    seed: int = setting(0, "Random generators start each call from this.", low=0, high=2**32 - 1)
    timeout: float = setting(30.0, "Seconds that one call may take.", low=0.01, high=86_400, advanced=True)

    def rules(self) -> Iterable[Rule]:
        return ()

    def output(self) -> Output:
        return Output()


@dataclass(frozen=True, eq=False)
class MeasuredRecipe(Recipe):
    """`gv.measure` makes one. It has no rules: `plan` runs the code on test images of each size."""

    code: Code = field(kw_only=True, repr=False)
    _known: OrderedDict[Size, Measurement | str] = field(default_factory=OrderedDict, init=False, repr=False)
    """Each size's measurement, or why the code refuses it."""
    _inference: Recipe | str | None = field(default=None, init=False, repr=False)
    """Once they were looked for: the rules that equal the code, or why none do."""
    _key: str = field(default_factory=lambda: secrets.token_hex(12), init=False, repr=False)

    __eq__, __hash__ = object.__eq__, object.__hash__

    @classmethod
    def of_code(cls, code: Code) -> "MeasuredRecipe":
        return cls(code.name, Measured(), code=code)

    def __post_init__(self) -> None:
        object.__setattr__(self, "base_family", self.family)
        object.__setattr__(self, "rules", ())

    def __repr__(self) -> str:
        return f"MeasuredRecipe({self.name!r})"

    @property
    def key(self) -> str:
        return f"{self._key} {self.slices}" if self.slices.side else self._key

    @property
    def sweeps(self) -> bool:
        return isinstance(self._inference, Recipe)

    @property
    def takes(self) -> Takes | None:
        """What the function is given, if that was chosen."""
        return getattr(self.code, "takes", None)

    @property  # type: ignore[misc]
    def output(self) -> Output:
        return self._latest.output

    @property
    def beyond_output(self) -> tuple[str, ...]:
        return self._latest.beyond_output

    @property
    def _latest(self) -> Measurement:
        """Of the size that was last asked about. Few models have an output that changes with the size."""
        known = [one for one in [*self._known.values()] if isinstance(one, Measurement)]
        return known[-1] if known else self.measurement(_USUAL_SIZE)

    @property
    def provenance(self) -> tuple[Finding, ...]:
        measured = f"What {self.name} does was measured, by running it on test images."
        if isinstance(rules := self._inference, Recipe):
            names = ", ".join(rule.name for rule in rules.rules) or "none"
            measured += f" For many sizes, rules stand in for it ({names}). {rules.findings[0].text}"
        elif rules:
            measured += f" {rules} So each size is measured by itself, up to {MAX_MEASURED_SIZES:,}."
        return (Finding(measured),)

    def loaded(self) -> "MeasuredRecipe":
        with _ONE_USER:
            self.code.load(self.settings["timeout"])
        return self

    def reloaded(self) -> "MeasuredRecipe":
        """With the code read again from its file, and nothing remembered."""
        return replace(self, code=self.code.reloaded()).loaded()

    def _with_own_settings(self, overrides: dict[str, Any]) -> Recipe:
        if strays := [key for key in overrides if key not in self.declared]:
            error = unknown("setting", strays[0], self.declared)
            raise InputError(f"{error} The other settings of {self.name} are in its own code.")
        return with_values(self, overrides)

    def with_output(self, /, **changes: Any) -> Recipe:
        raise InputError(f"{self.name} is code, which has no rules to edit. Change the code itself.")

    def run(self, image: "Image", more: int = 0) -> Returned:
        """One call of the code, which may change the image. `more` is added to the seed."""
        with _ONE_USER:
            return self.code.run(image, (self.settings["seed"] + more) % 2**32, self.settings["timeout"])

    def tensor(self, image: ImageLike) -> NDArray[Any]:
        photo = as_photo(image)
        boxes = pass_rectangles(self.plan_one(photo.size)) if self.slices.side else None
        with _ONE_USER:
            if boxes is None:
                return self.run(photo.image().copy()).tensor.copy()
            return joined([self.run(photo.image().crop(box)).tensor.copy() for box in boxes])

    def measurement(self, size: Size) -> Measurement:
        if isinstance(found := self._measured(size), str):
            raise CodeRaised(found)
        return found

    def _measured(self, size: Size) -> Measurement | str:
        with _ONE_USER:
            if (found := self._known.pop(size, None)) is None:
                try:
                    found = measure_size(self.run, self.name, size)
                except CodeRaised as error:
                    found = str(error)
            self._known[size] = found
            if len(self._known) > MAX_MEASURED_SIZES:
                self._known.popitem(last=False)
        return found

    def _shape(self, plan: Plan, row: int) -> tuple[int, ...]:
        return self.measurement(plan.source.size.at(row)).shape

    def plan_one(self, size: Size) -> Plan:
        plan = self.plan([size])
        if reason := plan.refusal():
            raise CodeRaised(reason)
        return plan

    def _plan(self, sizes: ArrayLike, batches: BatchesLike | None = None) -> Plan:
        """A size at which the code raises is refused. One at which it cannot be measured stops the plan."""
        if batches is not None:
            raise InputError(
                f"{self.name} is measured one image at a time, so what it does to a batch is not known. "
                "Leave out the batch, or use a preset or a config file."
            )
        given = Draft(sizes, "pillow-bilinear", (0, 0, 0)).plan()
        codes, rows = np.unique(given.source.size.x << 32 | given.source.size.y, return_inverse=True)
        if len(codes) != 1 and (rules := self.inferred(len(codes))):
            return rules._plan(sizes)
        if len(codes) > MAX_MEASURED_SIZES:
            raise InputError(
                f"{self._inference} So it is measured one size at a time, and these sizes are past the limit "
                f"of {MAX_MEASURED_SIZES:,}. Use fewer sizes."
            )
        possible = set(rows[~given.refused].tolist())
        distinct = [divmod(code, 1 << 32) for code in codes.tolist()]
        found: list[Measurement | str] = []
        sizes_told = tracked("Measuring sizes", distinct, len(distinct)) if len(distinct) > 1 else distinct
        for done, size in enumerate(sizes_told):
            try:
                found.append(self._measured(size) if done in possible else "")
            except Unmeasurable as error:
                if len(distinct) == 1 or min(size) >= _SLIVER:
                    raise
                found.append(str(error))
        geometries = [
            unchanged(size) if isinstance(one, str) else one.geometry
            for size, one in zip(distinct, found, strict=True)
        ]
        plan = plan_of(given.source.size, geometries, rows)
        return replace(plan, remarks=(*given.remarks, *_remarks(found, rows)), **_tokens(found, rows))

    def inferred(self, sizes: int) -> Recipe | None:
        """Rules that equal the code, to answer for this many distinct sizes in place of measuring each."""
        with suppress(NoRules):
            if sizes > _FEW_SIZES or self._inference:
                return self.as_rules()
        return None

    def as_rules(self) -> Recipe:
        with _ONE_USER:
            if self._inference is None:
                from geomviz.measuring.inference import infer

                try:
                    found: Recipe | str = infer(self.name, self.measurement, self.run)
                except NoRules as error:
                    found = str(error)
                object.__setattr__(self, "_inference", found)
        if isinstance(self._inference, Recipe):
            return self._inference.sliced(**vars(self.slices))
        raise NoRules(self._inference)


def _remarks(found: Sequence[Measurement | str], rows: Ints) -> Iterable[Remark]:
    """The user's words go in as values, so that braces in them stay text."""
    said: dict[tuple[Any, int], dict[int, str]] = {}
    for n, one in enumerate(found):
        if isinstance(one, Measurement):
            for place, finding in enumerate(one.findings):
                said.setdefault((finding.level, place), {})[n] = finding.text
        elif one:
            said.setdefault(("refusal", 0), {})[n] = one
    for (level, _), texts in said.items():
        column = np.array([texts.get(n, "") for n in range(len(found))], dtype=object)[rows]
        yield Remark(column != "", Formula("{text}", {"text": column}), level)


def _tokens(found: Sequence[Measurement | str], rows: Ints) -> Mapping[str, Any]:
    measured = [one for one in found if isinstance(one, Measurement)]
    cell = measured[0].cell if measured else 0
    fields: dict[str, Any] = {"token_cell": (cell, cell) if cell else None}
    if measured and all(one.tokens for one in measured):
        pairs = [(isinstance(one, Measurement) and one.tokens) or (0, "") for one in found]
        counts, sources = (np.array(column)[rows] for column in zip(*pairs, strict=True))
        formula = Formula("{count}, from {source}.", {"count": counts, "source": sources})
        fields |= {"token_parts": {"image": counts}, "token_formula": formula}
    return fields
