"""Rotated boxes that are written as four numbers and an angle."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.core.long_arrays import FloatRows, row_by_row
from geomviz.core.result import Finding
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Angle, Reading, Undecided
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.shapes import ShapeKind, Shapes, ShapeSource

_UNITS: tuple[Angle, ...] = ("degrees", "radians")


def with_angles_placed(
    raw: Raw, chosen: Reading, fits_as_centres: Callable[[], bool]
) -> tuple[Raw, tuple[Finding, ...]]:
    """Settles whether a fifth number with no name is a score or an angle, and an angle's unit."""
    says, scores = raw.reading, raw.boxes.scores
    unnamed = raw.angles is None and (says.score_column == "last" or says.format == "yolo")
    unit = chosen.angle if chosen.angle != "auto" else says.angle
    if unit == "none" or not (unnamed or raw.angles is not None):
        return replace(raw, angles=None), ()
    values = scores if raw.angles is None else raw.angles
    given = values[~np.isnan(values) & ~raw.outlined]
    if not given.any():
        return replace(raw, angles=None), ()
    if unit == "auto" and unnamed and given.min() >= 0 and given.max() <= 1:
        if says.format == "yolo" or says.form != "auto":
            return raw, ()
        if chosen.form == "auto" and fits_as_centres():
            raise _question(raw.name, ("none", "radians"))
        doubt = Finding("The fifth number is taken as a score. If it is an angle, choose angle radians.")
        return raw, (doubt,) * (chosen.form == "centre-size")
    if unit == "auto":
        track_ids = says.format == "yolo" and not (given[given > 1] % 1).any()
        if unnamed and (chosen.score_column != "auto" or (track_ids and given.min() >= 0)):
            return raw, ()
        units = _UNITS[:1] if np.abs(given).max() > 2 * math.pi else _UNITS
        percent = bool(unnamed and given.min() >= 0 and given.max() <= 100)
        if len(options := (*units, *["none"] * percent)) > 1:
            raise _question(raw.name, (*units, "none") if unnamed else options)
        unit = "degrees"
    if unnamed:
        raw = replace(raw, boxes=replace(raw.boxes, scores=np.where(raw.outlined, scores, np.nan)))
        if raw.long_lines is not None:  # A whole angle is no track id.
            raw = replace(raw, long_lines=raw.long_lines.only(np.isnan(scores)))
    if says.form == "auto":
        raw = replace(raw, reading=replace(says, form="centre-size"), forms=())
    angles = np.where(raw.outlined, np.nan, values)
    return replace(raw, angles=angles, reading=replace(raw.reading, angle=unit)), ()


def _question(name: str, options: tuple[str, ...]) -> Undecided:
    units = " or ".join(option for option in options if option != "none")
    score = ", or a score (none)" * ("none" in options)
    return Undecided(
        f"In {name}, the number after each box may be an angle in {units}{score}.", "angle", options
    )


def turned(boxes: Boxes, angles: Floats, reading: Reading) -> Boxes:
    """Each box turned: about its corner if the file places it by that, or else its centre."""
    turns = _Turns(boxes.corners, angles, reading, boxes.shape_source)
    corners = row_by_row(partial(_around, reading), boxes.corners, angles)
    return replace(boxes, corners=corners, shape_source=turns, only_polygons=False)


def _points(reading: Reading, upright: Floats, angles: Floats) -> Floats:
    """The four of each box, as x and y."""
    radians = np.radians(angles) if reading.angle == "degrees" else angles
    radians = -radians if reading.angle_direction == "anticlockwise" else radians
    points = upright[:, [0, 2, 2, 0]] + 1j * upright[:, [1, 1, 3, 3]]
    pivots = points[:, :1] if reading.form == "corner-size" else points.mean(axis=1, keepdims=True)
    points = pivots + (points - pivots) * np.exp(1j * radians)[:, None]
    return np.stack([points.real, points.imag], axis=-1)


def _around(reading: Reading, upright: Floats, angles: Floats) -> Floats:
    xy = _points(reading, upright, angles)
    return np.where(np.isnan(angles)[:, None], upright, np.hstack([xy.min(axis=1), xy.max(axis=1)]))


@dataclass(frozen=True, eq=False)
class _Turns:
    """A `ShapeSource`: each row's rotated box, if it has an angle, and then its `others`."""

    upright: FloatRows
    angles: Floats
    reading: Reading
    others: ShapeSource | None

    def __call__(self, rows: Ints) -> Shapes:
        places = np.flatnonzero(~np.isnan(self.angles[rows]))
        xy = _points(self.reading, self.upright[rows[places]], self.angles[rows[places]]).reshape(-1, 2)
        kinds, starts = np.full(len(places), ShapeKind.ROTATED), 4 * np.arange(len(places) + 1)
        own = Shapes(places, kinds, starts, xy, np.full(len(xy), np.nan))
        return own.beside(self.others(rows)) if self.others else own
