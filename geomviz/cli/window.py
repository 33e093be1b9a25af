"""`geomviz window`."""

from typing import Any

from geomviz.analysis.window.settings import WindowSettings
from geomviz.api.window import window
from geomviz.cli import common
from geomviz.cli.printing import emit


@common.with_settings(WindowSettings)
def command(
    image: common.ImageArgument,
    boxes: common.BoxesOption = None,
    names: common.NamesOption = None,
    read: common.ReadOption = None,
    as_json: common.JsonOption = False,
    output: common.OutputOption = None,
    **settings: Any,
) -> None:
    """Show what a sliding window reads, pads and leaves out: an ACL kernel's, or a convolution's."""
    report = window(image, boxes=common.box_file(boxes, names, read), **settings)
    emit(report, as_json, output)
