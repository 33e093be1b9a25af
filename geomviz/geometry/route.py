"""The stages that really act on one image: those that its views go through, less those that do nothing."""

from geomviz.geometry.plan import Plan
from geomviz.geometry.stages import Mirror, PadOrCrop, Resize, Rotate90, Split, Stage


def main_view(plan: Plan) -> Stage:
    """The last stage of the tiles, or of the overview where the model gets nothing else."""
    if plan.overview and not plan.has_tiles():
        return plan.overview.stage
    return plan.tiles


def added_overview(plan: Plan) -> Stage | None:
    """The overview, if the model gets one beside the main view."""
    if plan.overview and plan.overview.rows[0] and main_view(plan) is plan.tiles:
        return plan.overview.stage
    return None


def route(end: Stage) -> list[Stage]:
    """The stages from the source to `end` that change the plan's first image."""
    return [stage for stage in end.lineage() if _acts(stage)]


def size_before(stage: Stage) -> tuple[int, int]:
    return (stage.parent or stage).size.at(0)


def _acts(stage: Stage) -> bool:
    sized = stage.size.at(0) != size_before(stage)
    match stage.primitive:
        case Rotate90(rows):
            return bool(rows[0])
        case Mirror(x, y):
            return bool(x[0] or y[0])
        case Resize():
            return sized or _has_short_tile(stage.parent or stage)
        case PadOrCrop(offset):
            return sized or offset.at(0) != (0, 0)
        case Split(grid):
            return grid.at(0) != (1, 1)
        case _:
            return False


def _has_short_tile(stage: Stage) -> bool:
    if not (isinstance(stage.primitive, Split) and stage.primitive.side_by_side):
        return False
    (columns, rows), (width, height) = stage.primitive.grid.at(0), stage.size.at(0)
    return (columns * width, rows * height) != size_before(stage)
