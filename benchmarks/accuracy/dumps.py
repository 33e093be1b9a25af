"""Faulty dumps, made with Pillow, OpenCV and numpy alone, so that they share no code with the search."""

import io
import zlib
from dataclasses import dataclass
from random import Random
from typing import Any

import cv2
import numpy as np
from PIL import Image

from geomviz.core.files import File

Array = np.ndarray[Any, Any]

LAYOUTS = {"NCHW": 8, "NHWC": 8, "NC1HWC2": 4, "NV12": 2, "I420": 2, "I422": 1, "YUYV": 1, "UYVY": 1}
"""With how often each comes."""
IMAGENET = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
CLIP = ((0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711))
RESAMPLERS = (cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_AREA, "BILINEAR", "BICUBIC", "LANCZOS")


@dataclass(frozen=True)
class Fault:
    file: File
    source: Image.Image | None
    truth: dict[str, Any] | None
    """The keys of a reading, with the values that the first must have. None if no reading is true."""
    groups: tuple[str, ...]


def make_fault(photo: Image.Image, seed: int) -> Fault:
    random, noise = Random(seed), np.random.default_rng(seed)
    source = part_of(photo, random)
    (layout,) = random.choices([*LAYOUTS], [*LAYOUTS.values()])
    is_yuv = not layout.startswith(("NC", "NH"))
    dtype = "uint8" if is_yuv else random.choice(["uint8", "int8", "float16", "float32"])
    batch = random.randint(2, 32) if layout in ("NCHW", "NHWC") and random.random() < 0.1 else 1
    width, height = _size(random, source, 720 if batch == 1 else 200, even=is_yuv)
    pixels, placed = _placed(source, width, height, random)
    twist = random.choice(["big-endian", "signed wrap", "divided twice", *[""] * 9]) * ("float" in dtype)
    if is_yuv:
        rows, coded = _yuv(pixels, layout), dict[str, Any]()
    else:
        others = [_resized(part_of(photo, random, 0.3), (width, height), random) for _ in range(batch - 1)]
        values, coded = _coded(np.stack([pixels, *others]), dtype, twist, random)
        rows = np.vstack([_rows(image, layout, random, noise) for image in values])
        rows = rows.byteswap() if twist == "big-endian" else rows
    filler = random.choice(["none", "none", "none", "zero", "zero", "bytes", "values", "constant", "stale"])
    padded = _padded(rows, filler, random, noise, even=layout in ("I420", "I422"))
    truth = {"dtype": dtype, "layout": layout, "batch": batch, "width": width, "height": height}
    truth["row_stride_bytes"] = padded.shape[1]
    truth["byte_order"] = "big" if twist == "big-endian" else "little"
    truth["signed_wrap"] = twist == "signed wrap" and bool(pixels.max() > 127)
    data, header = padded.tobytes(), "no header"
    if layout in ("I420", "I422"):  # The rows of U and V are half as long, and so is their padding.
        chroma = rows[height:].reshape(-1, width // 2)
        spare = padded[height:, width:].reshape(len(chroma), (padded.shape[1] - width) // 2)
        data = padded[:height].tobytes() + np.hstack([chroma, spare]).tobytes()
    elif filler == "none" and layout in ("NCHW", "NHWC") and batch == 1 and random.random() < 0.4:
        data, header = _npy(rows, width, height, random)
    elif filler != "none" and random.random() < 0.1:
        data, header = data[: len(data) - padded.shape[1] + rows[0].nbytes], "last row not padded"
    with_source = random.random() < 0.6
    if with_source:
        truth |= placed | coded
        if np.ptp(np.asarray(source), axis=2).mean() < 1:
            truth.pop("channel_order", None)  # A grey photo has none.
    amount = "a batch" if batch > 1 else "one plain image" * (not twist)
    groups = (dtype, layout, f"{filler} padding", header.split(" of ")[0], twist, amount)
    return Fault(File("dump", data), source if with_source else None, truth, tuple(filter(None, groups)))


def make_foreign(photo: Image.Image, seed: int) -> Fault:
    """Bytes that no reading describes: no picture at all, or one in a format that geomviz does not have."""
    random, noise = Random(seed), np.random.default_rng(seed)
    source = part_of(photo, random)
    width, height = (side // 16 * 16 for side in _size(random, source, 720, even=True))
    pixels, shape = _resized(source, (width, height), random), (1, 3, height, width)
    red, green, blue = pixels.astype(np.uint16).transpose(2, 0, 1)
    kinds = {
        "random bytes": lambda: noise.integers(0, 256, shape, np.uint8),
        "random floats": lambda: noise.random(shape, np.float32),
        "weights": lambda: (noise.normal(size=shape) * noise.random((height, 1))).astype(np.float16),
        "a random walk": lambda: noise.normal(size=shape).cumsum().astype(np.float32),
        "sound": lambda: (np.sin(np.arange(pixels.size) / random.uniform(5, 60)) * 9000).astype(np.int16),
        "compressed": lambda: np.frombuffer(zlib.compress(pixels.tobytes()), np.uint8),
        "text": lambda: np.frombuffer(",".join(map(str, pixels.ravel()[:90_000])).encode(), np.uint8),
        "shuffled": lambda: noise.permutation(pixels.reshape(-1, 3)),
        "RGB565": lambda: red >> 3 << 11 | green >> 2 << 5 | blue >> 3,
        "uint16": lambda: pixels * np.uint16(200),
        "tiles of 16": lambda: pixels.reshape(-1, 16, width // 16, 16, 3).swapaxes(1, 2),
        "planes row by row": lambda: pixels.swapaxes(1, 2),
    }
    kind = random.choice([*kinds])
    return Fault(
        File("dump", kinds[kind]().tobytes()), source if random.random() < 0.6 else None, None, (kind,)
    )


def part_of(photo: Image.Image, random: Random, least: float = 0.5) -> Image.Image:
    """The whole photo, or a part of another shape, so that a few photos give many sources."""
    if least >= 0.5 and random.random() < 0.4:
        return photo
    width, height = (round(side * random.uniform(least, 1)) for side in photo.size)
    x, y = random.randint(0, photo.width - width), random.randint(0, photo.height - height)
    return photo.crop((x, y, x + width, y + height))


def _size(random: Random, source: Image.Image, most: int, even: bool) -> tuple[int, int]:
    """A square, the source's shape, or any."""
    side, other = random.randint(64, most), random.randint(64, most)
    own = [max(round(n * side / max(source.size)), 48) for n in source.size]
    width, height = random.choice([(side, side), own, (side, other)])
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
    ratio = min(ratios) if fit == "letterbox" else max(ratios) * random.choice([1, random.uniform(1, 1.4)])
    inner = _resized(source, (round(source.width * ratio), round(source.height * ratio)), random)
    share = random.choice([0.5, 0.5, 0.5, 0, random.random() if fit == "crop" else 0])
    y, x = int(abs(height - inner.shape[0]) * share), int(abs(width - inner.shape[1]) * share)
    if fit == "crop":
        return inner[y : y + height, x : x + width], {"fit": fit}
    pad = random.choice([0, 0, 114, 114, 127, 128, 255])
    canvas = np.full((height, width, 3), pad, np.uint8)
    canvas[y : y + inner.shape[0], x : x + inner.shape[1]] = inner
    return canvas, {"fit": fit, "pad_value": [pad] * 3}


def _coded(pixels: Array, dtype: str, twist: str, random: Random) -> tuple[Array, dict[str, Any]]:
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
    if twist == "divided twice":
        scale, offset = np.full(3, 255.0**-2), np.zeros(3)
    pixels = pixels.view(np.int8) if twist == "signed wrap" else pixels
    values = (pixels if order == "RGB" else pixels[..., ::-1]) * scale + offset
    stored = values.round().clip(-128, 127) if dtype == "int8" else values
    return stored.astype(dtype), {"channel_order": order, "scale": scale, "offset": offset}


def _yuv(pixels: Array, layout: str) -> Array:
    height, width, _ = pixels.shape
    code = getattr(cv2, f"COLOR_RGB2YUV_{layout.replace('NV12', 'I420').replace('I422', 'YUYV')}")
    rows: Array = cv2.cvtColor(np.ascontiguousarray(pixels), code)
    if layout == "NV12":
        return np.vstack([rows[:height], rows[height:].reshape(2, -1).T.reshape(-1, width)])
    if layout == "I422":
        return np.vstack([rows[..., 0], *(rows[:, n::2, 1].reshape(-1, width) for n in (0, 1))])
    return rows.reshape(len(rows), -1)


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


def _padded(rows: Array, filler: str, random: Random, noise: np.random.Generator, even: bool) -> Array:
    raw = rows.view(np.uint8)
    if filler == "none":
        return raw
    aligned = -raw.shape[1] % random.choice([16, 32, 64, 128, 256])
    extra = random.choice([aligned, aligned, rows.itemsize * random.randint(1, 40), random.randint(1, 64)])
    shape = (len(raw), min(extra + extra % 2 * even or 64, raw.shape[1]))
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
