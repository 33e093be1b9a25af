"""How a dump is stored: a search over stride, type, layout and width.

Each choice earns points from the bytes, about a log likelihood, and loses some for being unusual.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.analysis.diagnose.tensor.dtypes import DType, dtype_evidence
from geomviz.analysis.diagnose.tensor.hints import Hints, TensorSettings
from geomviz.analysis.diagnose.tensor.sheet import Sheet
from geomviz.analysis.diagnose.tensor.strides import Echoes
from geomviz.analysis.diagnose.tensor.structure import structure_evidence
from geomviz.analysis.diagnose.tensor.widths import width_evidence
from geomviz.core.arrays import Bytes
from geomviz.geometry.layout import AXES, Layout, Order, Shape

_BEAM = 6
_BATCHES = range(1, 9)
_UINT8 = np.dtype(np.uint8)


@dataclass(frozen=True)
class Storage:
    layout: Layout
    dtype: DType
    points: float

    def picture(self, data: Bytes, n: int = 0, step: int = 1) -> NDArray[Any]:
        return self.layout.picture(data, self.dtype, n, step)


@dataclass(frozen=True)
class _Kind:
    """A layout without its sizes."""

    order: Order
    channels: int
    block: int = 1
    batch: int = 1

    def sized(self, dtype: DType, height: int, width: int) -> Layout:
        shape = Shape(self.batch, self.channels, height, width)
        return Layout(self.order, shape, dtype.itemsize, block=self.block)

    def rows(self, height: int) -> int:
        layout = self.sized(_UINT8, height, 2)
        return layout.nbytes // layout.row_stride


def find_storages(data: Bytes, hints: Hints) -> tuple[list[Storage], bool]:
    """The likeliest first, and whether the bytes have the rows of a picture at all."""
    echoes = Echoes.of(data)
    heard = echoes.best()
    sheet_of = cache(lambda stride, dtype: Sheet(data, stride, dtype))
    dtypes_at = cache(lambda stride: _dtypes(sheet_of(stride, _UINT8), hints))

    def roughly() -> Iterator[Storage]:
        for kind, usual in _kinds(hints).items():
            for stride in _strides(kind, data.size, heard, hints):
                for dtype, points in dtypes_at(stride).items():
                    for layout in _fillings(kind, sheet_of(stride, dtype), hints.chosen):
                        fitting = _size_points(layout, data.size) + _claim_points(layout, hints.claim)
                        yield Storage(layout, dtype, usual + echoes.evidence(stride) + points + fitting)

    def sheet(storage: Storage) -> Sheet:
        return sheet_of(storage.layout.row_stride, storage.dtype)

    # Each kind of evidence costs more than the one before, and is asked of fewer storages.
    found = _best(roughly(), 20 * _BEAM)
    found = _best(
        (replace(s, points=s.points + structure_evidence(sheet(s), s.layout)) for s in found), _BEAM
    )
    return _best((one for s in found for one in _widths(s, sheet(s), hints)), _BEAM), bool(heard)


def declared_storage(size: int, hints: Hints) -> Storage | None:
    """The storage that is claimed, if that many bytes can hold it."""
    if hints.claim is None:
        return None
    elements = math.prod(hints.claim.sizes.values())
    implied = {2: "float16", 4: "float32", 8: "float64"}.get(size // elements, "uint8")
    dtype = np.dtype(hints.chosen.dtype or hints.claimed_dtype or implied)
    layout = replace(hints.claim, itemsize=dtype.itemsize)
    return Storage(layout, dtype, 0) if layout.nbytes - layout.row_padding <= size else None


def _best(storages: Iterable[Storage], count: int) -> list[Storage]:
    ranked = sorted(storages, key=lambda storage: -storage.points)[:count]
    return [storage for storage in ranked if storage.points > ranked[0].points - 25]


def _kinds(hints: Hints) -> dict[_Kind, float]:
    """Those that the user's choices allow, each with its points for being usual."""
    chosen, claim = hints.chosen, hints.claim
    channels, batches, blocks = {3: 0.0, 1: -2.0, 4: -1.0}, dict.fromkeys(_BATCHES, 0.0), {2, 4, 8, 16, 32}
    if hints.expected:
        batches[hints.expected.batch] = 4.0 * (hints.expected.batch > 1)
    if claim:
        channels.setdefault(claim.shape.channels, 0.0)
        batches[claim.shape.batch] = 6.0 * (claim.shape.batch > 1)
        blocks |= {claim.block} - {1}
    if chosen.channels:
        channels = {chosen.channels: 0.0}
    only: Order | None = chosen.layout or ("NC1HWC2" if chosen.block else None)
    orders = [only] if only else list(AXES)
    kinds = {}
    for order, count, batch in product(orders, channels, batches):
        if (order == "NV12" and count != 3) or (order == "NHWC" and count == 1 and not chosen.layout):
            continue
        for block in ([chosen.block] if chosen.block else sorted(blocks)) if order == "NC1HWC2" else [1]:
            unusual = (order in ("NC1HWC2", "NV12")) + 3 * (order != "NHWC" and count == 4)
            unusual += 3 * (order == "NC1HWC2" and count % block == 0)
            kinds[_Kind(order, count, block, batch)] = channels[count] + batches[batch] - unusual
    return kinds


def _strides(kind: _Kind, size: int, heard: list[int], hints: Hints) -> list[int]:
    """Those heard in the bytes, and those that follow from a given height or width."""
    chosen, claim = hints.chosen, hints.claim
    if chosen.row_stride:
        return [chosen.row_stride] if chosen.row_stride <= size else []
    strides = set(heard)
    if claim and kind.batch == claim.shape.batch and kind.channels in (claim.shape.channels, chosen.channels):
        strides.add(size // kind.rows(claim.shape.height))
    if kind.batch == 1 and chosen.height:
        strides.add(size // kind.rows(chosen.height))
    if kind.batch == 1 and chosen.width:
        dtype = np.dtype(chosen.dtype or hints.claimed_dtype or _UINT8)
        strides.add(kind.sized(dtype, 1, chosen.width).row_stride)
    return sorted(stride for stride in strides if 0 < stride <= size)


def _dtypes(sheet: Sheet, hints: Hints) -> dict[DType, float]:
    claimed = hints.claimed_dtype
    if hints.chosen.dtype:
        return {np.dtype(hints.chosen.dtype): 0.0}
    rows = sheet.spread(0, sheet.rows - 1)
    points = dtype_evidence(sheet.left(sheet.values(rows)), sheet.left(sheet.values(rows + 1)))
    if claimed is not None:
        # Bytes are often saved as uint8 whatever they hold. A wider type is rarely declared in error.
        points[claimed] = points.get(claimed, 0) + (5 if claimed.itemsize == 1 else 18)
    return {dtype: value for dtype, value in points.items() if value > max(points.values()) - 14}


def _fillings(kind: _Kind, sheet: Sheet, chosen: TensorSettings) -> Iterator[Layout]:
    """The largest layout of this kind in the sheet's whole rows, and that with a last row cut short."""
    if kind.order == "NV12" and sheet.dtype != _UINT8 and not chosen.layout:
        return
    pixel_bytes = kind.sized(sheet.dtype, 1, 2).strides["w"]
    endings = {sheet.rows: sheet.stride, sheet.rows + 1: sheet.data.size % sheet.stride}
    for rows, last_row in endings.items():
        widest = min(last_row, sheet.columns * sheet.dtype.itemsize) // pixel_bytes
        width = chosen.width or widest - widest % 2 * (kind.order == "NV12")
        height = chosen.height or 2 * rows // kind.rows(2)
        layout = kind.sized(sheet.dtype, height, width)
        may_leave_rows = kind.batch == 1 and rows == sheet.rows
        fits = kind.rows(height) == rows or (may_leave_rows and kind.rows(height) < rows)
        if width and height and fits and layout.row_stride <= last_row:
            yield _narrowed(layout, width, sheet.stride)


def _narrowed(layout: Layout, width: int, stride: int) -> Layout:
    tight = replace(layout, shape=layout.shape._replace(width=width), row_padding=0)
    return replace(tight, row_padding=stride - tight.row_stride)


def _size_points(layout: Layout, size: int) -> float:
    """Whole rows are rarely left over, and a last row is cut short only by its padding."""
    if size < layout.nbytes:
        return 1.5 if size == layout.nbytes - layout.row_padding else -8
    return -4 * (size - layout.nbytes >= layout.row_stride)


def _claim_points(layout: Layout, claim: Layout | None) -> float:
    if claim is None or layout.shape.height not in claim.shape[1:]:
        return 0
    return 1 + 2 * (layout.shape.height == claim.shape.height and layout.order == claim.order)


def _aspect_points(layout: Layout, claim: Layout | None) -> float:
    """Long strips are rare, but not ruled out if one is declared."""
    octaves = abs(math.log2(layout.shape.width / layout.shape.height))
    points = -0.7 * octaves - 2.3 * max(octaves - 1.5, 0)
    return max(points, -6.5) if claim and claim.shape.height == layout.shape.height else points


def _widths(storage: Storage, sheet: Sheet, hints: Hints) -> Iterator[Storage]:
    """The storage at its likeliest widths, the rest of each row being padding."""
    layout = storage.layout
    points = width_evidence(sheet, layout, hints.source_size)[: layout.shape.width]
    widths = np.arange(1, len(points) + 1)
    points += _aspect_points(layout, hints.claim)
    if hints.claim and layout.shape.height in hints.claim.shape[1:]:
        points += 5 * np.isin(widths, hints.claim.shape[1:]) + 1 * (widths == hints.claim.shape.width)
    if hints.expected and layout.shape.height == hints.expected.height:
        points += 4 * (widths == hints.expected.width)
    only_widest = hints.chosen.width or layout.nbytes > sheet.data.size
    for width in [layout.shape.width] if only_widest else widths[np.argsort(-points)[:3]].tolist():
        total = storage.points + float(points[min(width, len(points)) - 1])
        yield Storage(_narrowed(layout, width, sheet.stride), storage.dtype, total)
