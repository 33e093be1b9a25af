"""`geomviz models`."""

from typing import get_args

import click

from geomviz.cli.code import takes_flag, with_code
from geomviz.cli.commands import json_flag, pairs
from geomviz.cli.printing import console, print_json, print_table, printable, progress_bar
from geomviz.core.errors import InputError, quoted
from geomviz.core.result import Columns, strict_json
from geomviz.core.settings import as_text
from geomviz.features.crops.costs import cost_table, costs
from geomviz.formats.models import load_recipe, save_recipe
from geomviz.pixels.decode import as_photo
from geomviz.recipes.presets import PRESETS, Kind, presets_matching
from geomviz.recipes.recipe import Recipe

_SHORT_HEADINGS = {
    "Model": "Model",
    "Tokens": "Tokens",
    "Resolution kept (%)": "Resolution",
    "Picture kept (%)": "Picture",
    "Padding (%)": "Padding",
    "Grid": "Grid",
    "Canvas": "Canvas",
}
"""The columns that fit a terminal of 80."""


@click.command()
@click.argument(
    "model", required=False, help="A preset, config file or folder, pipeline or Hub id to describe."
)
@click.option(
    "--set", "overrides", metavar="KEY=VALUE", multiple=True, help="Override a setting. Repeatable."
)
@click.option("--save", metavar="FILE.json", help="Save MODEL as a pipeline to edit.")
@click.option("--image", metavar="IMAGE", help="An image or its size.")
@click.option("--search", metavar="WORDS", default="", help="List only the presets that have these words.")
@takes_flag
@json_flag
def command(
    model: str | None,
    overrides: tuple[str, ...],
    save: str | None,
    image: str | None,
    search: str,
    takes: str | None,
    as_json: bool,
) -> None:
    """List the presets, what an image costs in each, or one model's settings and where they come from."""
    if model is not None and image is not None:
        raise InputError("--image compares all presets. For one model, use `geomviz crops IMAGE --model M`.")
    if model is not None and search:
        raise InputError("--search looks among all presets. Leave out either it or MODEL.")
    if model is None:
        if overrides or save:
            raise InputError("--set and --save need a MODEL. Name one, as in `geomviz models yolo`.")
        if not (names := presets_matching(search)):
            raise InputError(f"No preset matches {quoted(search)}. Try fewer words, or give its config.")
        if image is None:
            _list_presets(names, as_json)
        else:
            _list_costs(names, image, as_json)
        return
    with progress_bar():
        recipe = load_recipe(with_code({"model": model}, takes)["model"], **pairs(overrides))
        recipe = recipe if save is None else recipe.as_rules()
    if save is not None:
        save_recipe(recipe, save)
    _describe(recipe, as_json)


def _list_presets(names: list[str], as_json: bool) -> None:
    if as_json:
        print_json(strict_json({"models": [_about(name) for name in names]}))
        return
    for kind in get_args(Kind):
        if group := [name for name in names if PRESETS[name].kind == kind]:
            summaries = [PRESETS[name].summary for name in group]
            print_table(kind, {"Name": list(map(_marked, group)), "What it does": summaries}, len(group))
    _explain_mark(names)


def _marked(name: str) -> str:
    return name if PRESETS[name].checked else f"{name} *"


def _explain_mark(names: list[str]) -> None:
    if not all(PRESETS[name].checked for name in names):
        console().print("\n* Unconfirmed: not compared with the model's published config.", style="dim")


def _about(name: str) -> dict[str, object]:
    row = PRESETS[name]
    return {"name": name, **{key: getattr(row, key) for key in ("kind", "summary", "family", "checked")}}


def _list_costs(names: list[str], image: str, as_json: bool) -> None:
    size = as_photo(image).size
    chosen = {name: costs(size)[name] for name in names}
    if as_json:
        models = [_about(name) | vars(cost) for name, cost in chosen.items()]
        print_json(strict_json({"size": size, "models": models}))
        return
    table, rows = cost_table(size), [list(PRESETS).index(name) for name in names]
    columns = table.columns()
    narrow = {short: [columns[heading][row] for row in rows] for heading, short in _SHORT_HEADINGS.items()}
    title = f"{table.title}: % of resolution and picture kept, and of padding"
    print_table(title, narrow | {"Model": list(map(_marked, names))}, len(names))
    _explain_mark(names)
    for name, cost in chosen.items():
        if cost.refusal:
            console().print(printable(f"{name} refuses it. {cost.refusal}"))
        if cost.note:
            console().print(f"{name}: {cost.note}")


def _describe(recipe: Recipe, as_json: bool) -> None:
    findings = [finding.text for finding in recipe.findings]
    rules = [rule.name for rule in recipe.rules]
    if as_json:
        about = {"name": recipe.name, "family": recipe.family, "rules": rules, "findings": findings}
        print_json(strict_json({**about, "settings": recipe.settings, "origins": recipe.origins}))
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
