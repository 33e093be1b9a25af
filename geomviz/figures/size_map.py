"""Maps over image sizes: where two recipes differ, or what one recipe does.

A map has more sizes than the screen has pixels. So that a line one size wide still shows, the block around
it is tinted; the sizes on the line keep their full colour, which tells them apart when zoomed in.
"""

import numpy as np

from geomviz.analysis.compare.sizes import Size
from geomviz.analysis.compare.survey import Survey
from geomviz.analysis.compare.sweep import VERDICT_NAMES, Sweep
from geomviz.core.arrays import Bytes
from geomviz.core.words import percent, size_text
from geomviz.figures import ramps, theme
from geomviz.figures.scene import Dots, Labels, Mark, Scene
from geomviz.figures.size_chart import SizeChart
from geomviz.figures.theme import Style
from geomviz.geometry.disagreement import Verdict

_VERDICT_COLOURS = {
    Verdict.AGREE: theme.GREY,
    Verdict.TOKENS: theme.YELLOW,
    Verdict.OVERVIEW: theme.TEAL,
    Verdict.PLACEMENT: theme.BLUE,
    Verdict.SCALE: theme.ORANGE,
    Verdict.GRID: theme.PURPLE,
    Verdict.A_REFUSES: theme.RED,
    Verdict.B_REFUSES: "#9c2a4c",
    Verdict.BOTH_REFUSE: "#5b6478",
}
_GRID_COLOURS = (*theme.CATEGORIES[:6], theme.CATEGORIES[7], theme.PURPLE, theme.YELLOW, "#cfd6e4")
_AGREE_OPACITY = 0.14
_CLIFF_SHADES = (1, 0.7, 0.15)
"""Brightness away from any cliff, in the block of one, and on it."""


def sweep_scene(result: Sweep) -> Scene:
    chart, total = SizeChart(result.sizes), len(result.sizes)
    styles = {
        verdict: Style(colour, colour, 1 if verdict else _AGREE_OPACITY, width=0.5)
        for verdict, colour in _VERDICT_COLOURS.items()
    }
    by_rarity = _by_rarity(result)
    own = np.array([[*ramps.levels_of(_VERDICT_COLOURS[v]), 255 * styles[v].opacity] for v in by_rarity])
    tinted = (own[:, None] + own) / 2
    tinted[:, 0, :3] = own[:, :3]

    def codes() -> Bytes:
        rarity = np.argsort(by_rarity).astype(np.uint8).take(result.verdicts)
        return np.asarray(chart.over_blocks(rarity) * len(by_rarity) + rarity)

    examples = chart.middles(result.examples)
    marks: list[Mark] = [
        Dots(examples, Style(theme.WHITE, theme.DARK), "Example"),
        Labels(examples, [size_text(size) for size in result.examples], (-0.12, 0.5), theme.WHITE, size=11),
        chart.labels(result.verdicts, lambda cell: VERDICT_NAMES[Verdict(result.verdicts[cell])]),
    ]
    remark = "a pale edge widens thin lines" if max(chart.block) > 1 and len(result.regions) > 1 else ""
    return Scene(
        [[chart.panel("Where they differ", remark, chart.raster(codes, tinted), marks)]],
        "A: {} against B: {}".format(*result.names),
        key={
            f"{VERDICT_NAMES[r.verdict]}: {percent(r.count / total)}": styles[r.verdict]
            for r in result.regions
        },
    )


def survey_scene(result: Survey) -> Scene:
    chart, quantity = SizeChart(result.sizes), result.quantity
    names = ["refused", *(band.label for band in result.bands)]
    amounts = ramps.along(ramps.AMOUNT, np.linspace(0, len(ramps.AMOUNT) - 1, len(result.bands)))
    bands = [f"#{levels.tobytes().hex()}" for levels in amounts] if quantity.ordered else _GRID_COLOURS
    colours = [theme.GREY, *bands][: len(names)]
    palette = [[*ramps.levels_of(colour) * shade, 255] for shade in _CLIFF_SHADES for colour in colours]

    def codes() -> Bytes:
        shades = chart.over_blocks(result.cliffs).astype(np.uint8) + result.cliffs
        return np.asarray(shades * len(colours) + result.codes)

    steepest = chart.middles(result.steepest.sizes[1:] if result.steepest else [])
    marks: list[Mark] = [
        Dots(steepest, Style(theme.WHITE, theme.RED), "Steepest cliff"),
        chart.labels(result.codes, lambda cell: names[result.codes[cell]])
        if quantity.ordered
        else chart.labels(result.values, result.text_at),
    ]
    title = quantity.title if quantity.ordered else f"{quantity.title}, rows × columns"
    remark = f"at a dark line, one pixel gives {quantity.cliff}" if result.cliffs.any() else ""
    key = [(name, Style(fill=colour)) for name, colour in zip(names, colours, strict=True)]
    return Scene(
        [[chart.panel(title, remark, chart.raster(codes, palette), marks)]],
        f"{result.name} over all sizes",
        key=dict(key if result.refused else key[1:]),
    )


def size_picked(result: Sweep | Survey, x: float, y: float) -> Size:
    """The size that a click means. On a thin line's pale edge, that is the nearest size on the line."""
    chart = SizeChart(result.sizes)
    cell = np.array(chart.cell_at(x, y))
    if isinstance(result, Sweep):
        (top, left), (rows, columns) = cell - cell % chart.block, chart.block
        rarity = np.argsort(_by_rarity(result)).take(result.verdicts[top : top + rows, left : left + columns])
        rarest = np.argwhere(rarity == rarity.max()) + np.array([top, left])
        cell = rarest[np.abs(rarest - cell).sum(axis=1).argmin()]
    return result.sizes.size_at(*cell)


def _by_rarity(result: Sweep) -> list[Verdict]:
    """Every verdict: agreement, then the others from the commonest on. A block is tinted by its last."""
    counts = {region.verdict: region.count for region in result.regions}
    return sorted(Verdict, key=lambda verdict: (verdict is not Verdict.AGREE, -counts.get(verdict, 0)))
