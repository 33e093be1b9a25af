"""What the user says about a dump. A claim is tested against the bytes; a choice made by hand is obeyed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from geomviz.core.errors import InputError
from geomviz.formats.dumps import Dump
from geomviz.formats.rknn import Attribute, read_attribute
from geomviz.geometry.layout import Layout, Order, Shape, likely_order

PictureType = Literal["uint8", "int8", "float16", "float32", "float64"]
PICTURE_TYPES = get_args(PictureType)


class TensorSettings(NamedTuple):
    attribute: str
    shape: Sequence[int] | None
    dtype: PictureType | None
    layout: Order | None
    width: int | None
    height: int | None
    channels: int | None
    block: int | None
    row_stride: int | None
    zero_point: int | None
    scale: float | None

    def allow(self, layout: Layout, dtype: str) -> bool:
        """Whether no choice made by hand rules this storage out."""
        return all(getattr(self, key) in (None, value) for key, value in settings_for(layout, dtype).items())


def settings_for(layout: Layout, dtype: str | None) -> dict[str, Any]:
    """The choices that hold the search to one storage."""
    sizes = {name: getattr(layout.shape, name) for name in ("width", "height", "channels")}
    block = layout.block if layout.order == "NC1HWC2" else None
    listed = dtype if dtype in PICTURE_TYPES else None
    return {"dtype": listed, "layout": layout.order, "block": block, "row_stride": layout.row_stride, **sizes}


def settings_in(attribute: Attribute) -> dict[str, Any]:
    """What an attribute line says, as settings."""
    stored = settings_for(attribute.layout(), attribute.dtype)
    quantised = (attribute.zp, attribute.scale or 1) != (0, 1)
    quantisation = {"zero_point": attribute.zp, "scale": attribute.scale or 1.0} if quantised else {}
    return {"shape": attribute.dims, **stored, **quantisation}


@dataclass(frozen=True)
class Quantisation:
    """real = (stored − zero_point) × scale."""

    scale: float = 1.0
    zero_point: float = 0.0


@dataclass(frozen=True)
class Hints:
    chosen: TensorSettings
    claim: Layout | None
    """The layout that a header, a shape or an attribute line declares."""
    claimed_dtype: np.dtype[Any] | None
    quantisation: Quantisation | None
    source_size: tuple[int, int] | None
    expected: Shape | None
    """What the model takes."""

    @classmethod
    def of(
        cls, dump: Dump, chosen: TensorSettings, source_size: tuple[int, int] | None, expected: Shape | None
    ) -> "Hints":
        attribute = read_attribute(chosen.attribute) if chosen.attribute.strip() else None
        dims = chosen.shape or dump.dims
        claim = attribute.layout() if attribute and not chosen.shape else None
        if claim is None and len(dims) > 1:
            claim = Layout.of_dims(likely_order(dims), dims)
        try:
            dtype = np.dtype(attribute.dtype) if attribute and attribute.dtype else dump.dtype
        except TypeError as error:
            named = attribute and attribute.type
            raise InputError(f"{named} tensors cannot be read. Dump it as FP32 or INT8.") from error
        printed = Quantisation(attribute.scale or 1.0, attribute.zp) if attribute else Quantisation()
        zero_point = printed.zero_point if chosen.zero_point is None else chosen.zero_point
        given = Quantisation(chosen.scale or printed.scale, zero_point)
        return cls(chosen, claim, dtype, None if given == Quantisation() else given, source_size, expected)
