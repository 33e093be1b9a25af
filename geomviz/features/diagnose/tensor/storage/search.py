"""The search over stride, type, layout and width."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bytes
from geomviz.features.diagnose.tensor.hints import Hints, TensorSettings
from geomviz.features.diagnose.tensor.storage.dtypes import dtype_evidence
from geomviz.features.diagnose.tensor.storage.layouts import (
    strip_evidence,
    structure_evidence,
    width_evidence,
)
from geomviz.features.diagnose.tensor.storage.strided import UINT8, DType, StridedView, usual_type
from geomviz.features.diagnose.tensor.storage.strides import Autocorrelation, smooth_strides, stride_evidence
from geomviz.features.diagnose.tensor.storage.wrapping import Wrap, find_wrap
from geomviz.geometry.layout import AXES, PACKED_YUV, Y_PLANE, Layout, Order, Shape, chroma_rows

_FIRST_ROUND, _FINALISTS, _WIDTHS_EACH = 120, 6, 3
_HOPELESS = 25
"""Points behind the leader."""
_USUAL_BATCH, _MOST_BATCH = 8, 128
_BLOCKS = (2, 4, 8, 16, 32)
_CHANNEL_POINTS = {3: 0.0, 4: -1.0, 1: -2.0}


@dataclass(frozen=True)
class Storage:
    layout: Layout
    dtype: DType
    points: float = 0
    wrap: Wrap | None = None

    def picture(self, data: Bytes, n: int = 0, step: int = 1) -> NDArray[Any]:
        values = self.layout.picture(data, self.dtype, n, step)
        return self.wrap.undone(values) if self.wrap else values

    def plus(self, points: float) -> "Storage":
        return replace(self, points=self.points + points)


@dataclass(frozen=True)
class Kind:
    """A layout without its sizes."""

    order: Order
    channels: int
    batch: int
    block: int

    @property
    def is_yuv(self) -> bool:
        return self.order in (*Y_PLANE, *PACKED_YUV)

    def sized(self, itemsize: int, height: int, width: int) -> Layout:
        return Layout(self.order, Shape(self.batch, self.channels, height, width), itemsize, block=self.block)

    def rows(self, height: int) -> int:
        """The rows of memory that pictures of this height take."""
        planes = {"NCHW": self.channels, "NC1HWC2": -(-self.channels // self.block)}.get(self.order, 1)
        return self.batch * (planes * height + chroma_rows(self.order, height))

    def fillings(self, view: StridedView, chosen: TensorSettings) -> Iterator[Layout]:
        """The largest layout of this kind in the view's whole rows, and that with a last row cut short."""
        if self.is_yuv and view.dtype != "uint8" and not chosen.layout:
            return
        if self.batch > 1 and view.rows % self.batch and (view.rows + 1) % self.batch:
            return
        itemsize = view.dtype.itemsize
        pixel_bytes = self.sized(itemsize, 1, 2).strides["w"]
        for rows, last_row in ((view.rows, view.stride), (view.rows + 1, view.data.size % view.stride)):
            widest = min(last_row, view.columns * itemsize) // pixel_bytes
            width = chosen.width or (widest // 2 * 2 if self.is_yuv else widest)
            height = chosen.height or 2 * rows // self.rows(2)
            layout = self.sized(itemsize, height, width)
            may_leave_rows = self.batch == 1 and rows == view.rows
            fits = self.rows(height) == rows or (may_leave_rows and self.rows(height) < rows)
            if width and height and fits and layout.row_stride <= last_row:
                yield replace(layout, row_padding=view.stride - layout.row_stride)


def find_storages(data: Bytes, hints: Hints) -> tuple[list[Storage], bool]:
    """The likeliest first, and whether the bytes have the rows of a picture at all."""
    search = _Search(data, hints)
    # Each kind of evidence costs more than the one before, and is asked of fewer storages.
    found = _best(search.candidates(), _FIRST_ROUND)
    found = _best(map(search.with_structure, found), _FINALISTS)
    found = _best((one for storage in found for one in search.with_widths(storage)), _FINALISTS)
    wraps = (find_wrap(one.picture(data, step=1 + max(one.layout.shape[2:]) // 1024)) for one in found)
    return [replace(one, wrap=wrap) for one, wrap in zip(found, wraps, strict=True)], bool(search.measured)


def declared_storage(size: int, hints: Hints) -> Storage | None:
    """The storage that is claimed, if that many bytes can hold it."""
    if hints.claim is None:
        return None
    implied = usual_type(size // math.prod(hints.claim.sizes.values()))
    dtype = np.dtype(hints.chosen.dtype or hints.claimed_dtype or implied)
    layout = replace(hints.claim, itemsize=dtype.itemsize)
    return Storage(layout, dtype) if layout.nbytes - layout.row_padding <= size else None


class _Search:
    """The three rounds, and the measurements that they share."""

    def __init__(self, data: Bytes, hints: Hints) -> None:
        self.size, self.hints = data.size, hints
        self.autocorrelation = Autocorrelation.of(data)
        self.measured = self.autocorrelation.strides() or smooth_strides(data)
        self.view = cache(partial(StridedView, data))
        self.dtypes = cache(lambda stride: dtype_evidence(self.view(stride, UINT8), hints))

    def candidates(self) -> Iterator[Storage]:
        """Every kind at every stride and type, as wide as its rows allow."""
        rows = {-(-self.size // stride) for stride in self.measured}
        kinds, claim = _likely_kinds(self.hints, {self.size, *rows}), self.hints.claim
        strides = {kind: self._strides(kind) for kind in kinds}
        stride_points = self._stride_points(set().union(*strides.values()))
        for kind, kind_points in kinds.items():
            for stride in sorted(strides[kind] & stride_points.keys()):
                for dtype, dtype_points in self.dtypes(stride).items():
                    points = kind_points + stride_points[stride] + dtype_points
                    for layout in kind.fillings(self.view(stride, dtype), self.hints.chosen):
                        fit = _size_points(layout, self.size) + _claim_points(layout, claim)
                        yield Storage(layout, dtype, points + (fit + strip_evidence(layout, claim)))

    def with_structure(self, storage: Storage) -> Storage:
        view = self.view(storage.layout.row_stride, storage.dtype)
        return storage.plus(structure_evidence(view, storage.layout))

    def with_widths(self, storage: Storage) -> Iterator[Storage]:
        """The storage at its likeliest widths, the rest of each row being padding."""
        layout = storage.layout
        points = width_evidence(self.view(layout.row_stride, storage.dtype), layout, self.hints)
        if self.hints.chosen.width or layout.nbytes > self.size:
            yield storage.plus(points[-1])
            return
        for last in np.argsort(-points)[:_WIDTHS_EACH].tolist():
            yield replace(storage, layout=_narrowed(layout, last + 1)).plus(points[last])

    def _strides(self, kind: Kind) -> set[int]:
        """Those measured in the bytes, and those that follow from a height or width that is known."""
        size, hints, chosen, claim = self.size, self.hints, self.hints.chosen, self.hints.claim
        if chosen.row_stride:
            return {chosen.row_stride}
        strides = set(self.measured)
        channels = (claim.shape.channels, chosen.channels) if claim else ()
        if claim and kind.batch == claim.shape.batch and kind.channels in channels:
            strides.add(size // kind.rows(claim.shape.height))
        if kind.batch > 1:
            return strides
        if chosen.height:
            strides.add(size // kind.rows(chosen.height))
        if chosen.width:
            itemsize = np.dtype(chosen.dtype or hints.claimed_dtype or UINT8).itemsize
            strides.add(kind.sized(itemsize, 1, chosen.width).row_stride)
        if hints.source_size and kind.channels == 3:
            stride, spare = divmod(size, kind.rows(hints.source_size[1]))
            if not spare and stride >= hints.source_size[0]:
                strides.add(stride)
        return strides

    def _stride_points(self, strides: set[int]) -> dict[int, float]:
        """To be comparable, all strides are judged in one type: the likeliest at the strongest peak."""
        possible = sorted(stride for stride in strides if 0 < stride <= self.size)
        if not possible:
            return {}
        strongest = max(possible, key=self.autocorrelation.evidence)
        dtypes = self.dtypes(strongest)
        view = self.view(strongest, max(dtypes, key=dtypes.__getitem__))
        return stride_evidence(possible, view, self.autocorrelation)


def _best(storages: Iterable[Storage], count: int) -> list[Storage]:
    ranked = sorted(storages, key=lambda storage: -storage.points)[:count]
    return [storage for storage in ranked if storage.points > ranked[0].points - _HOPELESS]


def _narrowed(layout: Layout, width: int) -> Layout:
    tight = replace(layout, shape=layout.shape._replace(width=width), row_padding=0)
    return replace(tight, row_padding=layout.row_stride - tight.row_stride)


def _size_points(layout: Layout, size: int) -> float:
    """Whole rows are rarely left over, and a last row is cut short only by its padding."""
    if size < layout.nbytes:
        return 1.5 if size == layout.nbytes - layout.row_padding else -8
    return -4 if size - layout.nbytes >= layout.row_stride else 0


def _claim_points(layout: Layout, claim: Layout | None) -> float:
    """Most claims are true, and a false one usually has the right sizes in the wrong order."""
    if claim is None or layout.shape.height not in claim.shape[1:]:
        return 0
    return 5 if (layout.order, layout.shape.height) == (claim.order, claim.shape.height) else 1


def _likely_kinds(hints: Hints, lengths: set[int]) -> dict[Kind, float]:
    """Those that the user's choices allow, each with its points for being usual or expected.

    A large batch must divide one of the `lengths`: the dump's, in bytes or in rows.
    """
    chosen, claim = hints.chosen, hints.claim
    channels, blocks = dict(_CHANNEL_POINTS), set(_BLOCKS)
    batches = dict.fromkeys(range(1, _USUAL_BATCH + 1), 0.0)
    large = range(_USUAL_BATCH + 1, _MOST_BATCH + 1)
    batches |= {n: -1.0 - (n % 4 > 0) for n in large if any(length % n == 0 for length in lengths)}
    if hints.expected and hints.expected.batch > 1:
        batches[hints.expected.batch] = 4
    if claim:
        channels.setdefault(claim.shape.channels, 0)
        blocks |= {claim.block} - {1}
    if claim and claim.shape.batch > 1:
        batches[claim.shape.batch] = 6
    if chosen.channels:
        channels = {chosen.channels: 0}
    only: Order | None = chosen.layout or ("NC1HWC2" if chosen.block else None)
    blocks = {chosen.block} if chosen.block else blocks
    kinds = (
        Kind(order, count, batch, block)
        for order, count, batch in product([only] if only else AXES, channels, batches)
        for block in (sorted(blocks) if order == "NC1HWC2" else [1])
    )
    return {
        kind: channels[kind.channels] + batches[kind.batch] - _rarity(kind)
        for kind in kinds
        if _is_distinct(kind, hints)
    }


def _is_distinct(kind: Kind, hints: Hints) -> bool:
    """False for a kind that cannot be, or that is only another name for a commoner one."""
    is_usual = kind.order in ("NCHW", "NHWC") and kind.channels != 4
    if (
        kind.batch > _USUAL_BATCH
        and not is_usual
        and not (hints.claim and hints.claim.shape.batch == kind.batch)
    ):
        return False
    if kind.is_yuv:
        return kind.channels == 3
    if kind.channels > 1:
        return True
    if kind.batch == 3 and not (hints.claim and hints.claim.shape.batch == 3):
        return False  # Three grey pictures are the planes of one.
    return kind.order != "NHWC" or hints.chosen.layout == "NHWC"


def _rarity(kind: Kind) -> float:
    special = kind.order == "NC1HWC2" or kind.is_yuv
    alpha_plane = kind.order != "NHWC" and kind.channels == 4
    unpadded_block = kind.order == "NC1HWC2" and kind.channels % kind.block == 0
    return special + (3 if kind.batch == 1 else 12) * alpha_plane + 3 * unpadded_block
