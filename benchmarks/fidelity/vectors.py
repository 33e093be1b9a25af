"""What the recording and the tests that replay it share. It needs no torch."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import geomviz as gv
from geomviz.core.files import File

PATH = Path(__file__).parents[2] / "tests" / "vectors" / "transformers.jsonl"
_PROBES = 12


def noise(size: tuple[int, int]) -> Image.Image:
    """Every level beside every other, so that no other filter or offset gives the same tensor."""
    words = np.random.PCG64(size).random_raw(size[0] * size[1] * 3 // 8 + 1)
    return Image.frombytes("RGB", size, words.astype("<u8").tobytes())


def loaded(config: Mapping[str, Any]) -> gv.Recipe:
    return gv.load_recipe(File("preprocessor_config.json", json.dumps(config).encode()))


def digest(tensor: np.ndarray[Any, Any]) -> list[float]:
    """The mean, and a few values from all over."""
    at = (np.arange(1, _PROBES + 1) * (5**0.5 - 1) / 2 % 1 * tensor.size).astype(int)
    return [float(f"{value:.5g}") for value in (tensor.mean(dtype=np.float64), *tensor.ravel()[at])]


def level(recipe: gv.Recipe) -> float:
    """The most by which one 8-bit level changes a value."""
    return recipe.output.rescale / min(recipe.output.std)


def tolerance(recipe: gv.Recipe) -> float:
    """In levels: single precision, and a tie that it turns the other way where the result is rounded.

    OWLv2 without `do_rescale` rounds where geomviz does not, and a finding says so.
    """
    is_approximate = recipe.family == "Owlv2" and not recipe.settings["do_rescale"]
    return 1.01 if is_approximate or recipe.output.resampler.startswith("rounded") else 0.1
