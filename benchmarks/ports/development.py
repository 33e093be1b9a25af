"""The slips that Check was built around, as (name, port, the step that is wrong), and right ports."""

import math
from functools import partial

import cv2
import numpy as np
from PIL import Image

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
    tiles,
)


def slip(model, name, step, **arguments):
    return f"{model.__name__}: {name}", partial(model, **arguments), step


SLIPS = [
    slip(letterbox, "truncates", "resize", whole=int),
    slip(letterbox, "rounds halves up", "resize", whole=half_up),
    slip(letterbox, "never enlarges", "resize", scale=lambda a, b: min(a, b, 1)),
    slip(letterbox, "odd pixel first", "placement", before=lambda spare: (spare + 1) // 2),
    slip(letterbox, "top left", "placement", before=lambda spare: 0),
    slip(letterbox, "antialiases", "resampler", resize=pillow(BILINEAR)),
    slip(letterbox, "nearest", "resampler", resize=opencv(cv2.INTER_NEAREST)),
    slip(letterbox, "black padding", "pad-value", grey=0),
    slip(letterbox, "padding of 115", "pad-value", grey=115),
    slip(letterbox, "BGR", "channel-order", pack=lambda views: nchw(views[..., ::-1])),
    slip(letterbox, "/256", "normalisation", values=lambda pixels: pixels.astype(np.float32) / 256),
    slip(letterbox, "NHWC", "layout", pack=lambda views: views),
    slip(letterbox, "float16", "dtype", pack=lambda views: nchw(views).astype(np.float16)),
    slip(letterbox, "upside down", "orientation", pack=lambda views: nchw(views[:, ::-1])),
    slip(centre_crop, "rounds", "resize", whole=round),
    slip(centre_crop, "resizes to 384", "resize", edge=384),
    slip(centre_crop, "rounds the offset", "placement", start=lambda spare: round(spare / 2)),
    slip(centre_crop, "no antialias", "resampler", resize=opencv(cv2.INTER_CUBIC)),
    slip(centre_crop, "bilinear", "resampler", resize=pillow(BILINEAR)),
    slip(centre_crop, "ImageNet's means", "normalisation", values=normalise(IMAGENET)),
    slip(centre_crop, "reshape for transpose", "layout", pack=lambda views: views.reshape(1, 3, 336, 336)),
    slip(detr, "rounds", "resize", whole=round),
    slip(detr, "limit of 1344", "resize", longest=1344),
    slip(detr, "no antialias", "resampler", resize=opencv(cv2.INTER_LINEAR)),
    slip(detr, "not divided", "normalisation", values=normalise(IMAGENET, 1)),
    slip(qwen, "rounds halves up", "resize", nearest=half_up),
    slip(qwen, "rounds down", "resize", nearest=math.floor),
    slip(qwen, "rounds past the budget", "resize", down=round),
    slip(qwen, "another least area", "resize", least=28 * 28 * 16),
    slip(qwen, "takes slivers", "error", thinnest=math.inf),
    slip(qwen, "patches row by row", "layout", order=(1, 2, 4, 5, 7, 0, 3, 6)),
    slip(qwen, "time before channels", "layout", order=(1, 4, 2, 5, 0, 7, 3, 6)),
    slip(tiles, "column by column", "tiles", by_column=True),
    slip(tiles, "overview first", "tiles", overview="first"),
    slip(tiles, "no overview", "tiles", overview=None),
    slip(tiles, "six at most", "tiles", most=6),
    slip(tiles, "ties go to the smaller grid", "tiles", share=math.inf),
    slip(tiles, "Lanczos", "resampler", resize=pillow(Image.Resampling.LANCZOS)),
]


def _multiplied(constants, dtype):
    mean, std = np.array(constants, dtype)
    return lambda pixels: pixels.astype(dtype) * (1 / (255 * std)) - mean / std


def _in_floats(method):
    """Pillow's filter on 32-bit floats: neither rounded nor clipped between its passes."""

    def resize(pixels, size):
        planes = (Image.fromarray(plane.astype(np.float32)) for plane in pixels.transpose(2, 0, 1))
        return np.stack([np.asarray(plane.resize(size, method)) for plane in planes], axis=-1)

    return resize


def _torch(mode, antialias, floats):
    def resize(pixels, size):
        import torch

        batch = torch.from_numpy(pixels.copy()).permute(2, 0, 1)[None]
        batch = batch.float() if floats else batch
        resized = torch.nn.functional.interpolate(batch, size[::-1], mode=mode, antialias=antialias)
        return resized[0].permute(1, 2, 0).numpy()

    return resize


def _right_ports(model, constants, in_floats, mode, antialias):
    ways = {
        "plain": {},
        "other float order": {"values": _multiplied(constants, np.float32)},
        "float64": {"values": _multiplied(constants, np.float64)},
        "resized in floats": {"resize": in_floats},
        "torch, 8-bit": {"resize": _torch(mode, antialias, floats=False)},
        "torch, floats": {"resize": _torch(mode, antialias, floats=True)},
    }
    if model not in (qwen, tiles):
        ways["no batch axis"] = {"pack": lambda views: nchw(views)[0]}
    return [slip(model, name, None, **arguments) for name, arguments in ways.items()]


RIGHT = [
    *_right_ports(
        letterbox,
        ((0, 0, 0), (1, 1, 1)),
        lambda p, size: cv2.resize(p.astype(np.float32), size),
        "bilinear",
        False,
    ),
    *_right_ports(centre_crop, OPENAI, _in_floats(BICUBIC), "bicubic", True),
    *_right_ports(detr, IMAGENET, _in_floats(BILINEAR), "bilinear", True),
    *_right_ports(qwen, OPENAI, _in_floats(BICUBIC), "bicubic", True),
    *_right_ports(tiles, IMAGENET, _in_floats(BICUBIC), "bicubic", True),
]
