"""`geomviz models`."""

from typing import Annotated, get_args

import msgspec
import typer

from geomviz.api.models import load_recipe, save_recipe
from geomviz.cli.common import JsonOption, SetOption, pairs
from geomviz.cli.printing import console, print_json, print_table, printable
from geomviz.core.errors import InputError
from geomviz.core.result import Columns
from geomviz.core.settings import as_text
from geomviz.recipes.presets import PRESETS, Kind
from geomviz.recipes.recipe import Recipe


def command(
    model: Annotated[
        str | None,
        typer.Argument(
            metavar="[MODEL]", help="A preset, config file or folder, pipeline or Hub id to describe."
        ),
    ] = None,
    overrides: SetOption = None,
    save: Annotated[
        str | None, typer.Option(metavar="FILE.json", help="Save MODEL as a pipeline to edit.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List the presets, or show one model's settings and where each comes from."""
    if model is None:
        if overrides or save:
            raise InputError("--set and --save need a MODEL. Name one, as in `geomviz models yolo`.")
        _list_presets(as_json)
        return
    recipe = load_recipe(model, **pairs(overrides))
    if save is not None:
        save_recipe(recipe, save)
    _describe(recipe, as_json)


def _list_presets(as_json: bool) -> None:
    if as_json:
        rows = [
            {
                "name": name,
                "kind": row.kind,
                "summary": row.summary,
                "family": row.family,
                "checked": row.checked,
            }
            for name, row in PRESETS.items()
        ]
        print_json(msgspec.json.encode({"models": rows}))
        return
    for kind in get_args(Kind):
        group = {name: row for name, row in PRESETS.items() if row.kind == kind}
        summaries = [row.summary + ("" if row.checked else " *") for row in group.values()]
        print_table(kind, {"Name": list(group), "What it does": summaries}, len(group))
    console().print("\n* Not checked against the model's published config.", style="dim")


def _describe(recipe: Recipe, as_json: bool) -> None:
    findings = [finding.text for finding in recipe.findings]
    rules = [rule.name for rule in recipe.rules]
    if as_json:
        about = {"name": recipe.name, "family": recipe.family, "rules": rules, "findings": findings}
        print_json(msgspec.json.encode({**about, "settings": recipe.settings, "origins": recipe.origins}))
        return
    console().print(printable(f"{recipe.name} ({recipe.family}): {', '.join(rules)}"))
    for text in findings:
        console().print(printable(f"· {text}"))
    columns: Columns = {
        "Key": list(recipe.declared),
        "Value": [as_text(value) for value in recipe.settings.values()],
        "From": list(recipe.origins.values()),
        "Meaning": [declared.help for declared in recipe.declared.values()],
    }
    print_table("Settings", columns, len(recipe.declared))
