"""Checks one port against its preset."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

import geomviz as gv
from benchmarks.ports.models import REFERENCES


def judge(port, saved=False, limit=200):
    """`port` is a partial of one of the models. With `saved`, only its saved outputs are given."""
    preset, settings = REFERENCES[port.func]
    if not saved:
        return gv.check(preset, port, settings=settings, limit=limit).result
    with TemporaryDirectory() as folder:
        gv.check(preset, settings=settings, limit=limit, write_images=folder)
        for path in Path(folder).glob("*.png"):
            with Image.open(path) as image:
                np.save(path.with_suffix(".npy"), port(image))
        return gv.check(preset, folder, settings=settings, limit=limit).result
