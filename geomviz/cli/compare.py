"""`geomviz compare`."""

from typing import Annotated, Any

import typer

from geomviz.analysis.compare.sizes import SweepSettings
from geomviz.api.compare import compare
from geomviz.cli.common import (
    BoxesOption,
    JsonOption,
    NamesOption,
    OutputOption,
    ReadOption,
    box_file,
    pairs,
    with_settings,
)
from geomviz.cli.printing import emit

_A = "A preset (see `geomviz models`), a config file or folder, a saved pipeline, or a Hub id."
_B = "The model to compare it with. Without one, the map shows MODEL_A's own tokens, grid or padding."
_IMAGE = "An image file, a size such as 640x480, or example:coffee. Without one, every size in the range."
_SET = "Override a setting of model {}, by upstream's name. Repeatable."


@with_settings(SweepSettings)
def command(
    model_a: Annotated[str, typer.Argument(metavar="MODEL_A", help=_A)],
    model_b: Annotated[str | None, typer.Argument(metavar="[MODEL_B]", help=_B)] = None,
    image: Annotated[str | None, typer.Argument(metavar="[IMAGE]", help=_IMAGE)] = None,
    set_a: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help=_SET.format("A"))] = None,
    set_b: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help=_SET.format("B"))] = None,
    boxes: BoxesOption = None,
    names: NamesOption = None,
    read: ReadOption = None,
    as_json: JsonOption = False,
    output: OutputOption = None,
    **settings: Any,
) -> None:
    """Where two models' preprocessing differs, on one image or over all sizes."""
    report = compare(
        model_a,
        model_b,
        image,
        boxes=box_file(boxes, names, read),
        set_a=pairs(set_a),
        set_b=pairs(set_b),
        **settings,
    )
    emit(report, as_json, output)
