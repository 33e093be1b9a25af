"""A dump as it arrives, as each reading shows it, and beside its source."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.words import number, size_text
from geomviz.features.diagnose.tensor import wording
from geomviz.features.diagnose.tensor.diagnosis import TensorDiagnosis
from geomviz.features.diagnose.tensor.encoding import as_rgb
from geomviz.features.diagnose.tensor.readings import TensorReading, sample_step, sampled
from geomviz.features.diagnose.tensor.storage.search import Storage, declared_storage
from geomviz.figures import ramps, theme
from geomviz.figures.marks import frame_of, photo_marks
from geomviz.figures.scene import Mark, Panel, Picture, Raster, Rects, Scene
from geomviz.formats.dumps import Dump
from geomviz.geometry.layout import Layout, Shape

if TYPE_CHECKING:
    from PIL.Image import Image


def diagnose_tensor_scene(result: TensorDiagnosis) -> Scene:
    if not result.readings:
        side = int(result.dump.data.size**0.5)
        square = Storage(Layout("NCHW", Shape(1, 1, side, side)), np.dtype(np.uint8))
        panel = _panel("No reading fits", "the bytes as grey levels", result.dump, TensorReading(square))
        return Scene([[panel]])
    comparison = result.comparison
    large = [*_at_face_value(result), _reading_panel(result, 0), *_error_map(result)]
    small = [*_source(result), *_right_tensor(result)]
    small += [_reading_panel(result, index) for index in range(1, len(result.readings))]
    key = ramps.ERROR_KEY if comparison and comparison.error is not None else {}
    if len(small) <= 1:
        return Scene([[*large, *(replace(panel, weight=0.5) for panel in small)]], result.dump.name, key=key)
    return Scene([large, small], result.dump.name, heights=(1.8, 1), key=key)


def _at_face_value(result: TensorDiagnosis) -> list[Panel]:
    """What code sees that trusts the declared shape, packed rows and RGB, if something is amiss."""
    best = result.readings[0]
    if not wording.causes(best, result.hints):
        return []
    storage = declared_storage(result.dump.data.size, result.hints)
    if storage is None or storage.layout.shape.channels < best.storage.layout.shape.channels:
        storage = replace(best.storage, layout=replace(best.storage.layout, row_padding=0))
    storage = replace(storage, dtype=storage.dtype.newbyteorder("="), wrap=None)
    subtitle = wording.storage_words(storage)
    return [_panel("Taken at face value", subtitle, result.dump, TensorReading(storage))]


def _reading_panel(result: TensorDiagnosis, index: int) -> Panel:
    reading = result.readings[index]
    storage, match = reading.storage, reading.match
    title = f"Reading {index + 1}" + (f": {match.encoding.order}, {match.placement.fit}" if match else "")
    stride = f", stride {storage.layout.row_stride:,}" * bool(storage.layout.row_padding)
    panel = _panel(title, wording.storage_words(storage) + stride, result.dump, reading)
    return panel if storage == result.readings[0].storage else replace(panel, pick=str(index))


def _source(result: TensorDiagnosis) -> list[Panel]:
    photo, match = result.photo, result.readings[0].match
    if photo is None:
        return []
    marks = photo_marks(photo)
    if match and (match.placement.fit, match.placement.turn) == ("crop", "upright"):
        marks.append(Rects(match.placement.kept, theme.BOX, "Kept by the crop"))
    return [Panel("Source", frame_of(photo.size), marks, size_text(photo.size))]


def _right_tensor(result: TensorDiagnosis) -> list[Panel]:
    if result.comparison is None:
        return []
    reference, view = result.comparison.reference, result.comparison.view
    picture = reference.pictures[view]
    size, which = (picture.shape[1], len(picture)), f", view {view + 1}" * (len(reference.pictures) > 1)
    subtitle = f"{reference.recipe.name}, {size_text(size)}{which}"
    key = (result.photo and result.photo.key, reference.recipe.key, view)
    marks = _picture(key, size, 1, lambda: reference.encoding.rgb(picture))
    return [Panel("The right tensor", frame_of(size), marks, subtitle)]


def _error_map(result: TensorDiagnosis) -> list[Panel]:
    if result.comparison is None or (error := result.comparison.error) is None:
        return []
    best, reference = result.readings[0], result.comparison.reference
    key = (result.dump.key, result.photo and result.photo.key, reference.recipe.key, result.code(best))
    size = error.shape[1], len(error)
    marks = _picture(key, size, 1, lambda: ramps.error_colours(error))
    subtitle = f"up to {number(error.max(), 1)} levels of 255"
    return [Panel("Error against the right tensor", frame_of(size), marks, subtitle)]


def _panel(title: str, subtitle: str, dump: Dump, reading: TensorReading) -> Panel:
    layout = reading.storage.layout
    _, _, height, width = layout.shape
    key = (dump.key, layout.row_stride, reading.storage.wrap, wording.description(reading))
    marks = _picture(key, (width, height), sample_step(layout), lambda: _colours(dump, reading))
    end = min(width + layout.row_padding / layout.strides["w"], 3 * width)
    marks += [Rects((width, 0, end, height), theme.PADDING, "Row padding")] * bool(layout.row_padding)
    return Panel(title, frame_of((end, height)), marks, subtitle)


def _picture(key: Hashable, size: tuple[int, int], step: int, rgb: Callable[[], NDArray[Any]]) -> list[Mark]:
    """`rgb` gives every `step`-th row and column, from 0 to 255."""

    def render() -> "Image":
        from PIL import Image

        return Image.fromarray(rgb().round().clip(0, 255).astype(np.uint8))

    raster = Raster(key, (-(-size[0] // step), -(-size[1] // step)), render)
    return [Picture(raster, frame_of(size)), Rects(frame_of(size), theme.FRAME)]


def _colours(dump: Dump, reading: TensorReading) -> NDArray[Any]:
    """RGB from 0 to 255: by the encoding if it is known, or else by stretching the values to that range."""
    values, dtype = sampled(reading.storage, dump.data).values, reading.storage.dtype
    if reading.encoding:
        return reading.encoding.rgb(values)
    if dtype != np.uint8:
        low, high = np.percentile(values[::3, ::3], [0.1, 99.9])
        values = (values - low) * (255 / max(high - low, 1e-12))
    return as_rgb(values, "YUV" if reading.storage.layout.is_yuv else "RGB"[: values.shape[2]])
