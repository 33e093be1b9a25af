"""The layouts worth trying: first without their sizes, then fitted to a row stride."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from geomviz.features.diagnose.tensor.hints import Hints, TensorSettings
from geomviz.features.diagnose.tensor.storage.strided import StridedView
from geomviz.geometry.layout import AXES, Layout, Order, Shape

_BATCHES = range(1, 9)
_BLOCKS = (2, 4, 8, 16, 32)
_CHANNEL_POINTS = {3: 0.0, 4: -1.0, 1: -2.0}


@dataclass(frozen=True)
class Kind:
    """A layout without its sizes."""

    order: Order
    channels: int
    batch: int
    block: int

    def sized(self, itemsize: int, height: int, width: int) -> Layout:
        return Layout(self.order, Shape(self.batch, self.channels, height, width), itemsize, block=self.block)

    def rows(self, height: int) -> int:
        """The rows of memory that pictures of this height take."""
        layout = self.sized(1, height, 2)
        return layout.nbytes // layout.row_stride

    def fillings(self, view: StridedView, chosen: TensorSettings) -> Iterator[Layout]:
        """The largest layout of this kind in the view's whole rows, and that with a last row cut short."""
        if self.order == "NV12" and view.dtype != "uint8" and not chosen.layout:
            return
        itemsize = view.dtype.itemsize
        pixel_bytes = self.sized(itemsize, 1, 2).strides["w"]
        for rows, last_row in ((view.rows, view.stride), (view.rows + 1, view.data.size % view.stride)):
            widest = min(last_row, view.columns * itemsize) // pixel_bytes
            width = chosen.width or (widest // 2 * 2 if self.order == "NV12" else widest)
            height = chosen.height or 2 * rows // self.rows(2)
            layout = self.sized(itemsize, height, width)
            may_leave_rows = self.batch == 1 and rows == view.rows
            fits = self.rows(height) == rows or (may_leave_rows and self.rows(height) < rows)
            if width and height and fits and layout.row_stride <= last_row:
                yield replace(layout, row_padding=view.stride - layout.row_stride)


def likely_kinds(hints: Hints) -> dict[Kind, float]:
    """Those that the user's choices allow, each with its points for being usual or expected."""
    chosen, claim = hints.chosen, hints.claim
    channels, batches, blocks = dict(_CHANNEL_POINTS), dict.fromkeys(_BATCHES, 0.0), set(_BLOCKS)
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
    if kind.order == "NV12":
        return kind.channels == 3
    if kind.channels > 1:
        return True
    if kind.batch == 3 and not (hints.claim and hints.claim.shape.batch == 3):
        return False  # Three grey pictures are the planes of one.
    return kind.order != "NHWC" or hints.chosen.layout == "NHWC"


def _rarity(kind: Kind) -> float:
    special = kind.order in ("NC1HWC2", "NV12")
    alpha_plane = kind.order != "NHWC" and kind.channels == 4
    unpadded_block = kind.order == "NC1HWC2" and kind.channels % kind.block == 0
    return special + 3 * alpha_plane + 3 * unpadded_block
