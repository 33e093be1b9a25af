import json
import pickle
import random
import sys

import numpy as np
import pytest

from geomviz import BoxFile
from geomviz.core import forks
from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.core.long_arrays import LongArray, is_blank
from geomviz.features.audit.checks import Extents
from geomviz.features.audit.sources import load_dataset
from geomviz.formats.boxes import coco_streamed, escaped_json, long_json, on_disk
from geomviz.formats.boxes.names import MAX_YAML_BYTES, read_names
from geomviz.formats.boxes.read import read_raw
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.inputs import raw_of
from geomviz.geometry.hulls import WithHulls
from geomviz.geometry.mapping import PointMap
from tests.formats.boxes.alike_raws import outcome

RECORDS = [
    {
        "image_id": n % 3,
        "parts": [{"note": "},{"}, {}],
        "category_id": 7 - n % 2,
        "bbox": [n, 1, 4, 5],
        "segmentation": [[n, 1, n + 4, 1, n, 6]] if n > 20 else [],
    }
    for n in range(60)
]
CATALOGUE = {
    "images": [{"id": n, "file_name": f"{n}.jpg", "width": 99, "height": 9} for n in range(3)],
    "categories": [{"id": 6, "name": "6"}, {"id": 7, "name": "7"}],
}


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(on_disk, "LEFT_ON_DISK", 1)
    monkeypatch.setattr(coco_streamed, "STRETCH", 500)
    return tmp_path / "instances.json"


@pytest.mark.parametrize("indent", [None, 0, 1])
@pytest.mark.parametrize(
    "document", [{"annotations": RECORDS} | CATALOGUE, CATALOGUE | {"annotations": RECORDS}, RECORDS]
)
def test_it_gives_every_box_and_polygon(path, document, indent):
    path.write_text(json.dumps(document, indent=indent))
    raw = pickle.loads(pickle.dumps(coco_streamed.read_streamed(on_disk.OnDisk(path.name, path))))
    assert raw.boxes.xyxy.tolist() == [record["bbox"] for record in RECORDS]
    assert (raw.boxes.labels, raw.image_of.tolist()) == (["7", "6"] * 30, [0, 1, 2] * 20)
    assert raw.boxes.shapes.rows.tolist() == list(range(21, 60))
    assert raw.boxes.shapes.xy.ravel().tolist() == [n for one in RECORDS[21:] for n in one["segmentation"][0]]
    assert raw.files[0].data == path.read_bytes()


def test_nan_and_a_late_fifth_number_are_read_in_stretches(path):
    records = [record | {"area": float("nan")} for record in RECORDS]
    records[50] |= {"bbox": [50, 1, 4, 5, 30], "bbox_mode": 4}
    path.write_text(json.dumps({"annotations": records, "info": float("nan")} | CATALOGUE))
    raw = coco_streamed.read_streamed(on_disk.OnDisk(path.name, path))
    assert raw.boxes.xyxy.tolist() == [[n, 1, 4, 5] if n == 50 else [n + 2, 3.5, 4, 5] for n in range(60)]
    assert np.nan_to_num(raw.angles).tolist() == [30 * (n == 50) for n in range(60)]
    assert raw.boxes.shapes.xy.ravel().tolist() == [n for one in RECORDS[21:] for n in one["segmentation"][0]]


def test_long_json_lines_are_kept_as_the_list_that_they_say(path, monkeypatch):
    monkeypatch.setattr(long_json, "LONG", 700)
    raw = read_raw(File("a.jsonl", "\n".join(map(json.dumps, RECORDS)).encode()))
    assert raw.boxes.xyxy.tolist() == [record["bbox"] for record in RECORDS]
    assert "data" not in vars(raw.files[0])
    assert raw.files[0].data == json.dumps(RECORDS).encode()


def test_a_very_long_file_is_never_unpacked_whole(path, monkeypatch):
    monkeypatch.setattr(coco_streamed, "_WORTH_PACKING", 0)
    records = [one | {"bbox": [*one["bbox"], 30], "bbox_mode": 4} for one in RECORDS]
    path.write_text(json.dumps({"annotations": records} | CATALOGUE))
    boxes = read_raw(on_disk.OnDisk(path.name, path)).boxes
    assert isinstance(boxes.corners, LongArray) and is_blank(boxes.scores) and "xyxy" not in vars(boxes)
    assert boxes.xyxy.tolist() == [one["bbox"] for one in RECORDS]


def test_a_list_of_that_name_further_in_is_not_taken_for_it(path):
    path.write_text(json.dumps({"info": {"annotations": RECORDS[:1]}, "annotations": RECORDS} | CATALOGUE))
    assert len(raw_of(BoxFile(path), stream=True).boxes) == 60


@pytest.mark.parametrize(
    ("sound", "faulty", "problem"),
    [
        ("[50, 1, 4, 5]", "[1, 4, 5]", "annotation 51: bbox is not"),
        ("[50, 1, 4, 5]", "[50, 1e30, 4, 5]", r"annotation 51: bbox\[1\]"),
        ("[50, 1, 4, 5]", '[50, "x", 4, 5]', r"`\$\.annotations\[50\]\.bbox\[1\]`"),
        ('"1.jpg"', "[]", r"`\$\.images\[1\]\.file_name`"),
    ],
)
def test_a_fault_is_named_by_its_place_and_the_file_is_not_loaded(path, sound, faulty, problem, monkeypatch):
    path.write_text(json.dumps({"annotations": RECORDS} | CATALOGUE).replace(sound, faulty))
    monkeypatch.setattr(on_disk.OnDisk, "data", property(lambda _: pytest.fail("it was loaded")))
    with pytest.raises(InputError, match=problem):
        read_raw(on_disk.OnDisk(path.name, path))


@pytest.mark.parametrize(
    ("encoding", "named", "label"),
    [
        ("cp1252", "", "café"),
        ("utf-16", "", "猫 🐈"),
        ("utf-16", "", "\\x\\é\\U🐈\\猫"),
        ("utf-16-be", "", "café"),
        ("utf-32", "", "🐈"),
        ("gb18030", "gb18030", "猫"),
        ("cp932", "cp932", "表"),
    ],
)
@pytest.mark.parametrize("piece", [7, 2**16])
def test_a_file_in_another_encoding_is_not_loaded(path, monkeypatch, encoding, named, label, piece):
    monkeypatch.setattr(escaped_json, "PIECE", piece)
    records = [one | {"note": label} for one in RECORDS]
    document = CATALOGUE | {"annotations": records, "categories": [{"id": 7, "name": label}]}
    path.write_text(json.dumps(document, ensure_ascii=False), encoding)
    raw = coco_streamed.read_streamed(on_disk.OnDisk(path.name, path), Reading(encoding=named))
    raw = pickle.loads(pickle.dumps(raw))
    assert raw.boxes.xyxy.tolist() == [record["bbox"] for record in RECORDS]
    assert raw.boxes.labels == [label, "6"] * 30
    assert raw.boxes.shapes.xy.ravel().tolist() == [n for one in RECORDS[21:] for n in one["segmentation"][0]]
    assert raw.files[0].data == json.dumps(document).encode()
    assert any("Windows-1252, which gives 'café'" in one.text for one in raw.findings) == (
        encoding == "cp1252"
    )


@pytest.mark.parametrize(("backslashes", "label"), [(1, r"C:\été"), (2, r"C:\été"), (3, r"C:\\\été")])
@pytest.mark.parametrize("piece", [1, 2**16])
def test_a_backslash_before_an_accent_does_not_spoil_a_name(path, monkeypatch, backslashes, label, piece):
    """An odd number of them is not JSON, and the reader of printed values keeps such a name as written."""
    monkeypatch.setattr(escaped_json, "PIECE", piece)
    text = json.dumps({"annotations": RECORDS, "categories": [{"id": 7, "name": "NAME"}]})
    path.write_text(text.replace("NAME", "C:" + "\\" * backslashes + "été"), "cp1252")
    file = on_disk.OnDisk(path.name, path)
    assert read_raw(file).boxes.labels[0] == label
    assert (coco_streamed.read_streamed(file) is None) == (backslashes != 2)


def test_a_longer_file_may_have_a_longer_record(path, monkeypatch):
    monkeypatch.setattr(coco_streamed, "_LONGEST_RECORD", 600)
    records = [RECORDS[0] | {"segmentation": [[1, 2, 3, 4, 5, 6] * 150]}, *RECORDS * 10]
    path.write_text(json.dumps({"annotations": records} | CATALOGUE))
    assert len(coco_streamed.read_streamed(on_disk.OnDisk(path.name, path)).boxes) == 601


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("area", [1, float("nan")])
def test_a_long_file_gives_its_class_names_however_it_was_saved(encoding, area):
    document = {
        "annotations": [RECORDS[0] | {"area": area}] * 12_000,
        "categories": [{"id": 7, "name": "café"}],
    }
    file = File("instances.json", json.dumps(document, ensure_ascii=False).encode(encoding))
    assert len(file.data) > MAX_YAML_BYTES
    assert read_names(file).classes == {"7": "café"}


def test_a_long_file_of_names_that_was_cut_off_says_so():
    data = json.dumps({"images": [], "annotations": RECORDS[:1] * 12_000, "categories": []}).encode()
    assert len(data) > MAX_YAML_BYTES
    with pytest.raises(InputError, match="truncated"):
        read_names(File("instances.json", data[:-100]))


def test_records_within_each_image_are_not_refused_as_faulty_coco(path):
    images = [{"file_name": f"{n}.jpg", "annotations": RECORDS[:2]} for n in range(30)]
    path.write_text(json.dumps({"images": images}))
    assert len(raw_of(BoxFile(path), stream=True).boxes) == 60


def test_a_fault_in_long_json_lines_is_named_by_its_place(monkeypatch):
    monkeypatch.setattr(long_json, "LONG", 700)
    monkeypatch.setattr("geomviz.formats.boxes.readers.coco._AT_ONCE", 7)
    text = "\n".join(map(json.dumps, RECORDS)).replace("[50, 1, 4, 5]", "[1, 4, 5]")
    with pytest.raises(InputError, match="item 51: bbox is not"):
        read_raw(File("a.jsonl", text.encode()))


@pytest.mark.parametrize("kind", [int, str, lambda n: n << 40])
def test_an_id_listed_twice_has_its_first_place_and_its_last_entry(kind):
    listed = [(9, "old.jpg", 10), (2, None, 20), (9, "new.jpg", 30)]
    images = [{"id": kind(n), "file_name": name, "width": side, "height": 5} for n, name, side in listed]
    records = [{"image_id": kind(n), "bbox": [1, 1, 2, 2]} for n in (2, 4, 9)]
    raw = read_raw(File("a.json", json.dumps({"images": images, "annotations": records}).encode()))
    assert raw.image_names == ("new.jpg", str(kind(2)), str(kind(4)))
    assert (raw.image_sizes.tolist(), raw.image_of.tolist()) == ([[30, 5], [20, 5], [0, 0]], [1, 2, 0])


def test_polygons_are_not_taken_from_a_file_that_has_changed(path):
    path.write_text(json.dumps(RECORDS))
    boxes = raw_of(BoxFile(path), stream=True).boxes
    path.write_text(json.dumps(RECORDS[1:]))
    with pytest.raises(InputError, match="has changed"):
        _ = boxes.shapes


def test_a_folder_leaves_its_large_file_on_disk_too(path):
    path.write_text(json.dumps({"annotations": RECORDS} | CATALOGUE) + " " * 40_000)
    boxes = load_dataset(path.parent).annotations.boxes
    path.write_text("{}")
    with pytest.raises(InputError, match="has changed"):
        _ = boxes.shapes


ODDITIES = [
    {"segmentation": {"size": [4, 4], "counts": [5, 2, 9]}, "bbox": None},
    {"segmentation": [[1, 1, 5, 1, 5, 5]], "bbox": []},
    {"segmentation": [[1, 2, 3, 4, 5, 6] * 90]},
    {"keypoints": [1, 2, 2, 0, 0, 0]},
    {"bbox": None},
    {"segmentation": [[1, "2", "nan", 1e99, 5, 6], [1, 2, 3, 4]]},
    {"segmentation": [["x"]]},
    {"image_id": "x"},
    {"image_id": 2**70},
    {"category_id": "6"},
    {"category_name": "cup", "score": 0.5},
    {"note": "a: { }, {"},
    {"parts": [{}, {"a": {}}]},
    {"score": float("nan"), "area": float("-inf"), "note": "NaN"},
    {"segmentation": [[1, 1, 5, float("nan"), 5, 5]]},
]
FAULTS = [
    {"bbox": [1, 2, 3]},
    {"bbox": [1, 2, 3, 4, 5]},
    {"bbox": [1e30, 1, 1, 1]},
    {"bbox": [float("nan")] * 4},
]


@pytest.mark.parametrize("seed", range(40))
def test_stretches_give_what_the_whole_file_does(seed, monkeypatch):
    draw = random.Random(seed)
    odd = [*draw.sample(ODDITIES, 4), *[{}] * 12]
    records = [{key: one[key] for key in one if key != "parts"} | draw.choice(odd) for one in RECORDS]
    records[draw.randrange(60)] |= {} if seed % 4 else draw.choice(FAULTS)
    document = draw.choice(
        [{"annotations": records} | CATALOGUE, CATALOGUE | {"annotations": records}, records]
    )
    layout = draw.choice([{}, {"indent": "\t"}, {"separators": (",", ":")}, {"separators": (" , ", " :  ")}])
    file = File("a.json", json.dumps(document, sort_keys=draw.random() < 0.5, **layout).encode())
    whole = outcome(lambda: read_raw(file))
    monkeypatch.setattr(coco_streamed, "STRETCH", draw.randrange(200, 500))
    monkeypatch.setattr(coco_streamed, "_WORTH_PACKING", draw.choice([0, 10**6]))
    assert outcome(lambda: read_raw(file)) == whole
    assert not seed % 4 or coco_streamed.read_streamed(file)


@pytest.mark.parametrize("seed", range(20))
def test_hulls_from_the_first_pass_are_those_of_the_polygons(path, seed):
    draw = random.Random(seed)
    odd = [*draw.sample([one for one in ODDITIES if "keypoints" not in one], 3), *[{}] * 30]
    records = [one | {"bbox": [0, 0, 1, 1]} | draw.choice(odd) for one in RECORDS]
    path.write_text(json.dumps(draw.choice([records, CATALOGUE | {"annotations": records}])))
    quick, whole = (raw_of(BoxFile(path), stream=stream).boxes for stream in (True, False))
    assert isinstance(quick.shape_source, WithHulls) == (len(quick) == len(records))
    for ours, theirs in zip(Extents.of(quick), Extents.of(whole), strict=True):
        assert ours.tolist() == theirs.tolist()


def test_hulls_outlast_a_folder_of_several_files_but_not_a_move(path):
    for name in ("a.json", "b.json"):
        path.with_name(name).write_text(json.dumps({"annotations": RECORDS} | CATALOGUE) + " " * 40_000)
    boxes = load_dataset(path.parent).annotations.boxes
    assert isinstance(boxes.shape_source, WithHulls)
    around = [[n, 1, n + 4, 6] for n in range(60)] * 2
    assert Extents.of(boxes).xyxy[:].tolist() == around
    assert (Extents.of(boxes.mapped(PointMap.of(2))).xyxy[:] / 2).tolist() == around


@pytest.mark.skipif(sys.platform != "linux", reason="only there is the process forked")
@pytest.mark.parametrize("workers", [2, 3, 7])
@pytest.mark.parametrize("decoys", [False, True])
@pytest.mark.parametrize("images", [3, 300])
def test_shares_of_a_file_give_every_box_once(path, monkeypatch, workers, decoys, images):
    monkeypatch.setattr(forks, "workers", lambda: workers)
    records = [record | {"parts": record["parts"] * decoys} for record in RECORDS]
    # What follows the list may look like more of it.
    path.write_text(
        json.dumps({"annotations": records, "more": records[:images] * (images // 100)} | CATALOGUE)
    )
    raw = coco_streamed.read_streamed(on_disk.OnDisk(path.name, path))
    assert raw.boxes.xyxy.tolist() == [record["bbox"] for record in RECORDS]
    assert raw.boxes.shapes.xy.ravel().tolist() == [n for one in RECORDS[21:] for n in one["segmentation"][0]]
