"""Preprocessing as users write it, with Pillow, numpy and OpenCV, to be measured."""

import cv2
import numpy as np
from PIL import Image

MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def normalised(pixels):
    return ((np.asarray(pixels, np.float32) / 255 - MEAN) / STD).transpose(2, 0, 1)


def letterbox(pixels, side=128):
    height, width = pixels.shape[:2]
    scale = min(side / width, side / height)
    w, h = max(round(width * scale), 1), max(round(height * scale), 1)
    left, top = (side - w) // 2, (side - h) // 2
    canvas = np.full((side, side, 3), 114, np.uint8)
    canvas[top : top + h, left : left + w] = cv2.resize(pixels, (w, h))
    return canvas[None, ..., ::-1].transpose(0, 3, 1, 2).astype(np.float32) / 255


def centre_crop(image, short=72, side=64):
    width, height = (short * n // min(image.size) for n in image.size)
    left, top = (width - side) // 2, (height - side) // 2
    return normalised(image.resize((width, height), Image.BICUBIC).crop((left, top, left + side, top + side)))


def qwen(image):
    width, height = (max(round(n / 28), 1) * 28 for n in image.size)
    planes = np.stack([normalised(image.resize((width, height), Image.BICUBIC))] * 2)
    blocks = planes.reshape(2, 3, height // 28, 2, 14, width // 28, 2, 14).transpose(2, 5, 3, 6, 1, 0, 4, 7)
    return {
        "pixel_values": blocks.reshape(-1, 1176),
        "image_grid_thw": np.array([[1, height // 14, width // 14]]),
    }


def tiles(image, xs, ys, side=64):
    return [image.crop((x, y, x + side, y + side)) for y in ys for x in xs]


def tiler(image):
    columns, rows = (3, 2) if image.width > image.height else (1, 2)
    canvas = image.resize((64 * columns, 64 * rows), Image.BILINEAR)
    cut = tiles(canvas, range(0, canvas.width, 64), range(0, canvas.height, 64))
    return np.stack([normalised(view) for view in (*cut, image.resize((64, 64), Image.BILINEAR))])
