import tracemalloc

import numpy as np
import pytest

import geomviz as gv
from geomviz.core.files import File
from geomviz.features.audit.sources import load_dataset
from geomviz.formats import label_files
from geomviz.formats.boxes.merge import joined
from geomviz.formats.boxes.read import read_raw
from geomviz.formats.boxes.reading import Undecided
from geomviz.formats.boxes.resolve import resolve
from geomviz.formats.inputs import load_annotations
from geomviz.geometry.shapes import ShapeKind
from tests.datasets import as_files, jpeg

LEVELS = [0.06, 0.08, 0.22, 0.38, 0.52, 0.54, 0.74, 0.94]
SKELETON = np.array([(0.5, 0.08), *((0.5 + side * (0.1 + y / 4), y) for y in LEVELS for side in (1, -1))])
"""A nose, then left and right in turn, as shares of the box."""
FISH = "0 0.35 0.5 0.05 0.2 0.34 0.42 0.36 0.46 0.365 0.5 0.35 0.58\n"


def read(text, **reading):
    return load_annotations(gv.BoxFile(File("a.txt", text.encode()), **reading), "1000x1000")


def one_object(rng, task):
    """The numbers that Ultralytics' save_txt puts after the class; the box; and the shape's points."""
    size = rng.uniform(0.1, 0.4, 2)
    centre = rng.uniform(0.3, 0.7, 2)
    box = [*(centre - size / 2), *(centre + size / 2)]
    if task == "detect":
        return [*centre, *size], box, []
    if task.startswith("pose"):
        points = centre + size * (SKELETON - 0.5 + rng.normal(0, 0.02, (17, 2)))
        columns = np.column_stack([points, rng.uniform(0.3, 1, 17)]) if task == "pose-xyv" else points
        return [*centre, *size, *columns.ravel()], box, points
    total = 4 if task == "obb" else rng.integers(30, 60)
    angles = np.linspace(0, 2 * np.pi, total, endpoint=False) + rng.uniform(0, 1) - np.pi / 2
    points = centre + size / 2 * np.column_stack([np.cos(angles), np.sin(angles)])
    return points.ravel(), [*points.min(axis=0), *points.max(axis=0)], points


@pytest.mark.parametrize("task", ["detect", "segment", "obb", "pose-xy", "pose-xyv"])
@pytest.mark.parametrize("scored", [False, True])
@pytest.mark.parametrize("ids", [[None], [None] * 3, [1], [1, 2], [7]])
def test_every_row_that_save_txt_writes(task, scored, ids):
    rng = np.random.default_rng(len(ids))
    numbers, boxes, points = zip(*(one_object(rng, task) for _ in ids), strict=True)
    lines = [[2, *row, *[0.91] * scored, *[n] * bool(n)] for row, n in zip(numbers, ids, strict=True)]
    found = read("".join(" ".join(f"{value:g}" for value in line) + "\n" for line in lines)).boxes
    np.testing.assert_allclose(found.xyxy, 1000 * np.array(boxes), atol=0.01)
    np.testing.assert_allclose(found.shapes.xy, 1000 * np.concatenate(points).reshape(-1, 2), atol=0.01)
    np.testing.assert_array_equal(found.scores, [0.91 if scored else np.nan] * len(ids))
    kinds = {"detect": [], "segment": [ShapeKind.POLYGON], "obb": [ShapeKind.ROTATED]}
    assert found.shapes.kinds.tolist() == kinds.get(task, [ShapeKind.KEYPOINTS]) * len(ids)


def test_flags_are_no_track_ids_and_an_unlabelled_keypoint_has_no_place():
    shapes = read("0 0.5 0.5 0.2 0.2 0 0 0 0.45 0.5 1 0.55 0.5 2\n").boxes.shapes
    np.testing.assert_allclose(shapes.xy, [[np.nan, np.nan], [450, 500], [550, 500]])
    assert shapes.visibility.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "text", ["0 0 0 1 0 1 1 0 1\n", "0 0.1 0.1 0.9 0.1 0.5 1\n", "0 .2 .9 .3 .7 .6 .7 .7 1 .3 1\n"]
)
def test_a_polygon_may_end_on_the_images_edge(text):
    assert read(text).boxes.shapes.xy.ravel().tolist() == [1000 * float(cell) for cell in text.split()[1:]]


def test_a_row_that_could_be_either_is_a_question():
    with pytest.raises(Undecided, match="kpt_shape") as asked:
        read(FISH)
    assert asked.value.choice == "task" and {"segment", "pose-xy"} <= set(asked.value.options)
    np.testing.assert_allclose(read(FISH, task="pose-xy").boxes.xyxy, [[325, 400, 375, 600]])
    np.testing.assert_allclose(read(FISH, task="segment").boxes.xyxy, [[50, 200, 365, 580]])


def test_kpt_shape_decides_and_a_wrong_one_is_named(tmp_path):
    (tmp_path / "labels").mkdir()
    (labels := tmp_path / "labels" / "a.txt").write_text(FISH)
    (tmp_path / "classes.txt").write_text("fish\n")
    (tmp_path / "data.yaml").write_text("kpt_shape: [4, 2]\nnames: [fish]\n")
    np.testing.assert_allclose(load_annotations(labels, "1000x1000").boxes.xyxy, [[325, 400, 375, 600]])
    (tmp_path / "data.yaml").write_text("kpt_shape: [17, 3]\nnames: [fish]\n")
    with pytest.raises(Undecided, match="do not have the 17 keypoints"):
        load_annotations(labels, "1000x1000")


def test_a_folder_decides_together():
    def kinds(*texts):
        raws = [read_raw(File(f"{n}.txt", text.encode())) for n, text in enumerate(texts)]
        return set(resolve(joined(raws), sizes=(100, 100)).boxes.shapes.kinds.tolist())

    assert kinds(FISH, "0 0.1 0.1 0.9 0.1 0.5 0.9\n") == {ShapeKind.POLYGON}
    assert kinds(*[FISH] * 6) == {ShapeKind.KEYPOINTS}


def test_the_first_finding_says_what_a_polygons_line_holds():
    said = read("0 0.1 0.1 0.5 0.1 0.3 0.6\n", task="segment").findings[0].text
    assert said == "a.txt was read as YOLO: x, y of each vertex normalised to 0–1."


def folder_of(texts, size=(100, 100)):
    image = jpeg(*size)
    labels = {f"labels/{n:03}.txt": text for n, text in enumerate(texts)}
    return as_files(labels | {f"images/{n:03}.jpg": image for n in range(len(texts))})


@pytest.mark.parametrize("images", [1, 2])
@pytest.mark.parametrize(
    ("text", "reading", "side"),
    [
        ("0 0.1 0.1 0.5 0.4 0.47 0.44 0.07 0.14\n", {}, 5),  # Its sides are 40, 30 and -3, 4.
        ("0 0.5 0.5 0.2 0.3 0.45 0.45 2 0.55 0.45 2 0.5 0.55 2\n", {}, 20),
        ("0 0.5 0.5 0.4 0.05 45\n", {"angle": "degrees"}, 5),
        ("0 0.1 0.1 0.9 0.1 0.5 0.9\n0 0.5 0.5 0.4 0.05 45\n", {"angle": "degrees", "task": "segment"}, 5),
    ],
)
def test_an_audit_takes_no_rotated_box_or_pose_for_a_polygon(text, reading, side, images):
    result = gv.audit(folder_of([text] * images), model="yolo", read=reading).result
    assert result.shorter_sides[-1] == pytest.approx(side * 640 / 100)


def test_polygons_keep_their_images_across_batches_of_files(monkeypatch):
    monkeypatch.setattr(label_files, "_BYTES_TOGETHER", 40)
    triangle = "0 0.1 0.2 0.5 0.2 0.3 {}\n".format
    texts = [triangle(0.4), "", "0 0.5 0.5 0.2 0.2\n", triangle(0.61234567891) + triangle(0.7), triangle(0.8)]
    texts[-1] = texts[-1].replace(".", ",")
    read = load_dataset(folder_of(texts, (200, 100))).annotations
    for image, tips in enumerate([[40], [], [], [61.234567891, 70], [80]]):
        points = [point for tip in tips for point in (20, 20, 100, 20, 60, tip)]
        assert read.boxes_of(image).shapes.xy.ravel().tolist() == pytest.approx(points, rel=1e-12)
    assert read.boxes_of(2).xyxy.ravel().tolist() == pytest.approx([80, 40, 120, 60])


@pytest.mark.parametrize("task", ["segment", "obb", "pose-xyv"])
def test_a_further_line_takes_less_than_twice_its_bytes(task, monkeypatch):
    monkeypatch.setattr(label_files, "_BYTES_TOGETHER", 2**12)
    monkeypatch.setattr("geomviz.formats.boxes.long_lines._NUMBERS_AT_A_TIME", 2**10)
    numbers, *_ = one_object(np.random.default_rng(0), task)
    line = "0" + "".join(f" {value:.6f}" for value in numbers) + "\n"
    text = line * (4000 // len(line))

    def kept(images):
        files = folder_of([text] * images)
        tracemalloc.start()
        try:
            dataset = load_dataset(files)
            assert len(dataset.annotations.boxes) == images * text.count("\n")
            return tracemalloc.get_traced_memory()[0]
        finally:
            tracemalloc.stop()

    kept(1)  # for the imports
    assert kept(30) - kept(10) < 2 * 20 * len(text)
