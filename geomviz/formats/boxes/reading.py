"""The choices that turn four numbers into a box. A format states some, and the user may override any."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, TypedDict

from geomviz.core.errors import InputError, quoted, spelt
from geomviz.core.settings import Settings, setting
from geomviz.core.words import listed
from geomviz.formats.boxes.known import FORMATS

if TYPE_CHECKING:
    Format = str
else:
    Format = Literal[("auto", *FORMATS)]
Order = Literal["auto", "xy", "yx"]
Form = Literal["auto", "corners", "corner-size", "centre-size"]
Units = Literal["auto", "pixels", "fractions", "percent", 999, 1000, 1024, "model"]
Angle = Literal["auto", "none", "degrees", "radians"]
AngleDirection = Literal["auto", "clockwise", "anticlockwise"]
Task = Literal["auto", "detect", "segment", "obb", "pose-xy", "pose-xyv"]
Frame = Literal["auto", "upright", "stored", "declared"]

LINE_FORMATS: tuple[Format, ...] = tuple(name for name, known in FORMATS.items() if known.unmarked)
FORMS: tuple[Form, ...] = ("corners", "corner-size", "centre-size")
SIZE_FORMS = FORMS[1:]
CORNER_FORMS = FORMS[:2]
"""For faces. One near the top left is in order as xywh too, in any number of frames."""
ORDERED_BY_CHANCE = 4
"""So many boxes with x2 > x1 and y2 > y1 might be of another form by chance; more are not."""

FORMAT_TITLES = {name: known.title for name, known in FORMATS.items()}
FORM_TITLES: dict[Form, str] = {"corners": "xyxy", "corner-size": "xywh", "centre-size": "cxcywh"}
UNIT_TITLES: dict[Units, str] = {
    "pixels": "pixels",
    "fractions": "normalised to 0–1",
    "percent": "normalised to 0–100",
    999: "normalised to 0–999",
    1000: "normalised to 0–1000",
    1024: "normalised to 0–1024",
    "model": "pixels of the model's input",
}
FULL_SCALE: dict[Units, int] = {"fractions": 1, "percent": 100, 999: 999, 1000: 1000, 1024: 1024}
"""For relative units, the number that stands for the image's whole width or height."""

_FORM_ALIASES = {title: form for form, title in FORM_TITLES.items()} | {"center-size": "centre-size"}
_YOLO_LINES = {
    "segment": "x, y of each vertex",
    "obb": "x, y of four corners",
    "pose-xy": "{}, then x, y of each keypoint,",
    "pose-xyv": "{}, then x, y and visibility of each keypoint,",
}
_COLUMNS = {
    "corners": ("x1", "y1", "x2", "y2"),
    "corner-size": ("x", "y", "width", "height"),
    "centre-size": ("centre x", "centre y", "width", "height"),
}


@dataclass(frozen=True)
class Reading(Settings):
    format: Format = setting("auto", "The kind of file.")
    order: Order = setting("auto", "Whether x or y comes first in each pair of numbers.")
    form: Form = setting("auto", "corners is xyxy, corner-size is xywh and centre-size is cxcywh.")
    units: Units = setting("auto", "1000 is normalised to 0–1000, fractions to 0–1; model is input pixels.")
    origin: Literal["auto", 0, 1] = setting("auto", "The first pixel's number; with 1, x1 and y1 lose one.")
    score_column: Literal["auto", "second", "last"] = setting(
        "auto", "Where the score is, in lines of a class and five numbers."
    )
    task: Task = setting(
        "auto", "What YOLO's long lines hold. pose-xy has two numbers for a keypoint, and pose-xyv three."
    )
    track_ids: Literal["auto", "no", "yes"] = setting("auto", "Whether YOLO's lines end in a track id.")
    frame: Frame = setting(
        "auto",
        "The picture that was labelled: the upright photo, the photo as stored before its EXIF turn, "
        "or a copy of the size that the file declares.",
    )
    y_from: Literal["auto", "top", "bottom"] = setting("auto", "The edge of the image at which y is 0.")
    angle: Angle = setting(
        "auto", "The unit of a box's turn. none takes a fifth number for a score or a class."
    )
    angle_direction: AngleDirection = setting("auto", "The way that a positive angle turns a box on screen.")
    columns: str = setting(
        "",
        "What each column is, such as image,skip,x,y,w,h,label; or which key or heading is what, such as "
        "xyxy=area,label=kind.",
    )
    encoding: str = setting("", "For text that is not UTF-8, such as gb18030 or cp1251.")
    entry: str = setting("", "In a file that covers many images, the name of the one to use.")

    def __post_init__(self) -> None:
        object.__setattr__(self, "form", _FORM_ALIASES.get(str(self.form).lower(), self.form))
        if isinstance(self.columns, list | tuple):
            object.__setattr__(self, "columns", ",".join(map(str, self.columns)))
        super().__post_init__()

    def over(self, other: "Reading") -> "Reading":
        """These choices, and the other's where these leave one open."""
        changed = self.changed()
        return replace(other, **changed) if changed else other

    def numbers(self) -> str:
        """What the four numbers are, such as "y1, x1, y2, x2"."""
        a, b, c, d = _COLUMNS[self.form]
        return ", ".join((b, a, d, c) if self.order == "yx" else (a, b, c, d))

    def sentence(self) -> str:
        """A reading with no choice left open, in words."""
        score = "" if self.score_column == "auto" else f", score {self.score_column}"
        origin = f", counted from {self.origin}" if self.units == "pixels" else ""
        units = "in " * (self.units not in FULL_SCALE) + UNIT_TITLES[self.units]
        up = ", y from the bottom" * (self.y_from == "bottom")
        way = "clockwise" if self.angle_direction == "auto" else self.angle_direction
        turn = f", turned {way} by an angle in {self.angle}" * (self.angle in ("degrees", "radians"))
        numbers = _YOLO_LINES.get(self.task, "{}") if self.format == "yolo" else "{}"
        numbers = numbers.format(self.numbers())
        return f"{FORMAT_TITLES[self.format]}: {numbers} {units}{origin}{up}{turn}{score}"


class ReadKeys(TypedDict, total=False):
    """The fields of `Reading`, for type checkers."""

    format: Format
    order: Order
    form: Form | Literal["xyxy", "xywh", "cxcywh"]
    units: Units
    origin: Literal["auto", 0, 1]
    score_column: Literal["auto", "second", "last"]
    task: Task
    track_ids: Literal["auto", "no", "yes"]
    frame: Frame
    y_from: Literal["auto", "top", "bottom"]
    angle: Angle
    angle_direction: AngleDirection
    columns: str
    encoding: str
    entry: str


AUTO = Reading()
CORNERS_IN_PIXELS = Reading(format="numbers", order="xy", form="corners", units="pixels", origin=0)


class Undecided(InputError):
    """Nothing in the file decides one choice of a `Reading`. A page offers `options` under `question`."""

    def __init__(self, question: str, choice: str, options: Sequence[str | int]) -> None:
        titles = {str(form): title for form, title in FORM_TITLES.items() if choice == "form"}
        remedy = listed([titles.get(str(option), str(option)[:60]) for option in options], most=8)
        super().__init__(f"{question} Choose with {spelt('read', key=choice)}; the values are {remedy}.")
        self.question, self.choice, self.options = question, choice, tuple(options)


def unknown_layout(name: str, problem: str, first: object, keyed: bool = False) -> InputError:
    """For a file that may well be valid, in a format that geomviz does not know."""
    kind, part, example = (
        ("record", "key", "xyxy=KEY,label=KEY") if keyed else ("row", "column", "image,skip,x,y,w,h,label")
    )
    shown = "" if first is None else f"Its first {kind} is {quoted(first, 160)}. "
    return InputError(
        f"{name} is in no format that geomviz knows: {problem}. {shown}"
        f"Say what each {part} is, as in {spelt('read', example, 'columns')}."
    )


def stated(format: Format, form: Form = "corners", units: Units = "pixels") -> Reading:
    """What most formats say of their numbers: x first, counted from 0."""
    return Reading(format=format, order="xy", form=form, units=units, origin=0)
