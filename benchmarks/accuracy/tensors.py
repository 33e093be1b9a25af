"""How often `diagnose_tensor` puts the right reading first: `python -m benchmarks.accuracy.tensors PHOTOS`.

The dumps are made with Pillow, OpenCV and numpy alone, so that they share no code with the search.
"""

import argparse
import io
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np
from PIL import Image

import geomviz as gv
from geomviz.core.files import File

Array = np.ndarray[Any, Any]

SQUARES = (96, 112, 128, 160, 224, 227, 256, 299, 300, 320, 336, 384, 416, 512, 640)
FRAMES = ((320, 240), (640, 360), (640, 384), (384, 640), (640, 480), (720, 480), (256, 192), (192, 256))
IMAGENET = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
CLIP = ((0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711))
RESAMPLERS = (cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_AREA, "BILINEAR", "BICUBIC", "LANCZOS")


@dataclass(frozen=True)
class Fault:
    file: File
    source: Image.Image | None
    truth: dict[str, Any]
    """The keys of a reading, with the values that the first must have."""
    how: str


def make_fault(photo: Image.Image, seed: int) -> Fault:
    random, noise = Random(seed), np.random.default_rng(seed)
    source = _part_of(photo, random)
    layout = random.choice(["NCHW", "NCHW", "NHWC", "NHWC", "NC1HWC2", "NV12"])
    dtype = "uint8" if layout == "NV12" else random.choice(["uint8", "int8", "float16", "float32"])
    width, height = _size(random, source, even=layout == "NV12")
    pixels, placed = _placed(source, width, height, random)
    if layout == "NV12":
        rows, coded = _nv12(pixels), dict[str, Any]()
    else:
        values, coded = _coded(pixels, dtype, random)
        rows = _rows(values, layout, random, noise)
    filler = random.choice(["none", "none", "none", "zero", "zero", "bytes", "values", "constant", "stale"])
    padded = _padded(rows, filler, random, noise)
    truth = {"dtype": dtype, "layout": layout, "width": width, "height": height}
    truth["row_stride_bytes"] = padded.shape[1]
    data, header = padded.tobytes(), "no header"
    if filler == "none" and layout in ("NCHW", "NHWC") and random.random() < 0.4:
        data, header = _npy(rows, width, height, random)
    elif filler != "none" and random.random() < 0.1:
        data, header = data[: len(data) - padded.shape[1] + rows[0].nbytes], "last row not padded"
    with_source = random.random() < 0.6
    if with_source:
        truth |= placed | coded
        if np.ptp(np.asarray(source), axis=2).mean() < 1:
            truth.pop("channel_order", None)  # A grey photo has none.
    return Fault(File("dump", data), source if with_source else None, truth, f"{filler} padding, {header}")


def _part_of(photo: Image.Image, random: Random) -> Image.Image:
    """The whole photo, or a part of another shape, so that a few photos give many sources."""
    if random.random() < 0.4:
        return photo
    width, height = (round(side * random.uniform(0.5, 1)) for side in photo.size)
    x, y = random.randint(0, photo.width - width), random.randint(0, photo.height - height)
    return photo.crop((x, y, x + width, y + height))


def _size(random: Random, source: Image.Image, even: bool) -> tuple[int, int]:
    side, scale = random.choice(SQUARES), min(1, 700 / max(source.size))
    own, odd = [round(n * scale) for n in source.size], [random.randint(64, 600) for _ in range(2)]
    width, height = random.choice([(side, side), (side, side), random.choice(FRAMES), own, odd, odd])
    return (width // 2 * 2, height // 2 * 2) if even else (width, height)


def _resized(image: Image.Image, size: tuple[int, int], random: Random) -> Array:
    resampler = random.choice(RESAMPLERS)
    if isinstance(resampler, str):
        return np.asarray(image.resize(size, Image.Resampling[resampler]))
    return cv2.resize(np.asarray(image), size, interpolation=resampler)


def _placed(source: Image.Image, width: int, height: int, random: Random) -> tuple[Array, dict[str, Any]]:
    ratios = width / source.width, height / source.height
    fit = random.choice(["squash", "letterbox", "crop"]) if max(ratios) > 1.04 * min(ratios) else "resize"
    if fit in ("squash", "resize"):
        return _resized(source, (width, height), random), {"fit": fit} if fit == "squash" else {}
    ratio = min(ratios) if fit == "letterbox" else max(ratios) * random.choice([1, 1, 256 / 224, 1.3])
    inner = _resized(source, (round(source.width * ratio), round(source.height * ratio)), random)
    share = random.choice([0.5, 0.5, 0.5, 0, random.random() if fit == "crop" else 0])
    y, x = int(abs(height - inner.shape[0]) * share), int(abs(width - inner.shape[1]) * share)
    if fit == "crop":
        return inner[y : y + height, x : x + width], {"fit": fit}
    pad = random.choice([0, 0, 114, 114, 127, 128, 255])
    canvas = np.full((height, width, 3), pad, np.uint8)
    canvas[y : y + inner.shape[0], x : x + inner.shape[1]] = inner
    return canvas, {"fit": fit, "pad_value": [pad] * 3}


def _coded(pixels: Array, dtype: str, random: Random) -> tuple[Array, dict[str, Any]]:
    order = random.choice(["RGB", "BGR"])
    turn = random.choice([1, -1])
    mean, std = (255 * np.array(values)[::turn] for values in random.choice([IMAGENET, IMAGENET, CLIP]))
    custom = (np.array([random.uniform(90, 140) for _ in range(3)]), random.uniform(40, 90))
    mean, std = random.choice([(0, 1), (0, 255), (127.5, 127.5), (mean, std), (mean, std), (mean, 1), custom])
    scale, offset = np.ones(3) / std, -np.ones(3) * mean / std
    if dtype == "uint8" or (dtype == "int8" and random.random() < 0.4):
        scale, offset = np.ones(3), np.full(3, 0 if dtype == "uint8" else -128)
    elif dtype == "int8":
        low, high = offset.min(), (255 * scale + offset).max()
        step = random.choice([(high - low) / 255, max(-low, high) / 127])
        zero_point = round(-128 - low / step) if step == (high - low) / 255 else 0
        scale, offset = scale / step, offset / step + zero_point
    values = (pixels if order == "RGB" else pixels[..., ::-1]) * scale + offset
    stored = values.round().clip(-128, 127) if dtype == "int8" else values
    return stored.astype(dtype), {"channel_order": order, "scale": scale, "offset": offset}


def _nv12(pixels: Array) -> Array:
    height, width, _ = pixels.shape
    planar = cv2.cvtColor(np.ascontiguousarray(pixels), cv2.COLOR_RGB2YUV_I420)
    return np.vstack([planar[:height], planar[height:].reshape(2, -1).T.reshape(-1, width)])


def _rows(values: Array, layout: str, random: Random, noise: np.random.Generator) -> Array:
    height, width, _ = values.shape
    if layout == "NCHW":
        return np.ascontiguousarray(values.transpose(2, 0, 1)).reshape(-1, width)
    if layout == "NC1HWC2":
        shape = (height, width, random.choice([4, 8, 16]) - 3)
        zero_point = random.choice([-128, random.randint(-30, 30)]) if values.dtype == np.int8 else 0
        garbage = noise.integers(0, 256, (*shape, values.itemsize), np.uint8).view(values.dtype)[..., 0]
        fill = random.choice([0, 0, zero_point, zero_point, garbage])
        values = np.dstack([values, np.full(shape, fill, values.dtype)])
    return np.ascontiguousarray(values).reshape(height, -1)


def _padded(rows: Array, filler: str, random: Random, noise: np.random.Generator) -> Array:
    raw = rows.view(np.uint8)
    if filler == "none":
        return raw
    aligned = -raw.shape[1] % random.choice([16, 32, 64, 128, 256])
    extra = random.choice([aligned, aligned, rows.itemsize * random.randint(1, 40), random.randint(1, 64)])
    shape = (len(raw), min(extra or 64, raw.shape[1]))
    fillers = {
        "zero": np.zeros(shape, np.uint8),
        "bytes": noise.integers(0, 256, shape, np.uint8),
        "values": noise.choice(rows.ravel(), shape).view(np.uint8)[:, : shape[1]],
        "constant": np.full(shape, random.choice([0xCD, 0xAA, 0xFF]), np.uint8),
        "stale": np.roll(raw, len(raw) // 2, axis=0)[:, : shape[1]],
    }
    return np.hstack([raw, fillers[filler]])


def _npy(rows: Array, width: int, height: int, random: Random) -> tuple[bytes, str]:
    """A file whose shape is right only by chance."""
    shape = random.choice(
        [(1, 3, height, width), (1, height, width, 3), (3, width, height), (width, height, 3)]
    )
    stream = io.BytesIO()
    np.save(stream, rows.reshape(shape))
    return stream.getvalue(), f".npy of {shape}"


def wrong_keys(fault: Fault, readings: list[dict[str, Any]]) -> list[str]:
    """Where the first reading departs from the truth. Values may be off by 3% of their range."""
    if not readings:
        return ["no reading"]
    first, span = readings[0], 255 * fault.truth.get("scale", 1)
    tolerances = {"scale": 0.03 * span / 255, "offset": 0.03 * span, "pad_value": 3}

    def agrees(key: str, value: Any) -> bool:
        if key not in tolerances:
            return bool(first[key] == value)
        if not first["source_found"] or len(first[key] or ()) != 3:
            return False
        return bool((np.abs(np.subtract(first[key], value)) <= tolerances[key]).all())

    return [key for key, value in fault.truth.items() if not agrees(key, value)]


def misses(fault: Fault) -> list[str]:
    return wrong_keys(fault, gv.diagnose_tensor(fault.file, image=fault.source).to_dict()["readings"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of JPEG or PNG photos")
    parser.add_argument("--cases", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    paths = sorted(path for path in arguments.photos.iterdir() if path.suffix in (".jpg", ".png"))
    photos = [Image.open(path).convert("RGB") for path in paths]
    tried, right, start = Counter[str](), Counter[str](), time.process_time()
    for seed in range(arguments.seed, arguments.seed + arguments.cases):
        fault = make_fault(photos[seed % len(photos)], seed)
        if wrong := misses(fault):
            print(f"seed {seed}, {paths[seed % len(paths)].name}, {fault.how}: {', '.join(wrong)}")
        given = "with the source" if fault.source else "bytes alone"
        groups = ["all", given, fault.truth["dtype"], fault.truth["layout"], fault.how.split(",")[0]]
        tried.update(groups)
        right.update([] if wrong else groups)
    for group in sorted(tried):
        print(f"{group:18} {right[group]:4} of {tried[group]:4}  {right[group] / tried[group]:.1%}")
    print(f"{(time.process_time() - start) / arguments.cases:.2f} s of CPU a case")


if __name__ == "__main__":
    main()
