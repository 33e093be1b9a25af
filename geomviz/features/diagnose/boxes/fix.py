"""A reading as a few lines of numpy that a user can paste."""

from collections.abc import Iterable, Iterator

import numpy as np

from geomviz.core.words import number
from geomviz.features.diagnose.boxes.frames import Size
from geomviz.features.diagnose.boxes.readings import Choice
from geomviz.formats.boxes.match import upright_map
from geomviz.formats.boxes.reading import FULL_SCALE
from geomviz.geometry.boxes import sides
from geomviz.pixels.photo import turned_size

_ADD_SIZE = "xy[:, 1] += xy[:, 0]  # size to far corner"
_TO_CORNERS = {
    "corners": (),
    "corner-size": (_ADD_SIZE,),
    "centre-size": ("xy[:, 0] -= xy[:, 1] / 2  # centre to corner", _ADD_SIZE),
}


def fix_code(choice: Choice, size: Size) -> str:
    """Defines `fix(numbers)`, which gives rows of x1, y1, x2, y2, or of x, y, in the photo's pixels."""
    points = choice.points
    body = [
        f"xy = np.array(numbers, dtype=float).reshape(-1, {1 if points else 2}, 2)",
        *(["xy = xy[..., ::-1]  # y first to x first"] if choice.order == "yx" else []),
        *_TO_CORNERS[choice.form],
        *_to_photo(choice, size),
        *_turn(choice.frame.orientation, size, points),
        f"return xy.reshape(-1, {2 if points else 4})",
    ]
    return "import numpy as np\n\ndef fix(numbers):\n" + "".join(f"    {line}\n" for line in body)


def _to_photo(choice: Choice, size: Size) -> Iterator[str]:
    frame = choice.frame
    corner, extent = frame.picture[:2], tuple(sides(np.array(frame.picture)).round(6))
    stored = turned_size(size, frame.orientation)
    if frame.size and choice.units in FULL_SCALE:
        divided = f" / {FULL_SCALE[choice.units]}" if choice.units != "fractions" else ""
        yield f"xy = xy{divided} * {_pair(frame.size)}  # to pixels"
    if any(corner):
        yield f"xy = xy - {_pair(corner)}  # the photo starts here"
    if extent != stored:
        yield f"xy = xy / {_pair(extent)} * {_pair(stored)}  # to the photo's size"


def _turn(orientation: int, size: Size, points: bool) -> Iterator[str]:
    turn = upright_map(orientation, size)
    if turn.swapped[0]:
        yield "xy = xy[..., ::-1]  # the turn exchanges x and y"
    for axis in np.flatnonzero(turn.scale[0] < 0):
        corners = ":" if points else "::-1"
        yield f"xy[:, :, {axis}] = {size[axis]} - xy[:, {corners}, {axis}]  # reverse {'xy'[axis]}"


def _pair(values: Iterable[float]) -> str:
    return f"({', '.join(number(value, 4) for value in values)})"
