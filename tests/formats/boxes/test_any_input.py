"""Whatever the bytes, the readers give finite boxes or an InputError."""

import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geomviz import InputError
from geomviz.core.files import File
from geomviz.formats.boxes.names import read_names
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.inputs import BoxFile, load_annotations, load_inputs, load_raw

pytestmark = pytest.mark.filterwarnings("error")

SAMPLES = Path(__file__).parents[3] / "assets" / "samples"
TEXTS = [
    *(
        path.read_text("utf-8")
        for path in [*sorted(SAMPLES.glob("coffee*.[ctx]??")), SAMPLES / "examples-coco.json"]
    ),
    '<annotations><image name="a" width="9" height="9"><box xtl="1" ytl="2" xbr="3" ybr="4" rotation="5"/>'
    '<polygon points="1,2;3,4;5,6"/></image></annotations>',
    '[{"data": {}, "annotations": [{"result": [{"original_width": 9, "original_height": 9, "value":'
    ' {"x": 1, "y": 2, "width": 3, "height": 4, "rotation": 5}}]}]}]',
    'filename,region_shape_attributes\na,"{""name"":""polygon"",""all_points_x"":[1,2],""all_points_y"":[3,4]}"',
    "image;width;height;x;y;w;h\na;9;9;1,5;2;3;4\nb;9;9;1;2;3;4",
    "cup: (1, 2), (3, 4) 0.5\ntensor([[1., 2., 3., 4., 0.5, 1.]])",
    "1 2 3 4 5 6 7 8 plane 0\nCar 0 0 1 1 2 3 4 1 1 3 1 2 5 1",
    "0 .1 .2 .3 .4 .5 .6 .7\n1 .5 .5 .1 .1 .9",
    "<loc0001><loc0002><loc0003><loc0004> a <ref>a</ref><box>(1,2),(3,4)</box>",
    *(path.read_text("latin-1") for path in sorted((Path(__file__).parent / "cases").glob("*-?.*"))),
    *json.loads((Path(__file__).parent / "ultralytics_results.json").read_text()).values(),
    "nc: 2\nnames:\n  0: a\n  1: [b]",
]
PIECES = [
    *"[]{}(),;:\"'<>#\n\t\r\0 .-²٣",
    "",
    "nan",
    "1e999",
    "-1e12",
    "1e-320",
    "0",
    "9" * 30,
    "null",
    "\\ud800",
]
KEYS = (
    "xyxy bbox bbox_2d box boxes point label labels score x y width height image images annotations "
    "categories shapes points id image_id category_id data result value original_width rotation suffix "
    "prefix shape_attributes name names polygon keypoints angle xywhr cx cy w h"
)
NUMBERS = st.integers(-3, 300) | st.floats() | st.integers()
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | st.text(max_size=3) | st.lists(NUMBERS, min_size=4, max_size=6),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5)
    ),
    max_leaves=12,
)
READINGS = st.just({}) | st.fixed_dictionaries(
    {},
    optional={name: st.sampled_from(one.choices) for name, one in Reading.declared().items() if one.choices},
)


@st.composite
def damaged(draw):
    text = draw(st.sampled_from(TEXTS))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(st.sampled_from(PIECES)) + text[at + draw(st.sampled_from([0, 1, 3, 9999])) :]
    return text


@pytest.mark.parametrize(
    "contents",
    [st.binary(), *(texts.map(str.encode) for texts in (st.text(), damaged(), VALUES.map(json.dumps)))],
)
@given(st.data(), READINGS, st.sampled_from([None, "qwen2.5-vl"]))
def test_only_input_errors(contents, data, reading, model):
    file = File("f", data.draw(contents))
    for load in (load_annotations, lambda boxes, image: load_inputs(image, boxes)):
        with suppress(InputError):
            boxes = load(BoxFile(file, model=model, **reading), (600, 400)).boxes
            assert np.isfinite(boxes.xyxy).all()
            assert len([label.encode() for label in boxes.labels]) == len(boxes.scores) == len(boxes)
    with suppress(InputError):
        load_raw(file)
    with suppress(InputError):
        read_names(file)
