"""A scene as a Figure, and as PNG, SVG, PDF or GIF."""

import io
from collections.abc import Iterable, Iterator

from matplotlib.figure import Figure
from PIL import Image

from geomviz.core.errors import InputError, quoted
from geomviz.figures.arrange import SCREEN
from geomviz.figures.backdrop import Backdrops
from geomviz.figures.drawing import Drawing
from geomviz.figures.scene import Scene

_SHARPNESS = 2
_SLIDE = (880, 470)


def figure(scene: Scene, size: tuple[int, int] = SCREEN, sharpness: int = _SHARPNESS) -> Figure:
    drawing, backdrops = Drawing(scene, size, sharpness), Backdrops(sharpness)
    frame = scene.motion.start if scene.motion else 0
    for index, cell in enumerate(drawing.cells):
        marks = [*cell.panel.marks, *scene.moving(index, frame)]
        if pixels := backdrops.of(cell, marks):
            drawing.backdrop(cell, pixels)
        drawing.shapes(cell, marks)
    drawing.words()
    drawing.caption(scene.motion.captions[frame] if scene.motion else "")
    return drawing.figure


def render(scene: Scene, kind: str) -> bytes:
    stream = io.BytesIO()
    if kind == "gif":
        _write_gif(scene, stream)
    elif kind == "png":
        [still] = frames(scene, [scene.motion.start if scene.motion else 0], SCREEN, _SHARPNESS)
        still.save(stream, "png", compress_level=3)
    elif kind in ("svg", "pdf"):
        drawn = figure(scene)
        drawn.savefig(stream, format=kind, dpi="figure")
        drawn.clear()  # a Figure is full of cycles: let go of its pictures now
    else:
        raise InputError(
            f"Cannot write a figure as {quoted(kind)}. End the name in .png, .svg, .pdf or .gif."
        )
    return stream.getvalue()


def frames(
    scene: Scene, numbers: Iterable[int], size: tuple[int, int], sharpness: int = 1
) -> Iterator[Image.Image]:
    """These frames as images. What does not move is drawn once, and the layers are stacked for each."""
    drawing, backdrops = Drawing(scene, size, sharpness), Backdrops(sharpness)
    for cell in drawing.cells:
        drawing.shapes(cell, cell.panel.marks)
    still = drawing.lift()
    drawing.words()
    words = drawing.lift()
    for frame in numbers:
        image = Image.new("RGB", still.size, "white")
        for index, cell in enumerate(drawing.cells):
            moving = scene.moving(index, frame)
            if pixels := backdrops.of(cell, [*cell.panel.marks, *moving]):
                image.paste(pixels, drawing.pixel_of(cell), pixels)
            drawing.shapes(cell, moving)
        if scene.motion:
            drawing.caption(scene.motion.captions[frame])
        for layer in (still, drawing.lift(), words) if scene.motion else (still, words):
            image.paste(layer, mask=layer)
        yield image


def _write_gif(scene: Scene, stream: io.BytesIO) -> None:
    if not scene.motion:
        raise InputError("This figure does not move, so it makes no GIF. End the name in .png, .svg or .pdf.")
    count = len(scene.motion.captions)
    # With one palette for all frames, each frame stores only what changed.
    samples = list(frames(scene, [0, count // 2, count - 1], _SLIDE))
    strip = Image.new("RGB", (samples[0].width, 3 * samples[0].height))
    for n, sample in enumerate(samples):
        strip.paste(sample, (0, n * sample.height))
    palette = strip.quantize(255, Image.Quantize.FASTOCTREE)
    indexed = (
        f.quantize(palette=palette, dither=Image.Dither.NONE) for f in frames(scene, range(count), _SLIDE)
    )
    duration = 1000 / scene.motion.frames_per_second
    next(indexed).save(stream, "gif", save_all=True, append_images=indexed, duration=duration, loop=0)
