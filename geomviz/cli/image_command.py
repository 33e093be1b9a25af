"""The shape of a command that takes an image, its boxes and one group of settings."""

from collections.abc import Callable
from typing import Any

from geomviz.cli import common
from geomviz.cli.printing import emit
from geomviz.core.settings import Settings
from geomviz.figures.report import Report


def image_command(call: Callable[..., Report[Any]], group: type[Settings], help: str) -> Callable[..., None]:
    def command(
        image: common.ImageArgument,
        boxes: common.BoxesOption = None,
        names: common.NamesOption = None,
        read: common.ReadOption = None,
        as_json: common.JsonOption = False,
        output: common.OutputOption = None,
        **settings: Any,
    ) -> None:
        emit(call(image, boxes=common.box_file(boxes, names, read), **settings), as_json, output)

    command.__doc__ = help
    return common.with_settings(group)(command)
