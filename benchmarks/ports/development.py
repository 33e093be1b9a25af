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


def _warped(pixels, size):
    """As CUDA ports often do it: an affine warp, with no half-pixel offset."""
    matrix = np.array([[size[0] / pixels.shape[1], 0, 0], [0, size[1] / pixels.shape[0], 0]])
    return cv2.warpAffine(pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE)


def _corners(pixels, size):
    x, y = (
        np.linspace(0, old - 1, new, dtype=np.float32)
        for old, new in zip(pixels.shape[1::-1], size, strict=True)
    )
    return cv2.remap(pixels, *np.meshgrid(x, y), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _signed(pixels):
    return pixels.view(np.int8).astype(np.float32) / 255


def _last_row_unwritten(views):
    views[:, -1] = 0
    return nchw(views)


def _after(first, then):
    return lambda pixels, size: then(first(pixels), size)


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
    slip(letterbox, "rounds up", "resize", whole=math.ceil),
    slip(letterbox, "even sides", "resize", whole=lambda length: round(length / 2) * 2),
    slip(letterbox, "scale to two decimals", "resize", scale=lambda a, b: round(min(a, b), 2)),
    slip(letterbox, "stretches", "resize", whole=lambda length: 640),
    slip(letterbox, "bottom right", "placement", before=lambda spare: spare),
    slip(letterbox, "padding rounded to even", "placement", before=lambda spare: round(spare / 2)),
    slip(letterbox, "area", "resampler", resize=opencv(cv2.INTER_AREA)),
    slip(letterbox, "affine warp", "resampler", resize=_warped),
    slip(letterbox, "pads red alone", "pad-value", grey=(114, 0, 0)),
    slip(letterbox, "GBR", "channel-order", pack=lambda views: nchw(views[..., [1, 2, 0]])),
    slip(letterbox, "-1 to 1", "normalisation", values=lambda pixels: pixels / np.float32(127.5) - 1),
    slip(letterbox, "NCWH", "orientation", pack=lambda views: nchw(views.swapaxes(1, 2))),
    slip(letterbox, "signed bytes", "values", values=_signed),
    slip(centre_crop, "rounds up", "resize", whole=math.ceil),
    slip(centre_crop, "crops the top left", "placement", start=lambda spare: 0),
    slip(centre_crop, "offset rounded up", "placement", start=lambda spare: (spare + 1) // 2),
    slip(centre_crop, "crops 320", "placement", side=320),
    slip(centre_crop, "reducing gap", "resampler", resize=pillow(BICUBIC, reducing_gap=2.0)),
    slip(centre_crop, "Hamming", "resampler", resize=pillow(Image.Resampling.HAMMING)),
    slip(centre_crop, "mean and std exchanged", "normalisation", values=normalise(OPENAI[::-1])),
    slip(centre_crop, "two decimals", "normalisation", values=normalise(np.round(OPENAI, 2))),
    slip(
        centre_crop, "BGR in", "channel-order", resize=_after(lambda p: p[..., ::-1].copy(), pillow(BICUBIC))
    ),
    slip(centre_crop, "last row unwritten", "placement", pack=_last_row_unwritten),
    slip(detr, "rounds up", "resize", whole=math.ceil),
    slip(detr, "short side of 768", "resize", shortest=768),
    slip(detr, "align_corners", "resampler", resize=_corners),
    slip(detr, "bicubic", "resampler", resize=pillow(BICUBIC)),
    slip(detr, "/256", "normalisation", values=normalise(IMAGENET, 256)),
    slip(
        detr,
        "pads to 32",
        "placement",
        pack=lambda v: nchw(np.pad(v, [(0, 0), (0, -v.shape[1] % 32), (0, -v.shape[2] % 32), (0, 0)])),
    ),
    slip(qwen, "rounds up", "resize", nearest=math.ceil),
    slip(qwen, "enlarges to the nearest", "resize", up=lambda cells: max(round(cells), 1)),
    slip(qwen, "a budget of a million", "resize", most=1_000_000),
    slip(qwen, "refuses at 100", "error", thinnest=100),
    slip(qwen, "one frame", "layout", frames=1),
    slip(qwen, "channels last in a patch", "layout", order=(1, 4, 2, 5, 0, 3, 6, 7)),
    slip(qwen, "blocks column by column", "layout", order=(1, 4, 5, 2, 7, 0, 3, 6)),
    slip(qwen, "halves", "normalisation", values=normalise(((0.5,) * 3,) * 2)),
    slip(tiles, "overview of a lone tile", "tiles", lone_overview=True),
    slip(tiles, "eleven at most", "tiles", most=11),
    slip(tiles, "area share of 0.6", "tiles", share=0.6),
    slip(tiles, "bilinear overview", "resampler", resize_overview=pillow(BILINEAR)),
    slip(tiles, "CLIP's means", "normalisation", values=normalise(OPENAI)),
]


def _multiplied(constants, dtype):
    mean, std = np.array(constants, dtype)
    return lambda pixels: pixels.astype(dtype) * (1 / (255 * std)) - mean / std


def pillow_in_floats(method):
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
    *_right_ports(centre_crop, OPENAI, pillow_in_floats(BICUBIC), "bicubic", True),
    *_right_ports(detr, IMAGENET, pillow_in_floats(BILINEAR), "bilinear", True),
    *_right_ports(qwen, OPENAI, pillow_in_floats(BICUBIC), "bicubic", True),
    *_right_ports(tiles, IMAGENET, pillow_in_floats(BICUBIC), "bicubic", True),
]
