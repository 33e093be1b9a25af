"""Files long enough to be read in batches, and folders long enough to be read many files at a time."""

import io
import json
import random
import tracemalloc

import numpy as np
import pytest
from PIL import Image

from geomviz.core import progress
from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.features.audit.sources import load_dataset
from geomviz.formats.boxes import content, file_text, long_json
from geomviz.formats.boxes.line_cells import cells_of
from geomviz.formats.boxes.read import read_raw

IMAGES, EACH = 900, 3


def box(image, place):
    return [image, place, image + 10.5, place + 20]


def boxes(image):
    return [(f"kind {place}", box(image, place)) for place in range(EACH)]


def cvat(images):
    shape = '<box label="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}"/>\n'
    own = ("".join(shape.format(label, *four) for label, four in boxes(n)) for n in images)
    body = "".join(f'<image name="{n}.jpg" width="999" height="99">{o}</image>' for n, o in enumerate(own))
    return f"<annotations>{body}</annotations>"


def label_studio(images):
    def region(label, four):
        value = dict(zip(("x", "y", "width", "height"), four, strict=True), rectanglelabels=[label])
        return {"id": label, "value": value, "original_width": 999, "original_height": 99}

    results = ([region(*one) for one in boxes(n)] for n in images)
    return json.dumps(
        [{"data": {"image": f"{n}.jpg"}, "annotations": [{"result": r}]} for n, r in enumerate(results)]
    )


def lines(held):
    about = {"width": 999, "height": 99}
    return lambda images: "\n".join(
        json.dumps({"image": f"{n}.jpg", **about, **one}) for n in images for one in held(boxes(n))
    )


def side_by_side(own):
    return {"labels": [label for label, _ in own], "xyxy": [four for _, four in own]}


def records(own):
    return [{"label": label, "xyxy": four} for label, four in own]


WRITERS = {
    "image '800.jpg', shape 1: xbr": cvat,
    "task 801, region 1: width": label_studio,
    "item 2401: xyxy[2]": lines(records),
    "item 801, 'objects', item 1: xyxy[2]": lines(lambda own: [{"objects": records(own)}]),
    "item 801, 'objects', box 1: xyxy[2]": lines(lambda own: [{"objects": side_by_side(own)}]),
    "item 801, box 1: xyxy[2]": lines(lambda own: [side_by_side(own)]),
}


def read(text):
    return read_raw(File("boxes", text.encode()))


@pytest.mark.parametrize("place", WRITERS)
def test_every_box_keeps_its_image_label_and_place(place):
    text = WRITERS[place](range(IMAGES))
    raw = read(text)
    assert raw.boxes.xyxy.tolist() == [box(n, at) for n in range(IMAGES) for at in range(EACH)]
    assert raw.boxes.labels == ["kind 0", "kind 1", "kind 2"] * IMAGES
    assert raw.boxes.records.tolist() == list(range(IMAGES * EACH))
    assert raw.image_names == tuple(f"{n}.jpg" for n in range(IMAGES))
    assert raw.image_of.tolist() == np.repeat(range(IMAGES), EACH).tolist()
    assert (raw.image_sizes == (999, 99)).all()
    with pytest.raises(InputError) as refusal:
        read(text.replace("810.5", "1e99", 1))
    assert f"boxes, {place} is" in str(refusal.value)


@pytest.mark.parametrize("place", WRITERS)
def test_the_parsed_document_is_never_held_whole(place):
    read(WRITERS[place](range(IMAGES)))
    file = File("boxes", WRITERS[place](range(2500)).encode())
    tracemalloc.start()
    read_raw(file)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 500 * 2500 * EACH


def test_a_late_decimal_comma_tells_what_an_early_point_means():
    text = cvat(range(IMAGES)).replace('.5"', '"').replace('xbr="10"', 'xbr="1.234"', 1)
    raw = read(text.replace('xbr="810"', 'xbr="810,5"', 1))
    assert raw.boxes.xyxy[[0, 2400], 2].tolist() == [1234, 810.5]


def test_a_record_unlike_the_rest_is_read_for_itself():
    text = lines(records)(range(IMAGES))
    raw = read(text.replace('"xyxy": [800, 1,', '"score": 0.5, "note": 1, "xyxy": [800, 1,'))
    assert np.flatnonzero(raw.boxes.scores == 0.5).tolist() == [2401]
    assert raw.unused == ("note",)


def voc(number):
    corners = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>".format(*box(number, 1))
    inner = f"<name> cup </name><difficult>0</difficult><bndbox>{corners}</bndbox>"
    return f"<annotation>\n<filename>{number}.jpg</filename><object>{inner}</object></annotation>\n"


@pytest.mark.parametrize(
    ("old", "new", "label", "x2", "unused"),
    [
        ("cup", "a &amp; b", "a & b", 50.5, ()),
        ("cup", "c<!-- note -->ap", "cap", 50.5, ()),
        ("50.5", "50,25", "cup", 50.25, ()),
        ("<difficult>0", "<difficult>1", "cup", 50.5, ("difficult",)),
        ("name>", "NAME>", "cup", 50.5, ()),
    ],
)
def test_an_odd_file_among_voc_files(old, new, label, x2, unused):
    texts = [voc(n).replace(old, new) if n == 40 else voc(n) for n in range(100)]
    found = load_dataset([File(f"{n:03}.xml", text.encode()) for n, text in enumerate(texts)]).annotations
    assert found.boxes.labels == ["cup"] * 40 + [label] + ["cup"] * 59
    assert found.boxes.xyxy[:, 2].tolist() == [x2 if n == 40 else n + 10.5 for n in range(100)]
    assert (found.image_names, found.unused) == (tuple(f"{n}.jpg" for n in range(100)), unused)


@pytest.mark.parametrize(("old", "new"), [("cup", "a & b"), ("cup", "\x01"), ("50.5", "x"), ("n>\n", "n>x")])
def test_a_faulty_voc_file_costs_only_itself(old, new):
    texts = [voc(n).replace(old, new) if n == 40 else voc(n) for n in range(100)]
    dataset = load_dataset([File(f"{n:03}.xml", text.encode()) for n, text in enumerate(texts)])
    assert list(dataset.unreadable) == ["040.xml"]
    assert dataset.annotations.boxes.xyxy[:, 0].tolist() == [n for n in range(100) if n != 40]


KITTI = "Car 0.00 0 -1.57 {} {} {} {} 1.65 1.67 3.64 -0.65 1.71 46.70 -1.59"
DOTA = "{0} {1} {2} {1} {2} {3} {0} {3} Car 0"


@pytest.mark.parametrize("line", [KITTI, DOTA])
def test_odd_files_among_those_of_a_benchmark(line):
    texts = {n: line.format(*box(n, 1)) for n in range(100)}
    texts |= {20: "", 40: texts[40].replace("50.5", "50,5"), 60: texts[60].replace("70.5", "x")}
    dataset = load_dataset([File(f"{n:03}.txt", text.encode()) for n, text in texts.items()])
    found, boxed = dataset.annotations, [n for n in range(100) if n not in (20, 60)]
    assert list(dataset.unreadable) == ["060.txt"]
    assert found.boxes.xyxy.tolist() == [box(n, 1) for n in boxed]
    assert [found.image_names[image] for image in found.image_of] == [f"{n:03}.txt" for n in boxed]


@pytest.mark.parametrize("odd", [7, 40_000, -0.25, 1 / 3])
def test_packed_rings_come_back_exactly(odd):
    rings = [[[n, 1], [n + 9, 2], [n + 8, 20], [odd if n == 50 else n, 19]] for n in range(100)]
    boxes = read("\n".join(f"{' '.join(str(v) for xy in ring for v in xy)} Car" for ring in rings)).boxes
    parts = boxes.take(np.array([99, 50, 3])).shapes.parts()
    assert [(part.row, part.kind.name, part.xy.tolist()) for part in parts] == [
        (row, "ROTATED", rings[n]) for row, n in enumerate([99, 50, 3])
    ]


def test_of_gathered_files_only_those_that_are_used_count():
    def labelme(number, **more):
        shapes = [{"label": "cup", "shape_type": "rectangle", "points": [[number, 1], [9, 9]]}]
        return json.dumps({"shapes": shapes, "imagePath": f"{number}.png"} | more).encode()

    Image.new("L", (10, 10)).save(photo := io.BytesIO(), "PNG")
    files = [File(f"{n}.png", photo.getvalue()) for n in range(3)]
    files += [File(f"{n}.json", labelme(n)) for n in range(3)] + [File("copy.json", labelme(1, note="a"))]
    found = load_dataset(files).annotations
    assert (found.image_names, found.unused) == (("0.png", "1.png", "2.png"), ())
    assert found.boxes.xyxy[:, 0].tolist() == found.image_of.tolist() == [0, 1, 2]


def test_a_file_of_tracks_among_those_of_kitti_keeps_its_frames():
    line = KITTI.format(*box(0, 1))
    texts = {"a.txt": line, "b.txt": f"0 1 {line}\n1 1 {line}", "c.txt": line}
    found = load_dataset([File(name, text.encode()) for name, text in texts.items()]).annotations
    assert found.image_names == ("a.txt", "000000", "000001", "c.txt")


@pytest.mark.parametrize("seed", range(20))
def test_lines_are_split_alike_whatever_surrounds_them(seed, monkeypatch):
    draw = random.Random(seed)
    marks = draw.choice([[" "], [","], [",", " ", ",,", ";", " # ", "\t", '"']])
    cells = ([draw.choice(["1", "-2.5", "é", ""]) for _ in range(5)] for _ in range(60))
    text = "".join(draw.choice(marks).join(row) + draw.choice(["\n", "\r\n", "\r"]) for row in cells)
    each = [(number, cells_of(line)) for number, line in enumerate(text.splitlines(), 1)]
    monkeypatch.setattr(file_text, "PIECE", 37)
    assert list(content.Content(File("a.txt", text.encode())).lines()) == [one for one in each if one[1]]


@pytest.mark.parametrize("name", ["a.xml", "a.csv"])
def test_a_long_file_reports_its_progress(name, monkeypatch):
    told, text = [], cvat(range(IMAGES)).replace("</image>", "</image>" + " " * 3000)
    text = text if name == "a.xml" else "label,xmin,ymin,xmax,ymax\n" + ("a" * 1000 + ",1,2,30,40\n") * 2200
    monkeypatch.setattr(progress, "_EVERY", 0)
    with progress.listening(lambda words, _: told.append(words), patience=0):
        load_dataset(File(name, text.encode()))
    assert list(dict.fromkeys(told))[:2] == [f"Reading {name} (MB): {done} of 2" for done in range(2)]


def _labelled(number):
    objects = [{"label": f"c{at}", "xyxy": [at, number, at + 5, number + 7]} for at in range(3)]
    return {"file_name": f"{number}.jpg", "width": 640, "height": 480, "objects": objects}


def _via(number):
    shapes = ({"name": "rect", "x": at, "y": number, "width": 5, "height": 7} for at in range(3))
    regions = [{"shape_attributes": one, "region_attributes": {"kind": f"c{one['x']}"}} for one in shapes]
    return {"filename": f"{number}.jpg", "size": 9, "regions": regions, "file_attributes": {}}


@pytest.mark.parametrize(
    "value",
    [
        {"version": 1, "none": None, "empty": [], "images": [*map(_labelled, range(40))]},
        {"data": {"train": [*map(_labelled, range(40))], "notes": ["a"]}},
        {f"{n}.jpg9": _via(n) for n in range(40)},
        {"_via_settings": {"ui": {}}, "_via_img_metadata": {f"{n}.jpg9": _via(n) for n in range(40)}},
    ],
)
def test_a_long_object_is_read_in_parts_as_it_is_whole(value, monkeypatch):
    file = File("a.json", json.dumps(value).encode())
    whole = read_raw(file)
    monkeypatch.setattr(long_json, "LONG", 2000)
    parts = read_raw(file)
    assert parts.boxes.xyxy[:, :2].tolist() == [[at, n] for n in range(40) for at in range(3)]
    assert parts.boxes.labels == ["c0", "c1", "c2"] * 40
    assert parts.image_names == tuple(f"{n}.jpg" for n in range(40))
    assert parts.image_sizes.tolist() == whole.image_sizes.tolist()
    assert (parts.unused, parts.skipped, parts.findings) == (whole.unused, whole.skipped, whole.findings)


def test_numbers_keep_their_values_when_a_later_cell_needs_parsing():
    boxes = [[n, 1, n + 5, 9] for n in range(600)] + [[0.125, 1.5, 8.25, 9.5]] * 600
    records = [{"xyxy": box, f"k{n % 70}": 0} for n, box in enumerate([*boxes, ["−1", 2, 3, 4]])]
    raw = read_raw(File("a.json", json.dumps(records).encode()))
    assert raw.boxes.xyxy.tolist() == [*boxes, [-1, 2, 3, 4]]


@pytest.mark.parametrize("joined", ["[{}]", '{{"meta": {{"best": [1e999]}}, "found": [{}]}}', "{}"])
def test_a_number_too_large_for_a_float_does_no_harm_in_an_unused_field(joined):
    records = [json.dumps({"label": "cup", "xyxy": box(n, 1), "note": 0.5}) for n in range(3000)]
    records[2500] = records[2500].replace('"note": 0.5', '"note": 1e999')
    text = joined.format((",\n" if "[" in joined else "\n").join(records))
    assert read_raw(File("a.json", text.encode())).boxes.xyxy.tolist() == [box(n, 1) for n in range(3000)]


@pytest.mark.parametrize("suffixes", [("json", "txt", "txt"), ("txt", "json", "json")])
def test_class_names_go_to_text_files_whichever_file_comes_first(suffixes, tmp_path):
    (tmp_path / "classes.txt").write_text("cat\ndog\n")
    for n, suffix in enumerate(suffixes):
        Image.new("RGB", (64, 48)).save(tmp_path / f"im{n}.png")
        (tmp_path / f"im{n}.{suffix}").write_text('[{"xyxy": [1, 2, 30, 40], "label": 1}]')
    read = load_dataset(tmp_path).annotations
    labels = [read.boxes_of(read.image_names.index(f"im{n}.png")).labels for n in range(3)]
    assert labels == [["dog" if suffix == "txt" else "1"] for suffix in suffixes]
