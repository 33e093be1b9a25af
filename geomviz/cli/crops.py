"""`geomviz crops`."""

from typing import Annotated, Any

import numpy as np
import typer

from geomviz.cli.common import (
    BoxesOption,
    ImageArgument,
    JsonOption,
    ModelOption,
    NamesOption,
    OutputOption,
    ReadOption,
    SetOption,
    box_file,
    pairs,
    with_settings,
)
from geomviz.cli.printing import console, emit, printable
from geomviz.core.files import writing
from geomviz.features.crops import crops
from geomviz.features.crops.analysis import CropsSettings
from geomviz.recipes.presets import DEFAULT_MODEL


@with_settings(CropsSettings)
def command(
    image: ImageArgument,
    model: ModelOption = DEFAULT_MODEL,
    overrides: SetOption = None,
    boxes: BoxesOption = None,
    names: NamesOption = None,
    read: ReadOption = None,
    tensor: Annotated[str | None, typer.Option(metavar="OUT.npy", help="Write the exact tensor.")] = None,
    as_json: JsonOption = False,
    output: OutputOption = None,
    **settings: Any,
) -> None:
    """What a model's preprocessing does to an image and its boxes."""
    report = crops(image, model, boxes=box_file(boxes, names, read), settings=pairs(overrides), **settings)
    if tensor is not None:
        with writing(tensor) as stream:
            np.save(stream, report.result.recipe.tensor(report.result.photo))
    emit(report, as_json, output)
    if not as_json and (jump := report.result.jump):
        console().print(printable(f"\n{jump.sentence()}\n`geomviz models --image IMAGE` compares models."))
