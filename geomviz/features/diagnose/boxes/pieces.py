"""Numbers that no one map puts right, as each was measured on its own piece of the image."""

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.words import a_size, count, listed
from geomviz.formats.boxes.decide import as_corners
from geomviz.formats.boxes.reading import FORM_TITLES
from geomviz.formats.boxes.written import part_of
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.rectangles import sides

_MOST = 200
"""Boxes of the truth that are looked at."""


def on_tiles(written: Floats, truth: Floats, placed: Floats) -> str:
    """Boxes of the right sizes, at offsets that recur along both axes as the corners of tiles do.

    They must account for far more of the truth than the boxes that the best reading has `placed`.
    """
    truth = truth[:_MOST]
    slack = 1.5 + 0.04 * sides(truth)
    near = np.abs(placed - truth[:, None]) <= 5 * np.tile(slack, 2)[:, None]
    least = max(4, 0.6 * len(truth), 1.25 * np.any(near.all(axis=-1), axis=1).sum())
    for form, title in FORM_TITLES.items():
        boxes = as_corners(written, "xy", form)
        own, rows = np.nonzero((np.abs(sides(boxes) - sides(truth)[:, None]) <= slack[:, None]).all(axis=-1))
        if not 4 <= len(own) <= 4 * len(truth):  # Among many more, some would agree by chance.
            continue
        offsets = (truth[own] - boxes[rows]).reshape(-1, 2, 2).mean(axis=1)
        same = np.abs(offsets - offsets[:, None]) <= slack[own][:, None] / 2
        recurs = (same & (own != own[:, None])[..., None]).any(axis=1) | (np.abs(offsets) <= slack[own] / 2)
        kept = recurs.all(axis=1) & (offsets >= -slack[own]).all(axis=1)
        tiles = offsets[np.unique(same.all(axis=-1)[kept].argmax(axis=1))].round().clip(0)
        if (found := len(set(own[kept]))) >= least and len(tiles) > 1:
            corners = listed([f"({x:.0f}, {y:.0f})" for x, y in sorted(tiles.tolist())], 6)
            return (
                f"The numbers are {title} in pixels of tiles, each with its own offset. {found} of the "
                f"{len(truth)} true boxes are among them in size, on tiles that start near {corners}. "
                "Add each tile's corner to its boxes before they are merged."
            )
    return ""


@np.errstate(all="ignore")
def in_own_boxes(written: Boxes, boxes: Floats, truth: Boxes) -> str:
    """Keypoints on a crop around their person, as top-down models give. `boxes` are in the image's pixels."""
    nearest = np.abs(boxes - truth.xyxy[:_MOST, None]).max(axis=-1).argmin(axis=1)
    (ours, rows), (theirs, persons) = part_of(written, "keypoints"), part_of(truth, "keypoints")
    index = {key: n for n, key in enumerate(zip(rows.tolist(), ours.labels, strict=True))}
    keys = zip(nearest[persons[persons < _MOST]].tolist(), theirs.labels, strict=False)
    pairs = np.array([(index[key], n) for n, key in enumerate(keys) if key in index]).reshape(-1, 2)
    if len(pairs) < 8:
        return ""
    xy, true, box = ours.xyxy[pairs[:, 0], :2], theirs.xyxy[pairs[:, 1], :2], boxes[rows[pairs[:, 0]]]
    extent, centre = np.maximum(sides(box), 1e-9), (box[:, :2] + box[:, 2:]) / 2

    def proves(placed: Floats) -> bool:
        return bool((np.abs(placed - true) <= 2 + 0.05 * extent.mean(axis=1)[:, None]).all(1).mean() >= 0.8)

    lead, proof = "The keypoints are", f"That puts {count(len(xy), 'keypoint')} on the ground truth."
    if proves(box[:, :2] + xy):
        return f"{lead} in pixels from the corner of their own box. Add its x1, y1 to them. {proof}"
    for scale, axes in (("wh / crop", ()), ("max(wh / crop)", (1,))):
        crop = 2 * xy.mean(axis=0)
        for _ in range(6):  # The scale depends on the crop's shape, so the fit is repeated.
            away = (true - centre) / (extent / crop).max(axes, keepdims=True)
            slope = ((xy - xy.mean(axis=0)) * away).mean(axis=0) / xy.var(axis=0)
            crop = 2 * (xy.mean(axis=0) - away.mean(axis=0) / slope)
        for step, grain in ((16, 0.05), (1, 0.01), (0.1, 0.01)):  # the roundest numbers that will do
            size, grown = (crop / step).round() * step, round(round(slope.mean() / grain, 0) * grain, 2)
            if not proves(centre + (xy - size / 2) * (extent / size).max(axes, keepdims=True) * grown):
                continue
            on = "normalised to 0–1 on" if (size == 1).all() else f"in pixels of {a_size(size)} crop of"
            larger, times = (f", enlarged {grown:g} times", f" * {grown:g}") if grown != 1 else ("", "")
            return (
                f"{lead} {on} their own box{larger}. With the box's centre and its size wh, and crop = "
                f"np.array([{size[0]:g}, {size[1]:g}]), use centre + (xy - crop / 2) * {scale}{times}. "
                + proof
            )
    return ""
