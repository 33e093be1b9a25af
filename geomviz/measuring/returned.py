"""Finds the tensor, and the token count, in whatever the user's code returned."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.errors import quoted
from geomviz.core.limits import MAX_TENSOR_BYTES
from geomviz.core.words import byte_size
from geomviz.measuring.failures import CodeError

_USUAL_KEYS = ("pixel_values", "image", "img")
_NO_PICTURE = ("mask", "ids", "original", "pooling")
_COUNT_KEYS = ("num_soft_tokens_per_image", "num_img_tokens", "num_image_tokens")
_GRID_KEYS = ("image_grid_thw", "image_grid_hw", "target_sizes", "spatial_shapes")
_LEAST_PICTURE = 3 * 28 * 28
_LEAST_RUN = 4
_DEEPEST = 6


@dataclass(frozen=True, eq=False)
class Returned:
    tensor: NDArray[Any]
    """In the shape that it was returned in. bfloat16 comes as float32."""
    dtype: str
    others: tuple[str, ...] = ()
    """The names of other arrays that are large enough to be pictures."""
    patches: tuple[int, ...] = ()
    """The number of patches in each view, if a grid among the outputs says."""
    tokens: tuple[int, str] | None = None
    """The count of image tokens, and the output that shows it."""
    merge: int | None = None
    drew: bool = False
    """Whether the call drew random numbers."""


def read_returned(
    value: object, name: str, where: str, image_token: int | None = None, merge: int | None = None
) -> Returned:
    """The tensor is the array under a usual key, or else the largest."""
    found = dict(_arrays(value, "", _DEEPEST))
    pictures = {key: array for key, (array, _) in found.items() if array.size and array.ndim}
    if len(pictures) > 1:
        pictures = {key: array for key, array in pictures.items() if not any(w in key for w in _NO_PICTURE)}
    if not pictures or (max(map(np.size, pictures.values())) < 3 and not hasattr(value, "mode")):
        what = "None" if value is None else f"{type(value).__name__} {quoted(value, 40)}"
        raise CodeError(
            f"{name} returned {what} {where}, which holds no tensor. "
            "Return an array, a torch tensor or a Pillow image, by itself or in a dict, list or tuple."
        )
    key = max(pictures, key=lambda key: (key.partition("[")[0] in _USUAL_KEYS, pictures[key].size))
    tensor, dtype = found[key]
    if tensor.nbytes > MAX_TENSOR_BYTES:
        raise CodeError(
            f"{name} returned {byte_size(tensor.nbytes)} {where}, "
            f"past the limit of {byte_size(MAX_TENSOR_BYTES)}. Use a smaller image."
        )
    others = tuple(
        f"{other} {list(array.shape)}"
        for other, array in pictures.items()
        if other != key and array.size >= _LEAST_PICTURE and array.ndim > 2
    )
    whole = {key: array for key, (array, _) in found.items() if array.dtype.kind in "iu" and array.size}
    grids = [whole[key] for key in _GRID_KEYS if key in whole and whole[key].ndim == 2]
    patches = tuple(map(math.prod, grids[0].tolist())) if grids else ()
    return Returned(tensor, dtype, others, patches, _tokens(whole, image_token), merge)


def _arrays(value: Any, key: str, depth: int) -> Iterator[tuple[str, tuple[NDArray[Any], str]]]:
    """Each array of numbers, with the name of its type. A list of arrays of one shape is one array."""
    if hasattr(value, "detach") and hasattr(value, "cpu"):
        dtype, plain = str(value.dtype).removeprefix("torch."), value.detach().cpu()
        yield key, ((plain.float() if dtype == "bfloat16" else plain).numpy(), dtype)
    elif hasattr(value, "__array__") or hasattr(value, "__array_interface__") or type(value) in (int, float):
        if (array := np.asarray(value)).dtype.kind in "iuf":
            yield key, (array, array.dtype.name)
    elif depth and isinstance(value, Mapping):
        for name, item in value.items():
            yield from _arrays(item, f"{key}.{name}" if key else str(name), depth - 1)
    elif depth and isinstance(value, list | tuple) and value:
        if all(type(item) in (int, float) for item in value):
            yield from _arrays(np.array(value), key, 0)
            return
        parts = [list(_arrays(item, f"{key}[{n}]", depth - 1)) for n, item in enumerate(value)]
        arrays = [part[0][1] for part in parts if len(part) == 1]
        if len(arrays) == len(parts) and len({(array.shape, dtype) for array, dtype in arrays}) == 1:
            yield key, (np.stack([array for array, _ in arrays]), arrays[0][1])
        else:
            yield from (one for part in parts for one in part)


def _tokens(outputs: Mapping[str, NDArray[Any]], image_token: int | None) -> tuple[int, str] | None:
    if (ids := outputs.get("input_ids")) is not None:
        attended = outputs.get("attention_mask", ids)
        ids = ids[attended != 0] if attended is not ids and attended.shape == ids.shape else ids.ravel()
        if (repeated := _most_repeated(ids)) is not None:  # Gemma 3 names its opening token as the image's
            image_token = repeated
        if count := int(np.count_nonzero(ids == image_token)):
            return count, f"the id {image_token} in input_ids"
    return next(((int(outputs[key].sum()), key) for key in _COUNT_KEYS if key in outputs), None)


def _most_repeated(ids: NDArray[Any]) -> int | None:
    """Only a placeholder stands many times in a row."""
    starts = np.flatnonzero(np.r_[True, ids[1:] != ids[:-1], True])
    runs = np.diff(starts)
    return int(ids[starts[runs.argmax()]]) if ids.size and runs.max() >= _LEAST_RUN else None
