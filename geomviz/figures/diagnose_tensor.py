"""A dump as it arrives, as each reading shows it, and beside its source."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from geomviz.analysis.diagnose.tensor import wording
from geomviz.analysis.diagnose.tensor.coding import as_rgb
from geomviz.analysis.diagnose.tensor.diagnosis import TensorDiagnosis
from geomviz.analysis.diagnose.tensor.differences import Comparison
from geomviz.analysis.diagnose.tensor.readings import Reading, sampled
from geomviz.analysis.diagnose.tensor.storage import Storage, declared_storage
from geomviz.core.words import size_text
from geomviz.figures import theme
from geomviz.figures.marks import frame_of, photo_marks
from geomviz.figures.scene import Panel, Picture, Raster, Rects, Scene
from geomviz.formats.dumps import Dump
from geomviz.geometry.layout import Layout, Shape

if TYPE_CHECKING:
    from PIL.Image import Image

_LEAST_FULL_SCALE = 32.0
"""So that a little noise is not drawn as brightly as a fault."""


def diagnose_tensor_scene(result: TensorDiagnosis) -> Scene:
    if not result.readings:
        side = int(result.dump.data.size**0.5)
        square = Storage(Layout("NCHW", Shape(1, 1, side, side)), np.dtype(np.uint8), 0)
        return Scene([[_panel("No reading fits", "the bytes as grey levels", result.dump, Reading(square))]])
    first = [*_as_it_arrives(result), _reading_panel(result, 0), *_source(result)]
    others = [replace(_reading_panel(result, n), pick=str(n)) for n in range(1, len(result.readings))]
    if result.comparison:
        return Scene([first, _comparison(result, result.comparison)], result.dump.name)
    return Scene([first, others], result.dump.name, (1.8, 1)) if others else Scene([first], result.dump.name)


def _as_it_arrives(result: TensorDiagnosis) -> list[Panel]:
    """What code that trusts the declared shape, packed rows and RGB sees, if that is another picture."""
    best = result.readings[0]
    storage = declared_storage(result.dump.data.size, result.hints)
    if storage is None or storage.layout.shape.channels < best.storage.layout.shape.channels:
        storage = replace(best.storage, layout=replace(best.storage.layout, row_padding=0))
    if not wording.causes(best, result.hints):
        return []
    return [_panel("Taken at face value", wording.storage_words(storage), result.dump, Reading(storage))]


def _reading_panel(result: TensorDiagnosis, index: int) -> Panel:
    reading = result.readings[index]
    storage, match = reading.storage, reading.match
    title = f"Reading {index + 1}" + (f": {match.coding.order}, {match.placement.fit}" if match else "")
    stride = f", stride {storage.layout.row_stride:,}" * bool(storage.layout.row_padding)
    return _panel(title, wording.storage_words(storage) + stride, result.dump, reading)


def _source(result: TensorDiagnosis) -> list[Panel]:
    photo, match = result.photo, result.readings[0].match
    if photo is None:
        return []
    cropped = match and match.placement.fit == "crop"
    kept = [Rects(match.placement.kept, theme.BOX, "Kept by the crop")] if match and cropped else []
    return [Panel("Source", frame_of(photo.size), [*photo_marks(photo), *kept], size_text(photo.size))]


def _comparison(result: TensorDiagnosis, comparison: Comparison) -> list[Panel]:
    reference, error, view = comparison.reference, comparison.error, comparison.view
    name, size = reference.recipe.name, reference.size
    subtitle = f"{name}, {size_text(size)}" + f", view {view + 1}" * (reference.shape.batch > 1)
    key = (result.photo and result.photo.key, repr(reference.recipe), view)
    right = _picture_panel(
        "The right tensor", subtitle, key, size, lambda: reference.coding.rgb(reference.values[view])
    )
    if error is None:
        return [right]
    brightest = max(float(error.max()), _LEAST_FULL_SCALE)

    def heat() -> NDArray[Any]:
        from matplotlib import colormaps

        return colormaps["inferno"](np.sqrt(error / brightest), bytes=True)[..., :3]

    subtitle = f"black is 0, yellow {brightest:,.0f} levels of 255"
    reading_key = (result.dump.key, result.text(result.readings[0]))
    return [right, _picture_panel(f"Error: {comparison.verdict}", subtitle, (*key, *reading_key), size, heat)]


def _panel(title: str, subtitle: str, dump: Dump, reading: Reading) -> Panel:
    layout = reading.storage.layout
    _, _, height, width = layout.shape
    key = (dump.key, layout.row_stride, wording.description(reading))
    panel = _picture_panel(title, subtitle, key, (width, height), lambda: _colours(dump, reading))
    if not layout.row_padding:
        return panel
    end = layout.row_stride / layout.strides["w"]
    padding = Rects((width, 0, end, height), theme.PADDING, "Row padding")
    return replace(panel, extent=frame_of((end, height)), marks=[*panel.marks, padding])


def _picture_panel(
    title: str, subtitle: str, key: Sequence[Any], size: tuple[int, int], rgb: Callable[[], NDArray[Any]]
) -> Panel:
    def render() -> "Image":
        from PIL import Image

        return Image.fromarray(rgb().round().clip(0, 255).astype(np.uint8))

    frame = frame_of(size)
    return Panel(
        title, frame, [Picture(Raster(tuple(key), size, render), frame), Rects(frame, theme.FRAME)], subtitle
    )


def _colours(dump: Dump, reading: Reading) -> NDArray[Any]:
    """RGB from 0 to 255: by the match if there is one, or else by stretching the values to that range."""
    values, dtype = sampled(reading.storage, dump.data).values, reading.storage.dtype
    if reading.match:
        return reading.match.coding.rgb(values)
    if dtype != np.uint8:
        low, high = np.percentile(values[::3, ::3], [0.1, 99.9])
        values = (values - low) * (255 / max(high - low, 1e-12))
    return as_rgb(values, "YUV" if reading.storage.layout.order == "NV12" else "RGB"[: values.shape[2]])
