"""Preprocessing as it might stand in a training script, for the manual to measure."""

import numpy as np
from PIL import Image, ImageOps


def transform(image):
    scale = 320 / max(image.size)
    size = [max(round(side * scale), 1) for side in image.size]
    padded = ImageOps.pad(image.resize(size, Image.Resampling.BILINEAR), (320, 320), color=(114, 114, 114))
    return np.asarray(padded, dtype=np.float32).transpose(2, 0, 1)[None] / 255
