"""`geomviz diagnose boxes`."""

from typing import Annotated, Any

import typer

from geomviz.cli import common
from geomviz.cli.printing import emit
from geomviz.features.diagnose.boxes import diagnose_boxes
from geomviz.features.diagnose.boxes.diagnosis import BoxDiagnosisSettings

_FILE = "A box file, a model's reply, or numbers such as '[[472, 592]]'."


@common.with_settings(BoxDiagnosisSettings)
def command(
    file: Annotated[str, typer.Argument(metavar="FILE", help=_FILE)],
    image: Annotated[str, typer.Option("--image", metavar="IMAGE", help="The image, or its size as WxH.")],
    model: common.OptionalModel = None,
    overrides: common.SetOption = None,
    names: common.NamesOption = None,
    read: common.ReadOption = None,
    as_json: common.JsonOption = False,
    output: common.OutputOption = None,
    **options: Any,
) -> None:
    """Find the order, form, units and frame that put misplaced boxes or points right."""
    settings, choices = common.pairs(overrides), common.pairs(read)
    report = diagnose_boxes(
        file, image=image, model=model, settings=settings, names=names, read=choices, **options
    )
    emit(report, as_json, output)
    if not as_json and (best := report.result.readings[0]).fits:
        print(f"\n# The fix for reading 1\n{best.fix}", end="")
