"""Runs a plan of one size on a photo's pixels, stage by stage."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from geomviz.geometry.plan import Plan
from geomviz.geometry.stages import Mirror, PadOrCrop, Resize, Rotate90, Split, Stage
from geomviz.geometry.views import pass_plans, tile_rectangles, tile_sizes
from geomviz.pixels import opencv
from geomviz.pixels.interpolate import side_by_side
from geomviz.pixels.output import check_stage_sizes
from geomviz.pixels.photo import Photo, lift_pillow_limit, mirrored
from geomviz.pixels.resample import Box, cropped, eight_bit, resized, resized_in_floats

Pixels = Image.Image | NDArray[np.float32]
"""8-bit pixels, or the unrounded result of a float resampler."""


class Run:
    """Keeps the stages that it has made, as tiles and overview share some."""

    def __init__(self, photo: Photo, plan: Plan) -> None:
        check_stage_sizes(plan)
        lift_pillow_limit()
        self._photo, self._plan = photo, plan
        self._made: dict[Stage, Image.Image] = {}

    def image(self, stage: Stage) -> Image.Image:
        if stage not in self._made:
            self._made[stage] = self.part(stage, (0, 0, *stage.size.at(0)))
        return self._made[stage]

    def part(self, stage: Stage, box: Box) -> Image.Image:
        opencv.require(self._plan, stage)
        return self._part(stage, box)

    def view_images(self) -> list[Image.Image]:
        return [eight_bit(view) if isinstance(view, np.ndarray) else view for view in self.views()]

    def views(self) -> list[Pixels]:
        """In the order of `geometry.views.views`."""
        opencv.require(self._plan)
        if self._plan.slicing:
            return [view for one in pass_plans(self._plan) for view in Run(self._photo, one).views()]
        return self._plan.in_order(self._tiles() if self._plan.has_tiles() else [], self._last)

    def _tiles(self) -> list[Pixels]:
        plan = self._plan
        if not plan.split:
            return [self._last(plan.tiles)]
        whole, after_split = self.image(plan.uncut), plan.tiles.lineage()[len(plan.split.lineage()) :]

        rectangles, ends = tile_rectangles(plan).astype(int).tolist(), tile_sizes(plan)

        def tile(index: int) -> Pixels:
            image = cropped(whole, tuple(rectangles[index]))
            for stage in after_split:
                size = ends[index] if stage is plan.tiles else stage.size.at(0)
                image = _resize(image, stage, size, (0, 0, *size))
            return image

        return side_by_side(tile, range(len(ends)))

    def _last(self, stage: Stage) -> Pixels:
        """A stage that goes to the model as it is, and so need not be rounded to 8 bits."""
        floats = None if _is_empty(stage) else self._in_floats(stage)
        return self.image(stage) if floats is None else floats

    def _in_floats(self, stage: Stage) -> NDArray[np.float32] | None:
        """If a float resampler made the stage, or one of which it is a crop or a plain pad."""
        step, (width, height) = stage.primitive, stage.size.at(0)
        if stage.parent and isinstance(step, Resize) and step.resampler.startswith("float"):
            return resized_in_floats(self.image(stage.parent), (width, height), step.resampler)
        if not (stage.parent and isinstance(step, PadOrCrop) and step.fill.extension == "constant"):
            return None
        if (picture := self._in_floats(stage.parent)) is None:
            return None
        (x, y), canvas = step.offset.at(0), np.full((height, width, 3), step.fill.colour, np.float32)
        place, kept = canvas[max(y, 0) :, max(x, 0) :], picture[max(-y, 0) :, max(-x, 0) :]
        place[: len(kept), : kept.shape[1]] = kept[: len(place), : place.shape[1]]
        return canvas

    def _part(self, stage: Stage, box: Box) -> Image.Image:
        """Only the pixels of a stage inside `box`, which spares a resize the part that a crop discards."""
        parent, size = stage.parent, stage.size.at(0)
        if parent is None or stage in self._made:
            return cropped(self._made[stage] if parent else self._photo.image(), box)
        if _is_empty(stage):
            return cropped(Image.new("RGB", size, "white"), box)
        match stage.primitive:
            case Resize():
                return _resize(self.image(parent), stage, size, box)
            case PadOrCrop() as window:
                return self._window(parent, window, box)
            case Rotate90(rows) if rows[0]:
                return cropped(self.image(parent).transpose(Image.Transpose.ROTATE_270), box)
            case Mirror(x, y):
                return cropped(mirrored(self.image(parent), x[0], y[0]), box)
            case Rotate90() | Split() | None:
                return cropped(self.image(parent), box)

    def _window(self, parent: Stage, window: PadOrCrop, box: Box) -> Image.Image:
        (x, y), (w, h), (left, top, right, bottom) = window.offset.at(0), parent.size.at(0), box
        x, y, size = x - left, y - top, (right - left, bottom - top)
        if window.fill.extension != "constant":
            more = (max(y, 0), max(size[1] - y - h, 0)), (max(x, 0), max(size[0] - x - w, 0)), (0, 0)
            extended = np.pad(np.asarray(self.image(parent)), more, window.fill.extension)
            return Image.fromarray(extended[max(-y, 0) :, max(-x, 0) :][: size[1], : size[0]])
        kept = max(-x, 0), max(-y, 0), min(size[0] - x, w), min(size[1] - y, h)
        if kept[0] >= kept[2] or kept[1] >= kept[3]:
            return Image.new("RGB", size, window.fill.colour)
        picture = self._part(parent, kept)
        if picture.size == size:
            return picture
        canvas = Image.new("RGB", size, window.fill.colour)
        canvas.paste(picture, (max(x, 0), max(y, 0)))
        return canvas


def _is_empty(stage: Stage) -> bool:
    """MLC LLM carries on after resizing to nothing."""
    return any(min(step.size.at(0)) == 0 for step in stage.lineage())


def _resize(image: Image.Image, stage: Stage, size: tuple[int, int], box: Box) -> Image.Image:
    step, (width, height) = stage.primitive, size
    assert isinstance(step, Resize)
    if step.cover:
        (width, height), start = (n.tolist() for n in step.of_tiles(np.array(image.size), (width, height)))
        box = box[0] + start[0], box[1] + start[1], box[2] + start[0], box[3] + start[1]
    if step.transposed is not None and step.transposed[0]:
        flip = Image.Transpose.TRANSPOSE
        on_its_side = resized(image.transpose(flip), (height, width), step.resampler, (0, 0, height, width))
        return cropped(on_its_side.transpose(flip), box)
    factor = None if step.factor is None else step.factor[0]
    return resized(image, (width, height), step.resampler, box, factor)
