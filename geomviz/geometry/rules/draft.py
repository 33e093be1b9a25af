"""The plan under construction, and the base class of the rules that add to it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import Field, dataclass
from inspect import cleandoc
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geomviz.core.arrays import Bools, Ints
from geomviz.core.errors import InputError
from geomviz.core.limits import MAX_IMAGE_PIXELS, MAX_SWEEP_SIZES, MAX_TILES
from geomviz.core.settings import Settings, setting
from geomviz.geometry.plan import Overview, Plan, Remark, RemarkLevel
from geomviz.geometry.stages import Either, Formula, Pair, Primitive, Resampler, Resize, Split, Stage

if TYPE_CHECKING:
    from geomviz.geometry.rules.batches import Batches

MAX_SIDE = 65_536
"""The largest length that a setting may ask for."""
_MAX_STAGE_SIDE = 2**31 - 1

T = TypeVar("T")
Wording = str | Either
"""Its `{name}` gaps take the values given with it, or else the settings of the rule."""
UNCHANGED = "{before} is left as it is."


def length(default: T, help: str, *, advanced: bool = False) -> T:
    """Declare a setting whose numbers are lengths in pixels."""
    return setting(default, help, low=1, high=MAX_SIDE, advanced=advanced)


def tile_budget(default: int, help: str = "The most tiles to cut.") -> int:
    return setting(default, help, low=1, high=MAX_TILES)


def document_arguments(cls: type[Settings]) -> None:
    """Put each setting's help in the docstring, so that `help` shows what the editor does."""
    fields = {name: field for name, field in vars(cls).items() if isinstance(field, Field)}
    ordered = sorted((cls.__dataclass_fields__ | fields).items(), key=lambda item: item[1].kw_only is True)
    lines = [f"    {name}: {f.metadata['setting'][1]}\n" for name, f in ordered if "setting" in f.metadata]
    if lines and cls.__doc__:
        text, example, rest = cleandoc(cls.__doc__).partition("Example:")
        cls.__doc__ = f"{text.strip()}\n\nArgs:\n{''.join(lines)}\n{example}{rest}"


@dataclass(frozen=True)
class Rule(Settings, ABC):
    """One step of a recipe. For one of your own, declare its settings and write `apply`.

    Example:
        >>> class Halve(Rule):
        ...     def apply(self, draft):
        ...         draft.resize("Halve", draft.size.x / 2, draft.size.y / 2, "{before} becomes {after}.")
        >>> gv.Recipe.of([Halve()]).tensor((64, 32)).shape
        (1, 3, 16, 32)
    """

    name: ClassVar[str]
    """What a pipeline file calls it. By default, the class's name."""

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)
        document_arguments(cls)

    @abstractmethod
    def apply(self, draft: "Draft") -> None:
        """Add this step to the plan, for all of its sizes at once."""


@dataclass(frozen=True, eq=False)
class Grid:
    """A grid that a rule has chosen, for later rules to fit, pad and cut to."""

    counts: Pair
    tile: Pair
    picture: Pair
    """The size that it was chosen for."""

    @property
    def canvas(self) -> Pair:
        return Pair(self.counts.x * self.tile.x, self.counts.y * self.tile.y)


class Draft:
    """Rules read `size` and add stages. An order of rules that cannot work raises `InputError`."""

    def __init__(self, sizes: ArrayLike, resampler: Resampler, zero_colour: tuple[int, int, int]) -> None:
        self.resampler = resampler
        self.zero_colour = zero_colour
        """The 8-bit colour that normalises to 0.0."""
        self.settings: dict[str, Any] = {}
        """Those of the rule that is being applied."""
        self.batches: Batches | None = None
        """None if each image goes to the model alone."""
        self.slots: Ints | None = None
        self.room: Pair | None = None
        self.remarks: list[Remark] = []
        self.decisions: list[tuple[str, Formula]] = []
        self.grid: Grid | None = None
        self.canvas: Stage | None = None
        """Set by the rule that cuts tiles."""
        self.overview: Overview | None = None
        self.tiled: Bools | None = None
        self.token_parts: dict[str, Ints] = {}
        self.token_formula: Formula | None = None
        self.token_cell: tuple[float, float] | None = None
        self.current = Stage("Source", self._usable(_columns(sizes)), Formula(""))
        self.stages = [self.current]

    @property
    def size(self) -> Pair:
        return self.current.size

    def pair(self, x: ArrayLike, y: ArrayLike) -> Pair:
        """Whole numbers for every row. A constant takes no memory."""
        whole = (np.asarray(n).astype(np.int64, copy=False) for n in (x, y))
        return Pair(*(np.broadcast_to(n, self.size.x.shape) for n in whole))

    def remark(self, level: RemarkLevel, rows: Bools, text: Wording, /, **values: Any) -> None:
        if rows.any():
            self.remarks.append(Remark(rows, Formula(text, self.settings | values), level))

    def refuse(self, rows: Bools, reason: Wording, /, **values: Any) -> None:
        self.remark("refusal", rows, reason, **values)

    def decide(self, title: str, text: Wording, /, **values: Any) -> None:
        """Record a step that moves no pixel. It is shown before the next stage."""
        self.decisions.append((title, Formula(text, self.settings | values)))

    def choose_grid(self, counts: Pair, tile: Pair, text: Wording, /, **values: Any) -> None:
        """`text` may use {rows}, {columns}, {tile}, {canvas} and {before}."""
        self._check_open()
        self.grid = Grid(counts, tile, self.size)
        named = {"rows": counts.y, "columns": counts.x, "tile": tile, "canvas": self.grid.canvas}
        self.decide("Choose the grid", text, before=self.size, **named, **values)

    def chosen_grid(self) -> Grid:
        if self.grid is None:
            raise InputError("It needs a grid. Put a rule that chooses one before it.")
        return self.grid

    def untiled(self) -> Stage:
        """The picture so far, for a rule that makes both tiles and overview."""
        if self.canvas or self.overview:
            raise InputError("It makes its own tiles and overview. Remove the other rules that do.")
        return self.current

    def resize(self, title: str, x: ArrayLike, y: ArrayLike, text: Wording, /, **values: Any) -> None:
        """Add a resize with the recipe's resampler. Sides that are not whole are truncated."""
        self.add(title, self.positive(x, y), Resize(self.resampler), text, **values)

    def positive(self, x: ArrayLike, y: ArrayLike) -> Pair:
        """The size, with the rows refused on which a side is 0 or absurd."""
        size = self.pair(x, y)
        if not len(size.x) or (min(map(np.min, size)) >= 1 and max(map(np.max, size)) <= _MAX_STAGE_SIDE):
            return size
        empty, huge = np.minimum(*size) < 1, np.maximum(*size) > _MAX_STAGE_SIDE
        advice = "Use an image that is less elongated."
        self.refuse(empty, "Resizing gives {size}, and a side cannot be 0. " + advice, size=size)
        self.refuse(huge, "Resizing gives {size}, more than any resampler takes. " + advice, size=size)
        return _ones_where(empty | huge, size)

    def add(self, title: str, size: Pair, primitive: Primitive, text: Wording, /, **values: Any) -> None:
        """Add a stage to the main view, before any split."""
        self._check_open()
        self.current = self.branch(self.current, title, size, primitive, text, **values)

    def branch(
        self, parent: Stage, title: str, size: Pair, primitive: Primitive, text: Wording, /, **values: Any
    ) -> Stage:
        """A stage made from any earlier one. `text` may use {before} (also {w} and {h}) and {after}."""
        if self.token_cell or self.token_parts:
            raise InputError("It changes the picture after its tokens are counted. Move it earlier.")
        named = self.settings | {"before": parent.size, "w": parent.size.x, "h": parent.size.y, "after": size}
        stage = Stage(title, size, Formula(text, named | values), primitive, parent, tuple(self.decisions))
        zeroed = any(earlier.pads_with_zero for earlier in parent.lineage())
        if zeroed and not (stage.pads_with_zero or isinstance(primitive, Split)):
            raise InputError(
                "It needs 8-bit pixels, so it cannot follow padding that is added after normalising."
            )
        self.decisions.clear()
        self.stages.append(stage)
        return stage

    def take_back_resize(self) -> None:
        """Keep only the arithmetic of the last resize: the next starts from the pixels before it."""
        self._check_open()
        last = self.current
        if not (last.parent and isinstance(last.primitive, Resize)):
            raise InputError("It is set to replace a resize, but the rule before it is not one.")
        self.decisions[:0] = [*last.decisions, (last.title, last.formula)]
        self.stages.remove(last)
        self.current = last.parent

    def count_tokens(self, parts: Mapping[str, Any], text: Wording, /, **values: Any) -> None:
        """`text` may use {total}."""
        if self.token_parts:
            raise InputError("The tokens are already counted. Keep one token rule.")
        self.token_parts = {name: self.pair(part, 0).x for name, part in parts.items()}
        first, *others = self.token_parts.values()
        self.token_formula = Formula(text, self.settings | {"total": sum(others, first)} | values)

    def plan(self) -> Plan:
        return Plan(
            tuple(self.stages),
            self.canvas or self.current,
            self.current,
            self.overview,
            self.tiled,
            self.token_parts,
            self.token_formula,
            self.token_cell,
            tuple(self.remarks),
            slots=self.slots,
            room=self.room,
        )

    def _check_open(self) -> None:
        if self.canvas or self.overview:
            raise InputError("It acts on the whole picture. Move it before the tiles and the overview.")

    def _usable(self, given: NDArray[Any]) -> Pair:
        """The sizes as integers, with the rows refused that no image can have."""
        width, height = given
        small, large = np.minimum(width, height) < 1, width * 1.0 * height > MAX_IMAGE_PIXELS
        self.refuse(small, "Width and height must be at least 1.")
        self.refuse(
            large, f"It is past the limit of {MAX_IMAGE_PIXELS // 10**6} megapixels. Use a smaller one."
        )
        size = _ones_where(small | large, Pair(width, height)) if self.remarks else given
        return Pair(*(side.astype(np.int64, copy=False) for side in size))


def _columns(sizes: ArrayLike) -> NDArray[Any]:
    """Widths and heights as two contiguous rows."""
    wanted = "Sizes must be whole numbers in an (N, 2) array of widths and heights"
    try:
        array = np.asarray(sizes)
        array = array.astype(np.float64) if array.dtype == object else array
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{wanted}.") from error
    array = array.reshape(-1, 2) if array.shape in ((0,), (2,)) else array
    if array.ndim != 2 or array.shape[1] != 2 or array.dtype.kind not in "iuf":
        raise InputError(f"{wanted}, not {array.dtype} of shape {array.shape}.")
    if len(array) > MAX_SWEEP_SIZES:
        raise InputError(
            f"{len(array):,} sizes are past the limit of {MAX_SWEEP_SIZES:,}. Plan them in parts."
        )
    if array.dtype.kind == "f" and (broken := array[array % 1 != 0]).size:
        raise InputError(f"{wanted}, but one is {broken[0]}. Round them first.")
    return np.array(array.T, dtype=np.int64 if array.dtype.kind == "i" else np.float64, order="C")


def _ones_where(rows: Bools, size: Pair) -> Pair:
    return Pair(np.where(rows, 1, size.x), np.where(rows, 1, size.y))
