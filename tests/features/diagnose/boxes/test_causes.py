"""Faults are written forwards here, from the right boxes."""

import numpy as np
import pytest

import geomviz as gv

BOXES = np.array([[300.0, 150, 900, 600], [1200, 640, 1500, 980]])
SIZE = np.array([1920, 1080] * 2)
SIZES = np.tile(BOXES[:, 2:] - BOXES[:, :2], 2)


@pytest.mark.parametrize(
    ("numbers", "image", "truth", "says", "never"),
    [
        ("[[0.12, 0.62, 0.3, 0.2]]", "1200x1600", (144, 288, 504, 608), "y counted from the bottom", "turn"),
        (
            "[[90, 560, 400, 590]]",
            "1275x1650",
            (187.5, 420.83, 833.33, 483.33),
            "rendered at 150 dpi",
            "pixels",
        ),
        ("[[56, 310, 280, 440]]", "935x1540", (85.56, 867.78, 427.78, 1066.39), "at 110 dpi", "pixels"),
        ("[[200, 100, 600, 440]]", "1920x1200", (300, 150, 900, 660), "scaled by 1.5", "detr"),
        ("click(start_box='(700,400)')", "2560x1600", (1400, 800) * 2, "1280×800", "detr"),
        ('do(action="Tap", element=[500, 830])', "1080x2400", (540, 1992) * 2, "0–1000", "crop"),
        ("[[0.25, 0.375, 0.5, 0.625]]", "1600x800", (400, 200, 800, 600), "at any other size", "crop"),
        ("[[330, 510, 690, 960]]", "720x1280", (220, 340, 460, 640), "two thirds", "input"),
        ("[[60, 170, 200, 350]]", "960x1280", (560, 340, 840, 700), "mirrored left to right", "letterbox"),
        ("[(150, 620, 360, 410)]", "1024x768", (410, 150, 620, 360), "top, right, bottom, left", "turn"),
        (
            "[[0.125, 0.3333, 0.4375, 0.2625]]",
            "1600x900",
            (200, 300, 700, 420),
            "y2 was divided by the image's width",
            "mirror",
        ),
        (
            "Thought: press the save button.\nAction: click(start_box='(1200,640)')",
            "1920x1080",
            (1192.55, 632.97) * 2,
            "1932×1092",
            "crop",
        ),
        (
            "[[291,153,530,422]]",
            "600x400",
            (171.5, 18.5, 410.5, 287.5),
            "centre was taken for a corner",
            "crop",
        ),
    ],
)
def test_reported_faults(numbers, image, truth, says, never):
    best = gv.diagnose_boxes(numbers, image=image, truth=np.round(truth)).result.readings[0]
    assert best.boxes.xyxy[0] == pytest.approx(truth, abs=0.1)
    assert says in best.text and never not in best.text and best.fix


@pytest.mark.parametrize(
    ("numbers", "says"),
    [
        (BOXES * 544 / 1920 + [0, 119] * 2, "544×544 letterbox"),
        (BOXES * 500 / 1920 + [0, 109] * 2, "500×500 letterbox"),
        (BOXES * 0.731, "scaled by 1.368"),
        (BOXES - [217, 93] * 2, "a crop that starts at 217, 93"),
        ((BOXES - [217, 93] * 2) * 0.61, "a crop that starts at 217, 93, to be scaled by 1.639"),
        (BOXES / ([1920, 1333] * 2), "padded to 1920×1333, as in a batch"),
        (BOXES * [1, 1080 / 1333, 1, 1080 / 1333], "padded to 1920×1333, as in a batch"),
        (BOXES + np.hstack([np.zeros((2, 2)), BOXES[:, :2]]), "from xywh to xyxy was made twice"),
        (BOXES / SIZE / SIZE, "divided by its size twice"),
        (BOXES * SIZE, "multiplied by its size"),
        (BOXES / [1920, 1920, 1080, 1080], "y1 was divided by the image's width and x2 was divided by"),
        (BOXES / 1920, "both divided by its width"),
        (BOXES[:, [0, 2, 1, 3]], "left, right, top, bottom"),
    ],
)
def test_a_fault_is_solved_and_named(numbers, says):
    best = gv.diagnose_boxes(numbers, image="1920x1080", truth=BOXES[0]).result.readings[0]
    assert says in best.text and best.fits
    assert best.boxes.xyxy == pytest.approx(BOXES, abs=0.6)


def test_a_model_that_answers_in_thousandths_is_believed():
    for image in ("640x480", "1920x1080"):
        best = gv.diagnose_boxes("[[100, 200, 400, 450]]", image=image, model="qwen3-vl").result.readings[0]
        assert best.choice.described() == "x1, y1, x2, y2 normalised to 0–1000 on the image"


def test_a_share_is_left_for_none_of_these():
    exact, rough = (
        gv.diagnose_boxes(BOXES, image="1920x1080", truth=truth).to_dict()
        for truth in (BOXES[0], (330, 180, 925, 625))
    )
    for answer in (exact, rough):
        assert sum(one["probability"] for one in answer["readings"]) + answer["none"] <= 1 + 1e-9
    assert 0 < exact["none"] < 0.01 and rough["none"] > 0.05


@pytest.mark.parametrize(
    ("numbers", "says"),
    [
        ([410, 233, 422, 292], "xyhw: x, y, height, width in pixels of the image."),
        ([292, 422, 410, 233], "whxy: width, height, x, y in pixels of the image."),
        ([-0.4306, -0.213, -0.025, 0.5685], "−1 to 1 on the image, with y counted from the bottom."),
        ([2.05, 1.165, 3.51, 3.275], "in inches of a page rendered at 200 dpi."),
        ([246, 247.8, 421.2, 501], "of an 864×864 letterbox"),
    ],
)
def test_other_orders_and_units(numbers, says):
    best = gv.diagnose_boxes([numbers], image="1440x1080", truth=(410, 233, 702, 655)).result.readings[0]
    assert says in best.text and best.fix
