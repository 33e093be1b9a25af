"""Why boxes are off: `frames` lists the choices, `likelihood` weighs them, and `diagnosis` words the best."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

from geomviz.core.settings import Option, point_or_box
from geomviz.core.signature import FileIn, Pairs, feature
from geomviz.features.diagnose.boxes.diagnosis import BoxDiagnosis, diagnose
from geomviz.features.diagnose.boxes.figure import diagnose_boxes_scene
from geomviz.figures.report import Report
from geomviz.formats.inputs import BoxesLike, described, load_raw, model_of
from geomviz.formats.models import ModelLike, optional_recipe
from geomviz.pixels.decode import ImageLike, as_photo


@feature
def diagnose_boxes(
    file: BoxesLike,
    *,
    image: ImageLike,
    model: ModelLike | None = None,
    settings: Pairs = None,
    names: FileIn = None,
    read: Pairs = None,
    truth: Annotated[Sequence[float] | None, Option(label="Ground truth", check=point_or_box)] = None,
    box: Annotated[int, Option(low=1, advanced=True)] = 1,
    top: Annotated[int, Option(low=1, high=24, label="Readings", advanced=True)] = 6,
) -> Report[BoxDiagnosis]:
    """Find the order, form, units and frame that put misplaced boxes or points right.

    Args:
        file: The numbers as you got them: a box file, a model's reply, or rows such as [[472, 592]].
        image: The image that they belong on, or its size as 640x480.
        model: The model that gave them, if you know it.
        settings: Overrides of the model's settings, by their names in its config.
        names: A file of class names for the boxes.
        read: What the box file leaves open, such as form=xywh.
        truth: Roughly where the first box belongs, in the image's pixels: x1,y1,x2,y2, or a point x,y.
        box: Which box the ground truth belongs to, counted from 1.
        top: How many readings to list.

    Example:
        >>> report = gv.diagnose_boxes([[300, 570, 900, 1020]], image="1920x1080", truth=(290, 160, 910, 590))
        >>> report.result.readings[0].boxes.xyxy.round().tolist()  # a letterbox's padding was left in
        [[300.0, 150.0, 900.0, 600.0]]
    """
    photo, recipe = as_photo(image), optional_recipe(model_of(file, model), settings)
    result = diagnose(load_raw(described(file, names, read), photo), photo, recipe, truth, box, top)
    return Report(result, partial(diagnose_boxes_scene, result))
