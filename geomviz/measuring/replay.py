"""The proof of a plan: it must predict the tensor of an image that had no part in finding it."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from geomviz.core.arrays import Floats
from geomviz.geometry.plan import Plan
from geomviz.geometry.stages import Pair
from geomviz.measuring.packing import Stored
from geomviz.measuring.plans import plan_of
from geomviz.measuring.scan import Scan, Values
from geomviz.measuring.tiling import Geometry, ViewChain
from geomviz.pixels.photo import Photo
from geomviz.pixels.run import Run

_MOST_PIXELS = 2**19
"""Of larger tensors, evenly spaced rows are compared."""


def replay(
    scan: Scan,
    geometry: Geometry,
    stored: Sequence[Stored],
    copies: Sequence[int],
    image: Image.Image,
    answer: Values,
    *,
    slack: float = 0.0,
) -> float:
    """The greatest error in levels, beyond what moving the picture by `slack` pixels would explain."""
    plan = _plan(scan.size, geometry)
    predicted = Run(Photo("replay", scan.size, lambda: image), plan).views()
    chains = plan.in_order(
        [geometry.main] * int(plan.grid.prod()), lambda _: geometry.overview or geometry.main
    )
    every = 1 + 2 * (sum(np.prod(view.size) for view in stored) * len(copies) // _MOST_PIXELS // 2)
    worst = 0.0
    for view, pixels, chain in zip(stored, predicted, chains, strict=True):
        height = view.size[1]
        rows = np.unique(np.r_[0:height:every, height - 1])
        whole, numbers = np.asarray(pixels), view.rows[rows, None] + view.columns
        expected = whole[rows].astype(np.float32)
        allowed = _variation(whole, rows) * slack if slack else np.zeros(expected.shape, np.float32)
        cover = scan.cover(numbers)
        _exact_padding(expected, cover, chain)
        # Where picture and padding mix, the result hangs on the finest points of the filter.
        if slack and (chain.x.pads or chain.y.pads or geometry.overview_of == "canvas"):
            allowed[(np.abs(cover) > 1e-3) & (np.abs(cover - 1) > 1e-3)] = np.inf
        for shift in copies:
            for channel in range(1 if scan.planes.grey else 3):
                gaps = np.abs(scan.planes.level(answer, numbers + shift, channel) - expected[..., channel])
                worst = max(
                    worst, float(np.nan_to_num(gaps - allowed[..., channel], nan=255, neginf=0).max())
                )
    return worst


def _plan(size: tuple[int, int], geometry: Geometry) -> Plan:
    return plan_of(Pair(*np.array([size]).T), [geometry], np.zeros(1, dtype=np.int64))


def _exact_padding(expected: Floats, cover: Floats, chain: ViewChain) -> None:
    """The plan's padding is an 8-bit colour, and the code's may be any number."""
    for padding in filter(None, (chain.after, chain.before)):
        colour = np.clip(np.rint(padding.levels), 0, 255)
        if not np.allclose(colour, padding.levels, rtol=0, atol=1e-3):
            expected[(cover == 0) & (expected == colour).all(axis=-1)] = padding.levels


def _variation(pixels: np.ndarray, rows: np.ndarray) -> Floats:
    """For each pixel of these rows, the greatest step to one of its four neighbours."""
    here = pixels[rows].astype(np.float32)
    above, below = (pixels[np.clip(rows + n, 0, len(pixels) - 1)] for n in (-1, 1))
    beside = np.pad(here, ((0, 0), (1, 1), (0, 0)), "edge")
    steps: Floats = np.maximum.reduce(
        [np.abs(here - other) for other in (above, below, beside[:, 2:], beside[:, :-2])]
    )
    return steps
