"""Models on the command line that name code to run, and the flag that goes with them."""

from collections.abc import Mapping
from typing import Any

import click

from geomviz.core.errors import InputError
from geomviz.measuring import TAKES, names_code

takes_flag = click.option(
    "--takes",
    metavar="FORM",
    help=f"What the function of a py:FILE:NAME model is given. One of: {', '.join(TAKES)}. Default: pillow.",
)


def with_code(models: Mapping[str, Any], takes: str | None) -> dict[str, Any]:
    """The typed models, with a recipe in place of each that names code."""
    named = {key: text for key, text in models.items() if names_code(text)}
    if takes is not None and not any(text.startswith("py:") for text in named.values()):
        raise InputError("--takes is for a Python function. Name one as the model: py:FILE_OR_MODULE:NAME.")
    if not named:
        return dict(models)
    from geomviz.measuring.naming import code_named
    from geomviz.measuring.recipe import MeasuredRecipe

    recipes = {key: MeasuredRecipe.of_code(code_named(text, takes)) for key, text in named.items()}
    return {**models, **recipes}
