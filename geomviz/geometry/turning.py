"""A plan that begins with the turn by which a loader's picture differs from the one that is shown."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.geometry.plan import Plan, Remark
from geomviz.geometry.stages import Either, Formula, Mirror, Pair, Rotate90, Stage


def turned_sizes(sizes: Ints, turns: Ints) -> Ints:
    """`turns` are EXIF orientations, of which 5 to 8 exchange the sides."""
    return np.where(turns[:, None] >= 5, sizes[:, ::-1], sizes)


def after_turns(plan: Plan, turns: Ints, remarks: Iterable[Remark] = ()) -> Plan:
    """`plan` is of the turned images. The result starts before the turn, and has `remarks` first."""
    quarter, size = turns >= 5, plan.source.size
    mirror = Mirror(np.isin(turns, (2, 3, 5, 8)), np.isin(turns, (3, 4, 7, 8)))
    first = [replace(plan.source, size=Pair(*turned_sizes(size.stacked(), turns).T))]
    if quarter.any():
        text = Either(
            quarter, "The loader's picture is a quarter turn from the one shown: {size}.", "No turn."
        )
        first.append(Stage("Load: turn", size, Formula(text, {"size": size}), Rotate90(quarter), first[-1]))
    if (mirror.x | mirror.y).any():
        first.append(Stage("Load: mirror", size, Formula(mirror.wording), mirror, first[-1]))
    if len(first) == 1:
        return replace(plan, remarks=(*remarks, *plan.remarks))
    return replace(
        plan.after(first[-1]),
        remarks=(*remarks, *plan.remarks),
        deferred=plan.deferred and partial(_deferred_of, plan),
    )


def _deferred_of(inner: Plan, _: Plan) -> Iterable[Remark]:
    return inner.all_remarks[len(inner.remarks) :]
