"""JSON that is decoded a part at a time gives what it gives whole, and every unused field is named."""

import json

import pytest

from benchmarks.format_sets import SETS
from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.formats.boxes import file_text, long_json
from geomviz.formats.boxes.read import read_raw
from geomviz.formats.boxes.reading import Reading
from tests.formats.boxes.alike_raws import outcome

IMAGES = 12


def written(name, folder):
    """One of the benchmark's files, and how to read it."""
    path, read = SETS[name].write(folder, IMAGES), SETS[name].read
    file = File.read(min(path.iterdir()) if path.is_dir() else path)
    return file, Reading(columns=read.removeprefix("columns=") if read.startswith("columns=") else "")


@pytest.mark.parametrize("name", [name for name in SETS if name != "voc" and not name.startswith("yolo")])
def test_parts_give_what_the_whole_does(name, tmp_path, monkeypatch):
    file, reading = written(name, tmp_path)
    whole = outcome(lambda: read_raw(file, reading))
    assert not isinstance(whole, str)
    monkeypatch.setattr(file_text, "PIECE", 50)
    monkeypatch.setattr("geomviz.formats.boxes.content.PIECE", 50)
    for length in (30, 1500):
        monkeypatch.setattr(long_json, "LONG", length)
        assert outcome(lambda: read_raw(file, reading)) == whole


BESIDE = {
    "label-studio": ["data", "image", "result", "original_width", "rectanglelabels"],
    "google-vision": ["logoAnnotations", "description"],
    "aws": ["Labels", "Confidence"],
    "vott": ["regions", "boundingBox"],
    "vott-1": ["x1"],
    "crowdhuman": ["ID", "fbox"],
    "mtcnn": ["confidence"],
    "paddleocr": ["transcription"],
    "docling": ["prov", "bbox"],
    "layoutparser": ["block_type"],
}


@pytest.mark.parametrize("field", ["reviewer's note", 'a "quoted" one'])
@pytest.mark.parametrize(("name", "key"), [(name, key) for name in BESIDE for key in BESIDE[name]])
def test_one_field_in_the_middle_is_named(name, key, field, tmp_path, monkeypatch):
    file, _ = written(name, tmp_path)
    monkeypatch.setattr(long_json, "LONG", 1500)
    monkeypatch.setattr("geomviz.formats.boxes.content._HEAD", 1500)
    at = file.data.index(f'"{key}":'.encode(), len(file.data) // 2)
    data = file.data[:at] + f'{json.dumps(field)}: {{"inner": 1}}, '.encode() + file.data[at:]
    assert set(read_raw(File(file.name, data)).unused) == {*read_raw(file).unused, field}


def test_the_short_export_of_label_studio_uses_its_image_and_regions():
    region = {"x": 1, "y": 2, "width": 3, "height": 4, "original_width": 50, "original_height": 40}
    tasks = [{"scan": "a.jpg", "marks": [region], "lead_time": 2.5}]
    assert read_raw(File("a.json", json.dumps(tasks).encode())).unused == ("lead_time",)


def test_a_faulty_field_is_named_by_its_place_in_the_whole_list(monkeypatch):
    images = [{"ID": n, "gtboxes": [{"fbox": [1, 2, 3, "x" if n == 70 else 4]}]} for n in range(99)]
    monkeypatch.setattr(long_json, "LONG", 500)
    with pytest.raises(InputError, match=r"`\$\[70\]\.gtboxes\[0\]\.fbox\[3\]`"):
        read_raw(File("a.json", json.dumps(images).encode()))
