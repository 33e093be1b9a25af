"""`geomviz compare`."""

from typing import Annotated, Any

import typer

from geomviz.cli import common
from geomviz.cli.printing import emit
from geomviz.features.compare import compare
from geomviz.features.compare.sizes import SweepSettings

_A = "A preset (see `geomviz models`), a config file or folder, a saved pipeline, or a Hub id."
_B = "The model to compare it with. Without one, the map shows MODEL_A's own tokens, grid or padding."
_IMAGE = "An image file, a size such as 640x480, or example:coffee. Without one, every size in the range."
_SET = "Override a setting of model {}, by upstream's name. Repeatable."


@common.with_settings(SweepSettings)
def command(
    model_a: Annotated[str, typer.Argument(metavar="MODEL_A", help=_A)],
    model_b: Annotated[str | None, typer.Argument(metavar="[MODEL_B]", help=_B)] = None,
    image: Annotated[str | None, typer.Argument(metavar="[IMAGE]", help=_IMAGE)] = None,
    set_a: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help=_SET.format("A"))] = None,
    set_b: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help=_SET.format("B"))] = None,
    boxes: common.BoxesOption = None,
    names: common.NamesOption = None,
    read: common.ReadOption = None,
    as_json: common.JsonOption = False,
    output: common.OutputOption = None,
    **settings: Any,
) -> None:
    """Where two models' preprocessing differs, on one image or over all sizes."""
    overrides = {"set_a": common.pairs(set_a), "set_b": common.pairs(set_b)}
    report = compare(
        model_a, model_b, image, boxes=common.box_file(boxes, names, read), **overrides, **settings
    )
    emit(report, as_json, output)
