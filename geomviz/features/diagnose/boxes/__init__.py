"""Why boxes are off: `layouts` and `causes` say what may be wrong, `solve` fits them, and `fix` proves it."""

from functools import partial
from typing import Annotated

from geomviz.core.settings import Option
from geomviz.core.signature import FileIn, Pairs, feature
from geomviz.features.diagnose.boxes.diagnosis import BoxDiagnosis, diagnose
from geomviz.features.diagnose.boxes.figure import diagnose_boxes_scene
from geomviz.features.diagnose.boxes.truth import TruthLike, case_of
from geomviz.figures.report import Report
from geomviz.formats.boxes.written import raw_numbers
from geomviz.formats.inputs import BoxesLike, as_box_file, described, model_of
from geomviz.formats.models import ModelLike, optional_recipe
from geomviz.pixels.decode import ImageLike, as_photo


@feature
def diagnose_boxes(
    file: BoxesLike,
    *,
    image: ImageLike | None = None,
    model: ModelLike | None = None,
    settings: Pairs = None,
    names: FileIn = None,
    read: Pairs = None,
    truth: TruthLike = None,
    truth_read: Pairs = None,
    box: Annotated[int, Option(low=1, advanced=True)] = 1,
    top: Annotated[int, Option(low=1, high=24, label="Readings", advanced=True)] = 6,
) -> Report[BoxDiagnosis]:
    """Find the order, form, scale, offset and flip that put misplaced boxes or points right.

    Args:
        file: The numbers as you got them: a box file, a model's reply, or rows such as [[472, 592]].
        image: The image that they belong on, or its size as 640x480. A truth file may give the sizes.
        model: The model that gave them, if you know it.
        settings: Overrides of the model's settings, by their names in its config.
        names: A file of class names for the boxes.
        read: What the box file leaves open, such as form=xywh.
        truth: Roughly where the first box belongs, in the image's pixels: x1,y1,x2,y2, or a point x,y.
            Or a box file with some or all of the right boxes, in any order, on one image or many.
        truth_read: What the truth's file leaves open, as for `read`.
        box: Which box a rough ground truth belongs to, counted from 1.
        top: How many readings to list.

    Example:
        >>> report = gv.diagnose_boxes([[300, 570, 900, 1020]], image="1920x1080", truth=(290, 160, 910, 590))
        >>> report.result.readings[0].boxes.xyxy.round().tolist()  # a letterbox's padding was left in
        [[300.0, 150.0, 900.0, 600.0]]
    """
    photo = None if image is None else as_photo(image)
    recipe, given = (
        optional_recipe(model_of(file, model), settings),
        as_box_file(described(file, names, read)),
    )
    raw = raw_numbers(given)
    result = diagnose(given, raw, case_of(raw, given.reading, photo, truth, truth_read), recipe, box, top)
    return Report(result, partial(diagnose_boxes_scene, result))
