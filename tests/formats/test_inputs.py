import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from geomviz import InputError, crops, load_recipe
from geomviz.core.files import File
from geomviz.formats.inputs import BoxFile, load_annotations, load_inputs, load_raw
from geomviz.geometry.boxes import Boxes

SAMPLES = Path(__file__).parents[2] / "assets" / "samples"
CUP = [172, 16, 411, 309]


@pytest.mark.parametrize(
    "boxes",
    [
        "example:coffee",
        Boxes.of([CUP]),
        [CUP],
        np.array([[*CUP, 0.5, 3]]),
        [{"xyxy": np.array(CUP), "label": "cup"}],
        '[{"xyxy":[172,16,411,309],"label":"cup","score":0.9}]',
        "172,16,411,309",
        File("typed", b"172 16 411 309"),
        BoxFile([[16, 172, 309, 411]], order="yx"),
    ],
)
def test_everything_that_stands_for_boxes(boxes):
    assert load_inputs("example:coffee", boxes).boxes.xyxy[0].tolist() == CUP


@pytest.mark.parametrize(
    "name",
    ["coffee.txt", "coffee.xml", "coffee.csv", "coffee-gemini.txt", "coffee-qwen.txt", "examples-coco.json"],
)
def test_the_samples_hold_the_example_s_boxes(name):
    inputs = load_inputs("example:coffee", SAMPLES / name, load_recipe("qwen2.5-vl"))
    assert inputs.boxes.xyxy[0] == pytest.approx(CUP, abs=0.6)
    assert inputs.boxes.labels[:3] == ["cup", "spoon", "saucer"]
    assert f"{name} was read as" in inputs.findings[0].text


def test_an_array_is_corners_even_when_inverted_or_small():
    for box in ([50, 50, 10, 10], [0.1, 0.1, 0.5, 0.5]):
        assert load_inputs("600x400", [box]).boxes.xyxy.tolist() == [box]


@pytest.mark.parametrize(
    "boxes", [[[1, 2, 3, np.nan]], [[1, 2, 3]], [[1, 2, 3, 4], [1]], object(), "missing.json"]
)
def test_bad_boxes_are_refused(boxes):
    with pytest.raises(InputError):
        load_inputs("600x400", boxes)


def test_a_misspelt_choice_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'units'"):
        BoxFile("a.txt", unit="pixels")


def test_a_whole_file_or_one_entry():
    path = SAMPLES / "examples-coco.json"
    assert len(load_annotations(path).image_names) == len(load_annotations(path, "9x9").image_names) == 3
    assert load_annotations(path, "example:cat").image_names == ("cat.jpg",)
    assert load_annotations(BoxFile(path, entry="rocket")).boxes.labels[0] == "rocket"
    assert load_inputs("451x300", path).boxes.labels[0] == "eye"


def test_raw_numbers_are_never_refused_for_being_ambiguous():
    assert load_raw(SAMPLES / "coffee-qwen.txt").reading.units == "auto"
    assert load_raw("0 0.5 0.5 0.4 0.2 0.2").boxes.xyxy.tolist() == [[0.5, 0.5, 0.4, 0.2]]


def test_no_reader_loads_without_a_file():
    code = (
        "import sys; from geomviz.formats.inputs import load_inputs; load_inputs('9x9');"
        "assert 'geomviz.formats.boxes.read' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("key", ["source", "names", "model", "self"])
def test_a_key_of_read_is_never_taken_for_an_argument_of_box_file(key):
    with pytest.raises(InputError, match=f"Unknown setting '{key}'"):
        crops("64x64", boxes=[[1, 2, 3, 4]], read={key: "yolo"})


@pytest.mark.parametrize("given", [{"read": "form=xywh"}, {"settings": ["num_crops=16"]}])
def test_pairs_written_as_in_a_command_are_refused(given):
    with pytest.raises(InputError, match="Give a dictionary"):
        crops("64x64", boxes=[[1, 2, 3, 4]], **given)
