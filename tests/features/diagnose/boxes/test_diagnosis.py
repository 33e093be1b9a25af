import io
import json
import random

import numpy as np
import pytest
from PIL import Image, ImageOps

import geomviz as gv
from benchmarks.accuracy import boxes as faults
from geomviz.core.files import File
from geomviz.figures.scene import Rects


def best(numbers, image, **options):
    return gv.diagnose_boxes(numbers, image=image, **options).result.readings[0]


def run_fix(reading, numbers):
    scope = {}
    exec(reading.fix, scope)
    return scope["fix"](numbers)


@pytest.mark.parametrize("truth", [(1130, 515), (1110, 495, 1165, 525)])
def test_a_point_answered_y_first_in_thousandths(truth):
    reading = best("472, 592", "1920x1080", truth=truth)
    assert reading.text == "The numbers are points: y, x (y first) normalised to 0–1000 on the image."
    assert reading.boxes.xyxy[0] == pytest.approx([1136.64, 509.76] * 2)
    assert run_fix(reading, [472, 592])[0] == pytest.approx([1136.64, 509.76])


@pytest.mark.parametrize(
    "given",
    [
        {"model": "qwen2.5-vl", "settings": {"max_pixels": 1003520}},
        {"model": "qwen2.5-vl", "truth": (1910, 1090, 2890, 1610)},
        {"truth": (1918, 1083, 2884, 1617)},
    ],
)
def test_qwen_answers_in_resized_pixels(given):
    reading = best('[{"bbox_2d": [658, 364, 987, 546], "label": "icon"}]', "3840x2160", **given)
    assert "1316×728" in reading.text
    assert reading.boxes.xyxy[0] == pytest.approx([1920, 1080, 2880, 1620])


@pytest.mark.parametrize("given", [{}, {"model": "yolo", "settings": {"imgsz": 1280}}])
def test_an_inverse_that_assumes_one_row_of_padding_too_many(given):
    truth, scale = np.array([900, 400, 2100, 1200]), 1280 / 3775
    numbers = (truth * scale + [0, 373, 0, 373] - [0, 374, 0, 374]) / scale
    reading = best([numbers], "3775x1571", truth=truth, **given)
    assert "374 px of padding on top where it has 373, which moves them 2.95 px" in reading.text
    assert reading.boxes.xyxy[0] == pytest.approx(truth, abs=0.01)


def test_a_rough_truth_does_not_pick_an_exotic_twin():
    report = gv.diagnose_boxes([[900, 400, 2100, 1200]], image="3775x1571", truth=(880, 403, 2130, 1203))
    assert "need no conversion" in report.findings[0]


@pytest.mark.parametrize(
    ("numbers", "words"),
    [
        ([100, 190, 300, 340], "pixels of a 640×640 letterbox, padded by 140 px on top"),
        ([300, 570, 900, 1020], "padding of a 640×640 letterbox was left in"),
        ([300, 320.625, 900, 573.75], "letterbox was undone as a squash"),
        ([0.15625, 0.52778, 0.46875, 0.94444], "normalised to 0–1 on the image, but the padding of a"),
        ([300, -234, 900, 216], "640×384 letterbox was undone as a 640×640 one"),
        ([65, 57.78, 195, 231.11], "squashed to 416×416"),
        ([168.75, 266.67, 506.25, 1066.67], "width and height swapped"),
        ([0.3125, 0.3472, 0.3125, 0.4167], "centre x, centre y, width, height normalised to 0–1"),
    ],
)
def test_the_cause_is_named(numbers, words):
    reading = best([numbers], "1920x1080", truth=(303, 148, 896, 603))
    assert words in reading.text
    assert reading.boxes.xyxy[0] == pytest.approx([300, 150, 900, 600], abs=0.1)


@pytest.mark.parametrize("orientation", range(2, 9))
def test_boxes_found_on_a_letterbox_of_the_photo_as_stored(orientation):
    stored, exif, file = Image.new("L", (160, 80)), Image.Exif(), io.BytesIO()
    stored.paste(255, (10, 8, 50, 28))
    exif[0x0112] = orientation
    stored.save(file, "png", exif=exif)
    truth = ImageOps.exif_transpose(Image.open(file)).getbbox()
    numbers = [[40, 192, 200, 272]]
    reading = best(numbers, File("photo.png", file.getvalue()), truth=truth, model="yolo")
    assert f"EXIF orientation {orientation}" in reading.text
    assert reading.boxes.xyxy[0] == pytest.approx(truth)
    assert run_fix(reading, numbers)[0] == pytest.approx(truth)


def test_a_canvas_that_turns_the_photo():
    recipe = gv.load_recipe("donut", do_align_long_axis=True)
    # 1280×960 turned clockwise is 960×1280, and doubled it fills the 1920×2560 page.
    reading = best([[1320, 200, 1520, 1000]], "1280x960", model=recipe, truth=(102, 199, 495, 303))
    assert reading.boxes.xyxy[0] == pytest.approx([100, 200, 500, 300])


def test_every_fix_runs_and_gives_its_readings_boxes():
    rng = random.Random(5)
    for _ in range(6):
        arguments = faults.common(rng).arguments
        for reading in gv.diagnose_boxes(**arguments, top=24).result.readings:
            fixed = run_fix(reading, json.loads(arguments["file"]))
            expected = reading.boxes.xyxy[:, : 2 if reading.points else 4]
            assert fixed == pytest.approx(expected, rel=1e-5, abs=0.01), reading.text


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ('[{"box_2d": [100, 250, 500, 750], "label": "cup"}]', [200, 60, 600, 300]),
        ("0 0.5 0.5 0.25 0.5\n1 0.2 0.3 0.1 0.1\n", [300, 150, 500, 450]),
        ("xmin,ymin,xmax,ymax\n30,40,120,150\n", [30, 40, 120, 150]),
        ("[[60, 50, 130, 140]]", [60, 50, 130, 140]),
        ("[[0.1, 0.2, 0.5, 0.9], [0.6, 0.1, 0.95, 0.7]]", [80, 120, 400, 540]),
    ],
)
def test_without_a_truth_the_format_and_the_ranges_decide(text, first):
    assert best(text, "800x600").boxes.xyxy[0] == pytest.approx(first)


def test_the_size_that_a_file_declares_is_a_frame():
    text = "filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,700,350,cup,70,35,350,175\n"
    assert "700×350 copy" in best(text, "2100x1050", truth=(200, 110, 1060, 520)).text


def test_equal_fits_are_said():
    report = gv.diagnose_boxes([[100, 100, 500, 500]], image="800x800", truth=(79, 79, 395, 395))
    assert any("fit about equally" in finding for finding in report.findings)
    assert report.findings[0].startswith("The numbers may be")


def test_a_merely_plausible_reading_is_not_stated_as_a_fact():
    """These fit the image as pixels and as thousandths alike."""
    numbers = "x1,y1,x2,y2\n22,231,805,756\n48,398,245,902\n669,392,809,877"
    assert gv.diagnose_boxes(numbers, image="810x1080").findings[0].startswith("The numbers may be xyxy")
    proved = gv.diagnose_boxes(numbers, image="810x1080", truth=(22, 231, 805, 756))
    assert proved.findings[0].startswith("The numbers are xyxy")


def test_each_thumbnail_has_a_caption_of_its_own():
    rows = [[374.2, 160.9, 574.0, 496.5], [57.4, 238.6, 557.2, 495.3], [219.9, 358.5, 262.2, 494.6]]
    report = gv.diagnose_boxes(rows, image="1280x720", truth=(750, 45, 1150, 710))
    captions = [panel.subtitle for panel in report.scene().rows[-1]]
    assert len(set(captions)) == len(captions) > 1


def test_no_fit_is_said_with_the_line_that_would_fit():
    report = gv.diagnose_boxes([[100, 100, 200, 200]], image="1920x1080", truth=(1500, 60, 1530, 960))
    assert report.findings[0].startswith("No reading fits")
    assert any("0.3x + 1470 and 9y − 840" in finding for finding in report.findings)
    assert not any(reading["fits"] for reading in report.to_dict()["readings"])


def test_the_truth_may_belong_to_another_box_and_points_stay_apart():
    text = "[[5, 5], [0.1, 0.1, 0.2, 0.2], [0.5, 0.25, 0.75, 0.5]]"
    report = gv.diagnose_boxes(text, image="800x600", truth=(402, 149, 598, 303), box=3)
    assert report.to_dict()["readings"][0]["boxes"] == [[80, 60, 160, 120], [400, 150, 600, 300]]
    assert any("Left out: 1 point" in finding for finding in report.findings)


@pytest.mark.parametrize(
    ("numbers", "options", "words"),
    [
        ("[]", {}, "has 0 boxes"),
        ("[[1, 2, 3, 4]]", {"box": 2}, "box 2 is missing"),
        ("[[1, 2, 3, 4]]", {"truth": "1,2,3"}, "truth has 3 numbers"),
        ("[[1, 2, 3, 4]]", {"truth": (1, float("nan"))}, "truth is"),
        ("[[1, 2, 3, 4]]", {"settings": {"imgsz": 320}}, "without a model"),
    ],
)
def test_refusals(numbers, options, words):
    with pytest.raises(gv.InputError, match=words):
        gv.diagnose_boxes(numbers, image="640x480", **options)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", ["1x1", "20x20000"])
@pytest.mark.parametrize("truth", [None, (0, 0), (5, 5, 5, 9), (2e9, -2e9, 0, 1e-300)])
def test_absurd_numbers_still_get_an_answer(size, truth):
    report = gv.diagnose_boxes([[1e12, -1e12, 0, 1e-300]], image=size, truth=truth)
    assert np.isfinite(report.to_dict()["readings"][0]["boxes"]).all()


def test_the_figure_has_the_truth_to_edit_and_a_thumbnail_for_each_reading():
    report = gv.diagnose_boxes([[0.25, 0.25, 0.5, 0.75]], image="800x600", truth=(198, 151, 403, 448))
    written, reading, *thumbnails = report.scene().panels
    assert written.boxes.tolist() == [[198, 151, 403, 448]]
    drawn = [m.xyxy.tolist() for m in reading.marks if isinstance(m, Rects) and m.legend == "As read"]
    assert drawn == [[[200, 150, 400, 450]]]
    assert [panel.pick for panel in thumbnails] == list("012345")
    assert thumbnails[0].subtitle == "xyxy, 0–1"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("group", "cases", "least"), [("common", 30, 28), ("one_box", 20, 17), ("file", 8, 8)]
)
def test_generated_faults(group, cases, least):
    counts = faults.measure(group, 11, cases)["all"]
    assert counts["right"] >= least and not counts["sure_wrong"]


@pytest.mark.slow
def test_unrelated_numbers_are_never_sure():
    counts = faults.measure("unrelated", 11, 12)["all"]
    assert counts["refused"] >= 6 and not counts["sure_wrong"]


def test_a_form_is_named_in_its_own_order():
    report = gv.diagnose_boxes("[100, 200, 400, 700]", image="1920x1080", truth=[384, 108, 1344, 432])
    assert report.result.readings[0].text.startswith("The numbers are yxyx: y1, x1, y2, x2")
