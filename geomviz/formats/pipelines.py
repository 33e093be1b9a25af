"""A recipe as a small versioned JSON file: its rules and its output."""

from collections.abc import Mapping
from typing import Any

import msgspec

from geomviz.core.errors import InputError, quoted, unknown
from geomviz.core.settings import Settings
from geomviz.formats.configs.documents import Document, naming
from geomviz.geometry.rules.draft import Rule
from geomviz.geometry.rules.registry import RULES
from geomviz.pixels.output import Output
from geomviz.recipes.pipeline import MAX_RULES
from geomviz.recipes.recipe import Recipe

FORMAT = "geomviz-pipeline"
VERSION = 1


class _Stored(msgspec.Struct, forbid_unknown_fields=True):
    format: str
    version: int
    rules: list[dict[str, Any]]
    output: dict[str, Any] = {}


def write_pipeline(recipe: Recipe, compact: bool = False) -> bytes:
    """Every value, and a line for each rule. The compact form, for links, has no defaults and no spaces."""

    def values(settings: Settings) -> dict[str, Any]:
        return settings.changed() if compact else vars(settings)

    if own := [rule.name for rule in recipe.rules if RULES.get(rule.name) is not type(rule)]:
        raise InputError(
            f"The rule {own[0]} is not one of geomviz's, so the file could not be read back. "
            "Keep this pipeline in Python, or list the rule in geomviz.geometry.rules.registry."
        )
    rules = [{"rule": rule.name, **values(rule)} for rule in recipe.rules]
    if compact:
        return msgspec.json.encode(_Stored(FORMAT, VERSION, rules, values(recipe.output)))
    lines = ",\n".join(f"    {_line(rule)}" for rule in rules)
    head = f'  "format": "{FORMAT}",\n  "version": {VERSION}'
    return (
        f'{{\n{head},\n  "rules": [\n{lines}\n  ],\n  "output": {_line(values(recipe.output))}\n}}\n'.encode()
    )


def _line(values: Mapping[str, Any]) -> str:
    return msgspec.json.format(msgspec.json.encode(values), indent=0).decode()


def pipeline_of(document: Document, name: str) -> Recipe:
    with naming(document.name):
        if (version := document.values.get("version")) != VERSION:
            raise InputError(
                f"Its version is {quoted(version)}, and this geomviz reads {VERSION}. Upgrade geomviz."
            )
        try:
            stored = msgspec.convert(document.values, _Stored)
        except msgspec.ValidationError as error:
            raise InputError(f"{str(error)[:200]}. Correct it, or save the pipeline again.") from error
        if len(stored.rules) > MAX_RULES:
            raise InputError(f"It has {len(stored.rules):,} rules. The limit is {MAX_RULES}.")
        rules = [_rule(number, values) for number, values in enumerate(stored.rules, 1)]
        return Recipe.of(rules, Output.of(stored.output), name)


def _rule(number: int, stored: Mapping[str, Any]) -> Rule:
    values = dict(stored)
    with naming(f"rule {number}"):
        if (name := str(values.pop("rule", ""))) not in RULES:
            raise unknown("rule", name, RULES)
        return RULES[name].of(values)
