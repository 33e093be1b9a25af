"""A scene as a Figure, and as PNG, SVG, PDF or GIF. No pyplot and no rcParams: threads share them."""

import io
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, BboxBase, Transform, TransformedBbox
from PIL import Image

from geomviz.core.errors import InputError, quoted
from geomviz.figures import theme
from geomviz.figures.arrange import SCREEN, Cell, arrange
from geomviz.figures.backdrop import Backdrops
from geomviz.figures.lettering import fitted, place_labels, text_width, with_fonts
from geomviz.figures.scene import Mark, Rect, Rects, Scene
from geomviz.figures.shapes import SWATCH, patches, swatch
from geomviz.figures.theme import Style
from geomviz.geometry.mapping import PointMap

_BORDER = 20
_LINE = 22
_SHARPNESS = 2
_SLIDE = (880, 470)
_MUTED = "#5b6478"


class _Sheet:
    """A figure addressed in screen pixels from its top left corner, inside a border."""

    def __init__(self, width: float, height: float, sharpness: float) -> None:
        inches = (round(width) + 2 * _BORDER) / 72, (round(height) + 2 * _BORDER) / 72
        self.figure = Figure(inches, dpi=72 * sharpness, facecolor="white")
        self._to_inches = (
            Affine2D().translate(_BORDER, _BORDER).scale(1 / 72, -1 / 72).translate(0, inches[1])
        )
        self._pixels = self._to_inches + self.figure.dpi_scale_trans

    def text(self, x: float, y: float, text: str, size: float, colour: str = theme.INK, **style: Any) -> None:
        """Text whose middle is at height y."""
        shown, families = with_fonts(text)
        artist = Text(x, y + 0.35 * size, shown, size=size, color=colour, family=families, **style)
        artist.set(parse_math=False, usetex=False, transform=self._pixels)
        self._add(artist)

    def shapes(
        self, marks: list[Mark], mapping: PointMap, x: float, y: float, clip: BboxBase | None = None
    ) -> None:
        for patch in patches(marks, mapping):
            patch.set(transform=self._from(x, y), clip_box=clip)
            self._add(patch)

    def cell(self, cell: Cell, top: float, backdrop: Image.Image | None) -> None:
        panel, x, y = cell.panel, cell.x, top + cell.y + cell.heading
        for offset, text, size, colour in ((9, panel.title, 13, theme.INK), (26, panel.subtitle, 11, _MUTED)):
            shown = fitted(text, size, cell.width + 10)
            self.text(x + cell.width / 2, top + cell.y + offset, shown, size, colour, ha="center")
        if backdrop:
            image = BboxImage(self._bbox(cell.stage, x, y), interpolation="nearest", origin="upper")
            image.set_data(np.asarray(backdrop))
            self._add(image)
        self.shapes(list(panel.marks), cell.to_stage, x, y, self._bbox(cell.window, x, y))
        for label in place_labels(panel.marks, cell.to_stage, cell.stage):
            x1, y1, x2, y2 = label.rect
            if label.chip:
                self.shapes([Rects(label.rect, Style(fill=label.chip))], PointMap.of(), x, y)
            self.text(x + (x1 + x2) / 2, y + (y1 + y2) / 2, label.text, label.size, label.colour, ha="center")

    def _bbox(self, rect: Rect, x: float, y: float) -> BboxBase:
        x1, y1, x2, y2 = rect
        inches = self._to_inches.transform([(x + x1, y + y2), (x + x2, y + y1)])
        return TransformedBbox(Bbox(inches), self.figure.dpi_scale_trans)

    def _from(self, x: float, y: float) -> Transform:
        return Affine2D().translate(x, y) + self._pixels

    def _add(self, artist: Artist) -> None:
        artist.set_zorder(len(self.figure.artists))
        self.figure.add_artist(artist)


def figure(scene: Scene) -> Figure:
    return _figure(
        scene, scene.motion.start if scene.motion else 0, SCREEN, Backdrops(_SHARPNESS), _SHARPNESS
    )


def render(scene: Scene, kind: str) -> bytes:
    stream = io.BytesIO()
    if kind == "gif":
        _write_gif(scene, stream)
    elif kind == "png":
        _raster(figure(scene)).save(stream, "png", compress_level=3)
    elif kind in ("svg", "pdf"):
        figure(scene).savefig(stream, format=kind, dpi="figure")
    else:
        raise InputError(
            f"Cannot write a figure as {quoted(kind)}. End the name in .png, .svg, .pdf or .gif."
        )
    return stream.getvalue()


def _figure(
    scene: Scene, frame: int, size: tuple[int, int], backdrops: Backdrops, sharpness: float
) -> Figure:
    width = size[0]
    cells, height = arrange(scene.frame(frame), size)
    top = 34 if scene.title else 0
    caption_y = top + height + _LINE
    keys, x, y = [], 0.0, caption_y + (_LINE if scene.motion else 0)
    for text, (kind, style) in scene.legend().items():
        needed = SWATCH[0] + text_width(text, 11) + 26
        x, y = (0, y + _LINE) if x and x + needed > width else (x, y)
        keys.append((x, y, text, swatch(kind, style)))
        x += needed

    sheet = _Sheet(width, y, sharpness)
    sheet.text(0, 8, fitted(scene.title, 15, width), 15)
    for cell in cells:
        sheet.cell(cell, top, backdrops.of(cell))
    if scene.motion:
        sheet.text(0, caption_y, fitted(scene.motion.captions[frame], 12, width), 12)
    for x, y, text, sample in keys:
        sheet.shapes([sample], PointMap.of(), x, y - SWATCH[1] / 2)
        sheet.text(x + SWATCH[0] + 6, y, fitted(text, 11, width - 30), 11, _MUTED)
    return sheet.figure


def _raster(drawn: Figure) -> Image.Image:
    canvas = FigureCanvasAgg(drawn)
    canvas.draw()  # type: ignore[no-untyped-call]
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")  # type: ignore[no-untyped-call]
    drawn.clear()  # a Figure is full of cycles: let go of its pictures now
    return image


def _write_gif(scene: Scene, stream: io.BytesIO) -> None:
    if not scene.motion:
        raise InputError("This figure does not move, so it makes no GIF. End the name in .png, .svg or .pdf.")
    backdrops = Backdrops(1)
    frames = (_raster(_figure(scene, n, _SLIDE, backdrops, 1)) for n in range(len(scene.motion.captions)))
    first, *rest = (frame.quantize(method=Image.Quantize.FASTOCTREE) for frame in frames)
    duration = 1000 / scene.motion.frames_per_second
    first.save(stream, "gif", save_all=True, append_images=rest, duration=duration, loop=0)
