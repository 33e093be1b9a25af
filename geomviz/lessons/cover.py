"""A lesson's picture for the gallery: part of its own scene, without the words that would give it away."""

import io
from dataclasses import replace
from functools import cache
from threading import Lock

from PIL import Image, ImageOps

from geomviz.figures.scene import Key, Labels, Mark, Panel, Picture, Scene
from geomviz.lessons.lesson import Lesson

SIZE = (480, 280)
_DRAWN = (720, 420)
_BOLDER = 1.5
"""Lines are thickened by this much, as the picture is shown small."""
_lock = Lock()


def cover(lesson: Lesson) -> Image.Image:
    """On a clear ground, to suit both themes. It is drawn once, however many browsers ask at a time."""
    with _lock:
        return _drawn(lesson)


@cache
def _drawn(lesson: Lesson) -> Image.Image:
    from geomviz.figures.export import figure

    scene = lesson.view.run().scene()
    stream = io.BytesIO()
    drawing = figure(Scene([[_wordless(scene, index) for index in lesson.cover]]), _DRAWN, sharpness=1)
    drawing.savefig(stream, format="png", dpi=72, transparent=True, pil_kwargs={"compress_level": 0})
    drawing.clear()
    image = Image.open(stream)
    return ImageOps.pad(image.crop(image.getbbox()), SIZE, Image.Resampling.LANCZOS)


def _wordless(scene: Scene, index: int) -> Panel:
    panel, moving = scene.panels[index], scene.moving(index, scene.motion.start if scene.motion else 0)
    marks: list[Mark] = [
        mark
        if isinstance(mark, Picture)
        else replace(mark, legend="", style=replace(mark.style, width=mark.style.width * _BOLDER))
        for mark in (*panel.marks, *moving)
        if not isinstance(mark, Labels | Key)
    ]
    return replace(panel, title="", subtitle="", marks=marks)
