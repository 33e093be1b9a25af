"""Configuring an ACL kernel on an input and an output tensor."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.errors import InputError
from geomviz.core.limits import MAX_TENSOR_BYTES
from geomviz.core.words import byte_size, size_text
from geomviz.features.window.access import AccessResult, AccessSettings, Operand
from geomviz.features.window.result import XY, Four, both_axes, checked_size
from geomviz.formats.inputs import Inputs
from geomviz.geometry.access import Access, Tensor, update_window_and_padding, valid_region
from geomviz.geometry.buffer import ELEMENT_BYTES, NO_SIDES, Buffer, Sides, TensorShape
from geomviz.geometry.coverage import Coverage, touched_by
from geomviz.geometry.window import Region, Span, Window, max_window, validate

KernelName = Literal["3x3-8", "3x3-16", "5x5-8", "5x5-16", "downscale", "upscale"]


class Kernel(NamedTuple):
    """What an ACL kernel declares. Each field has a setting of the same name, which replaces it."""

    step: XY
    read_rect: Four
    write_rect: Four
    border: int | Four
    read_scale: float | tuple[float, float] = 1.0
    write_scale: float | tuple[float, float] = 1.0


KERNELS: Mapping[KernelName, Kernel] = {
    "3x3-8": Kernel((8, 1), (-1, -1, 16, 3), (0, 0, 8, 1), border=1),
    "3x3-16": Kernel((16, 1), (-1, -1, 32, 3), (0, 0, 16, 1), border=1),
    "5x5-8": Kernel((8, 1), (-2, -2, 16, 5), (0, 0, 8, 1), border=2),
    "5x5-16": Kernel((16, 1), (-2, -2, 32, 5), (0, 0, 16, 1), border=2),
    "downscale": Kernel((16, 2), (-2, -2, 32, 5), (0, 0, 8, 1), border=2, write_scale=0.5),
    "upscale": Kernel((8, 1), (0, 0, 8, 1), (0, 0, 16, 2), border=0, write_scale=2.0),
}


def configure(inputs: Inputs, size: XY, kernel: Kernel, settings: AccessSettings) -> AccessResult:
    """What a kernel's `configure` does: maximum window, combined update, then the output's valid region."""
    read_scale, write_scale = np.array(both_axes(kernel.read_scale)), np.array(both_axes(kernel.write_scale))
    read = Access(*kernel.read_rect, *read_scale.tolist())
    write = Access(*kernel.write_rect, *write_scale.tolist())
    border = _sides(kernel.border)
    skipped = border if settings.border_undefined else NO_SIDES
    source, zoom = _input_region(settings, size), write_scale / read_scale
    output_size = settings.output_size or _scaled((0, 0, *size), zoom, "The output").xywh[2:]
    if bounds := settings.window:
        original: Window = Span(*bounds[:2], kernel.step[0]), Span(*bounds[2:], kernel.step[1])
        validate(original)
    else:
        original = max_window(_scaled(source, 1 / read_scale, "The window"), kernel.step, skipped)
    declared = ("input", size, settings.input_padding), ("output", output_size, settings.output_padding)
    given = []
    for name, shape, padding in declared:
        buffer = Buffer(TensorShape.of(*shape), ELEMENT_BYTES[settings.format], _sides(padding))
        given.append(Tensor(buffer, resizable=settings.resizable in (name, "both")))
    window, changed, padded = update_window_and_padding(original, given, [(0, read), (1, write)])
    if (total := max(tensor.buffer.total_bytes for tensor in padded)) >= MAX_TENSOR_BYTES:
        raise InputError(
            f"A padded tensor would take {byte_size(total)}, and ACL's 32-bit offsets end at "
            f"{byte_size(MAX_TENSOR_BYTES)}. Use a smaller size, element type or padding."
        )
    valid = valid_region(padded[1].buffer, write, window, _scaled(source, zoom, "The output"), skipped)
    return AccessResult(
        photo=inputs.photo,
        boxes=inputs.boxes,
        coverage=_written(write, window, output_size),
        settings=settings,
        border=border,
        input=Operand("input", "read", read, given[0], padded[0].buffer),
        output=Operand("output", "write", write, given[1], padded[1].buffer),
        original_window=original,
        window=window,
        window_changed=changed,
        valid_region=valid,
    )


def _sides(value: int | Four) -> Sides:
    return Sides(*(value if isinstance(value, tuple) else [value] * 4))


def _input_region(settings: AccessSettings, size: XY) -> Four:
    x, y, width, height = region = settings.input_region or (0, 0, *size)
    if not (x < x + width <= size[0] and y < y + height <= size[1]):
        raise InputError(
            f"input_region is {region}. It must hold an element and lie inside the {size_text(size)} input."
        )
    return region


def _scaled(xywh: Four, factor: Floats, what: str) -> Region:
    """A region of the input in the coordinates of the window or the output, rounded up."""
    corners = np.array([xywh[:2], np.add(xywh[:2], xywh[2:])]) * factor
    start, end = np.ceil(corners.round(6)).astype(np.int64)
    width, height = (end - start).tolist()
    return Region(tuple(start.tolist()), TensorShape.of(*checked_size((width, height), what)))


def _written(write: Access, window: Window, size: XY) -> Coverage:
    positions = [np.arange(*span) for span in window]
    return Coverage(
        *(touched_by(r.starts(p), r.ends(p), n) for r, p, n in zip(write.axes, positions, size, strict=True))
    )
