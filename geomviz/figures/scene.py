"""A picture as data. The same scene goes to the browser's viewer and to PNG, SVG, PDF and GIF.

Coordinates are a panel's own: square units, x to the right, y down. Line widths, text sizes and
margins are screen pixels. Building a scene imports no matplotlib and resamples no photo.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from geomviz.core.arrays import Bytes, Floats
from geomviz.core.words import count
from geomviz.figures.theme import Style
from geomviz.geometry.mapping import PointMap
from geomviz.pixels.photo import Photo, mirrored, shrunk

if TYPE_CHECKING:
    from PIL.Image import Image

Rect = tuple[float, float, float, float]
Sample = Literal["rect", "line", "dot"]
MAX_FRAMES = 600
_MOST_CLASSES, _LONGEST_CLASS = 7, 20


@dataclass(frozen=True, eq=False)
class Raster:
    """Pixels made on demand. Keys are plain values; equal ones mean equal pixels, fetched only once."""

    key: Hashable
    size: tuple[int, int]
    render: Callable[[], "Image"]
    preview: Callable[[], "Image"] | None = None
    """A quicker way to a screen-sized version, if there is one."""

    @classmethod
    def of(cls, photo: Photo) -> "Raster":
        return cls(photo.key, photo.size, photo.image, photo.preview)

    def flipped(self, x: bool, y: bool) -> "Raster":
        if not (x or y):
            return self
        return Raster(
            (self.key, x, y),
            self.size,
            lambda: mirrored(self.render(), x, y),
            lambda: mirrored(self.small(), x, y),
        )

    def small(self) -> "Image":
        return self.preview() if self.preview else shrunk(self.render())


def image_of(pixels: Bytes) -> "Image":
    """For a raster's `render`: Pillow is imported only once pixels are wanted."""
    from PIL import Image

    return Image.fromarray(pixels)


@dataclass(frozen=True, eq=False)
class Picture:
    """A raster stretched over `rect`, showing only inside `clip`. Pictures lie under all other marks."""

    raster: Raster
    rect: Rect
    clip: Rect | None = None
    turned: bool = False
    """A quarter turn clockwise."""
    detail: bool = False
    """True for exact pixels that are costly and lie over a look-alike: fetched once they would show."""
    zoomed_only: bool = False
    """True for detail that would average to nothing in an export, which shows the whole panel."""


@dataclass(frozen=True, eq=False)
class Rects:
    """Any number of rectangles in one style. With a `legend` text and any rectangles, they get a key."""

    xyxy: ArrayLike
    style: Style
    legend: str = ""


@dataclass(frozen=True, eq=False)
class Lines:
    """Straight segments, each x1, y1, x2, y2. One that starts where the last ended is joined to it."""

    xyxy: ArrayLike
    style: Style
    legend: str = ""


class Polygons(Lines):
    """Segments that join into rings, which can be filled."""


@dataclass(frozen=True, eq=False)
class Dots:
    """Points, drawn as discs of a fixed size on screen."""

    xy: ArrayLike
    style: Style
    legend: str = ""
    radius: float = 5


@dataclass(frozen=True, eq=False)
class Labels:
    """One line of text at each point. Earlier labels win: one that would overlap another is left out."""

    xy: ArrayLike
    texts: Sequence[str]
    align: tuple[float, float] = (0.5, 0.5)
    """Which point of the text sits on `xy`: (0, 0) is its top left corner, (1, 1) its bottom right."""
    chip: str | None = None
    """A colour to put behind the text, which makes it legible on a photo."""
    colour: str | None = None
    """By default ink, or whichever of dark and light suits the chip."""
    size: float = 12


@dataclass(frozen=True, eq=False)
class Key:
    """Draws nothing in the panel, but adds to the legend."""

    entries: Mapping[str, tuple[Sample, Style]] = field(default_factory=dict)
    classes: Mapping[str, tuple[int, Style]] = field(default_factory=dict)
    """Each class with its number of boxes. A scene lists only its commonest."""


Mark = Picture | Rects | Lines | Dots | Labels | Key


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    extent: Rect
    marks: Sequence[Mark]
    subtitle: str = ""
    margin: tuple[float, float, float, float] = (4, 4, 4, 4)
    """Room for marks outside the extent: left, top, right, bottom. Shapes are cut off beyond it."""
    readout: Mapping[str, PointMap] = field(default_factory=dict)
    """Named coordinates to show for the pointer, each as a map from the panel's."""
    regions: Mapping[str, Rect] = field(default_factory=dict)
    """For a read-out that holds only in part of the panel: that part."""
    boxes: Floats | None = None
    """The user's boxes, if this panel is in source coordinates and the mouse may edit them."""
    pick: str = ""
    """If set, a click reports this name and its position to the page."""
    pick_leaves: bool = False
    """True if a click opens another view. A double-click is then no click, and a chip means its anchor."""
    weight: float = 1.0
    """Scales the panel's share of its row, which otherwise follows its shape."""


@dataclass(frozen=True, eq=False)
class Track:
    """Rectangles that move in one panel, as (frames, rectangles, 4). NaN hides one for a frame."""

    panel: int
    rects: Floats
    look: Style | Raster
    clips: Floats | None = None
    """For a raster: the part that shows, in the shape of `rects`."""
    turned: bool = False
    legend: str = ""
    lines: bool = False
    """True if `rects` holds segments, as `Lines` does."""

    def at(self, frame: int) -> list[Mark]:
        shown = ~np.isnan(self.rects[frame]).any(axis=1)
        rects = self.rects[frame][shown]
        if isinstance(self.look, Style):
            return [(Lines if self.lines else Rects)(rects, self.look, self.legend)]
        clips = rects if self.clips is None else self.clips[frame][shown]
        pairs = zip(rects.tolist(), clips.tolist(), strict=True)
        return [Picture(self.look, tuple(rect), tuple(clip), self.turned) for rect, clip in pairs]


@dataclass(frozen=True, eq=False)
class Motion:
    """At most MAX_FRAMES frames, each with a caption. The viewer plays them and the GIF export draws them."""

    captions: Sequence[str]
    tracks: Sequence[Track]
    frames_per_second: float = 8
    start: int = 0
    """The frame shown at rest, and in still exports."""


@dataclass(frozen=True, eq=False)
class Scene:
    rows: Sequence[Sequence[Panel]]
    title: str = ""
    """Heads an exported figure."""
    heights: Sequence[float] = ()
    """The rows' shares of the height; equal by default."""
    motion: Motion | None = None
    key: Mapping[str, Style] = field(default_factory=dict)
    """Legend entries for what no mark names, such as the colours of a raster."""
    notes: Sequence[str] = ()
    """Lines under an exported figure, for what a page says beside the picture."""

    @property
    def panels(self) -> list[Panel]:
        return [panel for row in self.rows for panel in row]

    def legend(self) -> dict[str, tuple[Sample, Style]]:
        entries: dict[str, tuple[Sample, Style]] = {}
        for mark in (mark for panel in self.panels for mark in panel.marks):
            if isinstance(mark, Dots) and mark.legend and np.size(mark.xy):
                entries.setdefault(mark.legend, ("dot", mark.style))
            elif isinstance(mark, Rects | Lines) and mark.legend and np.size(mark.xyxy):
                entries.setdefault(mark.legend, ("line" if type(mark) is Lines else "rect", mark.style))
            elif isinstance(mark, Key):
                entries |= mark.entries
        for track in self.motion.tracks if self.motion else ():
            if track.legend and isinstance(track.look, Style):
                entries.setdefault(track.legend, ("line" if track.lines else "rect", track.look))
        entries |= {text: ("rect", style) for text, style in self.key.items()}
        return {
            f"“{text}”" if text in entries else text: ("rect", style) for text, style in self._classes()
        } | entries

    def _classes(self) -> list[tuple[str, Style]]:
        """The commonest, with long names cut short in the middle, and then how many others there are."""
        keys = [mark for panel in self.panels for mark in panel.marks if isinstance(mark, Key)]
        classes = {name: entry for key in reversed(keys) for name, entry in key.classes.items()}
        ranked, half = sorted(classes, key=lambda name: -classes[name][0]), _LONGEST_CLASS // 2
        shown = [
            (name if len(name) <= _LONGEST_CLASS else f"{name[:half]}…{name[-half:]}", classes[name][1])
            for name in ranked[:_MOST_CLASSES]
        ]
        others = len(ranked) - len(shown)
        return [*shown, (f"and {count(others, 'more class', 'more classes')}", Style())] if others else shown

    def texts(self) -> list[str]:
        """All the words that an export may hold."""
        labels = (mark for panel in self.panels for mark in panel.marks if isinstance(mark, Labels))
        return [
            self.title,
            *(text for panel in self.panels for text in (panel.title, panel.subtitle)),
            *(text for mark in labels for text in mark.texts),
            *(self.motion.captions if self.motion else ()),
            *self.legend(),
            *self.notes,
        ]

    def moving(self, panel: int, frame: int) -> list[Mark]:
        """What the motion puts in one panel in one frame."""
        tracks = self.motion.tracks if self.motion else ()
        return [mark for track in tracks if track.panel == panel for mark in track.at(frame)]
