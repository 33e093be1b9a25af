"""Slips that Check was not built around, written and labelled without reading its code.

Each is `models.slip(model, name, step, **arguments)`. Only their first run counts: once Check is changed to
fail one of them or to name its step, they all move to `development`.
"""

import cv2
import numpy as np
from PIL import Image, ImageOps

from benchmarks.ports.models import (
    BICUBIC,
    BILINEAR,
    IMAGENET,
    OPENAI,
    centre_crop,
    detr,
    half_up,
    letterbox,
    nchw,
    normalise,
    opencv,
    pillow,
    qwen,
    slip,
    tiles,
)


def _same_border_twice(canvas, picture, left, top):
    return cv2.copyMakeBorder(picture, top, top, left, left, cv2.BORDER_CONSTANT, value=(114, 114, 114))


def _square_then_resize(pixels, size):
    height, width = pixels.shape[:2]
    side = min(height, width)
    top, left = (height - side) // 2, (width - side) // 2
    return pillow(BICUBIC)(pixels[top : top + side, left : left + side], (336, 336))


def _padded_to_32(views):
    height, width = views.shape[1:3]
    return nchw(np.pad(views, ((0, 0), (0, -height % 32), (0, -width % 32), (0, 0))))


def _bilinear_by_hand(pixels, size):
    """The textbook loop: source = target * ratio, with no half pixel and no antialias."""
    for axis, length in ((1, size[0]), (0, size[1])):
        at = np.arange(length) * (pixels.shape[axis] / length)
        low = at.astype(int)
        high = np.minimum(low + 1, pixels.shape[axis] - 1)
        share = (at - low).astype(np.float32).reshape((-1, 1) if axis else (-1, 1, 1))
        pixels = pixels.take(low, axis) * (1 - share) + pixels.take(high, axis) * share
    return pixels


def _fitted_and_padded(pixels, size):
    image = Image.fromarray(pixels)
    fitted = [
        max(round(length * min(size[0] / image.width, size[1] / image.height)), 1) for length in image.size
    ]
    return np.asarray(ImageOps.pad(image.resize(fitted, BICUBIC), size))


SLIPS = [
    slip(letterbox, "imread's BGR kept", "channel-order", pack=lambda views: nchw(views[..., ::-1])),
    slip(letterbox, "Scalar(114) fills one channel", "pad-value", grey=(0, 0, 114)),
    slip(letterbox, "copied to the canvas's corner", "placement", before=lambda spare: 0),
    slip(letterbox, "half the padding on both sides", "placement", border=_same_border_twice),
    slip(letterbox, "stretched to the square", "resize", whole=lambda length: 640),
    slip(letterbox, "small images are not enlarged", "resize", scale=lambda *ratios: min(*ratios, 1)),
    slip(letterbox, "left as 0 to 255", "normalisation", values=lambda pixels: pixels.astype(np.float32)),
    slip(letterbox, "reshaped, not transposed", "layout", pack=lambda views: views.reshape(1, 3, 640, 640)),
    slip(centre_crop, "ImageNet's mean and std", "normalisation", values=normalise(IMAGENET)),
    slip(centre_crop, "normalised without /255", "normalisation", values=normalise(OPENAI, 1)),
    slip(centre_crop, "OpenCV's cubic for Pillow's", "resampler", resize=opencv(cv2.INTER_CUBIC)),
    slip(centre_crop, "ImageNet's crop share of 0.875", "resize", edge=384),
    slip(centre_crop, "cropped before the resize", "resize", resize=_square_then_resize, start=lambda _: 0),
    slip(centre_crop, "torchvision's rounded origin", "placement", start=lambda spare: round(spare / 2)),
    slip(centre_crop, "x is the outer loop", "orientation", pack=lambda views: nchw(views.swapaxes(1, 2))),
    slip(centre_crop, "channels last", "layout", pack=lambda views: views),
    slip(detr, "the long side has no cap", "resize", longest=4000),
    slip(detr, "(height, width) given to resize", "resize", resize=lambda p, s: pillow(BILINEAR)(p, s[::-1])),
    slip(detr, "mmcv's int(x + 0.5)", "resize", whole=half_up),
    slip(detr, "padded to a multiple of 32", "placement", pack=_padded_to_32),
    slip(detr, "bilinear written by hand", "resampler", resize=_bilinear_by_hand),
    slip(detr, "Pillow's default filter", "resampler", resize=pillow(None)),
    slip(detr, "rescaled twice", "normalisation", values=normalise(IMAGENET, 255 * 255)),
    slip(
        detr, "BGR into RGB's constants", "channel-order", values=lambda p: normalise(IMAGENET)(p[..., ::-1])
    ),
    slip(qwen, "std::round", "resize", nearest=half_up),
    slip(qwen, "max_pixels of another config", "resize", most=28 * 28 * 768),
    slip(qwen, "min_pixels of the model card", "resize", least=28 * 28 * 256),
    slip(qwen, "aligned upwards, as GGML_PAD does", "resize", nearest=lambda blocks: int(np.ceil(blocks))),
    slip(qwen, "patches in raster order", "layout", order=(1, 2, 4, 5, 7, 0, 3, 6)),
    slip(qwen, "time before channel", "layout", order=(1, 4, 2, 5, 0, 7, 3, 6)),
    slip(qwen, "Qwen3-VL's mean and std", "normalisation", values=normalise(((0.5,) * 3, (0.5,) * 3))),
    slip(qwen, "bilinear for bicubic", "resampler", resize=pillow(BILINEAR)),
    slip(tiles, "LLaVA's order, overview first", "tiles", overview="first"),
    slip(tiles, "use_thumbnail left off", "tiles", overview=None),
    slip(tiles, "the first of equal grids", "tiles", share=float("inf")),
    slip(tiles, "aspect as rows over columns", "tiles", distance=lambda aspect, c, r: abs(aspect - r / c)),
    slip(tiles, "padded to the grid, not stretched", "resize", resize=_fitted_and_padded),
    slip(tiles, "cv2.resize's default filter", "resampler", resize=opencv(cv2.INTER_LINEAR)),
    slip(
        tiles,
        "std of green mistyped",
        "normalisation",
        values=normalise((IMAGENET[0], (0.229, 0.244, 0.225))),
    ),
    slip(
        tiles, "written into a uint8 buffer", "dtype", pack=lambda v: nchw(v).astype(np.int8).view(np.uint8)
    ),
]
