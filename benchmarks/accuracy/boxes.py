"""How often `diagnose_boxes` is right first: `python -m benchmarks.accuracy.boxes [SEED] [CASES]`.

The faults are made here with plain arithmetic, and with none of geomviz's transforms.
"""

import json
import math
import random
import sys
from collections import Counter
from dataclasses import dataclass

import numpy as np

import geomviz as gv

SIZES = (
    (640, 480), (640, 427), (500, 375), (1280, 720), (1920, 1080), (2560, 1440), (3840, 2160), (4032, 3024),
    (1242, 375), (1366, 768), (1170, 2532), (1654, 2339), (2048, 1536), (6000, 4000),
)  # fmt: skip
SIDES = (640, 640, 640, 320, 416, 512, 1024, 1280, 224, 384, 448, 768, 800, 960)
UNITS = {"pixels": None, "fractions": 1, "percent": 100, "999": 999, "1000": 1000, "1024": 1024}
TOLERANCE = 0.01
"""A reading is right if every edge of every box is within this share of the image's side."""


@dataclass
class Fault:
    """Numbers are source pixels × scale + shift, on a picture of this size."""

    scale: tuple[float, float]
    shift: tuple[float, float]
    size: tuple[float, float] | None
    """None where the numbers can only be pixels."""
    model: str | None = None
    settings: dict | None = None


def letterbox(w, h, side, stride=None):
    r = min(side / w, side / h)
    inner = round(w * r), round(h * r)
    pads = [(side - n) % stride if stride else side - n for n in inner]
    canvas = inner[0] + pads[0], inner[1] + pads[1]
    return Fault((r, r), (pads[0] // 2, pads[1] // 2), canvas, "yolo", {"imgsz": side, "auto": bool(stride)})


def source(w, h, rng):
    return Fault((1, 1), (0, 0), (w, h))


def squash(w, h, rng):
    side = rng.choice(SIDES)
    return Fault((side / w, side / h), (0, 0), (side, side))


def square_letterbox(w, h, rng):
    return letterbox(w, h, rng.choice(SIDES))


def stride_letterbox(w, h, rng):
    return letterbox(w, h, rng.choice(SIDES), 32)


def corner_letterbox(w, h, rng):
    side = rng.choice(SIDES)
    return Fault((side / max(w, h),) * 2, (0, 0), (side, side))


def padding_left_in(w, h, rng):
    box = square_letterbox(w, h, rng)
    return Fault((1, 1), tuple(np.divide(box.shift, box.scale)), (w, h), box.model, box.settings)


def undone_as_squash(w, h, rng):
    box = square_letterbox(w, h, rng)
    back = np.divide((w, h), box.size)
    return Fault(tuple(back * box.scale), tuple(back * box.shift), None, box.model, box.settings)


def qwen(w, h, rng):
    budget = rng.choice([12845056, 1003520, 1003520, 602112])
    fitted = [round(n / 28) * 28 for n in (w, h)]
    if math.prod(fitted) > budget:
        fitted = [math.floor(n / math.sqrt(w * h / budget) / 28) * 28 for n in (w, h)]
    return Fault((fitted[0] / w, fitted[1] / h), (0, 0), tuple(fitted), "qwen2.5-vl", {"max_pixels": budget})


def detr(w, h, rng):
    r = min(800 / min(w, h), 1333 / max(w, h))
    return Fault((r, r), (0, 0), None, "detr", {})


def sides_swapped(w, h, rng):
    return Fault((h / w, w / h), (0, 0), None)


def exif_turn(w, h, rng):
    return source(w, h, rng)


FRAMES = {
    source: 6, squash: 2, square_letterbox: 3, stride_letterbox: 1, corner_letterbox: 1, padding_left_in: 2,
    undone_as_squash: 2, qwen: 2, detr: 1, sides_swapped: 1, exif_turn: 2,
}  # fmt: skip


def stored(boxes, w, h, quarters):
    """The boxes on a picture that needs this many quarter turns clockwise to be upright, and its size."""
    for _ in range(quarters):
        x1, y1, x2, y2 = boxes.T
        boxes, w, h = np.stack([y1, w - x2, y2, w - x1], axis=1), h, w
    return boxes, (w, h)


def random_size(rng):
    w, h = rng.choice(SIZES) if rng.random() < 0.5 else (rng.randint(300, 5000), rng.randint(300, 4000))
    return (h, w) if rng.random() < 0.15 else (w, h)


def random_boxes(w, h, rng):
    boxes = []
    for _ in range(rng.choice([1, 1, 2, 3, 5, 8, 30])):
        across, down = (math.exp(rng.uniform(math.log(0.05), math.log(0.6))) for _ in "xy")
        x, y = rng.uniform(0, 1 - across), rng.uniform(0, 1 - down)
        boxes.append([x * w, y * h, (x + across) * w, (y + down) * h])
    return np.array(boxes)


def written(boxes, size, points, rng):
    """The boxes in a random order, form and units, rounded as people round them."""
    units = rng.choice(["pixels"] * 3 + list(UNITS)) if size else "pixels"
    numbers = boxes / np.tile(size, 2) * UNITS[units] if UNITS[units] else boxes
    first, second = numbers[:, :2], numbers[:, 2:]
    pairs = rng.choice(
        [(first, second)] * 2 + [(first, second - first), ((first + second) / 2, second - first)]
    )
    pairs = pairs[:1] if points else pairs
    step = rng.choice([1, 1, -1])
    decimals = {"fractions": rng.choice([3, 6]), "percent": 2, "pixels": rng.choice([0, 2])}.get(units, 0)
    return np.hstack([pair[:, ::step] for pair in pairs]).round(decimals)


def rough(box, w, h, rng):
    """The box as a hand draws it: each edge off by up to 3 to 10% of its side, or 0.5% of the image's."""
    share = rng.choice([0.03, 0.05, 0.08, 0.1, None])
    reach = np.tile(share * (box[2:] - box[:2]) if share else (0.005 * w, 0.005 * h), 2)
    return [round(edge + rng.uniform(-most, most)) for edge, most in zip(box, reach, strict=True)]


def case(rng):
    """The kind of fault, the true boxes, the image's size, and the arguments for `diagnose_boxes`."""
    w, h = random_size(rng)
    boxes = random_boxes(w, h, rng)
    truth, points = rough(boxes[0], w, h, rng), rng.random() < 0.15
    if points:
        boxes = np.tile((boxes[:, :2] + boxes[:, 2:]) / 2, 2)
    make = rng.choices(list(FRAMES), list(FRAMES.values()))[0]
    seen, size = stored(boxes, w, h, rng.randint(1, 3) if make is exif_turn else 0)
    fault = make(*size, rng)
    numbers = written(seen * np.tile(fault.scale, 2) + np.tile(fault.shift, 2), fault.size, points, rng)
    arguments = {"file": json.dumps(numbers.tolist()), "image": (w, h), "truth": truth}
    if fault.model and rng.random() < 0.5:
        arguments |= {"model": fault.model, "settings": fault.settings}
    return make.__name__, boxes, (w, h), arguments


def measure(seed, cases):
    """For each kind of fault and for "all": how many were tried, right first, and right among three."""
    rng, tried, first, among_three = random.Random(seed), Counter(), Counter(), Counter()
    for _ in range(cases):
        kind, boxes, size, arguments = case(rng)
        readings = gv.diagnose_boxes(**arguments).result.readings
        errors = [np.abs((reading.boxes.xyxy - boxes) / np.tile(size, 2)).max() for reading in readings]
        points = readings[0].points
        for key in (kind, "all", "all points" if points else "all boxes"):
            tried[key] += 1
            first[key] += errors[0] <= TOLERANCE
            among_three[key] += min(errors[:3]) <= TOLERANCE
    return {key: (tried[key], first[key], among_three[key]) for key in sorted(tried)}


def print_rates(measure, seed=2718, cases=1000):
    print(f"{'fault':20}{'cases':>7}{'first':>8}{'top 3':>8}")
    for kind, (tried, first, among_three) in measure(seed, cases).items():
        print(f"{kind:20}{tried:7}{first / tried:8.1%}{among_three / tried:8.1%}")


if __name__ == "__main__":
    print_rates(measure, *map(int, sys.argv[1:]))
