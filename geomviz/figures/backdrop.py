"""A panel's pictures as one image at the resolution of an export."""

from collections.abc import Hashable, Iterable

import numpy as np
from PIL import Image

from geomviz.figures.arrange import Cell
from geomviz.figures.scene import Mark, Picture, Raster
from geomviz.geometry.boxes import clipped, sides
from geomviz.pixels.photo import preview_size

_MOST_DETAIL = 4_000_000


class Backdrops:
    """Keeps each raster's pixels for the length of one export, as many panels and frames share them."""

    def __init__(self, scale: float) -> None:
        self._scale = scale
        self._images: dict[Hashable, Image.Image] = {}

    def of(self, cell: Cell, marks: Iterable[Mark]) -> Image.Image | None:
        pictures = [mark for mark in marks if isinstance(mark, Picture)]
        if not pictures:
            return None
        canvas = Image.new(
            "RGBA", (round(cell.width * self._scale) or 1, round(cell.height * self._scale) or 1)
        )
        for picture in pictures:
            if not picture.detail or np.prod(picture.raster.size) <= _MOST_DETAIL:
                self._paste(canvas, picture, cell)
        return canvas

    def _paste(self, canvas: Image.Image, picture: Picture, cell: Cell) -> None:
        whole, clip = cell.to_stage.boxes([picture.rect, picture.clip or picture.rect]) * self._scale
        shown = clipped(clipped(whole, clip), cell.to_stage.boxes(cell.panel.extent)[0] * self._scale)
        if not (sides(shown) > 0).all():
            return
        left, top, right, bottom = shown.round().astype(int).tolist()
        size = max(right - left, 1), max(bottom - top, 1)
        image = self._pixels(
            picture.raster, enlarged=sides(whole).max() > 1.5 * max(preview_size(picture.raster.size))
        )
        image = image.transpose(Image.Transpose.ROTATE_270) if picture.turned else image
        zoom = np.tile(sides(whole) / image.size, 2)
        box = clipped((shown - np.tile(whole[:2], 2)) / zoom, (0, 0, *image.size))
        resampler = Image.Resampling.NEAREST if zoom.min() >= 3 else Image.Resampling.BILINEAR
        canvas.alpha_composite(image.resize(size, resampler, tuple(box)).convert("RGBA"), (left, top))

    def _pixels(self, raster: Raster, enlarged: bool) -> Image.Image:
        key = raster.key, enlarged
        if key not in self._images:
            self._images[key] = raster.render() if enlarged else raster.small()
        return self._images[key]
