"""Results recorded from upstream. Each case names the preset that has its config's values."""

import json
from pathlib import Path

import numpy as np
import PIL
import pytest
from PIL import Image
from replay import replay

from geomviz import InputError


def recorded(name):
    lines = (Path(__file__).parents[1] / "vectors" / f"{name}.jsonl").read_text().splitlines()
    return [(row["in"], row["out"]) for row in map(json.loads, lines)]


@pytest.mark.parametrize(
    ("name", "case", "want"),
    [(name, *row) for name in ("hd_mlc", "hd_phi3v", "processors") for row in recorded(name)],
)
def test_sizes_grids_and_tokens(name, case, want):
    if "error" in want or "error" in want.get("content", {}):
        with pytest.raises(InputError):
            replay(name, case)
    else:
        got = replay(name, case)
        assert {key: got[key] for key in want} == want


@pytest.mark.parametrize(("case", "want"), recorded("letterbox"))
def test_letterbox(case, want):
    got = replay("letterbox", case)
    assert [got[key] for key in ("shape", "resized", "pad")] == [
        want[key] for key in ("shape", "resized", "pad")
    ]
    np.testing.assert_allclose(got["scale_boxes"], want["scale_boxes"], atol=0.02)
    np.testing.assert_allclose(got["boxes"], want["boxes"], atol=0.01)


@pytest.mark.parametrize(("case", "want"), recorded("processors_pixels"))
def test_pixels(case, want):
    y, x, c = np.ogrid[: case["height"], : case["width"], :3]
    pixels = (x * (c + 1) + y * (3 - c)) // 4 + 96 * ((x // 7 + y // 11 + c) % 2) + 31 * (x * y % 3)
    tensor = replay("processors_pixels", {**case, "image": Image.fromarray(pixels.astype(np.uint8))})[
        "tensor"
    ]
    assert list(tensor.shape) == want["shape"]
    tolerance = 0.05 if want["backend"] == "torchvision" or case["config"] == "owlv2" else 2e-4
    values = want.get("pillow12", want) if PIL.__version__.startswith("12.") else want
    index, probes = np.array(values["probes"]).T
    np.testing.assert_allclose(tensor.ravel()[index.astype(int)], probes, atol=tolerance)
    assert tensor.mean(dtype=np.float64) == pytest.approx(values["mean"], abs=tolerance)
