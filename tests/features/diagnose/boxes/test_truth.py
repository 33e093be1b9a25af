"""Ground truth as a file: boxes, keypoints, polygons and rotated boxes."""

import json

import numpy as np
import pytest
from sweeps import sampled

import geomviz as gv
from geomviz.cli.main import run

BOXES = np.array([[100.0, 80, 300, 260], [520, 300, 700, 560], [340, 90, 420, 400], [60, 420, 260, 520]])
POSE = np.random.default_rng(3).uniform((350, 120), (600, 500), (17, 2)).round()


def diagnosed(numbers, truth, image="800x600", **options):
    return gv.diagnose_boxes(numbers, image=image, truth=truth, **options).result


@pytest.mark.parametrize("rows", [[3, 0, 2, 1], [2, 1]])
def test_some_of_the_boxes_in_any_order(rows):
    best = diagnosed((BOXES - [37, 21] * 2) * 0.83, BOXES[rows]).readings[0]
    assert best.boxes.xyxy == pytest.approx(BOXES, abs=0.1)
    assert best.pairs[:, 0].tolist() == rows


def test_one_box_of_many_finds_its_own():
    best = diagnosed(BOXES * 0.83, BOXES[[2]]).readings[0]
    assert best.boxes.xyxy == pytest.approx(BOXES, abs=0.1) and best.pairs.tolist() == [[2, 0]]


def test_a_yolo_file_on_the_command_line(tmp_path, capsys):
    (path := tmp_path / "truth.txt").write_text("0 0.2 0.783333 0.25 0.166667\n0 0.25 0.283333 0.25 0.3\n")
    numbers = str((BOXES * 0.5).tolist())
    assert run(["diagnose", "boxes", numbers, "--image", "800x600", "--truth", str(path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["readings"][0]["boxes"] == BOXES.tolist()


def test_a_question_about_the_truth_names_its_own_setting():
    truth = [{"bbox": [100, 80, 300, 260]}]
    with pytest.raises(gv.InputError, match="truth_read="):
        diagnosed(BOXES, truth)
    assert diagnosed(BOXES, truth, truth_read={"form": "xyxy"}).readings[0].error == pytest.approx(
        0, abs=1e-6
    )


@pytest.mark.parametrize("image", [None, "640x480"])
def test_coco_results_over_images_of_several_sizes(image):
    sizes, results, annotations = [(800, 600), (700, 1000), (1500, 600)], [], []
    for n, size in enumerate(sizes):
        scale = 544 / max(size)
        pad = (544 - np.round(np.multiply(size, scale))) // 2
        for x1, y1, x2, y2 in BOXES[n:].tolist():
            box = [x1, y1, x2 - x1, y2 - y1]
            results.append(
                {
                    "image_id": n + 7,
                    "category_id": 1,
                    "score": 0.5,
                    "bbox": (np.multiply(box, scale) + np.append(pad, [0, 0])).tolist(),
                }
            )
            annotations.append({"id": len(results), "image_id": n + 7, "category_id": 1, "bbox": box})
    images = [
        {"id": n + 7, "file_name": f"p{n}.jpg", "width": w, "height": h} for n, (w, h) in enumerate(sizes)
    ]
    truth = {"images": images[::-1], "annotations": annotations[::-2], "categories": [{"id": 1, "name": "a"}]}
    result = diagnosed(results, json.dumps(truth), image)
    assert "544×544 letterbox" in result.readings[0].text and result.readings[0].fix
    assert result.readings[0].boxes.xyxy == pytest.approx(BOXES, abs=0.01)
    assert any("on 3 images" in finding.text for finding in result.findings)


@pytest.mark.parametrize(
    ("truth", "image", "words"),
    [
        ("missing.json", "800x600", "missing.json"),
        ("[[]]", "800x600", "ground truth|The text"),
        ({"a": 1}, "800x600", "ground truth cannot be read.*truth_read="),
        ((1, 2, 3, 4), None, "size of the image"),
        ([[1, 2, 3, 4]], None, "size of the image"),
    ],
)
def test_refusals(truth, image, words):
    with pytest.raises(gv.InputError, match=words):
        diagnosed(BOXES, truth, image)


def test_a_turn_by_ten_degrees_is_none_of_these():
    rng = np.random.default_rng(0)
    centres = rng.uniform((100, 100), (700, 500), (12, 2))
    z = (centres @ (1, 1j) - (400 + 300j)) * np.exp(0.17j) + (400 + 300j)
    numbers, truth = (np.hstack([xy - 60, xy + 60]) for xy in (np.column_stack([z.real, z.imag]), centres))
    result = diagnosed(numbers, truth)
    assert result.none > 0.9 and not result.readings[0].fits


def person(keypoints):
    flat = np.column_stack([keypoints, np.full(17, 2)]).ravel().tolist()
    return [{"xyxy": [340, 100, 620, 520], "keypoints": flat}]


def test_keypoints_that_are_off_in_a_box_that_is_right():
    result = diagnosed(person(POSE * 0.8 + (0, 80)), person(POSE))
    assert "640×640 letterbox" in result.readings[0].text and result.readings[0].fix
    assert result.readings[0].boxes.xyxy[:, :2] == pytest.approx(POSE)
    assert any("This is about the keypoints" in finding.text for finding in result.findings)


@pytest.mark.parametrize(
    ("on_crop", "says"),
    sampled(
        [
            (lambda xy, corner, wh: xy - corner, "from the corner of their own box"),
            (lambda xy, corner, wh: (xy - corner) / wh, "normalised to 0–1 on their own box."),
            (lambda xy, corner, wh: (xy - corner) / wh * (192, 256), "a 192×256 crop of their own box."),
            (
                lambda xy, corner, wh: (xy - corner - wh / 2) / max(1.25 * wh / (288, 384)) + (144, 192),
                "[288, 384]), use centre + (xy - crop / 2) * max(wh / crop) * 1.25.",
            ),
        ],
        4,
    ),
)
def test_keypoints_on_a_crop_of_each_person(on_crop, says):
    numbers, truth = [], []
    for n, box in enumerate(BOXES[:3]):
        xy = np.random.default_rng(n).uniform(box[:2], box[2:], (5, 2))
        for records, points in ((truth, xy), (numbers, on_crop(xy, box[:2], box[2:] - box[:2]))):
            records.append({"xyxy": box.tolist(), "keypoints": np.c_[points, [2] * 5].ravel().tolist()})
    result = diagnosed(numbers, truth[::-1])
    assert says in result.findings[0].text and not result.readings[0].fits


def test_boxes_of_tiles_with_an_offset_each():
    corners = np.tile([(0, 0), (800, 0), (0, 600), (800, 600)], 2)
    numbers = np.vstack([BOXES, BOXES * 0.6])
    truth = numbers + np.vstack([corners, corners[::-1]])
    text = diagnosed(numbers, truth[::-1], "1600x1200", truth_read={"form": "xyxy"}).findings[0].text
    assert "8 of the 8" in text and "(0, 0), (0, 600), (800, 0) and (800, 600)" in text


def test_left_and_right_exchanged_by_a_mirror():
    exchanged = [0, *(n + 1 if n % 2 else n - 1 for n in range(1, 17))]
    result = diagnosed(person((POSE * (-1, 1) + (800, 0))[exchanged]), person(POSE))
    assert "mirrored left to right" in result.readings[0].text
    assert any("2 is the truth's 3" in finding.text for finding in result.findings)


def test_bare_keypoints_with_confidences():
    numbers = np.column_stack([(POSE - (310, 95)) * 0.75, np.full(17, 0.9)])
    best = diagnosed(numbers, POSE).readings[0]
    assert best.boxes.xyxy[:, :2] == pytest.approx(POSE, abs=0.1) and best.fix


def test_bare_keypoints_are_held_to_the_keypoints_of_the_truth():
    movenet = np.column_stack([POSE[:, ::-1] / (600, 800), np.full(17, 0.9)])
    best = diagnosed(movenet, person(POSE)).readings[0]
    assert best.boxes.xyxy[:, :2] == pytest.approx(POSE) and "y first" in best.text and best.fix


RING = np.array([[100, 80], [300, 120], [330, 200], [260, 260], [140, 200]])


@pytest.mark.parametrize(
    "numbers", [[(RING / 2).tolist()], "0 " + " ".join(map(str, (RING / (1600, 1200)).ravel()))]
)
def test_polygons_are_held_to_a_box_and_called_shapes(numbers):
    best = diagnosed(numbers, (100, 80, 330, 260)).readings[0]
    assert best.boxes.shapes.xy == pytest.approx(RING) and best.fits and best.fix
    assert best.text.startswith("The numbers are shapes: x, y ")


def test_grouped_points_are_held_to_a_point():
    best = diagnosed([(RING / 2).tolist()], (100, 80)).readings[0]
    assert best.boxes.xyxy[:, :2] == pytest.approx(RING) and best.fix


def test_a_truth_outside_the_image_is_pointed_out():
    result = diagnosed(BOXES, (2000, 1500, 2100, 1900))
    assert any("far outside the image" in finding.text for finding in result.findings)


def test_polygons_y_first():
    rings = [
        [[100, 80], [300, 120], [260, 260], [140, 200]],
        [[520, 300], [700, 340], [600, 560], [530, 500]],
    ]
    numbers = (np.array(rings)[..., ::-1] / (600, 800)).reshape(2, 8)
    best = diagnosed(numbers, gv.Boxes.of(polygons=rings[::-1])).readings[0]
    assert best.boxes.shapes.xy == pytest.approx(np.reshape(rings, (8, 2))) and best.fix


ROTATED = np.array([[200, 150, 180, 60, 0.5], [560, 400, 220, 90, -0.9], [400, 300, 120, 40, 1.2]])


@pytest.mark.parametrize(
    ("numbers", "says"),
    [
        (ROTATED, "clockwise about its centre by an angle in radians."),
        (ROTATED * [1, 1, 1, 1, -180 / np.pi], "anticlockwise about its centre by an angle in degrees."),
        (ROTATED[:, [0, 1, 3, 2, 4]] * [0.5, 0.5, 0.5, 0.5, 180 / np.pi], "width and height change places"),
        (ROTATED / [800, 600, 800, 600, 1], "normalised to 0–1 on the image, each turned clockwise"),
    ],
)
def test_angle_conventions(numbers, says):
    truth = gv.Boxes.of(rotated=ROTATED)
    best = diagnosed(numbers, truth).readings[0]
    assert says in best.text and best.fix
    for ours, theirs in zip(
        best.boxes.shapes.xy.reshape(-1, 4, 2), truth.shapes.xy.reshape(-1, 4, 2), strict=True
    ):
        assert np.abs(ours[:, None] - theirs).max(axis=2).min(axis=0).max() < 0.1


def test_boxes_in_place_whose_angles_have_no_convention_are_not_sure():
    numbers = np.column_stack([ROTATED[:, :4], [-0.5, -0.9, 1.2]])
    assert diagnosed(numbers, gv.Boxes.of(rotated=ROTATED)).readings[0].probability < 0.9


def test_an_upright_truth_cannot_tell_which_way_a_box_turns():
    result = diagnosed([[200, 150, 180, 60, 28.6]], gv.Boxes.of(rotated=ROTATED).xyxy[0])
    assert result.equals[:2] == [1, 2] and "degrees" in result.readings[0].text
