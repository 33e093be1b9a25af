import json

import pytest

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.formats.boxes.read import read_raw
from geomviz.formats.boxes.reading import Reading, Undecided

SSD = [[0, 15, 0.9, 0.1, 0.2, 0.5, 0.6], [0, 7, 0.6, 0.3, 0.1, 0.4, 0.9]]
YOLOV7 = [[0, 10.5, 20, 300, 400, 16, 0.9], [0, 50, 60, 70, 80.5, 0, 0.6]]


def as_json(rows):
    return File("out.json", json.dumps(rows).encode())


def as_lines(rows):
    return File("out.txt", "".join(" ".join(map(str, row)) + "\n" for row in rows).encode())


@pytest.mark.parametrize("written", [as_json, as_lines, lambda rows: as_json([[rows]])])
@pytest.mark.parametrize(("rows", "start", "labels"), [(SSD, 3, ["15", "7"]), (YOLOV7, 1, ["16", "0"])])
def test_rows_that_start_with_their_image(written, rows, start, labels):
    raw = read_raw(written(rows))
    assert raw.boxes.xyxy.tolist() == [row[start : start + 4] for row in rows]
    assert (raw.boxes.labels, raw.boxes.scores.tolist()) == (labels, [0.9, 0.6])
    assert (raw.angles, raw.image_names, raw.reading.form) == (None, ("",), "corners")


def test_a_batch_keeps_its_images_apart_and_drops_its_filling():
    raw = read_raw(as_json([SSD[0], [1, *SSD[1][1:]], [-1, *[0] * 6], [0] * 7]))
    assert (raw.image_names, raw.image_of.tolist()) == (("image 0", "image 1"), [0, 1])


@pytest.mark.parametrize(
    ("file", "answer", "box"),
    [
        (as_json([[0, 0, 0.3, 0.5, 0.6, 1, 0.9]]), {"score_column": "last"}, [0, 0.3, 0.5, 0.6]),
        (as_json([[0, 0, 0.3, 0.5, 0.6, 1, 0.9]]), {"score_column": "second"}, [0.5, 0.6, 1, 0.9]),
        (as_json([[3, 50, 60, 70, 80, 45, 0.9]]), {"angle": "none"}, [50, 60, 70, 80]),
        (as_lines([[0, 1, 0.9, 0.1, 0.2, 0.5, 0.6]]), {"format": "numbers"}, [0.1, 0.2, 0.5, 0.6]),
    ],
)
def test_where_two_layouts_fit_the_user_is_asked(file, answer, box):
    with pytest.raises(Undecided) as doubt:
        read_raw(file)
    assert [doubt.value.choice] == list(answer)
    assert read_raw(file, Reading(**answer)).boxes.xyxy.tolist() == [box]


def test_rotated_boxes_with_a_class_and_a_score_are_still_read():
    assert read_raw(as_json([[0, 300, 200, 40, 20, 30, 0.9]])).angles.tolist() == [30]


def test_a_bad_cell_far_down_is_named_by_its_line():
    with pytest.raises(InputError, match="line 2501"):
        read_raw(as_lines([[10, 20, 30, 40]] * 2500 + [[10, 20, "1e999", 40]]))
