"""`geomviz diagnose tokens`."""

from typing import Annotated

import typer

from geomviz.cli import common
from geomviz.cli.printing import emit
from geomviz.features.diagnose.tokens import diagnose_tokens

_GOT = "The other count, or the error message that holds both."


def command(
    image: common.ImageArgument,
    model: common.ModelOption,
    got: Annotated[str, typer.Option("--got", metavar="N", help=_GOT)],
    overrides: common.SetOption = None,
    as_json: common.JsonOption = False,
    output: common.OutputOption = None,
) -> None:
    """Find the setting, grid or model that gives another count of image tokens."""
    report = diagnose_tokens(image, model=model, got=got, settings=common.pairs(overrides))
    emit(report, as_json, output)
