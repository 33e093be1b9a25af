"""Records taken a column at a time give what walking each one gives, refusals too."""

import json
import random

import pytest

from geomviz.core.files import File
from geomviz.formats.boxes import long_json, records
from geomviz.formats.boxes.read import read_raw
from tests.formats.boxes.alike_raws import outcome

BOXES = [
    lambda n: {"xyxy": [n, 1, n + 5, 9.5]},
    lambda n: {"bbox": [n, 1, 5, 9]},
    lambda n: {"box": [n, 1, n + 5, 9]},
    lambda n: {"x": n, "y": 1, "width": 5, "height": 9},
]
HARMLESS = [
    {"score": 0.5},
    {"score": None},
    {"note": "a"},
    {"id": 3},
    {"flags": [1, 2, 3, 4]},
    {"meta": {"by": "x", "seen": [{"at": 1}]}},
    {"attributes": {"occluded": True, "id": None}},
]
TELLING = [
    {"confidence": 0.25},
    {"score": "high"},
    {"score": [0.5]},
    {"label": None},
    {"class": 2},
    {"category_id": 1},
    {"detection_id": "d"},
    {"name": "other.jpg"},
    {"file_name": "f.jpg"},
    {"image": None},
    {"image_width": 50, "image_height": 40},
    {"xyxy": None, "ltwh": [1, 2, 3, 4]},
    {"meta": {"width": 50, "height": 40}},
    {"meta": {"id": "inner.jpg"}},
    {"parts": [{"xyxy": [1, 2, 3, 4]}]},
    {"data": {"class_name": "cup"}},
    {"names": {"1": "one"}},
    {"polygon": [[1, 1], [5, 1], [5, 5]]},
    {"results": [[[1, 1], [5, 1], [5, 5], [1, 5]]]},
    {"angle": 30},
    {"format": "xywh"},
]


def drawn(seed, total=24):
    draw = random.Random(seed)
    box, extras = draw.choice(BOXES), [{}, *draw.sample(HARMLESS, 2), *draw.sample(TELLING, seed % 3)]
    own = [box(n) | {"label": draw.choice(["1", "cup"])} | draw.choice(extras) for n in range(total)]
    if (layout := draw.randrange(3)) == 0:
        return [{"image": f"{n // 3}.jpg"} | record for n, record in enumerate(own)]
    if layout == 1:
        return [{"image": f"{n}.jpg", "objects": own[n : n + 3]} for n in range(0, total, 3)]
    return {"predictions": own}


@pytest.mark.parametrize("first", range(0, 300, 50))
def test_they_agree(first, monkeypatch):
    files = [File("a.json", json.dumps(drawn(seed)).encode()) for seed in range(first, first + 50)]
    real, taken = records.alike, []
    monkeypatch.setattr(records, "alike", lambda items: taken.append(real(items)) or taken[-1])
    quick = [outcome(lambda file=file: read_raw(file)) for file in files]
    monkeypatch.setattr(records, "alike", lambda _: None)
    assert quick == [outcome(lambda file=file: read_raw(file)) for file in files]
    assert sum(map(bool, taken)) >= 15


@pytest.mark.parametrize("first", range(0, 120, 20))
def test_batches_of_lines_agree_with_the_whole_list(first, monkeypatch):
    lists = [one for seed in range(first, first + 20) if isinstance(one := drawn(seed, 60), list)]
    files = [File("a.jsonl", "\n".join(map(json.dumps, one)).encode()) for one in lists]
    with monkeypatch.context() as patch:
        patch.setattr(records, "alike", lambda _: None)
        slow = [outcome(lambda file=file: read_raw(file)) for file in files]
    monkeypatch.setattr(long_json, "LONG", 700)
    assert [outcome(lambda file=file: read_raw(file)) for file in files] == slow
