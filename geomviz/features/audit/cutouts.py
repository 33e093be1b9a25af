"""The worst boxes of an audit, each cut from its image and from the model's own pixels."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from geomviz.core.arrays import Bytes, Floats, Ints
from geomviz.core.errors import InputError
from geomviz.core.progress import tracked
from geomviz.features.audit.audited import Audited
from geomviz.features.audit.checks import BOX_CHECKS, SEVERITIES, transformed_shapes
from geomviz.features.audit.columns import at_ranks, tally
from geomviz.figures.canvas import seams
from geomviz.formats.folders import as_image
from geomviz.geometry.plan import Plan
from geomviz.geometry.rectangles import clipped, ordered, sides
from geomviz.geometry.transform_chain import TransformChain
from geomviz.geometry.views import pass_of
from geomviz.pixels import opencv
from geomviz.pixels.decode import as_photo
from geomviz.pixels.loaders import as_loaded
from geomviz.pixels.photo import Photo, shrunk

if TYPE_CHECKING:
    from PIL.Image import Image

MOST_CUTOUTS = 12
_CONTEXT = 1.35
_LEAST_WINDOW = 12
"""In the model's pixels."""
_LONG = 2.5
"""A box that is this much wider than high gets a strip."""
_MOST_PIXELS = 512
_SMALL = len(BOX_CHECKS) - [*BOX_CHECKS].index("small")
"""The place of its bit in `Audited.severity`, from 1."""
_LEFT_OUT = len(BOX_CHECKS) + 1


@dataclass(frozen=True, eq=False)
class Cutout:
    """A window around a box, in the coordinates of the image or of the model's input."""

    box: Floats
    window: Floats
    frame: tuple[int, int]
    seams: Floats
    pixels: "Image | None" = None
    """Those of `part`, if they could be had."""

    @property
    def part(self) -> Floats:
        """The whole pixels of the frame that the window meets."""
        whole = np.hstack([np.floor(self.window[:2]), np.ceil(self.window[2:])])
        return clipped(whole, (0, 0, *self.frame)).ravel()

    def cut_from(self, image: "Image") -> "Cutout":
        left, top, right, bottom = self.part.astype(int).tolist()
        if right <= left or bottom <= top:
            return self
        return replace(self, pixels=shrunk(image.crop((left, top, right, bottom)), _MOST_PIXELS))

    def sampled_from(self, image: "Image", plan: Plan) -> "Cutout":
        """In place of the resampler's own pixels. Padding is left clear."""
        from PIL import Image

        corner, size = self.part[:2], tuple(sides(self.part).astype(int).tolist())
        if min(size) <= 0:
            return self
        origin, *units = plan.mapping().inverse().points(corner + np.array([(0, 0), (1, 0), (0, 1)]))
        matrix = np.column_stack([*(units - origin), origin]).ravel().tolist()
        pixels = image.transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
        shown = Image.new("L", size)
        shown.paste(255, (plan.content().ravel() - np.tile(corner, 2)).round().astype(int).tolist())
        pixels.putalpha(shown)
        return replace(self, pixels=shrunk(pixels, _MOST_PIXELS))


@dataclass(frozen=True, eq=False)
class ShownBox:
    row: int
    source: Cutout
    model: Cutout
    lack: str = ""
    """Why pixels are missing, or are not the model's own."""


def worst_boxes(result: Audited) -> list[int]:
    """The checks take turns, "small" three at a time. Each gives its worst box, then ever milder ones.

    A set can have thousands of boxes under one pixel, which say nothing of those near the threshold.
    Any room that is left goes to the smallest of the other boxes.
    """
    levels = _levels(result)
    totals = tally(levels, _LEFT_OUT + 1).tolist()
    failed = [level for level in reversed(range(1, _LEFT_OUT)) if totals[level]]
    turns = sorted(
        (turn / (3 if level == _SMALL else 1), -level)
        for level in failed
        for turn in range(min(totals[level], MOST_CUTOUTS))
    )
    places = Counter(-level for _, level in turns[:MOST_CUTOUTS])
    ranks = {level: _spread(totals[level], places[level]) for level in failed}
    ranks[0] = np.arange(min(totals[0], MOST_CUTOUTS - places.total()))
    return [row for level in ranks for row in at_ranks(result.shorter_sides, levels == level, ranks[level])]


def _levels(result: Audited) -> Bytes:
    """For each box, the place of its highest bit of severity, from 1."""
    annotations, files = result.annotations, result.dataset.images
    eligible = result.of_label[annotations.boxes.classes] & result.accepted[annotations.image_of]
    if files:
        has_file = np.fromiter(map(files.__contains__, annotations.image_names), np.bool_)
        if (with_pixels := eligible & has_file[annotations.image_of]).any():
            eligible = with_pixels
    levels: Bytes = np.frexp(SEVERITIES)[1].astype(np.uint8)[result.severity]
    levels[~eligible] = _LEFT_OUT
    return levels


def _spread(total: int, wanted: int) -> Ints:
    return np.arange(wanted) + ((total - wanted) * np.linspace(0, 1, wanted) ** 3).astype(np.int64)


def shown_boxes(result: Audited) -> list[ShownBox]:
    """One image is decoded at a time, and only the cutouts are kept."""
    rows, image_of = worst_boxes(result), result.annotations.image_of
    by_image = groupby(sorted(rows, key=lambda row: image_of[row]), lambda row: int(image_of[row]))
    images = tracked("Cutting out the worst boxes, by image", by_image, len({*image_of[rows]}))
    shown = {one.row: one for image, own in images for one in _of_image(result, image, np.array([*own]))}
    return [shown[row] for row in rows]


def _of_image(result: Audited, image: int, rows: Ints) -> Iterator[ShownBox]:
    annotations, recipe = result.annotations, result.recipe
    photo, lack = _photo(result, image)
    size = annotations.image_sizes[image].tolist()
    plan = recipe.plan_image(photo) if photo else recipe.plan_one(size)
    slices = transformed_shapes(
        annotations, TransformChain(plan), np.zeros_like(result.plan_rows), rows
    ).slice
    canvases: dict[int, Image] = {}
    for row, index in zip(rows.tolist(), slices.tolist(), strict=True):
        own = pass_of(plan, index)
        source, model = _cutouts(ordered(annotations.boxes.corners[row : row + 1])[0], own)
        if photo:
            source = source.cut_from(photo.image())
        if photo and (refusal := opencv.refusal(own, own.canvas)):
            model = model.sampled_from(as_loaded(photo, recipe.loader).image(), own)
            lack = f"The model's side is drawn from the photo. {refusal}"
        elif photo:
            try:
                canvases[index] = canvases.get(index) or recipe.stage_image(photo, own, own.canvas)
                model = model.cut_from(canvases[index])
            except InputError as error:
                lack = str(error)
        yield ShownBox(row, source, model, lack)


def _photo(result: Audited, image: int) -> tuple[Photo | None, str]:
    name = result.annotations.image_names[image]
    if (source := result.dataset.images.get(name)) is None:
        return None, "Without the image files, only the boxes' sizes and places are drawn."
    try:
        photo = as_photo(as_image(name, source))
        photo.image()
    except InputError:
        return None, "Where an image is damaged, or only its header was uploaded, its pixels are left out."
    return photo, ""


def _cutouts(box: Floats, plan: Plan) -> tuple[Cutout, Cutout]:
    mapped, scale = plan.to_model(box), float(np.abs(plan.mapping().scale).min())
    widths, heights = sides(np.array([box, mapped])).T
    shape = np.array([4.25 if (widths > _LONG * heights).all() else 1.0, 1.0])

    def window(xyxy: Floats, least: float) -> Floats:
        half = shape * max(_CONTEXT * (sides(xyxy[None])[0] / shape).max(), least) / 2
        centre = (xyxy[:2] + xyxy[2:]) / 2
        return np.hstack([centre - half, centre + half])

    none = np.empty((0, 4))
    cuts = seams(plan) if plan.split and plan.uncut is plan.canvas else none
    return (
        Cutout(box, window(box, _LEAST_WINDOW / (scale or 1)), plan.source.size.at(0), none),
        Cutout(mapped, window(mapped, _LEAST_WINDOW), plan.canvas.size.at(0), cuts),
    )
