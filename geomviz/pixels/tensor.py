"""The tensor: each view normalised straight into its place in upstream's order."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.geometry.plan import Plan
from geomviz.geometry.views import pass_plans, passes, tile_rectangles, view_sizes
from geomviz.pixels.interpolate import side_by_side
from geomviz.pixels.output import Output
from geomviz.pixels.passes import joined
from geomviz.pixels.photo import Photo
from geomviz.pixels.run import Pixels, Run

_BAND_PIXELS = 2**17


def tensor(photo: Photo, plan: Plan, output: Output) -> NDArray[Any]:
    output.check_limits(plan)
    if plan.slicing:
        return joined([tensor(photo, one, output) for one in pass_plans(plan)])
    plan = output.held(plan)
    sizes, levels = view_sizes(plan), output.normalised(np.arange(256)[:, None])
    result = np.zeros(output.shape(sizes), dtype=levels.dtype)
    views, places = Run(photo, plan).views(), _places(result, sizes, output)
    table = np.ascontiguousarray(levels.T)
    order = (2, 1, 0) if output.channel_order == "BGR" else (0, 1, 2)

    def fill(job: tuple[int, int, int]) -> None:
        index, start, end = job
        place = places[index][:, :, start:end]
        rows = math.prod(place.shape[3:5])
        for stored, channel in enumerate(order):
            values = _values(views[index], channel, start * rows, end * rows, table, output)
            place[stored] = values.reshape(place.shape[2:])

    side_by_side(fill, [(n, *band) for n, place in enumerate(places) for band in _bands(place)])
    _zero_the_padding(plan, places)
    return result


def unpacked(packed: NDArray[Any], sizes: Sequence[tuple[int, int]], output: Output) -> list[NDArray[Any]]:
    """The way back: each view of a tensor as rows, columns and planes. Of copies in time, the first."""
    places = zip(_places(packed, sizes, output), sizes, strict=True)
    return [place[:, 0].reshape(3, h, w).transpose(1, 2, 0) for place, (w, h) in places]


def views_in(packed: NDArray[Any], plan: Plan, output: Output) -> list[NDArray[Any]] | None:
    """`unpacked`, for a plan's tensor in any shape. None if it has not the length for that."""
    sizes = [view_sizes(one) for one, times in passes(plan) for _ in range(times)]
    ends = np.cumsum([math.prod(output.shape(own)) for own in sizes])
    if ends[-1] != packed.size:
        return None
    parts = zip(np.split(packed.reshape(-1), ends[:-1]), sizes, strict=True)
    return [view for part, own in parts for view in unpacked(part.reshape(output.shape(own)), own, output)]


def _places(result: NDArray[Any], sizes: Sequence[tuple[int, int]], output: Output) -> list[NDArray[Any]]:
    """For each view, its part of `result`, with the axes: channel, time, then three for y and three for x.

    The three are block, patch in the block and pixel in the patch. Without patches, a block is one pixel.
    """
    patch, merge = output.patch, output.merge
    places, start = [], 0
    for index, (w, h) in enumerate(sizes):
        end = start + w * h // patch**2
        if output.packing == "merged-patches":
            axes = (h // patch // merge, w // patch // merge, merge, merge, 3, output.frames, patch, patch)
            places.append(result[start:end].reshape(axes).transpose(4, 5, 0, 2, 6, 1, 3, 7))
        elif output.packing == "patches":
            axes = (h // patch, w // patch, 1, 1, 1, patch, patch, 3)
            places.append(result[index, : end - start].reshape(axes).transpose(7, 4, 0, 2, 5, 1, 3, 6))
        elif output.packing == "patch-strip":
            axes = (3, 1, patch, h // patch, 1, w // patch, 1, patch)
            places.append(
                result[0, ..., start * patch : end * patch].reshape(axes).transpose(0, 1, 3, 4, 2, 5, 6, 7)
            )
        else:
            view = result.reshape(-1, *result.shape[-3:])[index]
            view = view.transpose(2, 0, 1) if output.packing.endswith("C") else view
            places.append(view[:, None, :h, None, None, None, None, :w])
        start = end
    return places


def _bands(place: NDArray[Any]) -> list[tuple[int, int]]:
    """Ranges of block rows, each small enough to stay in the cache."""
    blocks, step = place.shape[2], max(_BAND_PIXELS // math.prod(place.shape[3:]), 1)
    return [(start, min(start + step, blocks)) for start in range(0, blocks, step)]


def _values(
    view: Pixels, channel: int, top: int, bottom: int, table: NDArray[Any], output: Output
) -> NDArray[Any]:
    if isinstance(view, np.ndarray):
        return output.normalised(view[top:bottom, :, channel, None])[..., channel]
    levels = view.crop((0, top, view.width, bottom)).tobytes("raw", "RGB"[channel])
    return table[channel, :].take(np.frombuffer(levels, dtype=np.uint8), mode="wrap")


def _zero_the_padding(plan: Plan, places: Sequence[NDArray[Any]]) -> None:
    """Padding added after normalising is 0.0, which no 8-bit colour gives exactly."""
    pads = [stage for stage in plan.canvas.lineage() if stage.pads_with_zero]
    if not pads or not pads[0].parent:
        return
    to_canvas = plan.mapping(pads[0].parent).inverse().then(plan.mapping())
    picture = to_canvas.boxes([0, 0, *pads[0].parent.size.at(0)])[0].round()
    for place, tile in zip(places, plan.in_order([*tile_rectangles(plan)], lambda _: None), strict=True):
        if tile is None:
            continue
        left, top, right, bottom = picture - tile[[0, 1, 0, 1]]
        y, x = np.arange(math.prod(place.shape[2:5])), np.arange(math.prod(place.shape[5:]))
        place[:, :, ((y < top) | (y >= bottom)).reshape(place.shape[2:5])] = 0
        place[..., ((x < left) | (x >= right)).reshape(place.shape[5:])] = 0
