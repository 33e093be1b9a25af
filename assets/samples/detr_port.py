"""A port of DETR's preprocessing with one slip, for the manual."""

import numpy as np
from PIL import Image

MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def preprocess(image):
    scale = min(800 / min(image.size), 1333 / max(image.size))
    size = [round(side * scale) for side in image.size]
    pixels = np.asarray(image.resize(size, Image.BILINEAR), np.float32) / 255
    return ((pixels - MEAN) / STD).transpose(2, 0, 1)[None]
