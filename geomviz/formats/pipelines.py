"""A recipe as a small versioned JSON file: its rules, its output, and the model that they came from.

The rules and the output always decide. The model's settings and notes apply only while they give just those.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec

from geomviz.core.errors import InputError, quoted, unknown
from geomviz.core.result import Finding, strict_json
from geomviz.core.settings import Settings
from geomviz.formats.configs.documents import Document, naming
from geomviz.geometry.rules.draft import Rule
from geomviz.geometry.rules.registry import RULES
from geomviz.geometry.rules.slices import Slices
from geomviz.pixels.output import Output
from geomviz.recipes.config import MAX_RULES, Chain, Family, Pipeline
from geomviz.recipes.families.aliases import ALIASES
from geomviz.recipes.families.registry import CHAINS, FAMILIES, config_of, family_named
from geomviz.recipes.origins import ANY_KEY, PRESET_KEY, Note, Origin
from geomviz.recipes.recipe import Recipe
from geomviz.recipes.slices import PREFIX

FORMAT = "geomviz-pipeline"
VERSION = 2
_DISAGREEMENT = Finding(
    "This pipeline's rules and output are not those that its model's settings give, so the settings are not "
    "used. Save it again to drop them."
)


class _Model(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """Its names are only ever looked up in our own tables. Version 1 is a file without it."""

    family: str = Pipeline.family
    preset: str = ""
    processor: str = ""
    settings: dict[str, Any] | list[tuple[str, dict[str, Any]]] | None = None
    """A chain's are a list, as their order matters."""
    origins: dict[str, Origin] = {}
    notes: tuple[Note, ...] = ()


class _Stored(msgspec.Struct, forbid_unknown_fields=True):
    format: str
    version: int
    rules: list[dict[str, Any]]
    output: dict[str, Any] = {}
    model: _Model = msgspec.field(default_factory=_Model)
    slices: dict[str, Any] | msgspec.UnsetType = msgspec.UNSET


def write_pipeline(recipe: Recipe, compact: bool = False) -> bytes:
    """Every value, and a line for each rule. The compact form, for links, has no defaults and no spaces."""

    def values(settings: Settings) -> dict[str, Any]:
        return settings.changed() if compact else {key: getattr(settings, key) for key in settings.declared()}

    recipe = recipe.as_rules()
    if own := [rule.name for rule in recipe.rules if RULES.get(rule.name) is not type(rule)]:
        raise InputError(
            f"The rule {own[0]} is not one of geomviz's, so the file could not be read back. "
            "Keep this pipeline in Python, or list the rule in geomviz.geometry.rules.registry."
        )
    config, name = recipe.config, type(recipe.config).__name__
    model = _Model(
        recipe.base_family, recipe.preset, recipe.processor, None, dict(recipe.given), recipe.notes
    )
    if isinstance(config, Chain) and config.family in CHAINS:
        model.settings = [(label, dict(vars(operator))) for label, operator in config.labelled().items()]
    elif isinstance(config, Family) and name in {*FAMILIES, *ALIASES} and family_named(name) is type(config):
        model.family, model.settings = name, values(config)
    else:
        model.origins = {key: "user" for key in recipe.given if recipe.given[key] == "user"}
        model.notes = tuple(note for note in recipe.notes if note.key in (ANY_KEY, PRESET_KEY))
    rules = [{"rule": rule.name, **values(rule)} for rule in recipe.rules]
    slices = values(recipe.slices) if recipe.slices.changed() else msgspec.UNSET
    if compact:
        return strict_json(_Stored(FORMAT, VERSION, rules, values(recipe.output), model, slices))
    sliced = f'  "slices": {_line(slices)},\n' if slices else ""
    lines = ",\n".join(f"    {_line(rule)}" for rule in rules)
    about = ",\n".join(f'    "{key}": {_line(value)}' for key, value in msgspec.to_builtins(model).items())
    return (
        f'{{\n  "format": "{FORMAT}",\n  "version": {VERSION},\n{sliced}  "rules": [\n{lines}\n  ],\n'
        f'  "output": {_line(values(recipe.output))},\n  "model": {{\n{about}\n  }}\n}}\n'
    ).encode()


def write_draft(rules: Sequence[Rule], output: Output) -> str:
    """Rules and an output that need not run together."""
    stored = [{"rule": rule.name, **rule.changed()} for rule in rules]
    return strict_json([stored, output.changed()]).decode()


def read_draft(text: str) -> tuple[tuple[Rule, ...], Output]:
    with naming("the unfinished pipeline"):
        try:
            rules, output = msgspec.json.decode(text, type=tuple[list[dict[str, Any]], dict[str, Any]])
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{str(error)[:200]}. Build it again.") from error
        return _rules(rules), Output.of(output)


def _line(value: object) -> str:
    return msgspec.json.format(strict_json(value), indent=0).decode()


def pipeline_of(document: Document, name: str) -> Recipe:
    with naming(document.name):
        if (version := document.values.get("version")) not in range(1, VERSION + 1):
            raise InputError(
                f"Its version is {quoted(version)}, not a number from 1 to {VERSION}. Correct it, or upgrade."
            )
        try:
            stored = msgspec.convert(document.values, _Stored, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"{str(error)[:200]}. Correct it, or save the pipeline again.") from error
        rules = _rules(stored.rules)
        with naming("its slices"):
            slices = Slices.of(stored.slices or {})
        plain = Recipe.of(rules, Output.of(stored.output), name)
        given: dict[str, Origin] = {PREFIX + key: "file" for key in slices.changed()}
        recipe = _with_model(plain, stored.model)
        return replace(recipe, slices=slices, given={**given, **recipe.given})


def _with_model(plain: Recipe, model: _Model) -> Recipe:
    family = family_named(model.family).family if model.family in ALIASES else model.family
    plain = replace(plain, processor=model.processor, preset=model.preset, base_family=family)
    if model.settings is None:
        return replace(plain, given={**plain.given, **model.origins}, notes=model.notes)
    with suppress(InputError):
        config = config_of(model.family, dict(model.settings))
        whole = replace(plain, config=config, given=model.origins, notes=model.notes)
        if (whole.rules, whole.output) == (plain.rules, plain.output):
            return whole
    return replace(plain, notes=(Note(_DISAGREEMENT),))


def _rules(stored: Sequence[Mapping[str, Any]]) -> tuple[Rule, ...]:
    if len(stored) > MAX_RULES:
        raise InputError(f"It has {len(stored):,} rules. The limit is {MAX_RULES}.")
    return tuple(_rule(number, values) for number, values in enumerate(stored, 1))


def _rule(number: int, stored: Mapping[str, Any]) -> Rule:
    values = dict(stored)
    with naming(f"rule {number}"):
        if (name := str(values.pop("rule", ""))) not in RULES:
            raise unknown("rule", name, RULES)
        return RULES[name].of(values)
