"""Slips that Check was not built around. The manual gives the result of their first run."""

import math

import cv2
import numpy as np
from PIL import Image, ImageOps

from benchmarks.ports.development import pillow_in_floats, slip
from benchmarks.ports.models import (
    BICUBIC,
    BILINEAR,
    IMAGENET,
    OPENAI,
    centre_crop,
    detr,
    letterbox,
    nchw,
    normalise,
    opencv,
    pillow,
    qwen,
    tiles,
)


def _padded(picture, across, down, **options):
    return np.pad(picture, [down, across, (0, 0)], **options)


def _margins(picture, left, top):
    return (left, 640 - left - picture.shape[1]), (top, 640 - top - picture.shape[0])


def _to_stride(canvas, picture, left, top):
    """Ultralytics' `auto=True`, for a model that was exported with a square input."""
    spare = (-length % 32 for length in picture.shape[1::-1])
    return _padded(picture, *((n // 2, n - n // 2) for n in spare), constant_values=114)


def _same_margins(canvas, picture, left, top):
    return _padded(picture, (left, left), (top, top), constant_values=114)


def _replicated(canvas, picture, left, top):
    return _padded(picture, *_margins(picture, left, top), mode="edge")


def _grey_not_divided(canvas, picture, left, top):
    return _padded(picture.astype(np.float32), *_margins(picture, left, top), constant_values=114 * 255)


def _squashed(pixels, size):
    return pillow(BICUBIC)(pixels, (336, 336))


def _cropped_first(pixels, size):
    height, width = pixels.shape[:2]
    side = min(width, height)
    left, top = (width - side) // 2, (height - side) // 2
    return _squashed(pixels[top : top + side, left : left + side], size)


def _wrapped(pixels, size):
    return np.rint(pillow_in_floats(BICUBIC)(pixels, size)).astype(np.int32).astype(np.uint8)


def _no_brackets(pixels):
    mean, std = np.array(OPENAI, np.float32)
    return pixels.astype(np.float32) / 255 - mean / std


def _gamma(pixels, size):
    """As a GPU does with an sRGB texture: the filter runs in linear light."""
    linear = pillow_in_floats(BICUBIC)((pixels / np.float32(255)) ** 2.2, size)
    return np.rint(linear.clip(0, 1) ** (1 / 2.2) * 255).astype(np.uint8)


def _square(views):
    return nchw(np.pad(views, [(0, 0), *((0, max(1333 - n, 0)) for n in views.shape[1:3]), (0, 0)]))


def _refuses_small(pixels, size):
    if min(pixels.shape[:2]) < 28:
        raise ValueError("The height and width must be at least 28.")
    return pillow(BICUBIC)(pixels, size)


def _bfloat16(pixels):
    bits = normalise(OPENAI)(pixels).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32)


def _tile_by_tile(pixels, size):
    """Cuts the source, then resizes each piece."""
    height, width = pixels.shape[:2]

    def spans(length, count):
        starts = [length * i // count for i in range(count + 1)]
        return [slice(starts[i], max(starts[i + 1], starts[i] + 1)) for i in range(count)]

    return np.vstack(
        [
            np.hstack([pillow(BICUBIC)(pixels[y, x], (224, 224)) for x in spans(width, size[0] // 224)])
            for y in spans(height, size[1] // 224)
        ]
    )


def _fitted(pixels, size):
    """Keeps the shape and pads, as LLaVA-NeXT does."""
    height, width = pixels.shape[:2]
    scale = min(size[0] / width, size[1] / height)
    picture = Image.fromarray(pixels).resize([max(round(n * scale), 1) for n in (width, height)], BICUBIC)
    left, top = (size[0] - picture.width) // 2, (size[1] - picture.height) // 2
    margins = left, top, size[0] - picture.width - left, size[1] - picture.height - top
    return np.asarray(ImageOps.expand(picture, margins))


def _thirteen(views):
    return nchw(np.pad(views, [(0, 13 - len(views)), (0, 0), (0, 0), (0, 0)]))


SLIPS = [
    slip(letterbox, "scale from the width alone", "resize", scale=lambda a, b: b),
    slip(letterbox, "scale in float32", "resize", scale=lambda a, b: np.float32(min(a, b))),
    slip(letterbox, "pads to the stride", "placement", border=_to_stride),
    slip(letterbox, "the same margin on both sides", "placement", border=_same_margins),
    slip(letterbox, "replicates the border", "pad-value", border=_replicated),
    slip(letterbox, "pads with 114 after dividing", "pad-value", border=_grey_not_divided),
    slip(letterbox, "cubic", "resampler", resize=opencv(cv2.INTER_CUBIC)),
    slip(letterbox, "integer division", "normalisation", values=lambda p: (p // 255).astype(np.float32)),
    slip(centre_crop, "squashes", "resize", resize=_squashed, start=lambda spare: 0),
    slip(centre_crop, "crops before resizing", "resize", resize=_cropped_first, start=lambda spare: 0),
    slip(centre_crop, "offset not halved", "placement", start=lambda spare: spare),
    slip(centre_crop, "resizes in linear light", "resampler", resize=_gamma),
    slip(centre_crop, "overshoot wraps round", "values", resize=_wrapped),
    slip(centre_crop, "constants in BGR order", "normalisation", values=normalise(np.fliplr(OPENAI))),
    slip(centre_crop, "x - mean / std", "normalisation", values=_no_brackets),
    slip(centre_crop, "NHWC", "layout", pack=lambda views: views),
    slip(detr, "long side from the rounded short side", "resize", kept=round),
    slip(detr, "width and height exchanged", "resize", resize=lambda p, s: pillow(BILINEAR)(p, s[::-1])),
    slip(detr, "pads to a square", "placement", pack=_square),
    slip(detr, "training's flip left on", "orientation", pack=lambda views: nchw(views[:, :, ::-1])),
    slip(detr, "nearest", "resampler", resize=opencv(cv2.INTER_NEAREST)),
    slip(detr, "BGR after normalising", "channel-order", pack=lambda views: nchw(views[..., ::-1])),
    slip(detr, "divided twice", "normalisation", values=normalise(IMAGENET, 255 * 255)),
    slip(detr, "reshape for transpose", "layout", pack=lambda v: v.reshape(1, 3, *v.shape[1:3])),
    slip(qwen, "budget tested before rounding", "resize", tested=lambda source, rounded: source),
    slip(qwen, "scale from the rounded area", "resize", scaled=lambda source, rounded: rounded or source),
    slip(qwen, "refuses sides under 28", "error", resize=_refuses_small),
    slip(qwen, "no antialias", "resampler", resize=opencv(cv2.INTER_CUBIC)),
    slip(qwen, "BGR in", "channel-order", values=lambda pixels: normalise(OPENAI)(pixels[..., ::-1])),
    slip(qwen, "grid column by column", "layout", order=(4, 1, 2, 5, 7, 0, 3, 6)),
    slip(qwen, "second frame of zeros", "values", stack=lambda f: np.stack([f[0], np.zeros_like(f[0])])),
    slip(qwen, "through bfloat16", "dtype", values=_bfloat16),
    slip(tiles, "columns and rows exchanged", "tiles", distance=lambda aspect, c, r: abs(aspect - r / c)),
    slip(tiles, "nearest shape by ratio", "tiles", distance=lambda a, c, r: abs(math.log(a / (c / r)))),
    slip(tiles, "ties go to the larger grid", "tiles", share=0),
    slip(tiles, "blank tiles up to the limit", "tiles", pack=_thirteen),
    slip(tiles, "keeps the shape and pads", "resize", resize=_fitted, resize_overview=pillow(BICUBIC)),
    slip(tiles, "cuts before resizing", "resampler", resize=_tile_by_tile),
    slip(tiles, "overview of the resized image", "resampler", overview_of=lambda source, canvas: canvas),
    slip(tiles, "clamped to 0-1", "values", values=lambda pixels: normalise(IMAGENET)(pixels).clip(0, 1)),
]
