"""Boxes before and after clipping, by each rule, with the corner where the rules differ enlarged."""

from dataclasses import replace

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.words import number, size_text
from geomviz.features.boxes.analysis import RULE_TITLES, BoxesResult, ClipRule
from geomviz.figures import theme
from geomviz.figures.marks import as_rect, box_marks, extent_around, frame_of, grid_lines, photo_marks
from geomviz.figures.scene import Dots, Labels, Lines, Mark, Panel, Rect, Rects, Scene
from geomviz.figures.theme import Style
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.rectangles import area, ordered, outside

_BLANK = Style(theme.GREY, theme.GREY, opacity=0.25, width=1)
_LIMIT = Style(theme.BLUE, width=2, dash=(7, 3))
_COLLAPSED = Style(theme.RED, theme.RED, width=3)
_CORNER_CELLS = (18, 3)


def boxes_scene(result: BoxesResult) -> Scene:
    if len(result.shown) > 1:
        rows = [[_image_panel(result, image, rule) for image in result.shown] for rule in RULE_TITLES]
        which = f", in {result.which_shown}" if result.which_shown else ""
        return Scene(rows, f"Boxes before and after clipping{which}")
    image = result.shown[0]
    rows = [[_image_panel(result, image, rule) for rule in RULE_TITLES]]
    if all(np.isfinite(limits[image]).all() for limits in result.limits.values()):
        rows.append([_corner_panel(result, image, rule) for rule in RULE_TITLES])
    return Scene(rows, "Boxes before and after clipping", heights=(3, 1)[: len(rows)])


def _image_panel(result: BoxesResult, image: int, rule: ClipRule) -> Panel:
    rows = result.given.image_of == image
    before, after = result.given.boxes.take(rows), result.corners[rule][rows]
    changed = (before.xyxy != after).any(axis=1)
    collapsed = after[changed & (area(after) == 0)]
    limit, frame = result.limits[rule][image], _frame(result, image)
    limited = np.isfinite(limit).all()
    marks: list[Mark] = [
        *_background(result, image, frame),
        Rects(outside(before.xyxy[changed], ordered(after[changed])), theme.LOST, "Lost"),
        Rects(_allowed(limit), _LIMIT, "Limits"),
        *box_marks(
            replace(before.take(changed), shape_source=None), theme.BOX_BEFORE, "Before", labels=False
        ),
        *box_marks(before.moved_to(after), legend="After", upright=True),
        Lines(collapsed, _COLLAPSED),
        Dots((collapsed[:, :2] + collapsed[:, 2:]) / 2, _COLLAPSED, "Collapsed"),
    ]
    alone = len(result.im_info) == 1
    return Panel(
        RULE_TITLES[rule] if alone else f"{RULE_TITLES[rule]}: {result.given.image_names[image]}",
        extent_around(frame, np.vstack([before.xyxy, _allowed(result.limits["paddle"][image])]), reach=0.7),
        marks,
        f"x up to {number(limit[0])}, y up to {number(limit[1])}" if limited else "no upper limit",
        margin=(6, 18, 6, 6),
        readout={"source": PointMap.of()},
        boxes=before.xyxy if alone else None,
    )


def _corner_panel(result: BoxesResult, image: int, rule: ClipRule) -> Panel:
    """The pixels around the largest corner that the rule allows, one to a cell."""
    x, y = np.maximum(result.limits[rule][image], 0).tolist()
    columns, rows = _CORNER_CELLS
    # Both panels show the same pixels where they can, so that the one-pixel step between them is plain.
    edge = result.limits["torchvision"][image]
    right, bottom = edge.tolist() if np.abs(edge - (x, y)).max() <= 1 else (x + 1, y + 1)
    extent = (right + 2 - columns, bottom - rows, right + 2, bottom + 1)
    ticks = np.arange(right, max(extent[0], -1), -2)
    marks: list[Mark] = [
        Rects(_frame(result, image), _BLANK),
        grid_lines(extent, (1, 1)),
        Rects((0, 0, x, y), _LIMIT),
        Dots([x, y], Style(theme.BLUE, theme.BLUE, width=3)),
        Labels([x - 0.2, y - 0.2], [f"{number(x)}, {number(y)}"], align=(1, 1), chip=theme.BLUE, size=11),
        Labels([(tick, extent[3]) for tick in ticks], list(map(number, ticks)), align=(0.5, 0), size=10),
    ]
    subtitle = f"a cell is a pixel of the {size_text(edge)} image"
    return Panel(f"{RULE_TITLES[rule]}'s far corner", extent, marks, subtitle, margin=(6, 4, 6, 18))


def _allowed(limit: Floats) -> Floats:
    """The rectangle that clipping keeps boxes in; none if there is no upper limit."""
    return np.array([[0, 0, *np.maximum(limit, 0)]] if np.isfinite(limit).all() else []).reshape(-1, 4)


def _frame(result: BoxesResult, image: int) -> Rect:
    """The image, or where its size is unknown, the stretch from the origin that its boxes cover."""
    size: Floats = result.limits["torchvision"][image]
    if not np.isfinite(size).all():
        size = ordered(result.given.boxes_of(image).xyxy)[:, 2:].max(axis=0, initial=1) * 1.05
    return as_rect([0, 0, *np.maximum(size, 1)])


def _background(result: BoxesResult, image: int, frame: Rect) -> list[Mark]:
    """The photo, if it is this image's; else a blank."""
    photo = result.photo
    if photo and frame_of(photo.size) == frame and (len(result.im_info) == 1 or result.settings.lod):
        return photo_marks(photo)
    return [Rects(frame, _BLANK)]
