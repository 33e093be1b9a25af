"""The search over stride, type, layout and width."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bytes
from geomviz.features.diagnose.tensor.hints import Hints
from geomviz.features.diagnose.tensor.storage.dtypes import dtype_evidence
from geomviz.features.diagnose.tensor.storage.kinds import Kind, likely_kinds
from geomviz.features.diagnose.tensor.storage.strided import UINT8, DType, StridedView
from geomviz.features.diagnose.tensor.storage.strides import Autocorrelation, smooth_strides, stride_evidence
from geomviz.features.diagnose.tensor.storage.structure import structure_evidence
from geomviz.features.diagnose.tensor.storage.widths import strip_evidence, width_evidence
from geomviz.geometry.layout import Layout

_FIRST_ROUND, _FINALISTS, _WIDTHS_EACH = 120, 6, 3
_HOPELESS = 25
"""Points behind the leader."""


@dataclass(frozen=True)
class Storage:
    layout: Layout
    dtype: DType
    points: float = 0

    def picture(self, data: Bytes, n: int = 0, step: int = 1) -> NDArray[Any]:
        return self.layout.picture(data, self.dtype, n, step)

    def plus(self, points: float) -> "Storage":
        return replace(self, points=self.points + points)


def find_storages(data: Bytes, hints: Hints) -> tuple[list[Storage], bool]:
    """The likeliest first, and whether the bytes have the rows of a picture at all."""
    search = _Search(data, hints)
    # Each kind of evidence costs more than the one before, and is asked of fewer storages.
    found = _best(search.candidates(), _FIRST_ROUND)
    found = _best(map(search.with_structure, found), _FINALISTS)
    found = _best((one for storage in found for one in search.with_widths(storage)), _FINALISTS)
    return found, bool(search.heard)


def declared_storage(size: int, hints: Hints) -> Storage | None:
    """The storage that is claimed, if that many bytes can hold it."""
    if hints.claim is None:
        return None
    elements = math.prod(hints.claim.sizes.values())
    implied = {2: "float16", 4: "float32", 8: "float64"}.get(size // elements, "uint8")
    dtype = np.dtype(hints.chosen.dtype or hints.claimed_dtype or implied)
    layout = replace(hints.claim, itemsize=dtype.itemsize)
    return Storage(layout, dtype) if layout.nbytes - layout.row_padding <= size else None


class _Search:
    """The three rounds, and the measurements that they share."""

    def __init__(self, data: Bytes, hints: Hints) -> None:
        self.size, self.hints = data.size, hints
        self.autocorrelation = Autocorrelation.of(data)
        self.heard = self.autocorrelation.strides() or smooth_strides(data)
        self.view = cache(partial(StridedView, data))
        self.dtypes = cache(lambda stride: dtype_evidence(self.view(stride, UINT8), hints))

    def candidates(self) -> Iterator[Storage]:
        """Every kind at every stride and type, as wide as its rows allow."""
        kinds = likely_kinds(self.hints)
        strides = {kind: self._strides(kind) for kind in kinds}
        stride_points = self._stride_points(set().union(*strides.values()))
        for kind, kind_points in kinds.items():
            for stride in sorted(strides[kind] & stride_points.keys()):
                for dtype, dtype_points in self.dtypes(stride).items():
                    points = kind_points + stride_points[stride] + dtype_points
                    for layout in kind.fillings(self.view(stride, dtype), self.hints.chosen):
                        yield Storage(layout, dtype, points + self._fit(layout))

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

    def _fit(self, layout: Layout) -> float:
        claim = self.hints.claim
        return _size_points(layout, self.size) + _claim_points(layout, claim) + strip_evidence(layout, claim)

    def _strides(self, kind: Kind) -> set[int]:
        """Those heard in the bytes, and those that follow from a height or width that is known."""
        size, hints, chosen, claim = self.size, self.hints, self.hints.chosen, self.hints.claim
        if chosen.row_stride:
            return {chosen.row_stride}
        strides = set(self.heard)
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
        loudest = max(possible, key=self.autocorrelation.evidence)
        dtypes = self.dtypes(loudest)
        return stride_evidence(
            possible, self.view(loudest, max(dtypes, key=dtypes.__getitem__)), self.autocorrelation
        )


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
