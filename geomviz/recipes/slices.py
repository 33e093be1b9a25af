"""Slicing as settings that every model takes beside its own."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, TypeAlias

from geomviz.core.errors import InputError, spelt, unknown
from geomviz.core.settings import Option, Setting
from geomviz.geometry.rules.draft import MAX_SIDE
from geomviz.geometry.rules.slices import Slices

SliceSide: TypeAlias = Annotated[int | None, Option(low=1, high=MAX_SIDE)]
SliceOverlap: TypeAlias = Annotated[float | None, Option(low=0, high=1)]
PREFIX = "slices."
SLICE_SETTINGS: Mapping[str, Setting] = {
    PREFIX + name: replace(one, name=PREFIX + name, label=PREFIX + name, advanced=True)
    for name, one in Slices.declared().items()
}


def slice_values(slices: Slices) -> dict[str, Any]:
    return {PREFIX + name: value for name, value in vars(slices).items()}


def updated_slices(slices: Slices, values: Mapping[str, Any]) -> Slices:
    for key in values.keys() - SLICE_SETTINGS.keys():
        raise unknown("setting", key, SLICE_SETTINGS)
    return replace(slices, **{k.removeprefix(PREFIX): SLICE_SETTINGS[k].parse(v) for k, v in values.items()})


def short_way(slices: Slices, side: int | None, overlap: float | None) -> dict[str, Any]:
    """A feature's `slice` and `overlap`, as settings of a model that has these slices."""
    if overlap is not None and not (side or slices.side):
        raise InputError(f"An overlap was given, but nothing is sliced. Give {spelt('slice')} too.")
    given = {PREFIX + "side": side, PREFIX + "overlap": overlap}
    return {key: value for key, value in given.items() if value is not None}
