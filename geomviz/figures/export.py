"""A scene as a Figure, and as PNG, SVG, PDF or GIF."""

import io
from collections.abc import Hashable, Iterable, Iterator

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from geomviz.core.errors import InputError, quoted
from geomviz.core.progress import tracked
from geomviz.figures.arrange import SCREEN, Cell
from geomviz.figures.drawing import Drawing
from geomviz.figures.scene import Mark, Picture, Scene
from geomviz.figures.theme import PAPERS, Theme
from geomviz.geometry.rectangles import clipped, sides
from geomviz.pixels.photo import preview_size

_SHARPNESS = 2
_SLIDE = (880, 470)
_MOST_DETAIL = 4_000_000


def figure(
    scene: Scene, size: tuple[int, int] = SCREEN, sharpness: int = _SHARPNESS, theme: Theme = "light"
) -> Figure:
    drawing, backdrops = Drawing(scene, size, sharpness, PAPERS[theme]), _Backdrops(sharpness)
    frame = scene.motion.start if scene.motion else 0
    for index, cell in enumerate(drawing.cells):
        marks = [*cell.panel.marks, *scene.moving(index, frame)]
        if pixels := backdrops.of(cell, marks):
            drawing.backdrop(cell, pixels)
        drawing.shapes(cell, marks)
    drawing.words()
    drawing.caption(scene.motion.captions[frame] if scene.motion else "")
    return drawing.figure


def render(scene: Scene, kind: str, theme: Theme = "light") -> bytes:
    stream = io.BytesIO()
    if kind == "gif":
        _write_gif(scene, stream, theme)
    elif kind == "png":
        [still] = frames(scene, [scene.motion.start if scene.motion else 0], SCREEN, _SHARPNESS, theme)
        still.save(stream, "png", compress_level=3)
    elif kind in ("svg", "pdf"):
        drawn = figure(scene, theme=theme)
        drawn.savefig(stream, format=kind, dpi="figure", facecolor=drawn.get_facecolor())
        drawn.clear()  # a Figure is full of cycles: let go of its pictures now
    else:
        raise InputError(
            f"Cannot write a figure as {quoted(kind)}. End the name in .png, .svg, .pdf or .gif."
        )
    return stream.getvalue()


def frames(
    scene: Scene, numbers: Iterable[int], size: tuple[int, int], sharpness: int = 1, theme: Theme = "light"
) -> Iterator[Image.Image]:
    """These frames as images. What does not move is drawn once, and the layers are stacked for each."""
    drawing, backdrops = Drawing(scene, size, sharpness, PAPERS[theme]), _Backdrops(sharpness)
    for cell in drawing.cells:
        drawing.shapes(cell, cell.panel.marks)
    still = drawing.lift()
    drawing.words()
    words = drawing.lift()
    for frame in numbers:
        image = Image.new("RGBA" if theme == "transparent" else "RGB", still.size, PAPERS[theme].ground)
        for index, cell in enumerate(drawing.cells):
            moving = scene.moving(index, frame)
            if pixels := backdrops.of(cell, [*cell.panel.marks, *moving]):
                _lay(pixels, image, drawing.pixel_of(cell))
            drawing.shapes(cell, moving)
        if scene.motion:
            drawing.caption(scene.motion.captions[frame])
        for layer in (still, drawing.lift(), words) if scene.motion else (still, words):
            _lay(layer, image)
        yield image


def _lay(layer: Image.Image, image: Image.Image, corner: tuple[int, int] = (0, 0)) -> None:
    if image.mode == "RGBA":
        image.alpha_composite(layer, corner)
    else:
        image.paste(layer, corner, layer)


def _write_gif(scene: Scene, stream: io.BytesIO, theme: Theme) -> None:
    if not scene.motion:
        raise InputError("This figure does not move, so it makes no GIF. End the name in .png, .svg or .pdf.")
    if theme == "transparent":
        raise InputError("A GIF cannot be partly transparent, as text and shades are. Choose light or dark.")
    count = len(scene.motion.captions)
    # With one palette for all frames, each frame stores only what changed.
    samples = list(frames(scene, [0, count // 2, count - 1], _SLIDE, theme=theme))
    strip = Image.new("RGB", (samples[0].width, 3 * samples[0].height))
    for n, sample in enumerate(samples):
        strip.paste(sample, (0, n * sample.height))
    palette = strip.quantize(255, Image.Quantize.FASTOCTREE)
    images = frames(scene, tracked("Drawing frames", range(count), count), _SLIDE, theme=theme)
    indexed = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    duration = 1000 / scene.motion.frames_per_second
    next(indexed).save(stream, "gif", save_all=True, append_images=indexed, duration=duration, loop=0)


class _Backdrops:
    """A panel's pictures as one image. Keeps each raster's pixels, as many panels and frames share them."""

    def __init__(self, scale: float) -> None:
        self._scale = scale
        self._images: dict[Hashable, Image.Image] = {}

    def of(self, cell: Cell, marks: Iterable[Mark]) -> Image.Image | None:
        pictures = [mark for mark in marks if isinstance(mark, Picture) and not mark.zoomed_only]
        if not pictures:
            return None
        size = round(cell.width * self._scale) or 1, round(cell.height * self._scale) or 1
        canvas = Image.new("RGBA", size)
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
        raster = picture.raster
        enlarged = sides(whole).max() > 1.5 * max(preview_size(raster.size))
        key = raster.key, enlarged, picture.turned
        if key not in self._images:
            image = raster.render() if enlarged else raster.small()
            self._images[key] = image.transpose(Image.Transpose.ROTATE_270) if picture.turned else image
        image = self._images[key]
        zoom = np.tile(sides(whole) / image.size, 2)
        box = clipped((shown - np.tile(whole[:2], 2)) / zoom, (0, 0, *image.size))
        if (step := int(0.8 / zoom.max())) > 1 and image.mode == "RGB":  # Frames share the smaller copy.
            if (key, step) not in self._images:
                self._images[key, step] = image.reduce(step)
            image, box = self._images[key, step], box / step
        resampler = Image.Resampling.NEAREST if zoom.min() >= 3 else Image.Resampling.BILINEAR
        canvas.alpha_composite(image.resize(size, resampler, tuple(box)).convert("RGBA"), (left, top))
