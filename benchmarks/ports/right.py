"""Ports that are right in other ways than the reference. None may fail."""

import cv2
import numpy as np

from benchmarks.ports.models import (
    BICUBIC,
    BILINEAR,
    IMAGENET,
    OPENAI,
    centre_crop,
    detr,
    letterbox,
    nchw,
    pillow_in_floats,
    qwen,
    slip,
    tiles,
)


def _multiplied(constants, dtype):
    mean, std = np.array(constants, dtype)
    return lambda pixels: pixels.astype(dtype) * (1 / (255 * std)) - mean / std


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


PORTS = [
    *_right_ports(
        letterbox,
        ((0, 0, 0), (1, 1, 1)),
        lambda p, size: cv2.resize(p.astype(np.float32), size),
        "bilinear",
        False,
    ),
    *_right_ports(centre_crop, OPENAI, pillow_in_floats(BICUBIC), "bicubic", True),
    *_right_ports(detr, IMAGENET, pillow_in_floats(BILINEAR), "bilinear", True),
    *_right_ports(qwen, OPENAI, pillow_in_floats(BICUBIC), "bicubic", True),
    *_right_ports(tiles, IMAGENET, pillow_in_floats(BICUBIC), "bicubic", True),
]
