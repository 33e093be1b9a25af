"""Every rule by the name that pipeline files and the editor use."""

from collections.abc import Mapping

from geomviz.geometry.rules import budgets, grids, hd, resizes, tiles, tokens, windows
from geomviz.geometry.rules.draft import Rule

RULE_GROUPS: Mapping[str, tuple[type[Rule], ...]] = {
    "Resize": (
        resizes.Stretch,
        resizes.Fit,
        resizes.ShortestEdge,
        resizes.LongestEdge,
        resizes.BoundedEdges,
        resizes.Snap,
        resizes.WholeTiles,
        resizes.Thumbnail,
        resizes.QuarterTurn,
        budgets.PixelBudget,
        budgets.CellBudget,
        budgets.PatchBudget,
    ),
    "Pad and crop": (windows.Pad, windows.PadToMultiple, windows.PadToSquare, windows.CentreCrop),
    "Choose a grid": (
        grids.ListedGrid,
        grids.NearestRatioGrid,
        grids.LeastScaleGrid,
        grids.AreaGrid,
        hd.HdResize,
    ),
    "Fill the grid": (tiles.StretchToGrid, tiles.FitToGrid, budgets.TileArea, windows.PadToGrid),
    "Tile": (tiles.Tiles, tiles.AddOverview, tiles.AddAreaOverview, tiles.PanAndScan),
    "Count tokens": (
        tokens.Patches,
        tokens.CellTokens,
        tokens.ViewTokens,
        tokens.OneToken,
        tokens.RowTokens,
        tokens.UnpaddedTokens,
        tokens.MaskedTokens,
        hd.MlcFaults,
    ),
}

RULES: Mapping[str, type[Rule]] = {rule.name: rule for group in RULE_GROUPS.values() for rule in group}
