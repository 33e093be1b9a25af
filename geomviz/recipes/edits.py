"""A recipe with other settings, slices, rules or output, which remembers where the rest came from."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from geomviz.core.errors import unknown
from geomviz.recipes.origins import ANY_KEY, CLASS_KEY, PRESET_KEY, Origin
from geomviz.recipes.slices import SLICE_SETTINGS, slice_values, updated_slices

if TYPE_CHECKING:
    from geomviz.recipes.recipe import Recipe


def with_values(recipe: "Recipe", values: Mapping[str, Any]) -> "Recipe":
    """`values` are under the keys that its config declares."""
    if not values:
        return recipe
    config = recipe.config.updated(values)
    parsed = {key: copy(value) for key, value in config.values().items() if key in values}
    given: dict[str, Origin] = {**recipe.given, **dict.fromkeys(values, "user")}
    notes = tuple(note for note in recipe.notes if note.key not in (*values, ANY_KEY))
    return replace(recipe, config=config, given=given, notes=notes, overrides={**recipe.overrides, **parsed})


def with_overrides(recipe: "Recipe", overrides: dict[str, Any]) -> "Recipe":
    """The library's keys in any spelling, and then those of the rules and the output."""
    if CLASS_KEY in recipe.overrides and overrides.get(CLASS_KEY) == recipe.overrides[CLASS_KEY]:
        del overrides[CLASS_KEY]
    edits = {key: overrides.pop(key) for key in [*overrides] if "." in key and key not in recipe.declared}
    updated = with_values(recipe, recipe.config.normalise_keys(overrides))
    if not edits:
        return updated
    edited = replace(updated.with_output(), name=recipe.name, overrides=updated.overrides, files=recipe.files)
    if strays := [key for key in edits if key not in edited.declared]:
        raise unknown("setting", strays[0], [*recipe.declared, *edited.declared, *SLICE_SETTINGS])
    return with_values(edited, edits)


def with_slicing(recipe: "Recipe", values: Mapping[str, Any]) -> "Recipe":
    if not values:
        return recipe
    slices = updated_slices(recipe.slices, values)
    parsed = {key: value for key, value in slice_values(slices).items() if key in values}
    sliced = copy(recipe)  # not `replace`: the rules stay checked, and code stays measured
    vars(sliced).update(
        slices=slices,
        given={**recipe.given, **dict.fromkeys(parsed, "user")},
        overrides={**recipe.overrides, **parsed},
    )
    return sliced


def as_same_model(edited: "Recipe", model: "Recipe") -> "Recipe":
    """A pipeline, with what outlasts an edit of the model's rules or output."""
    return replace(
        edited,
        notes=tuple(note for note in model.notes if note.key == PRESET_KEY),
        processor=model.processor,
        preset=model.preset,
        base_family=model.base_family,
        slices=model.slices,
        batch=model.batch,
    )
