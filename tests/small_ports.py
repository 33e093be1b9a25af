"""Preprocessing as people write it, in Pillow, numpy and OpenCV, with small targets."""

import math

import numpy as np
from PIL import Image

MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def chw(image):
    return ((np.asarray(image, np.float32) / 255 - MEAN) / STD).transpose(2, 0, 1)


def letterbox(image, whole=round, stride=None, side=96):
    import cv2

    pixels = np.asarray(image)
    scale = min(side / image.width, side / image.height)
    w, h = (max(whole(n * scale), 1) for n in image.size)
    dw, dh = ((side - n) % (stride or side + 1) for n in (w, h))
    margins = dh // 2, dh - dh // 2, dw // 2, dw - dw // 2
    padded = cv2.copyMakeBorder(cv2.resize(pixels, (w, h)), *margins, cv2.BORDER_CONSTANT, value=(114,) * 3)
    return padded[None, ..., ::-1].transpose(0, 3, 1, 2).astype(np.float32) / 255


def centre_crop(image, edge=72, side=64, half=lambda n: round(n / 2)):
    w, h = image.size
    w, h = (edge, int(edge * h / w)) if w <= h else (int(edge * w / h), edge)
    left, top = half(w - side), half(h - side)
    return chw(image.resize((w, h), Image.BICUBIC).crop((left, top, left + side, top + side)))


def detr(image, size=80, most=133):
    w, h = image.size
    exact = size
    if max(w, h) / min(w, h) * size > most:
        exact = most * min(w, h) / max(w, h)
    if (short := round(exact)) != min(w, h):
        w, h = (short, int(exact * h / w)) if w < h else (int(exact * w / h), short)
    return chw(image.resize((w, h), Image.BILINEAR))


def smart_resize(image, factor=14, least=70 * 70, most=150 * 14 * 14):
    w, h = image.size
    if max(w, h) / min(w, h) > 200:
        raise ValueError("too elongated")
    x, y = (round(n / factor) * factor for n in (w, h))
    if x * y > most:
        beta = math.sqrt(w * h / most)
        x, y = (max(factor, math.floor(n / beta / factor) * factor) for n in (w, h))
    elif x * y < least:
        beta = math.sqrt(least / (w * h))
        x, y = (math.ceil(n * beta / factor) * factor for n in (w, h))
    return chw(image.resize((x, y), Image.BICUBIC))


def square_first(image, side=64):
    long = max(image.size)
    canvas = Image.new("RGB", (long, long), (122, 116, 104))
    canvas.paste(image, ((long - image.width) // 2, (long - image.height) // 2))
    return np.asarray(canvas.resize((side, side), Image.BILINEAR)) / 255


def _tiles(canvas, tile):
    corners = [(x, y) for y in range(0, canvas.height, tile) for x in range(0, canvas.width, tile)]
    return [canvas.crop((x, y, x + tile, y + tile)) for x, y in corners]


def anyres(image, tile=64):
    w, h = image.size

    def merit(canvas):
        scale = min(canvas[0] / w, canvas[1] / h)
        kept = min(int(w * scale) * int(h * scale), w * h)
        return kept, kept - canvas[0] * canvas[1]

    x, y = max(((c * tile, r * tile) for c, r in ((1, 2), (2, 1), (2, 2), (3, 1), (1, 3))), key=merit)
    size = (x, min(math.ceil(h * (x / w)), y)) if x / w < y / h else (min(math.ceil(w * (y / h)), x), y)
    canvas = Image.new("RGB", (x, y))
    canvas.paste(image.resize(size, Image.BICUBIC), ((x - size[0]) // 2, (y - size[1]) // 2))
    return np.stack([chw(v) for v in (image.resize((tile, tile), Image.BICUBIC), *_tiles(canvas, tile))])


def dynamic_tiles(image, tile=56, most=6):
    w, h = image.size
    grids = [(c, r) for c in range(1, most + 1) for r in range(1, most + 1) if c * r <= most]
    best, least = (1, 1), math.inf
    for c, r in sorted(grids, key=math.prod):
        if (miss := abs(w / h - c / r)) < least:
            best, least = (c, r), miss
        elif miss == least and w * h > 0.5 * tile * tile * c * r:
            best = c, r
    views = _tiles(image.resize((best[0] * tile, best[1] * tile), Image.BICUBIC), tile)
    views += [image.resize((tile, tile), Image.BICUBIC)] * (len(views) > 1)
    return np.stack([chw(view) for view in views])


def upright(image):
    image = image.transpose(Image.ROTATE_270) if image.width > image.height else image
    return np.asarray(image.transpose(Image.FLIP_LEFT_RIGHT).resize((48, 64), Image.LANCZOS))
