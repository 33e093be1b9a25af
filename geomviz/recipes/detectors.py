"""What choosing a detector's input needs of a recipe: its head, and the same model at another size."""

import re
from collections.abc import Iterator
from typing import Any

from geomviz.geometry.heads import HEADS, HeadName
from geomviz.geometry.heads.head import COARSEST_BACKBONE_STRIDE
from geomviz.geometry.rules.draft import MAX_SIDE
from geomviz.recipes.recipe import Recipe

_NO_INPUT_SIZE = re.compile(
    r"stride|multiple|patch|divis|factor|tile|pinpoints|"
    r"grid|tokens|margin|pan.and.scan|split|slices|m.._image_size"
)
_MOST_CHANNELS = 4


def head_of(recipe: Recipe) -> HeadName | None:
    """A preprocessing config names no head, so only Ultralytics' models and some presets have one."""
    if recipe.base_family == "Ultralytics":
        return "yolo"
    return next((name for name in HEADS if name == recipe.preset), None)


def input_size(recipe: Recipe) -> int | None:
    """The length by which people name its input, such as YOLO's 640 or DETR's 800, if it has one."""
    first = next(iter(_lengths(recipe).values()), None)
    return min(_numbers(first), default=None)


def at_input_size(recipe: Recipe, side: int) -> dict[str, Any]:
    """The settings that make `input_size` this. The other lengths keep their proportion to it."""
    factor = side / (input_size(recipe) or side)

    def scaled(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: scaled(item) for key, item in value.items()}
        if isinstance(value, tuple):
            return (*_channels(value), *map(scaled, value[len(_channels(value)) :]))
        fits_levels = not (value % COARSEST_BACKBONE_STRIDE or side % COARSEST_BACKBONE_STRIDE)
        unit = COARSEST_BACKBONE_STRIDE if fits_levels else 1
        return max(round(value * factor / unit), 1) * unit

    return {key: scaled(value) for key, value in _lengths(recipe).items()}


def _lengths(recipe: Recipe) -> dict[str, Any]:
    """The settings that say how large the picture is at the model."""
    return {
        key: value
        for key, value in recipe.settings.items()
        if recipe.declared[key].high == MAX_SIDE and not _NO_INPUT_SIZE.search(key) and any(_numbers(value))
    }


def _channels(shape: tuple[Any, ...]) -> tuple[Any, ...]:
    """What stands before the sides in a shape such as timm's (3, 224, 224)."""
    return shape[:1] if len(shape) == 3 and shape[0] in range(_MOST_CHANNELS + 1) else ()


def _numbers(value: Any) -> Iterator[int]:
    if isinstance(value, dict | tuple):
        for item in value.values() if isinstance(value, dict) else value[len(_channels(value)) :]:
            yield from _numbers(item)
    elif type(value) is int:
        yield value
