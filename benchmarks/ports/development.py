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


def _slip(model, name, step, **arguments):
    return f"{model.__name__}: {name}", partial(model, **arguments), step


SLIPS = [
    _slip(letterbox, "truncates", "resize", whole=int),
    _slip(letterbox, "rounds halves up", "resize", whole=half_up),
    _slip(letterbox, "never enlarges", "resize", scale=lambda a, b: min(a, b, 1)),
    _slip(letterbox, "odd pixel first", "placement", before=lambda spare: (spare + 1) // 2),
    _slip(letterbox, "top left", "placement", before=lambda spare: 0),
    _slip(letterbox, "antialiases", "resampler", resize=pillow(BILINEAR)),
    _slip(letterbox, "nearest", "resampler", resize=opencv(cv2.INTER_NEAREST)),
    _slip(letterbox, "black padding", "pad-value", grey=0),
    _slip(letterbox, "padding of 115", "pad-value", grey=115),
    _slip(letterbox, "BGR", "channel-order", pack=lambda views: nchw(views[..., ::-1])),
    _slip(letterbox, "/256", "normalisation", values=lambda pixels: pixels.astype(np.float32) / 256),
    _slip(letterbox, "NHWC", "layout", pack=lambda views: views),
    _slip(letterbox, "float16", "dtype", pack=lambda views: nchw(views).astype(np.float16)),
    _slip(letterbox, "upside down", "orientation", pack=lambda views: nchw(views[:, ::-1])),
    _slip(centre_crop, "rounds", "resize", whole=round),
    _slip(centre_crop, "resizes to 384", "resize", edge=384),
    _slip(centre_crop, "rounds the offset", "placement", start=lambda spare: round(spare / 2)),
    _slip(centre_crop, "no antialias", "resampler", resize=opencv(cv2.INTER_CUBIC)),
    _slip(centre_crop, "bilinear", "resampler", resize=pillow(BILINEAR)),
    _slip(centre_crop, "ImageNet's means", "normalisation", values=normalise(IMAGENET)),
    _slip(centre_crop, "reshape for transpose", "layout", pack=lambda views: views.reshape(1, 3, 336, 336)),
    _slip(detr, "rounds", "resize", whole=round),
    _slip(detr, "limit of 1344", "resize", longest=1344),
    _slip(detr, "no antialias", "resampler", resize=opencv(cv2.INTER_LINEAR)),
    _slip(detr, "not divided", "normalisation", values=normalise(IMAGENET, 1)),
    _slip(qwen, "rounds halves up", "resize", nearest=half_up),
    _slip(qwen, "rounds down", "resize", nearest=math.floor),
    _slip(qwen, "rounds past the budget", "resize", down=round),
    _slip(qwen, "another least area", "resize", least=28 * 28 * 16),
    _slip(qwen, "takes slivers", "error", thinnest=math.inf),
    _slip(qwen, "patches row by row", "layout", order=(1, 2, 4, 5, 7, 0, 3, 6)),
    _slip(qwen, "time before channels", "layout", order=(1, 4, 2, 5, 0, 7, 3, 6)),
    _slip(tiles, "column by column", "tiles", by_column=True),
    _slip(tiles, "overview first", "tiles", overview="first"),
    _slip(tiles, "no overview", "tiles", overview=None),
    _slip(tiles, "six at most", "tiles", most=6),
    _slip(tiles, "ties go to the smaller grid", "tiles", share=math.inf),
    _slip(tiles, "Lanczos", "resampler", resize=pillow(Image.Resampling.LANCZOS)),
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
    return [_slip(model, name, None, **arguments) for name, arguments in ways.items()]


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
