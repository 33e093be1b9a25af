"""Crops of an opaque letterbox at 12 MP: how often it is called, and the time spent outside it."""

import statistics
import time

import cv2
import numpy as np
from PIL import Image

import geomviz as gv
from benchmarks.row import Row

SIZE = (4000, 3000)
MOST_CALLS, MOST_SECONDS = 25, 1.0


def letterbox(image: Image.Image) -> np.ndarray:
    scale = 640 / max(image.size)
    width, height = (round(side * scale) for side in image.size)
    left, top = (640 - width) // 2, (640 - height) // 2
    canvas = np.full((640, 640, 3), 114, np.uint8)
    canvas[top : top + height, left : left + width] = cv2.resize(np.asarray(image), (width, height))
    return canvas.transpose(2, 0, 1)[None].astype(np.float32) / 255


def _once() -> tuple[int, float]:
    inside = []

    def timed(image: Image.Image) -> np.ndarray:
        start = time.perf_counter()
        tensor = letterbox(image)
        inside.append(time.perf_counter() - start)
        return tensor

    start = time.perf_counter()
    if gv.crops(SIZE, timed).to_dict()["content"] != [0, 80, 640, 560]:
        raise AssertionError("The letterbox was measured wrongly.")
    return len(inside), time.perf_counter() - start - sum(inside)


def measure() -> Row:
    """The ratio is the room left under the nearer of the two limits."""
    calls, seconds = (statistics.median(column) for column in zip(*(_once() for _ in range(5)), strict=True))
    detail = (
        f"{calls} calls (at most {MOST_CALLS}), and {seconds:.2f} s of our own (at most {MOST_SECONDS:g})"
    )
    return Row("measure", min(MOST_CALLS / calls, MOST_SECONDS / seconds), 1, None, detail)
