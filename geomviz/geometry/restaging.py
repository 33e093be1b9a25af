"""A plan with the same geometry, and another resampler or other padding."""

from collections.abc import Callable
from dataclasses import replace

from geomviz.geometry.plan import Plan
from geomviz.geometry.stages import Fill, PadOrCrop, Primitive, Resampler, Resize, Stage


def resampled_by(plan: Plan, resampler: Resampler, only: set[Stage] | None = None) -> Plan:
    def changed(stage: Stage) -> Primitive | None:
        step = stage.primitive
        is_chosen = only is None or stage in only
        return replace(step, resampler=resampler) if isinstance(step, Resize) and is_chosen else step

    return _restaged(plan, changed)


def filled_with(plan: Plan, fill: Fill) -> Plan:
    def changed(stage: Stage) -> Primitive | None:
        step = stage.primitive
        return replace(step, fill=fill) if isinstance(step, PadOrCrop) else step

    return _restaged(plan, changed)


def _restaged(plan: Plan, changed: Callable[[Stage], Primitive | None]) -> Plan:
    made: dict[Stage, Stage] = {plan.source: plan.source}
    for stage in plan.stages[1:]:
        made[stage] = replace(stage, primitive=changed(stage), parent=stage.parent and made[stage.parent])
    overview = plan.overview and replace(plan.overview, stage=made[plan.overview.stage])
    return replace(
        plan, stages=tuple(made.values()), canvas=made[plan.canvas], tiles=made[plan.tiles], overview=overview
    )
