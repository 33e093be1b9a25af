"""`geomviz pyramid`."""

from typing import Any

from geomviz.analysis.pyramid.settings import PyramidSettings
from geomviz.api.pyramid import pyramid
from geomviz.cli import common
from geomviz.cli.printing import emit


@common.with_settings(PyramidSettings)
def command(
    image: common.ImageArgument,
    boxes: common.BoxesOption = None,
    names: common.NamesOption = None,
    read: common.ReadOption = None,
    as_json: common.JsonOption = False,
    output: common.OutputOption = None,
    **settings: Any,
) -> None:
    """Show Arm Compute Library's image pyramid: level sizes, memory, and where boxes vanish."""
    report = pyramid(image, boxes=common.box_file(boxes, names, read), **settings)
    emit(report, as_json, output)
