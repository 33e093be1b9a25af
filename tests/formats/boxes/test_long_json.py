"""JSON that is decoded a part at a time gives what it gives whole, and every unused field is named."""

import json
import random
import tracemalloc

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


AWKWARD = ['a"', "\\", '\\"],', "[{", "}],[", ",", "é:", "", "x" * 90]


def drawn(draw, depth):
    """JSON text whose strings look like its structure, and whose objects repeat keys."""
    gap, kind = draw.choice(["", " ", "\n\t"]), draw.randrange(5 if depth else 0, 9 if depth else 3)
    if kind < 3:
        return json.dumps([draw.choice(AWKWARD), draw.random(), None][kind], ensure_ascii=False)
    items = [drawn(draw, draw.randrange(depth)) for _ in range(draw.randrange(12))]
    if kind % 2:
        return f"[{gap}{f'{gap},{gap}'.join(items)}]"
    return f"{{{','.join(f'{gap}{json.dumps(draw.choice(AWKWARD))}{gap}:{one}{gap}' for one in items)}}}"


@pytest.mark.parametrize("seed", range(30))
def test_any_text_is_cut_between_items(seed, monkeypatch):
    draw = random.Random(seed)
    text = drawn(draw, 4)
    monkeypatch.setattr(long_json, "LONG", draw.choice([10, 70, 300]))
    assert long_json.dumped(long_json.long_json(memoryview(text.encode()))).decode() == json.dumps(
        json.loads(text)
    )


@pytest.mark.parametrize("item", ["[1]", '"a": [1]'])
@pytest.mark.parametrize(
    "fault", ["{0},{1}", "{0},,{2}{1}", "{0}", "{0}{2}{1}", "{0}{1}x", "{0}{3}", '{0},"{1}']
)
@pytest.mark.parametrize("length", [2, 4, 9, 20])
def test_a_fault_at_a_cut_is_no_json(item, fault, length, monkeypatch):
    opening, closing, other = "[]}" if item == "[1]" else "{}]"
    text = fault.format(opening + ",".join([item] * 10), closing, item, other)
    monkeypatch.setattr(long_json, "LONG", length)
    assert long_json.long_json(memoryview(text.encode())) is None


def test_a_repeated_key_has_its_first_place_and_its_last_value(monkeypatch):
    members = [f'"{n}.jpg": [[{n}, 1, 50, 9]]' for n in range(40)]
    text = f'{{{", ".join(members)}, "1.jpg": null, "0.jpg": [[7, 7, 8, 8]]}}'
    monkeypatch.setattr(long_json, "LONG", 100)
    raw = read_raw(File("a.json", text.encode()))
    assert raw.image_names == tuple(f"{n}.jpg" for n in (0, *range(2, 40)))
    assert raw.boxes.xyxy[:, 0].tolist() == [7, *range(2, 40)]


@pytest.mark.parametrize(("item", "around", "most"), [("[{},1]", "[%s]", 10), ('"{}.jpg":[1]', "{%s}", 60)])
def test_few_bytes_are_spent_on_each_item(item, around, most, monkeypatch):
    monkeypatch.setattr(long_json, "LONG", 4000)
    monkeypatch.setattr("geomviz.core.texts._RECENT", 500)
    text = memoryview((around % ",".join(map(item.format, range(20_000)))).encode())
    tracemalloc.start()
    try:
        assert len(long_json.long_json(text)) == 20_000
        assert tracemalloc.get_traced_memory()[1] < most * 20_000
    finally:
        tracemalloc.stop()
