"""Compare: two models side by side, on one image or over all sizes."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, Literal, TypedDict, Unpack, overload

from geomviz.core.errors import InputError
from geomviz.core.limits import MAX_IMAGE_PIXELS
from geomviz.core.settings import Option
from geomviz.core.signature import FileIn, Pairs, feature
from geomviz.features.compare.figure import compare_scene
from geomviz.features.compare.image import Comparison, compare_on_image
from geomviz.features.compare.model_sweep import ModelSweep, sweep_model
from geomviz.features.compare.pair_sweep import PairSweep, sweep_pair
from geomviz.features.compare.size_map import model_sweep_scene, pair_sweep_scene
from geomviz.features.compare.sizes import SizeBounds, SizeRange
from geomviz.figures.report import Report
from geomviz.formats.inputs import BoxesLike, described, load_inputs
from geomviz.formats.models import ModelLike, load_recipe
from geomviz.pixels.decode import ImageLike

_side = partial(Option, low=1, high=MAX_IMAGE_PIXELS)
_Show = Literal["tokens", "grid", "padding"]


class _OnImage(TypedDict, total=False):
    set_a: Pairs
    set_b: Pairs
    boxes: BoxesLike
    names: FileIn
    read: Pairs


class _OverSizes(TypedDict, total=False):
    set_a: Pairs
    max_width: int | None
    max_height: int | None
    min_width: int
    min_height: int


@overload
def compare(
    model_a: ModelLike, model_b: ModelLike | None, image: ImageLike, **rest: Unpack[_OnImage]
) -> Report[Comparison]: ...
@overload
def compare(model_a: ModelLike, *, image: ImageLike, **rest: Unpack[_OnImage]) -> Report[Comparison]: ...
@overload
def compare(
    model_a: ModelLike, model_b: ModelLike, *, set_b: Pairs = None, **rest: Unpack[_OverSizes]
) -> Report[PairSweep]: ...
@overload
def compare(
    model_a: ModelLike, *, set_b: Mapping[str, Any], **rest: Unpack[_OverSizes]
) -> Report[PairSweep]: ...
@overload
def compare(
    model_a: ModelLike, *, show: _Show = "tokens", **rest: Unpack[_OverSizes]
) -> Report[ModelSweep]: ...
@feature
def compare(
    model_a: ModelLike,
    model_b: ModelLike | None = None,
    image: ImageLike | None = None,
    *,
    set_a: Pairs = None,
    set_b: Pairs = None,
    boxes: BoxesLike = None,
    names: FileIn = None,
    read: Pairs = None,
    max_width: Annotated[int | None, _side(step=256)] = None,
    max_height: Annotated[int | None, _side(step=256)] = None,
    show: _Show = "tokens",
    min_width: Annotated[int, _side(advanced=True)] = 1,
    min_height: Annotated[int, _side(advanced=True)] = 1,
) -> Report[Comparison | PairSweep | ModelSweep]:
    """Where two models' preprocessing differs, on one image or over all sizes.

    Args:
        model_a: A preset, a config file or folder, a saved pipeline, or a Hub id.
        model_b: The model to compare it with. Without one, the map shows A's own tokens, grid or padding.
        image: An image or its size. Without one, every size in the range.
        set_a: Overrides of A's settings, by their names in its config.
        set_b: The same for B. With no second model, B is A under these settings.
        boxes: Bounding boxes: a file in any known format, or rows of x1, y1, x2, y2 in pixels.
        names: A file of class names for the boxes.
        read: What the box file leaves open, such as form=xywh.
        max_width: The greatest width in the map. If not set: 2048, or 4096 where only larger photos differ.
        max_height: The greatest height in the map, likewise.
        show: What the map of one model shows.
        min_width: The least width in the map.
        min_height: The least height in the map.

    Example:
        >>> result = gv.compare("yolo-pt", "yolo", "1920x1080").result
        >>> result.same, result.differences[0].name
        (False, 'Padding')
    """
    bounds, boxes = SizeBounds(min_width, min_height, max_width, max_height), described(boxes, names, read)
    base = load_recipe(model_a)
    a = base.with_settings(**(set_a or {}))
    if image is None and boxes is not None:
        raise InputError("Boxes need the image that they lie on. Give an image or a size too.")
    if model_b is None and not set_b and image is not None:
        raise InputError("One image needs two models to compare. Give a second one, or use crops for one.")
    if model_b is None and not set_b:
        alone = sweep_model(a, SizeRange.of(bounds), show)
        return Report(alone, partial(model_sweep_scene, alone))
    b = load_recipe(base if model_b is None else model_b, **(set_b or {}))
    if image is None:
        swept = sweep_pair(a, b, bounds)
        return Report(swept, partial(pair_sweep_scene, swept))
    compared = compare_on_image(a, b, load_inputs(image, boxes, a))
    return Report(compared, partial(compare_scene, compared))
