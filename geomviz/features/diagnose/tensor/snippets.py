"""A reading as a few lines of numpy.

They leave the first image in `values`, its colours in `rgb`, and what the model takes in `fixed`.
"""

from collections.abc import Iterator

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.differences.difference import levels_text
from geomviz.differences.matching import TURNS
from geomviz.features.diagnose.tensor.comparison import TensorComparison
from geomviz.features.diagnose.tensor.encoding import YUV_TO_RGB, PixelEncoding, rgb_places
from geomviz.features.diagnose.tensor.readings import TensorReading
from geomviz.features.diagnose.tensor.reference import Reference
from geomviz.features.diagnose.tensor.storage.search import Storage
from geomviz.features.diagnose.tensor.wording import per_channel
from geomviz.formats.dumps import Dump
from geomviz.geometry.layout import PLANAR_YUV
from geomviz.measuring.gaps import CONSTANTS, gap


def snippet(reading: TensorReading, dump: Dump, comparison: TensorComparison | None) -> list[str]:
    lines = ["import numpy as np", "", f"raw = {dump.load}", *_to_values(reading.storage)]
    if reading.encoding:
        lines += _to_rgb(reading.encoding, guessed=reading.match is None)
    if reading.match:
        if (turn := reading.match.placement.turn) != "upright":
            exchanged, down, across = TURNS[turn]
            lines.append(f"rgb = rgb[::{down}, ::{across}]{'.swapaxes(0, 1)' * exchanged}  # upright")
        lines += _to_model(reading, dump, comparison.reference) if comparison else ()
    return lines


def _affine(factor: Floats, term: Floats) -> str:
    """A multiplication and an addition, each left out if it does nothing."""
    times, plus = (per_channel(values, 8, "[{}]") for values in (factor, term))
    return f" * {times}" * bool((factor != 1).any()) + f" + {plus}" * bool(term.any())


def _to_values(storage: Storage) -> Iterator[str]:
    layout, (_, channels, height, width) = storage.layout, storage.layout.shape
    shape, strides = tuple(layout.sizes.values()), tuple(layout.strides.values())
    yield f"stored = np.ndarray({shape}, {str(storage.dtype)!r}, raw, strides={strides})  # {layout.order}"
    if layout.is_yuv:
        yield f"y, x = np.ogrid[:{height}, :{width}]"
    if layout.order in PLANAR_YUV:
        chroma = (2, shape[1] - height, shape[2] // 2)
        half = layout.row_stride // layout.itemsize // 2 * layout.itemsize
        steps = (chroma[1] * half, half, layout.itemsize)
        yield f"u, v = np.ndarray({chroma}, stored.dtype, raw, {height * layout.row_stride}, {steps})"
    luma = int(layout.order == "UYVY")
    values = {
        "NCHW": "stored[0].transpose(1, 2, 0)",
        "NHWC": "stored[0]",
        "NC1HWC2": f"stored[0].transpose(1, 2, 0, 3).reshape({height}, {width}, -1)[..., :{channels}]",
        "NV12": f"np.dstack([stored[0, y, x], *(stored[0, {height} + y // 2, x & ~1 | c] for c in (0, 1))])",
        "I420": "np.dstack([stored[0, y, x], u[y // 2, x // 2], v[y // 2, x // 2]])",
        "I422": "np.dstack([stored[0, y, x], u[y, x // 2], v[y, x // 2]])",
    }
    packed = f"np.dstack([stored[0, y, x, {luma}], *(stored[0, y, x & ~1 | c, {1 - luma}] for c in (0, 1))])"
    yield f"values = {values.get(layout.order, packed)}  # height, width, channel"
    if wrap := storage.wrap:
        cuts, periods = (
            per_channel(np.array(numbers), 8, "np.array([{}])") for numbers in (wrap.cuts, wrap.periods)
        )
        yield f"values = values + (values < {cuts}) * {periods}  # as if read as unsigned"


def _to_rgb(encoding: PixelEncoding, guessed: bool) -> Iterator[str]:
    order = encoding.order
    undone = _affine(1 / encoding.scale, -encoding.offset / encoding.scale)
    note = f"taken to be {order}" if guessed else order
    yield f"pixels = values[..., :{len(order)}].astype(float){undone}  # {note}, 0 to 255"
    rgb = "pixels" if rgb_places(order) == [0, 1, 2] else f"pixels[..., {rgb_places(order)}]"
    if "U" in order:
        rgb = f"({rgb} - [0, 128, 128]) @ {(YUV_TO_RGB.T.round(4) + 0).tolist()}"
    yield f"rgb = {rgb}"


def _to_model(reading: TensorReading, dump: Dump, reference: Reference) -> Iterator[str]:
    """Only where the values can be put right without resizing or cutting anything."""
    storage, encoding = reading.storage, reference.encoding
    if storage.layout.shape != reference.shape or reference.shape.batch > 1 or reference.has_patches:
        return
    colours = "rgb" if encoding.order == "RGB" else "rgb[..., ::-1]"
    axes = ".transpose(2, 0, 1)" * (reference.order == "NCHW")
    outcome = _outcome(reading, dump, reference)
    yield f"fixed = {colours}{_affine(encoding.scale, encoding.offset)}  # {outcome}"
    dtype = str(reference.tensor.dtype)
    rounded = ".round()" * (dtype == "uint8")
    yield f"fixed = fixed{rounded}{axes}.astype({dtype!r}, order='C').reshape{reference.tensor.shape}"


def _outcome(reading: TensorReading, dump: Dump, reference: Reference) -> str:
    """What those lines give for this dump."""
    assert reading.match
    exchanged, down, across = TURNS[reading.match.placement.turn]
    with np.errstate(all="ignore"):
        rgb = reading.match.encoding.rgb(reading.storage.picture(dump.data))[::down, ::across]
    rgb, right = rgb.swapaxes(0, 1) if exchanged else rgb, reference.encoding.rgb(reference.pictures[0])
    worst = gap(right, rgb, 1, 0).worst
    if worst <= CONSTANTS:
        return "the model's values"
    left = f"up to {levels_text(worst)} off" if np.isfinite(worst) else "not all finite"
    return f"colours only, as nothing is resized: still {left}"
