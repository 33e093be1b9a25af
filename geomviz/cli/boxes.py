"""`geomviz boxes`."""

from typing import Annotated, Any

import typer

from geomviz.cli.common import (
    ImageOption,
    JsonOption,
    NamesOption,
    OutputOption,
    ReadOption,
    SetOption,
    box_file,
    pairs,
    with_settings,
)
from geomviz.cli.printing import emit
from geomviz.core.errors import InputError
from geomviz.features.boxes import boxes, save_boxes
from geomviz.features.boxes.analysis import BoxesSettings
from geomviz.formats.models import load_recipe

_WHERE = "a .json (COCO), .txt (YOLO), .xml (VOC) or .csv file, a .zip, or a new folder"


@with_settings(BoxesSettings)
def command(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A box file in any known format, or a JSON list.")
    ],
    image: ImageOption = None,
    model: Annotated[
        str | None, typer.Option("--model", "-m", metavar="MODEL", help="The model whose output FILE is.")
    ] = None,
    overrides: SetOption = None,
    names: NamesOption = None,
    read: ReadOption = None,
    save: Annotated[
        str | None, typer.Option(metavar="PATH", help=f"Write the boxes as read to {_WHERE}.")
    ] = None,
    save_clipped: Annotated[
        str | None, typer.Option(metavar="PATH", help="The same, after clipping.")
    ] = None,
    format: Annotated[
        str | None, typer.Option("--format", metavar="NAME", help="What to write: coco, yolo, voc or csv.")
    ] = None,
    to_model: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Write in the pixels of this model's input.")
    ] = None,
    as_json: JsonOption = False,
    output: OutputOption = None,
    **settings: Any,
) -> None:
    """Clip boxes to their images as Paddle and torchvision do, and convert box files."""
    if (format or to_model) and save is None and save_clipped is None:
        raise InputError("--format and --to-model say how to write boxes. Add --save or --save-clipped.")
    changes = pairs(overrides)
    target = None if to_model is None else load_recipe(to_model, **changes)
    own_changes = None if target and model is None else changes
    report = boxes(box_file(file, names, read), image=image, model=model, settings=own_changes, **settings)
    for path, annotations in ((save, report.result.given), (save_clipped, report.result.clipped)):
        if path is not None:
            save_boxes(annotations, path, format=format, to_model=target)
    emit(report, as_json, output)
