"""A scene laid out on a matplotlib Figure. No pyplot and no rcParams, which threads would share."""

from collections.abc import Iterable, Iterator

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.patches import PathPatch
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, BboxBase, TransformedBbox
from PIL import Image

from geomviz.figures import theme
from geomviz.figures.arrange import Cell, arrange
from geomviz.figures.fonts import missing_fonts, with_fonts
from geomviz.figures.lettering import fitted, place_labels, text_width, wrapped
from geomviz.figures.scene import Mark, Rect, Rects, Scene
from geomviz.figures.shapes import SWATCH, paths, swatch
from geomviz.figures.theme import Paper, Style
from geomviz.geometry.mapping import PointMap

_BORDER = 20
_LINE = 22
_NOTE_LINE = 15
_NOTE_SIZE = 10


class Drawing:
    """Title, panels, caption, legend and notes, in screen pixels. Each method adds one layer to `figure`."""

    def __init__(self, scene: Scene, size: tuple[int, int], sharpness: int, paper: Paper) -> None:
        self._paper = paper
        self._scene, self._width, self._sharpness = scene, size[0], sharpness
        self.cells, height = arrange(scene, size)
        self._top = 34 if scene.title else 0
        self._caption_y = self._top + height + _LINE
        self._keys = list(self._legend(self._caption_y + (_LINE if scene.motion else 0)))
        bottom = self._keys[-1][1] if self._keys else self._caption_y - (0 if scene.motion else _LINE / 2)
        notes = (*scene.notes, missing_fonts(scene.texts()))
        lines = [line for note in notes for line in wrapped(note.split(), _NOTE_SIZE, self._width)]
        self._notes = [(bottom + _LINE + n * _NOTE_LINE, line) for n, line in enumerate(lines)]
        bottom = self._notes[-1][0] if lines else bottom
        inches = (self._width + 2 * _BORDER) / 72, (round(bottom) + 2 * _BORDER) / 72
        self.figure = Figure(inches, dpi=72 * sharpness, facecolor=paper.ground)
        self._canvas = FigureCanvasAgg(self.figure)
        self._to_inches = (
            Affine2D().translate(_BORDER, _BORDER).scale(1 / 72, -1 / 72).translate(0, inches[1])
        )
        self._pixels = self._to_inches + self.figure.dpi_scale_trans

    def backdrop(self, cell: Cell, pixels: Image.Image) -> None:
        image = BboxImage(self._bbox(cell, cell.stage), interpolation="nearest", origin="upper")
        image.set_data(np.asarray(pixels))
        self._add(image)

    def shapes(self, cell: Cell, marks: Iterable[Mark]) -> None:
        self._draw(marks, cell.to_stage, self._corner(cell), self._bbox(cell, cell.window))

    def words(self) -> None:
        """The title, the panels' headings and labels, the legend and the notes."""
        ink, muted = self._paper.ink, self._paper.muted
        self._text(0, 8, fitted(self._scene.title, 15, self._width), 15)
        for cell in self.cells:
            x, y = self._corner(cell)
            panel, top = cell.panel, y - cell.heading
            room, lines = cell.width + 10, [(9, panel.title, 13, ink), (26, panel.subtitle, 11, muted)]
            if text_width(panel.subtitle, 11) > room:
                first, *rest = wrapped(panel.subtitle.split(), 9, room) or [""]
                lines[1:] = [(22 if rest else 26, first, 9, muted), (32, " ".join(rest), 9, muted)]
            for drop, text, size, colour in lines:
                shown = fitted(text, size, room)
                self._text(x + cell.width / 2, top + drop, shown, size, colour, "center")
            for label in place_labels(panel.marks, cell.to_stage, cell.stage):
                x1, y1, x2, y2 = label.rect
                self._draw([Rects(label.rect, Style(fill=label.chip))], PointMap.of(), (x, y))
                self._text(
                    x + (x1 + x2) / 2, y + (y1 + y2) / 2, label.text, label.size, label.colour, "center"
                )
        for left, middle, text, sample in self._keys:
            self._draw([sample], PointMap.of(), (left, middle - SWATCH[1] / 2))
            self._text(left + SWATCH[0] + 6, middle, fitted(text, 11, self._width - 30), 11, muted)
        for middle, line in self._notes:
            self._text(0, middle, fitted(line, _NOTE_SIZE, self._width), _NOTE_SIZE, muted)

    def caption(self, text: str) -> None:
        self._text(0, self._caption_y, fitted(text, 12, self._width), 12)

    def lift(self) -> Image.Image:
        """The layers so far as a transparent image. They leave the figure, which is then empty again."""
        self.figure.set_facecolor("none")
        self._canvas.draw()
        self.figure.artists.clear()
        return Image.fromarray(np.array(self._canvas.buffer_rgba()))

    def pixel_of(self, cell: Cell) -> tuple[int, int]:
        """Where the cell's stage begins in what `lift` returns."""
        x, y = self._corner(cell)
        return (x + _BORDER) * self._sharpness, (y + _BORDER) * self._sharpness

    def _corner(self, cell: Cell) -> tuple[int, int]:
        return round(cell.x), round(self._top + cell.y + cell.heading)

    def _legend(self, y: float) -> Iterator[tuple[float, float, str, Mark]]:
        x = 0.0
        for text, (kind, style) in self._scene.legend().items():
            needed = SWATCH[0] + text_width(text, 11) + 26
            x, y = (0, y + _LINE) if x and x + needed > self._width else (x, y)
            yield x, y, text, swatch(kind, style)
            x += needed

    def _text(
        self, x: float, y: float, text: str, size: float, ink: str = theme.INK, ha: str = "left"
    ) -> None:
        """Text whose middle is at height y."""
        shown, families = with_fonts(text)
        ink = self._paper.ink if ink == theme.INK else ink
        artist = Text(x, y + 0.35 * size, shown, size=size, color=ink, family=families, ha=ha)
        artist.set(parse_math=False, usetex=False, transform=self._pixels)
        self._add(artist)

    def _draw(
        self,
        marks: Iterable[Mark],
        mapping: PointMap,
        corner: tuple[float, float],
        clip: BboxBase | None = None,
    ) -> None:
        for path, pen in paths(marks, mapping):
            patch = PathPatch(path, facecolor=pen.fill or "none", edgecolor=pen.colour, hatch=pen.hatch)
            dashes = (0, [length / pen.width for length in pen.dash]) if pen.dash else "solid"
            patch.set(linewidth=pen.width, linestyle=dashes, joinstyle=pen.join)
            patch.set(transform=Affine2D().translate(*corner) + self._pixels, clip_box=clip)
            self._add(patch)

    def _bbox(self, cell: Cell, rect: Rect) -> BboxBase:
        x1, y1, x2, y2 = rect
        inches = self._to_inches.transform(np.add([(x1, y2), (x2, y1)], self._corner(cell)))
        return TransformedBbox(Bbox(inches), self.figure.dpi_scale_trans)

    def _add(self, artist: Artist) -> None:
        artist.set_zorder(len(self.figure.artists))
        self.figure.add_artist(artist)
