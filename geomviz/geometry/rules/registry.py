"""Every rule by the name that pipeline files and the editor use."""

from collections.abc import Mapping
from types import ModuleType

from geomviz.geometry.rules import (
    budgets,
    edges,
    grids,
    hd,
    limits,
    local,
    resizes,
    sides,
    slices,
    tiles,
    tokens,
    turns,
    windows,
)
from geomviz.geometry.rules.draft import Rule


def _all_in(module: ModuleType) -> list[type[Rule]]:
    classes = (item for item in vars(module).values() if isinstance(item, type))
    return [item for item in classes if issubclass(item, Rule) and item.__module__ == module.__name__]


RULE_GROUPS: Mapping[str, tuple[type[Rule], ...]] = {
    "Resize": (
        resizes.Stretch,
        resizes.Fit,
        edges.ShortestEdge,
        edges.LongestEdge,
        edges.BoundedEdges,
        resizes.Snap,
        edges.WholeTiles,
        resizes.Thumbnail,
        *_all_in(turns),
        *_all_in(sides),
        limits.ScaleEdges,
        budgets.PixelBudget,
        budgets.CellBudget,
        budgets.PatchBudget,
        budgets.PatchLimit,
    ),
    "Pad and crop": (
        windows.Pad,
        windows.PadToMultiple,
        windows.PadToSquare,
        windows.PadToBatch,
        windows.PadByRoot,
        limits.PadAtLeast,
        limits.Margins,
        windows.CentreCrop,
        limits.CropToMultiple,
    ),
    "Choose a grid": (*_all_in(grids), hd.HdResize),
    "Fill the grid": (tiles.StretchToGrid, tiles.FitToGrid, budgets.TileArea, windows.PadToGrid),
    "Tile": (
        tiles.Tiles,
        slices.OverlappingTiles,
        tiles.AddOverview,
        tiles.AddAreaOverview,
        tiles.PanAndScan,
        *_all_in(local),
    ),
    "Count tokens": (*_all_in(tokens), hd.MlcFaults),
}

RULES: Mapping[str, type[Rule]] = {rule.name: rule for group in RULE_GROUPS.values() for rule in group}
