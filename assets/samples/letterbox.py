"""Preprocessing as it might stand in a training script, for the manual to measure."""

import numpy as np
from PIL import Image, ImageOps


def transform(image):
    padded = ImageOps.pad(image, (320, 320), Image.Resampling.BILINEAR, color=(114, 114, 114))
    return np.asarray(padded, dtype=np.float32).transpose(2, 0, 1)[None] / 255
