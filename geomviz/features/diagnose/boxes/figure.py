"""The best reading of a set of boxes beside the truth, over thumbnails of the others."""

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.words import number, percent, size_text
from geomviz.features.diagnose.boxes.diagnosis import BoxDiagnosis, BoxReading
from geomviz.features.diagnose.boxes.readings import TURN_WORDS
from geomviz.figures import theme
from geomviz.figures.marks import box_marks, extent_around, frame_of, photo_marks
from geomviz.figures.scene import Dots, Labels, Mark, Panel, Rects, Scene
from geomviz.figures.theme import Style
from geomviz.formats.boxes.reading import FULL_SCALE
from geomviz.geometry.rectangles import sides

_THUMBNAILS = 6
_THUMBNAIL_BOXES = 200
_THUMBNAIL_POINTS = 2000
_THIN = Style(theme.YELLOW, width=1.2, halo=True)
_TRUTH = Style(theme.TEAL, theme.TEAL, opacity=0.18, width=2.5, dash=(2, 3), halo=True)
_CHOSEN = Style(theme.PURPLE, width=4)


def diagnose_boxes_scene(result: BoxDiagnosis, chosen: int = 0, most: int | None = None) -> Scene:
    """`chosen` is the reading shown large, and `most` limits the thumbnails."""
    thumbnails = [_thumbnail(result, n, n == chosen) for n in range(len(result.readings[:most]))]
    rows = [thumbnails[n : n + _THUMBNAILS] for n in range(0, len(thumbnails), _THUMBNAILS)]
    large = [_as_written(result), _reading(result, chosen)]
    return Scene([large, *rows], title=result.readings[chosen].text, heights=[2, *[1] * len(rows)])


def _as_written(result: BoxDiagnosis) -> Panel:
    """The symptom. The truth is drawn here, so the panel is in source coordinates."""
    frame, name, xyxy = frame_of(result.photo.size), result.subject, result.written.xyxy
    corner = np.clip(xyxy[[result.row], :2], 0, frame[2:])
    label = Labels(corner, [name], (0, 0), theme.BOX_OTHER.stroke, size=11)
    hint = f"Ground truth marks where {name} belongs" if result.compared else "No ground truth yet"
    boxes = box_marks(result.written, theme.BOX_OTHER, "As written", labels=False, by_class=False)
    return Panel(
        f"Taken as pixels · {size_text(result.photo.size)}",
        frame,
        [*photo_marks(result.photo), *boxes, *_truth(result), label],
        f"Ground truth: {result.truth_file}" if result.truth_file else hint,
        boxes=np.empty((0, 4)) if result.truth_file else result.truth.xyxy,
    )


def _reading(result: BoxDiagnosis, index: int) -> Panel:
    reading = result.readings[index]
    corners = reading.boxes.xyxy
    marks = [*photo_marks(result.photo), *_truth(result), *box_marks(reading.boxes, legend="As read")]
    return Panel(
        f"Reading {index + 1} · {reading.choice.layout.described()}",
        extent_around(frame_of(result.photo.size), corners, reach=0.08),
        marks,
        subtitle=reading.choice.measure(),
    )


def _thumbnail(result: BoxDiagnosis, index: int, chosen: bool) -> Panel:
    reading, frame = result.readings[index], frame_of(result.photo.size)
    probability = percent(reading.probability) if reading.fits else "no fit"
    first = reading.boxes.take(slice(_THUMBNAIL_BOXES))
    marks = [
        *photo_marks(result.photo),
        *box_marks(first, _THIN, "", labels=False, most_points=_THUMBNAIL_POINTS),
        Rects([frame] if chosen else [], _CHOSEN),
    ]
    error = "" if reading.error is None else f" · {number(reading.error, 1)} px off"
    return Panel(f"{index + 1} · {probability}{error}", frame, marks, _gist(reading), pick=str(index))


def _gist(reading: BoxReading) -> str:
    """Such as "xywh, 640×640 letterbox": enough to tell thumbnails apart."""
    choice = reading.choice
    columns = choice.layout.order if reading.points or choice.layout.outlined else choice.layout.title
    units = "" if choice.units == "pixels" else f"0–{FULL_SCALE[choice.units]:g}"
    name, remark = choice.picture()
    frame = name.removeprefix("a ").removeprefix("the image").strip()
    more = (TURN_WORDS.get(choice.turn, "") if frame else remark).removeprefix("but ")
    return ", ".join([columns, *([*filter(None, [units, frame, more])] or ["pixels"])])


def _truth(result: BoxDiagnosis) -> list[Mark]:
    truth = result.truth.xyxy
    if not len(truth):
        return []
    label = Labels(truth[:1, [0, 3]], ["ground truth"], align=(0, -0.2), chip=theme.TEAL, size=11)
    return [_shapes(truth, _TRUTH, "Ground truth"), label]


def _shapes(xyxy: Floats, style: Style, legend: str = "") -> Mark:
    if sides(xyxy).any():
        return Rects(xyxy, style, legend)
    return Dots(xyxy[:, :2], Style(style.stroke, style.stroke, width=style.width, halo=True), legend)
