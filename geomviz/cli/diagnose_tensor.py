"""`geomviz diagnose tensor`."""

from typing import Annotated, Any

import typer

from geomviz.cli import common
from geomviz.cli.printing import emit
from geomviz.features.diagnose.tensor import diagnose_tensor
from geomviz.features.diagnose.tensor.hints import TensorSettings


@common.with_settings(TensorSettings)
def command(
    dump: Annotated[str, typer.Argument(metavar="DUMP", help="A .npy file, or bytes with no header.")],
    image: common.ImageOption = None,
    model: common.OptionalModel = None,
    overrides: common.SetOption = None,
    as_json: common.JsonOption = False,
    output: common.OutputOption = None,
    **options: Any,
) -> None:
    """Find the type, layout, size and stride of a tensor dump, and what was done to its image."""
    report = diagnose_tensor(dump, image=image, model=model, settings=common.pairs(overrides), **options)
    emit(report, as_json, output)
