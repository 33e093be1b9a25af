"""How often `diagnose_boxes` is right first, and how often it is sure and wrong.

    python -m benchmarks.accuracy.boxes [SEED] [CASES] [GROUP]...

The faults are made here, forwards, with plain arithmetic and with none of geomviz's transforms.
"""

import json
import math
import random
import sys
from collections import Counter, defaultdict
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
SURE = 0.9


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


@dataclass
class Case:
    kind: str
    boxes: np.ndarray
    """The right ones, on the image that is diagnosed."""
    size: tuple[int, int]
    arguments: dict
    slack: float = 0.0
    """For a fault with a number from a continuous range: the rough box's own worst miss, as a share."""


def common(rng):
    """Faults at the sizes that models usually have, with one rough box."""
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
    return Case(make.__name__ + " (points)" * points, boxes, (w, h), arguments)


def between(low, high, rng):
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def any_fault(rng):
    """A kind, whether it has a continuous number, and a function from boxes and their image to numbers."""
    side, ratio, dpi = 32 * rng.randint(6, 52), between(0.25, 3, rng), rng.choice([96, 144, 150, 200, 300])
    grown = rng.choice([(rng.uniform(1.05, 1.6), 1), (1, rng.uniform(1.05, 1.6))])
    start, other, column, axis = (
        (rng.random(), rng.random()),
        between(0.3, 2, rng),
        rng.randrange(4),
        rng.randrange(2),
    )

    def both(pair):
        return np.tile(pair, 2)

    def on(fault, b):
        return b * both(fault.scale) + both(fault.shift)

    def flipped(b, size, axis):
        b = b.copy()
        b[:, [axis, axis + 2]] = size[axis] - b[:, [axis + 2, axis]]
        return b

    def wrong_side(b, size):
        divisors = both(size)
        divisors[column] = size[1 - column % 2]
        return b / divisors

    def cropped(b, size):
        return b - both(np.round(np.multiply(start, size) * 0.3))

    def sized(b):
        return np.hstack([b[:, :2], b[:, 2:] - b[:, :2]])

    def centre_as_corner(b, size):
        return b + both(sized(b)[:, 2:] / 2)

    faults = {
        "letterbox of any side": (0, lambda b, size: on(letterbox(*size, side), b)),
        "squash to any side": (0, lambda b, size: b / both(size) * side),
        "any scale": (1, lambda b, size: b * ratio),
        "a scale for each axis": (1, lambda b, size: b * both((ratio, other))),
        "offset of a crop": (1, cropped),
        "a crop, scaled": (1, lambda b, size: cropped(b, size) * ratio),
        "mirror with a scale": (1, lambda b, size: flipped(b, size, axis) * ratio),
        "PDF points from the bottom": (0, lambda b, size: flipped(b, size, 1) * 72 / dpi),
        "batch padding": (1, lambda b, size: b / both(grown)),
        "centre taken for a corner": (0, centre_as_corner),
        "converted twice": (
            0,
            lambda b, size: sized(sized(b)) if axis else b + [0, 0, 1, 1] * both(b[:, :2]),
        ),
        "divided by the wrong side": (0, wrong_side),
        "another order": (0, lambda b, size: b[:, [1, 2, 3, 0] if axis else [0, 2, 1, 3]]),
    }
    kind = rng.choice(list(faults))
    continuous, fault = faults[kind]
    form = rng.choice(["xyxy"] * 3 + ["xywh", "cxcywh", "yxyx"]) if list(faults).index(kind) < 9 else "xyxy"

    def numbers(b, size):
        b = fault(b, size)
        forms = {
            "xyxy": b,
            "xywh": sized(b),
            "cxcywh": sized(centre_as_corner(b, size)),
            "yxyx": b[:, [1, 0, 3, 2]],
        }
        return forms[form].round(4 if kind == "divided by the wrong side" else 1)

    return kind, continuous, numbers


def any_size(rng):
    long = between(400, 5000, rng)
    return (round(long), round(long / between(1.05, 2.2, rng)))[:: rng.choice([1, 1, -1])]


def some_boxes(size, rng, least=1, crop=False):
    """With `crop`, they keep clear of the top and left, so that a crop can hold them."""
    while len(boxes := random_boxes(*size, rng)) < least:
        pass
    return boxes * 0.7 + 0.3 * np.tile(size, 2) if crop else boxes


def subset(boxes, size, rng):
    """A truth file: half or more of the boxes, shuffled, exact or drawn again by hand."""
    chosen = rng.sample(list(boxes), rng.randint(max(2, len(boxes) // 2), len(boxes)))
    return (
        [box.round(1).tolist() for box in chosen]
        if rng.random() < 0.5
        else [rough(box, *size, rng) for box in chosen]
    )


def one_box(rng):
    """Faults whose numbers are on no list, with one rough box."""
    (kind, continuous, numbers), size = any_fault(rng), any_size(rng)
    boxes = some_boxes(size, rng, crop="crop" in kind)
    truth = rough(boxes[0], *size, rng)
    slack = continuous * np.abs((truth - boxes[0]) / np.tile(size, 2)).max()
    return Case(
        kind, boxes, size, {"file": numbers(boxes, size).tolist(), "image": size, "truth": truth}, slack
    )


def file(rng):
    """The same with a truth file."""
    (kind, continuous, numbers), size = any_fault(rng), any_size(rng)
    boxes = some_boxes(size, rng, 3, "crop" in kind)
    truth = subset(boxes, size, rng)
    slack = continuous * max(np.abs((boxes - box) / np.tile(size, 2)).max(axis=1).min() for box in truth)
    return Case(
        kind, boxes, size, {"file": numbers(boxes, size).tolist(), "image": size, "truth": truth}, slack
    )


def images(rng):
    """COCO results and COCO's truth, on 2 to 12 images of different sizes."""
    kind = "crop"
    while "crop" in kind:  # It would start elsewhere on each image.
        kind, _, numbers = any_fault(rng)
    sizes = [any_size(rng) for _ in range(rng.randint(2, 12))]
    boxes, results, truth = [some_boxes(size, rng, 2) for size in sizes], [], []
    for n, (own, size) in enumerate(zip(boxes, sizes, strict=True), 1):
        results += [
            {"image_id": n, "category_id": 1, "bbox": row, "score": 0.9}
            for row in numbers(own, size).tolist()
        ]
        for x1, y1, x2, y2 in subset(own, size, rng):
            truth.append(
                {"id": len(truth), "image_id": n, "category_id": 1, "bbox": [x1, y1, x2 - x1, y2 - y1]}
            )
    entries = [
        {"id": n, "file_name": f"photo{n}.jpg", "width": w, "height": h} for n, (w, h) in enumerate(sizes, 1)
    ]
    coco = {"images": entries, "annotations": truth, "categories": [{"id": 1, "name": "thing"}]}
    return Case(kind, boxes[0], sizes[0], {"file": json.dumps(results), "truth": json.dumps(coco)})


def unmodelled(rng):
    """Faults that no reading can put right, with one rough box or a file."""
    size = any_size(rng)
    boxes = some_boxes(size, rng, 3)
    middle, amount = complex(*size) / 2, rng.choice([-1, 1]) * rng.uniform(0.1, 0.4)
    z = boxes[:, [0, 2, 2, 0]] + 1j * boxes[:, [1, 1, 3, 3]] - middle
    shifts = np.array([[complex(rng.random() * size[0], rng.random() * size[1]) / 3] for _ in boxes])
    faults = {
        "turned by any angle": z * np.exp(1j * amount),
        "sheared": z + amount * z.imag,
        "perspective": z / (1 + amount * z.imag / middle.imag),
        "lens distortion": z * (1 + amount * np.abs(z / middle) ** 2),
        "each box on its own tile": z - shifts,
    }
    kind = rng.choice(list(faults))
    z = faults[kind] + middle
    numbers = np.column_stack([z.real.min(1), z.imag.min(1), z.real.max(1), z.imag.max(1)]).round(1)
    truth = subset(boxes, size, rng) if rng.random() < 0.5 else rough(boxes[0], *size, rng)
    kind += ", file" * isinstance(truth[0], list)
    return Case(kind, boxes, size, {"file": numbers.tolist(), "image": size, "truth": truth})


def unrelated(rng):
    """Numbers that have nothing to do with the truth."""
    size = any_size(rng)
    boxes, others = some_boxes(size, rng, 2), some_boxes(size, rng)
    truth = subset(boxes, size, rng) if rng.random() < 0.5 else rough(boxes[0], *size, rng)
    arguments = {"file": written(others, size, False, rng).tolist(), "image": size, "truth": truth}
    return Case("file" if isinstance(truth[0], list) else "one box", others * np.nan, size, arguments)


GROUPS = {group.__name__: group for group in (common, one_box, file, images, unmodelled, unrelated)}


def outcome(case):
    """`strict` holds every edge to the tolerance. `right` adds what a rough box cannot tell."""
    readings = gv.diagnose_boxes(**case.arguments).result.readings
    errors = [np.abs((one.boxes.xyxy - case.boxes) / np.tile(case.size, 2)).max() for one in readings]
    right = [bool(error <= TOLERANCE + 2 * case.slack) for error in errors]
    return Counter(
        cases=1,
        right=right[0],
        strict=bool(errors[0] <= TOLERANCE),
        three=any(right[:3]),
        refused=not readings[0].fits,
        sure_wrong=readings[0].probability > SURE and not right[0],
    )


def measure(group, seed, cases):
    """Counts for each kind of fault, and for "all"."""
    rng, counts = random.Random(seed), defaultdict(Counter)
    for _ in range(cases):
        found = outcome(case := GROUPS[group](rng))
        for key in ("all", case.kind):
            counts[key].update(found)
    return counts


def main(seed=2718, cases=300, *groups):
    titles = {"right": "right first", "strict": "within 1%", "three": "among three", "refused": "no fit"}
    titles["sure_wrong"] = "sure, wrong"
    for group in groups or GROUPS:
        print(f"\n{group:32}{'cases':>6}" + "".join(f"{title:>13}" for title in titles.values()))
        for kind, n in sorted(
            measure(group, int(seed), int(cases)).items(), key=lambda row: (row[0] != "all", row[0])
        ):
            print(
                f"{kind:32}{n['cases']:6}" + "".join(f"{n[key] / n['cases']:13.1%}" for key in titles),
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
