"""Pyramid: a detector's feature levels, or the levels that Arm Compute Library builds from an image."""

from functools import partial
from typing import Annotated, Literal, TypedDict, Unpack, overload

from geomviz.core.errors import InputError, spelt
from geomviz.core.limits import MAX_PYRAMID_LEVELS
from geomviz.core.settings import Option
from geomviz.core.signature import FileIn, Pairs, feature
from geomviz.features.pyramid.analysis import analyse_pyramid
from geomviz.features.pyramid.detection.analysis import analyse_levels
from geomviz.features.pyramid.detection.figure import levels_scene
from geomviz.features.pyramid.detection.result import FeaturePyramid
from geomviz.features.pyramid.figure import pyramid_scene
from geomviz.features.pyramid.result import Border, LevelView, PyramidResult, PyramidSettings, Scale, not_zero
from geomviz.figures.report import Report
from geomviz.formats.inputs import BoxesLike, described, load_inputs
from geomviz.formats.models import ModelLike, optional_recipe
from geomviz.geometry.buffer import Format
from geomviz.geometry.heads import HeadName
from geomviz.geometry.rules.draft import MAX_SIDE
from geomviz.pixels.decode import ImageLike
from geomviz.recipes.slices import short_way

_acl = partial(Option, mode="image")


class _Either(TypedDict, total=False):
    boxes: BoxesLike
    names: FileIn
    read: Pairs


class _Features(_Either, total=False):
    mode: Literal["features"]
    model: ModelLike
    head: HeadName | None
    box: int | None
    slice: int | None
    overlap: float | None
    settings: Pairs


class _Image(_Either, total=False):
    mode: Literal["image"]
    levels: int
    scale: Scale
    view: LevelView
    same_size: bool
    format: Format
    auto_padding: bool
    border: Border
    border_value: int
    min_side: float
    downscale: float | None


@overload
def pyramid(image: ImageLike, **acl: Unpack[_Image]) -> Report[PyramidResult]: ...
@overload
def pyramid(image: ImageLike, **detector: Unpack[_Features]) -> Report[FeaturePyramid]: ...
@feature
def pyramid(
    image: ImageLike,
    *,
    model: ModelLike | None = None,
    boxes: BoxesLike = None,
    names: FileIn = None,
    read: Pairs = None,
    mode: Literal["features", "image"] | None = None,
    head: Annotated[HeadName | None, Option(mode="features")] = None,
    box: Annotated[int | None, Option(mode="features", low=1)] = None,
    slice: Annotated[int | None, Option(mode="features", low=1, high=MAX_SIDE)] = None,
    overlap: Annotated[float | None, Option(mode="features", low=0, high=1)] = None,
    levels: Annotated[int, _acl(low=1, high=MAX_PYRAMID_LEVELS)] = 5,
    scale: Annotated[Scale, _acl(low=0, high=16, check=not_zero)] = "half",
    view: Annotated[LevelView, _acl()] = "filtered",
    same_size: Annotated[bool, _acl(advanced=True)] = False,
    format: Annotated[Format, _acl(advanced=True)] = "U8",
    auto_padding: Annotated[bool, _acl(advanced=True)] = True,
    border: Annotated[Border, _acl(advanced=True)] = "replicate",
    border_value: Annotated[int, _acl(low=0, high=255, advanced=True)] = 0,
    min_side: Annotated[float, _acl(low=0.01, high=4096, advanced=True)] = 1.0,
    downscale: Annotated[float | None, _acl(low=1, high=4096, advanced=True)] = None,
    settings: Pairs = None,
) -> Report[FeaturePyramid | PyramidResult]:
    """The levels of a detector that answer for each box; or, with no model, Arm Compute Library's pyramid.

    Args:
        image: An image file, a size such as 640x480, or a bundled photo such as example:coffee. From Python,
            also a Pillow image or an array.
        model: A detector: a preset, a config file or folder, a saved pipeline, or a Hub id.
        boxes: Bounding boxes: a file in any known format, or rows of x1, y1, x2, y2 in pixels.
        names: A file of class names for the boxes.
        read: What the box file leaves open, such as form=xywh.
        mode: A detector's feature pyramid, or ACL's image pyramid. By default, the first if there is a model.
        head: Whose rules give boxes to levels. By default the model's own, where that is known.
        box: The box whose cells or anchors are shown, from 1. By default the one in most trouble.
        slice: Run the model on square slices of this side, as SAHI cuts them. Short for slices.side.
        overlap: The share of a slice's side that the next one repeats; by default 0.2.
        levels: How many levels, level 0 included.
        scale: From one level to the next: half, orb (2^-1/4) or any number.
        view: Draw the blurred levels, pixels dropped without the blur, or the detail that each step loses.
        same_size: Enlarge every level to the size of level 0.
        format: ACL's element format, which sets strides and bytes.
        auto_padding: Pad each level as init_auto_padding does.
        border: What the blur reads outside the image, at half scale.
        border_value: The value of a constant border.
        min_side: A box has vanished once a side is under this many pixels.
        downscale: scikit-image's downscale and the ORB detector's scaleFactor, if not 1 / scale.
        settings: Overrides of the model's settings, by their names in its config.

    Example:
        >>> gv.pyramid("153x96", levels=3).result.sizes
        [(153, 96), (77, 48), (39, 24)]
        >>> gv.pyramid("640x640", model="fcos", boxes=[[100, 100, 300, 260]]).result.strides_of(0)
        [32]
    """
    if mode == "image" and model is not None:
        raise InputError(
            f"ACL's image pyramid takes no model. Leave out {spelt('model')}, or ACL's settings."
        )
    recipe = optional_recipe(model if mode != "features" or model is not None else head or "yolo", settings)
    if recipe:
        recipe = recipe.with_settings(**short_way(recipe.slices, slice, overlap))
        found = analyse_levels(load_inputs(image, described(boxes, names, read), recipe), recipe, head, box)
        return Report(found, partial(levels_scene, found))
    inputs = load_inputs(image, described(boxes, names, read))
    chosen = PyramidSettings(
        levels, scale, view, same_size, format, auto_padding, border, border_value, min_side, downscale
    )
    result = analyse_pyramid(inputs, chosen)
    return Report(result, partial(pyramid_scene, result))
