"""Photos and box files of any size for the benchmarks."""

from pathlib import Path

import numpy as np
from PIL import Image

from geomviz.pixels import examples


def write_photo(path: Path, size: tuple[int, int]) -> Path:
    """An enlarged example with sensor-like grain, so that it is as slow to decode as a real photo."""
    pixels = np.array(examples.photo("coffee").image().resize(size, Image.Resampling.BICUBIC))
    grain = np.random.default_rng(0).integers(0, 8, (size[1], size[0], 1), dtype=np.uint8)
    Image.fromarray(pixels ^ grain).save(path, quality=92)
    return path


def write_boxes(path: Path, size: tuple[int, int], count: int) -> Path:
    random = np.random.default_rng(count)
    corners = random.uniform(0, 0.92, (count, 2)) * size
    xyxy = np.hstack([corners, corners + random.uniform(0.005, 0.1, (count, 2)) * size])
    rows = (",".join(f"{n:.1f}" for n in box) + f",thing {row % 7}" for row, box in enumerate(xyxy))
    path.write_text("\n".join(["xmin,ymin,xmax,ymax,label", *rows]))
    return path
