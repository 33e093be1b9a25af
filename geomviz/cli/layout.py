"""`geomviz layout`."""

from typing import Annotated, Any

import typer

from geomviz.cli import common
from geomviz.cli.printing import emit
from geomviz.features.layout import layout
from geomviz.features.layout.analysis import LayoutSettings

_SHAPE = "N,C,H,W such as 1,3,224,224, or an RKNN attribute line."


@common.with_settings(LayoutSettings)
def command(
    shape: Annotated[str, typer.Argument(metavar="SHAPE", help=_SHAPE)],
    image: common.ImageOption = None,
    as_json: common.JsonOption = False,
    output: common.OutputOption = None,
    **options: Any,
) -> None:
    """Trace an element through NCHW and NHWC, and see a photo read in the wrong layout or stride."""
    emit(layout(shape, image=image, **options), as_json, output)
