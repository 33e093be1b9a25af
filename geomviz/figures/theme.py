"""Colour means a role. Every style reads on light and dark grounds, and differs by more than its colour."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

INK = "#1c2130"
"""Text with no chip behind it. On screen it follows the page's theme."""
GREY = "#8089a0"
BLUE = "#3d7ff0"
TEAL = "#12b5a0"
CYAN = "#4fd8ff"
YELLOW = "#ffcf33"
ORANGE = "#f58a1f"
RED = "#f0405a"
PURPLE = "#a372f5"
DARK = "#262c3d"
WHITE = "#ffffff"
CLASSES = (YELLOW, "#8855ff", "#00ff88", "#ee88cc", "#4477cc", "#77bb88", "#bb6622")
"""Apart from each other, and from RED, CYAN, WHITE and GREY, in each kind of colour blindness too."""

Theme = Literal["light", "dark", "transparent"]


class Paper(NamedTuple):
    """An export's ground, and the colours of text on it."""

    ground: str
    ink: str
    muted: str


PAPERS: dict[Theme, Paper] = {
    "light": Paper(WHITE, INK, "#5b6478"),
    "dark": Paper("#12151d", "#e8ebf3", "#a3abbf"),
    "transparent": Paper("#ffffff00", "#6f7890", "#6f7890"),  # equally legible on white and on black
}


@dataclass(frozen=True)
class Style:
    stroke: str | None = None
    fill: str | None = None
    opacity: float = 1.0
    """Of the fill."""
    width: float = 1.5
    """In screen pixels, at any zoom."""
    dash: tuple[float, float] | None = None
    hatch: str | None = None
    halo: bool = False
    """A dark line under the stroke, so that it shows on any photo."""


CROWD = 400
"""More shapes than this get thin plain lines, which read better and are drawn faster."""

FRAME = Style(GREY, width=1)
GUIDE = Style(GREY, width=0.5)
LINK = Style(GREY, width=1, dash=(2, 3))
PADDING = Style(GREY, width=1, dash=(4, 3), hatch="//")
TILE = Style(WHITE, width=1.6, halo=True)
SLICE = Style(WHITE, width=1, halo=True)
SLICE_SHOWN = Style(ORANGE, width=3, halo=True)
OVERLAP = Style(fill="#8fb4ff", opacity=0.25)
PATCH = Style("#c3cadb", width=0.5)
SHADE = Style(fill="#10131c", opacity=0.6)

BOX = Style(YELLOW, width=2, halo=True)
BOX_THIN = Style(YELLOW, width=1)
BOX_BEFORE = Style(YELLOW, dash=(5, 4), halo=True)
BOX_OTHER = Style(CYAN, width=2, dash=(7, 4), halo=True)
BOX_CUT = Style(CYAN, width=2, dash=(9, 3), halo=True)
LOST = Style(RED, RED, opacity=0.22, width=1.2, hatch="xx")

VALID = Style(TEAL, width=2.5, dash=(7, 3))
NEEDED = Style(ORANGE, ORANGE, opacity=0.25, width=1, dash=(4, 3))
ACTIVE = Style(PURPLE, PURPLE, opacity=0.4, width=2.5)
BAR = Style(fill=BLUE)
