"""Five preprocessors, written with Pillow, numpy and OpenCV, and with none of geomviz.

Each is right with its default arguments. Any other value is a slip, or another right way to do the same.
"""
# ruff: noqa: B008 - the defaults are functions that hold no state

import math
from functools import partial

import cv2
import numpy as np
from PIL import Image

BILINEAR, BICUBIC = Image.Resampling.BILINEAR, Image.Resampling.BICUBIC
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
OPENAI = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)


def pillow(method, **options):
    return lambda pixels, size: np.asarray(Image.fromarray(pixels).resize(size, method, **options))


def pillow_in_floats(method):
    """Pillow's filter on 32-bit floats: neither rounded nor clipped between its passes."""

    def resize(pixels, size):
        planes = (Image.fromarray(plane.astype(np.float32)) for plane in pixels.transpose(2, 0, 1))
        return np.stack([np.asarray(plane.resize(size, method)) for plane in planes], axis=-1)

    return resize


def opencv(method):
    return lambda pixels, size: cv2.resize(pixels, size, interpolation=method)


def normalise(constants, divisor=255):
    mean, std = np.array(constants, np.float32)
    return lambda pixels: (pixels.astype(np.float32) / divisor - mean) / std


def nchw(views):
    return np.ascontiguousarray(views.transpose(0, 3, 1, 2))


def half_up(value):
    return math.floor(value + 0.5)


def letterbox(
    image,
    side=640,
    whole=round,
    scale=min,
    resize=opencv(cv2.INTER_LINEAR),
    before=lambda spare: spare // 2,
    grey=114,
    border=lambda canvas, picture, left, top: canvas,
    values=lambda pixels: pixels.astype(np.float32) / 255,
    pack=nchw,
):
    ratio = scale(side / image.height, side / image.width)
    width, height = (min(max(whole(length * ratio), 1), side) for length in image.size)
    picture = resize(np.asarray(image), (width, height))
    canvas = np.full((side, side, 3), grey, picture.dtype)
    left, top = before(side - width), before(side - height)
    canvas[top : top + height, left : left + width] = picture
    return pack(values(border(canvas, picture, left, top))[None])


def centre_crop(
    image,
    edge=336,
    side=336,
    whole=int,
    resize=pillow(BICUBIC),
    start=lambda spare: spare // 2,
    values=normalise(OPENAI),
    pack=nchw,
):
    """CLIP, as in transformers."""
    long = whole(edge * max(image.size) / min(image.size))
    width, height = (long, edge) if image.width > image.height else (edge, long)
    left, top = start(width - side), start(height - side)
    return pack(
        values(resize(np.asarray(image), (width, height))[top : top + side, left : left + side])[None]
    )


def detr(
    image,
    shortest=800,
    longest=1333,
    whole=int,
    kept=float,
    resize=pillow(BILINEAR),
    values=normalise(IMAGENET),
    pack=nchw,
):
    short, long = sorted(image.size)
    exact = longest * short / long if long / short * shortest > longest else shortest
    new_short = round(exact)
    new_long = long if new_short == short else whole(kept(exact) * long / short)
    size = (new_long, new_short) if image.width > image.height else (new_short, new_long)
    return pack(values(resize(np.asarray(image), size))[None])


def qwen(
    image,
    least=56 * 56,
    most=28 * 28 * 1280,
    nearest=round,
    down=math.floor,
    up=math.ceil,
    thinnest=200,
    resize=pillow(BICUBIC),
    values=normalise(OPENAI),
    order=(1, 4, 2, 5, 7, 0, 3, 6),
    frames=2,
    tested=lambda source, rounded: rounded,
    scaled=lambda source, rounded: source,
    stack=np.stack,
    finish=lambda patches: patches,
):
    """Qwen2-VL. `order` is of the axes: time; block, patch and pixel in y; the same in x; channel."""
    if max(image.size) / min(image.size) > thinnest:
        raise ValueError("The image is too thin.")
    width, height = (nearest(length / 28) * 28 for length in image.size)
    areas = image.width * image.height, width * height
    area = scaled(*areas)
    if tested(*areas) > most:
        width, height = (max(down(length / math.sqrt(area / most) / 28) * 28, 28) for length in image.size)
    elif tested(*areas) < least:
        width, height = (up(length * math.sqrt(least / area) / 28) * 28 for length in image.size)
    clip = stack([values(resize(np.asarray(image), (width, height)))] * frames)
    patches = clip.reshape(frames, height // 28, 2, 14, width // 28, 2, 14, 3).transpose(order)
    return finish(patches.reshape(-1, 3 * frames * 14 * 14))


def tiles(
    image,
    side=224,
    most=12,
    share=0.5,
    distance=lambda aspect, columns, rows: abs(aspect - columns / rows),
    by_column=False,
    overview="last",
    lone_overview=False,
    resize=pillow(BICUBIC),
    resize_overview=None,
    overview_of=lambda source, canvas: source,
    values=normalise(IMAGENET),
    pack=nchw,
):
    """InternVL: the grid of the nearest shape; of equals, the larger if the image fills enough of it."""
    grids = [(c, r) for c in range(1, most + 1) for r in range(1, most + 1) if c * r <= most]
    least, (columns, rows) = math.inf, (1, 1)
    for c, r in sorted(grids, key=math.prod):
        gap = distance(image.width / image.height, c, r)
        if gap < least or (gap == least and image.width * image.height > share * side * side * c * r):
            least, columns, rows = gap, c, r
    pixels = np.asarray(image)
    resized = resize(pixels, (columns * side, rows * side))
    canvas = resized.reshape(rows, side, columns, side, 3)
    views = list(
        canvas.transpose((2, 0, 1, 3, 4) if by_column else (0, 2, 1, 3, 4)).reshape(-1, side, side, 3)
    )
    if overview and (len(views) > 1 or lone_overview):
        small = (resize_overview or resize)(overview_of(pixels, resized), (side, side))
        views.insert(len(views) if overview == "last" else 0, small)
    return pack(values(np.stack(views)))


def slip(model, name, step, **arguments):
    """A name, a port, and the step that is wrong in it: None for a right port."""
    return f"{model.__name__}: {name}", partial(model, **arguments), step


REFERENCES = {
    letterbox: ("yolo", {}),
    centre_crop: ("clip", {}),
    detr: ("detr", {}),
    qwen: ("qwen2-vl", {"max_pixels": 28 * 28 * 1280}),
    tiles: ("internvl", {"size": {"height": 224, "width": 224}}),
}
"""The preset, and its settings, that each is a port of."""
