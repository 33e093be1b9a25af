"""Our grid of tokens beside those of the likeliest causes, all at one scale: a token is a unit square."""

import math
import re
from dataclasses import replace

import numpy as np

from geomviz.core.words import count, first_sentence
from geomviz.features.diagnose.tokens.breakdown import TokenBreakdown
from geomviz.features.diagnose.tokens.diagnosis import TokenDiagnosis
from geomviz.features.diagnose.tokens.search import Variant
from geomviz.features.diagnose.tokens.strips import strips_panel
from geomviz.figures import theme
from geomviz.figures.marks import as_rect, grid_lines
from geomviz.figures.scene import Labels, Mark, Panel, Picture, Raster, Rect, Rects, Scene
from geomviz.figures.theme import Style
from geomviz.geometry.rectangles import outside
from geomviz.pixels.photo import Photo

_CAUSES = 3
_WORTH_DRAWING = 0.02
"""Of the likeliest cause's probability."""
_GAP = 2
_SEPARATOR = Style(theme.PURPLE, theme.PURPLE, opacity=0.55, width=1)
_ADDED = Style(theme.ORANGE, theme.ORANGE, opacity=0.7, width=1.5, hatch="\\\\")


def diagnose_tokens_scene(result: TokenDiagnosis) -> Scene:
    """The two counts where the message gives them, and the grids where there is an image."""
    rows: list[list[Panel]] = []
    has_strips = result.message.sided and any(count.tokens for count in result.counts)
    if (ours := result.ours) and (photo := result.photo) and result.message.unit == "image":
        panels = [_panel(f"Expected: {ours.recipe.name}", photo, ours, TokenBreakdown.of(ours.plan))]
        listed = enumerate(result.causes, 1)
        best = result.causes[0].probability if result.causes else 0
        drawn = [
            (n, one.match) for n, one in listed if one.match and one.probability >= _WORTH_DRAWING * best
        ]
        for n, match in drawn[: _CAUSES - has_strips]:
            panels.append(
                _panel(f"Cause {n}: {_gist(match.variant)}", photo, match.variant, match.breakdowns[0])
            )
        extent = as_rect(np.max([panel.extent for panel in panels], axis=0))
        panels = [replace(panel, extent=extent) for panel in panels]
        too_wide = len(panels) > 2 + has_strips and len(panels) * extent[2] > 3.2 * extent[3]
        rows = [panels[:2], panels[2:]] if too_wide else [panels]
    if has_strips or not rows:
        rows.insert(0, [strips_panel(result)])
    return Scene(rows, title=first_sentence(result.findings[0].text))


def _gist(variant: Variant) -> str:
    """The changes without their asides."""
    asides = r"the setting | \(.*?\)|, (not|as|such as) .*|: .*"
    return ", and ".join(re.sub(asides, "", change) for change in variant.changes)


def _panel(title: str, photo: Photo, variant: Variant, breakdown: TokenBreakdown) -> Panel:
    """The variant's own count as it lies on the photo, and over it what `breakdown` adds or leaves out."""
    own = TokenBreakdown.of(variant.plan)
    cell = _cell(variant, own)
    grid, new_grid = (
        (0, 0, t.columns * cell[0], t.rows * cell[1]) if t.each else (0,) * 4 for t in (own, breakdown)
    )
    marks = _grid_marks(photo, variant, grid, cell) if own.each else []
    marks += [
        Rects(outside(np.array(new_grid), grid), _ADDED, "Added"),
        Rects(outside(np.array(grid), new_grid), theme.LOST, "Left out"),
    ]
    right, bottom = np.maximum(grid, new_grid)[2:].tolist()
    if own.row_separators or breakdown.row_separators:
        column = (right + 0.3, 0, right + 1.3, (breakdown.row_separators or own.row_separators) * cell[1])
        marks.append(_part(column, bool(own.row_separators), bool(breakdown.row_separators)))
        right += 1.3
    left, top = right + _GAP * bool(right), 0.0
    if side := math.sqrt(own.overview or breakdown.overview):
        square = (left, 0, left + side, side)
        marks += [Picture(Raster.of(photo), square), grid_lines(square, (1, 1), theme.PATCH)]
        marks.append(Labels([square[:2]], ["overview"], (0, 0), theme.DARK, size=10))
        if bool(own.overview) != bool(breakdown.overview):
            marks.append(_part(square, own.overview, breakdown.overview))
        if own.overview_separators:
            column = (left + side + 0.3, 0, left + side + 1.3, side)
            marks.append(_part(column, own.overview_separators, breakdown.overview_separators))
        right, top = left + side + 1.3, side + 1
    if singles := max(abs(own.markers), abs(breakdown.markers)):
        marks.append(_part((left, top, left + 1, top + singles), own.markers, breakdown.markers))
        right, top = max(right, left + 1), top + singles
    subtitle = f"{count(breakdown.tokens, 'token')} = {breakdown.formula()}"
    return Panel(title, (0, 0, right, max(bottom, top)), marks, subtitle)


def _cell(variant: Variant, breakdown: TokenBreakdown) -> tuple[float, float]:
    """A tile keeps its shape, and has the area of its tokens."""
    if breakdown.each <= 1:
        return 1, 1
    width, height = variant.plan.tiles.size.at(0)
    scale = math.sqrt(breakdown.each / (width * height))
    return width * scale, height * scale


def _grid_marks(photo: Photo, variant: Variant, grid: Rect, cell: tuple[float, float]) -> list[Mark]:
    plan = variant.plan
    canvas = np.array(plan.canvas.size.at(0))
    # Where padding is not counted, the grid is smaller than the canvas and the photo fills it.
    smaller = plan.token_cell and (np.multiply(grid[2:], plan.token_cell) < canvas - 1).any()
    unpadded = cell == (1, 1) and smaller
    picture = grid if unpadded else as_rect(plan.content()[0] * np.tile(grid[2:] / canvas, 2))
    style, legend = (theme.PATCH, "Grid: one token a cell") if cell == (1, 1) else (theme.TILE, "Tile")
    turned = variant.size == photo.size[::-1] != photo.size
    return [
        Picture(Raster.of(photo), picture, turned=turned),
        Rects(outside(np.array(grid), picture), theme.PADDING, "Padding"),
        grid_lines(grid, cell, style, legend),
        Rects(grid, theme.FRAME),
    ]


def _part(rect: Rect, before: int, after: int) -> Rects:
    """Tokens outside the grid, as they fare."""
    if before == after:
        return Rects(rect, _SEPARATOR, "Separators")
    return Rects(rect, _ADDED, "Added") if after > before else Rects(rect, theme.LOST, "Left out")
