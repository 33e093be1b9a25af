"""One difference: both tensors as pictures, where they differ, that place enlarged, and the sizes tried."""

from dataclasses import replace
from functools import partial
from hashlib import sha256

import numpy as np

from geomviz.core.arrays import Bytes, Floats
from geomviz.core.words import count, number, size_text
from geomviz.differences.account import Account
from geomviz.differences.difference import MOVES_BOXES
from geomviz.features.check.evidence import Evidence
from geomviz.features.check.result import Check
from geomviz.figures import ramps, theme
from geomviz.figures.canvas import padding_marks, placed_photo, seams
from geomviz.figures.marks import as_rect, frame_of, grid_lines, photo_marks
from geomviz.figures.scene import Dots, Labels, Lines, Mark, Panel, Picture, Raster, Rects, Scene, image_of
from geomviz.figures.theme import Style
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.rectangles import outside
from geomviz.geometry.views import views
from geomviz.measuring.patterns import Case

_ROLES = ("Reference", "Candidate")
_BOXES = ((theme.BOX, "Reference's box"), (theme.BOX_OTHER, "Candidate's box"))
_AGREE, _DIFFER = Style(theme.TEAL, theme.TEAL, width=1), Style(theme.RED, theme.RED, width=1.8)
_CLOSE_UP = 14
_OCTAVES = 13


def check_scene(result: Check, show: int) -> Scene:
    """`show` counts the differences from 1."""
    names = result.reference, result.candidate
    title = f"{result.candidate} against {result.reference}"
    if not result.differences:
        case, account = result.sample.case, result.sample.reference
        both = [_planned("Both", "", case, account, [])] if account else []
        return Scene([[_source(case), *both, _sizes(result)]], f"{title}: passed")
    slip = result.differences[min(show, len(result.differences)) - 1]
    evidence, title = slip.evidence, f"{title}: {slip.step} differs at {size_text(slip.size)}"
    accounts = evidence.reference, evidence.candidate
    if evidence.pictures is None or evidence.gaps is None:
        boxes = _boxes(evidence, on_canvas=True)
        absent = "Refuses this size" if slip.step == "error" else "No plan describes it"
        pair = [
            _planned(role, name, evidence.case, account, boxes) if account else _absent(role, name, absent)
            for role, name, account in zip(_ROLES, names, accounts, strict=True)
        ]
        return Scene([pair, [_source(evidence.case), _sizes(result)]], title, heights=[3, 2])
    boxes = _boxes(evidence, on_canvas=False)
    view = (
        f"view {evidence.view + 1}, "
        if evidence.reference and len(views(evidence.reference.plan)) > 1
        else ""
    )
    pair = [
        _pixels(role, f"{view}{size_text(pixels.shape[1::-1])}, as the model reads it", pixels, boxes)
        for role, pixels in zip(_ROLES, evidence.pictures, strict=True)
    ]
    worst = f"up to {count(int(evidence.gaps.max()), 'level')} of 255"
    gaps = _pixels("Difference", worst, ramps.error_colours(np.arange(256))[evidence.gaps], [])
    extent = frame_of(np.max([pixels.shape[1::-1] for pixels in evidence.pictures], axis=0).tolist())
    *pair, gaps = (replace(panel, extent=extent) for panel in (*pair, gaps))  # all at one scale
    spot = _spot(evidence.gaps, _moved_corner(evidence) if slip.step in MOVES_BOXES else None)
    close = [_close_up(role, pixels, spot) for role, pixels in zip(_ROLES, evidence.pictures, strict=True)]
    marked = [replace(panel, marks=[*panel.marks, Rects(spot, theme.ACTIVE, "Enlarged")]) for panel in pair]
    return Scene([[*marked, gaps], [*close, _sizes(result)]], title, heights=[3, 2], key=ramps.ERROR_KEY)


def source_scene(case: Case) -> Scene:
    return Scene([[_source(case)]], "The first test image")


def _source(case: Case) -> Panel:
    return Panel("Test image", frame_of(case.size), photo_marks(case.photo()), f"{size_text(case.size)} px")


def _boxes(evidence: Evidence, on_canvas: bool) -> list[Mark]:
    """The same box of the image, where each side puts it. None is drawn if that is the same place."""
    shifts, marks = evidence.shifts, list[Mark]()
    for account, (style, legend) in zip((evidence.reference, evidence.candidate), _BOXES, strict=True):
        if shifts and account and shifts.at_model.any() and evidence.view < len(views(account.plan)):
            mapping = account.plan.mapping() if on_canvas else views(account.plan)[evidence.view].mapping
            marks.append(Rects(mapping.boxes(shifts.boxes.xyxy[1]), style, legend))
    return marks


def _planned(role: str, name: str, case: Case, account: Account, boxes: list[Mark]) -> Panel:
    """From the plan alone, which needs no resampler."""
    plan = account.plan
    frame, content = frame_of(plan.canvas.size.at(0)), as_rect(plan.content())
    marks: list[Mark] = [
        placed_photo(case.photo(), plan.mapping(), content),
        *padding_marks(plan, outside(np.array(frame), content)),
        Rects(frame, theme.FRAME),
        Lines(seams(plan) if plan.split and plan.uncut is plan.canvas else [], theme.TILE, "Tile seam"),
    ]
    subtitle = f"{name}: " * bool(name) + f"{size_text(frame[2:])} px"
    return Panel(role, frame, [*marks, *boxes], subtitle, readout={"model": PointMap.of()})


def _absent(role: str, name: str, why: str) -> Panel:
    frame = frame_of((1, 1))
    return Panel(role, frame, [Rects(frame, theme.LOST), Labels([0.5, 0.5], [why], chip=theme.DARK)], name)


def _picture(pixels: Bytes, rect: Floats) -> Picture:
    size = pixels.shape[1], pixels.shape[0]
    key = "check", size, sha256(pixels.tobytes()).hexdigest()
    return Picture(Raster(key, size, partial(image_of, pixels)), as_rect(rect))


def _pixels(title: str, subtitle: str, pixels: Bytes, boxes: list[Mark]) -> Panel:
    frame = frame_of((pixels.shape[1], pixels.shape[0]))
    marks: list[Mark] = [_picture(pixels, np.array(frame)), Rects(frame, theme.FRAME), *boxes]
    return Panel(title, frame, marks, subtitle, readout={"model": PointMap.of()})


def _moved_corner(evidence: Evidence) -> Floats | None:
    """The corner of the picture that lies elsewhere in the candidate's padding, if one does."""
    accounts = [one for one in (evidence.reference, evidence.candidate) if one and not one.plan.cut]
    if len(accounts) < 2:
        return None
    wanted, got = (one.plan.content()[0].reshape(2, 2) for one in accounts)
    moves = np.abs(wanted - got).max(axis=1)
    return np.asarray(wanted[moves.argmax()]) if moves.any() else None


def _spot(gaps: Bytes, corner: Floats | None) -> Floats:
    """A few pixels around that corner, or else around the greatest difference."""
    x, y = np.unravel_index(gaps.argmax(), gaps.shape)[::-1] if corner is None else corner.astype(int)
    size = np.array(gaps.shape[::-1])
    start = np.clip(np.array([x, y]) - _CLOSE_UP // 2, 0, np.maximum(size - _CLOSE_UP, 0))
    return np.concatenate([start, np.minimum(start + _CLOSE_UP, size)]).astype(np.float64)


def _close_up(role: str, pixels: Bytes, spot: Floats) -> Panel:
    left, top, right, bottom = spot.astype(int).tolist()
    marks: list[Mark] = [
        _picture(pixels[top:bottom, left:right], spot),
        grid_lines(as_rect(spot), (1, 1)),
        Rects(spot, theme.FRAME),
    ]
    subtitle = f"x {left} to {right - 1}, y {top} to {bottom - 1}"
    return Panel(f"{role}, enlarged", as_rect(spot), marks, subtitle, readout={"model": PointMap.of()})


def _sizes(result: Check) -> Panel:
    """Width and height, each on a scale of octaves."""
    sizes, agree = np.log2([*result.sizes]), np.array([*result.sizes.values()])
    side = max(_OCTAVES, float(np.ceil(sizes.max())))
    frame, ticks = (-0.5, -0.5, side, side), np.array([0, 4, 8, 12])
    texts = [number(2.0**tick) for tick in ticks]
    guides = [(t, -0.5, t, side) for t in ticks] + [(-0.5, t, side, t) for t in ticks]
    marks: list[Mark] = [
        Lines(guides, theme.GUIDE),
        Rects(frame, theme.FRAME),
        Dots(sizes[agree], _AGREE, "Size agrees"),
        Dots(sizes[~agree], _DIFFER, "Differs"),
        Labels([(tick, side) for tick in ticks], texts, align=(0.5, -0.1), size=10),
        Labels([(-0.5, tick) for tick in ticks], texts, align=(1.1, 0.5), size=10),
    ]
    return Panel("Sizes tried", frame, marks, "width across, height down", margin=(36, 4, 4, 20))
