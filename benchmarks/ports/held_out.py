"""Slips that Check was not built around. The manual gives the result of their first run."""

import math

import cv2
import numpy as np
from PIL import Image

from benchmarks.ports.development import slip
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
