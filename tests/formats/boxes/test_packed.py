"""Files of more rows than a chunk, whose numbers and names are packed, and that may be left on disk."""

import gc
import json
import random
import tracemalloc
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

import geomviz as gv
from geomviz import BoxFile, InputError, load_recipe
from geomviz.core import arrays, long_arrays, texts
from geomviz.core.files import File
from geomviz.core.long_arrays import LongArray
from geomviz.features.audit.sources import load_dataset
from geomviz.formats.boxes import coco_streamed, file_text, on_disk, rows, tables
from geomviz.formats.boxes.names import read_names
from geomviz.formats.boxes.read import read_raw
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.boxes.resolve import resolve
from geomviz.formats.boxes.unused_fields import unused_in
from tests.formats.boxes.alike_raws import outcome

CASES = sorted(path for path in (Path(__file__).parent / "cases").iterdir() if path.is_file())
CHANCE = random.Random(0)
BOXES = [
    [
        x := CHANCE.randrange(300),
        y := CHANCE.randrange(200),
        x + CHANCE.randrange(1, 99),
        y + CHANCE.randrange(1, 99),
    ]
    for _ in range(40)
]
IMAGES = [CHANCE.randrange(9) for _ in BOXES]


def shrink(monkeypatch, chunk=3):
    for module, name in [(arrays, "CHUNK"), (long_arrays, "CHUNK"), (rows, "_BLOCK"), (tables, "BATCH")]:
        monkeypatch.setattr(module, name, chunk)
    monkeypatch.setattr(texts, "BLOCK", chunk)
    monkeypatch.setattr(texts, "_RECENT", chunk)
    monkeypatch.setattr(file_text, "PIECE", 16 * chunk)
    monkeypatch.setattr("geomviz.formats.boxes.content.PIECE", 16 * chunk)
    monkeypatch.setattr(on_disk, "LEFT_ON_DISK", 1)


@pytest.fixture
def audited(tmp_path, monkeypatch):
    shrink(monkeypatch)

    def load(lines, **options):
        (path := tmp_path / "boxes.txt").write_text("\n".join(lines), "utf-8")
        found = load_dataset(BoxFile(path, **options)).annotations
        assert isinstance(found.boxes.corners, LongArray)
        assert "xyxy" not in vars(found.boxes)
        return found

    return load


def image_of_each(found):
    return [found.image_names[image] for image in found.image_of]


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.name)
def test_a_packed_file_says_what_it_does_unpacked(path, monkeypatch):
    expected = outcome(lambda: read_raw(File.read(path)))
    shrink(monkeypatch, 1)
    assert outcome(lambda: read_raw(on_disk.OnDisk(path.name, path))) == expected


@pytest.mark.parametrize(
    ("reading", "written"),
    [
        ({}, lambda x1, y1, x2, y2: (x1, y1, x2, y2)),
        ({"form": "xywh"}, lambda x1, y1, x2, y2: (x1, y1, x2 - x1, y2 - y1)),
        ({"form": "cxcywh"}, lambda x1, y1, x2, y2: ((x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1)),
        ({"order": "yx", "origin": 1}, lambda x1, y1, x2, y2: (y1 + 1, x1 + 1, y2, x2)),
        ({}, lambda x1, y1, x2, y2: (x1 / 400, y1 / 320, x2 / 400, y2 / 320)),
        ({"y_from": "bottom"}, lambda x1, y1, x2, y2: (x1, 320 - y2, x2, 320 - y1)),
        # The letterbox of 400x320 enlarges by 1.6, and puts 64 rows above.
        ({"model": "yolo"}, lambda x1, y1, x2, y2: (1.6 * x1, 1.6 * y1 + 64, 1.6 * x2, 1.6 * y2 + 64)),
    ],
)
def test_packed_numbers_come_to_pixels(audited, reading, written):
    cells = (",".join(map(str, written(*box))) for box in BOXES)
    lines = (f"{image}.jpg,400,320,{four}" for image, four in zip(IMAGES, cells, strict=True))
    found = audited(["image,width,height,xmin,ymin,xmax,ymax", *lines], **reading)
    np.testing.assert_allclose(found.boxes.xyxy, BOXES, atol=1e-9)
    assert image_of_each(found) == [f"{image}.jpg" for image in IMAGES]
    assert found.image_names == tuple(f"{image}.jpg" for image in dict.fromkeys(IMAGES))


def test_a_table_s_last_size_counts_but_not_its_totals_or_rows_without_a_box(audited):
    lines = [f"é.jpg;cup;{500 + n};400;{x1},5;{y1};{x2};{y2}" for n, (x1, y1, x2, y2) in enumerate(BOXES)]
    x1, y1, x2, y2 = np.sum(BOXES, axis=0)
    lines += ["bare.jpg;;30;20;;;;", f"é.jpg;Total;9999;9999;{x1 + 20};{y1};{x2};{y2}"]
    found = audited(["image;label;width;height;xmin;ymin;xmax;ymax", *lines])
    assert found.boxes.xyxy.tolist() == np.add(BOXES, (0.5, 0, 0, 0)).tolist()
    assert (tuple(found.image_names), found.image_sizes.tolist()) == (
        ("é.jpg", "bare.jpg"),
        [[539, 400], [30, 20]],
    )


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_cvat_s_blocks_may_come_in_any_order(audited, order):
    boxes = [f'xtl="{x1}" ytl="{y1}" xbr="{x2}" ybr="{y2}"' for x1, y1, x2, y2 in BOXES]
    blocks = [
        ["<meta><task><original_size><width>640</width><height>480</height></original_size></task></meta>"],
        [
            f'<image name="a.jpg" width="500" height="400"><box label="cup" {box}/></image>'
            for box in boxes[:20]
        ],
        [f'<track label="pen"><box frame="3" {box}/></track>' for box in boxes[20:]],
    ]
    found = audited(["<annotations>", *(line for at in order for line in blocks[at]), "</annotations>"])
    assert (found.boxes.xyxy.tolist(), found.boxes.labels) == (BOXES, ["cup"] * 20 + ["pen"] * 20)
    assert found.image_sizes.tolist() == [[500, 400], [640, 480]]


def test_the_layout_of_bare_numbers_is_borne_out_by_every_chunk(audited):
    """Only the last row shows that the score comes after the class."""
    lines = [f"{x1} {y1} {x2} {y2} 0 {1 - n // 39 / 2}" for n, (x1, y1, x2, y2) in enumerate(BOXES)]
    found = audited(lines, format="numbers", form="xyxy").boxes
    assert (found.xyxy.tolist(), found.names, found.scores.tolist()) == (BOXES, ("0",), [1] * 39 + [0.5])


def test_packed_shapes_and_turns_give_their_boxes(audited):
    rings = [f"{x1} {y1} {x2} {y1} {x2} {y2} {x1} {y2} ship 0" for x1, y1, x2, y2 in BOXES]
    quarter_turns = [f"{(x1 + x2) / 2},{(y1 + y2) / 2},{y2 - y1},{x2 - x1},90" for x1, y1, x2, y2 in BOXES]
    for found in (audited(rings), audited(["cx,cy,w,h,angle", *quarter_turns])):
        points = found.boxes.take(np.array([38, 2])).shapes.xy.reshape(2, 4, 2)
        np.testing.assert_allclose(
            np.hstack([points.min(1), points.max(1)]), [BOXES[38], BOXES[2]], atol=1e-9
        )
        np.testing.assert_allclose(found.boxes.xyxy, BOXES, atol=1e-9)


def test_names_that_follow_the_boxes_reach_those_already_packed(audited):
    boxes = [{"xyxy": box, "class": "other" if n == 1 else n % 3} for n, box in enumerate(BOXES)]
    found = audited([json.dumps({"boxes": boxes, "names": {"0": "cup", "2": "cup", "1": "fork"}})]).boxes
    assert found.labels == ["cup", "other", *["cup", "cup", "fork"] * 13][:40]
    assert found.names == ("cup", "other", "fork")


@pytest.mark.parametrize(
    ("encoding", "named", "label"),
    [
        ("utf-8-sig", "", "猫"),
        ("utf-16", "", "猫"),
        ("gb18030", "gb18030", "猫"),
        ("utf-8", "gb18030", "雨伞们"),
        ("cp1252", "", "café – thé"),
    ],
)
@pytest.mark.parametrize("line", ["{0},{1},{2},{3},{4}", '{{"label": "{0}", "xyxy": [{1}, {2}, {3}, {4}]}}'])
def test_a_file_on_disk_is_never_decoded_whole(tmp_path, monkeypatch, encoding, named, label, line):
    shrink(monkeypatch)
    monkeypatch.setattr(file_text.FileText, "text", None)
    labels = ["cup"] * 30 + [label] * 10
    lines = [line.format(name, *box) for name, box in zip(labels, BOXES, strict=True)]
    header = ["label,xmin,ymin,xmax,ymax"] * ("xyxy" not in line)
    (path := tmp_path / "boxes").write_text("\n".join(header + lines), encoding)
    raw = read_raw(on_disk.OnDisk("boxes", path), Reading(encoding=named))
    assert (raw.boxes.labels, raw.boxes.xyxy.tolist()) == (labels, BOXES)
    assert ["'café'" in one.text for one in raw.findings] == [True] * (encoding == "cp1252")


def test_a_faulty_cell_is_found_in_its_chunk(audited):
    lines = [f"{n}.jpg {x1},{y1},{x2},{'x' if n == 33 else y2},0" for n, (x1, y1, x2, y2) in enumerate(BOXES)]
    with pytest.raises(InputError, match="line 34: bottom is 'x'"):
        audited(lines)


def test_only_an_image_with_boxes_must_suit_the_model_whose_output_they_are():
    text = b"image,width,height,xmin,ymin,xmax,ymax\nthin.jpg,3000,1,,,,\na.jpg,56,56,0,0,28,28"
    raw, model = read_raw(File("a.csv", text)), load_recipe("qwen2-vl")
    assert resolve(raw, Reading(units="model"), model=model).boxes.xyxy.tolist() == [[0, 0, 28, 28]]


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("image,width,height,label,xmin,ymin,xmax,ymax\n", "{0}.jpg,640,480,cup,{1},{2},{3},{4}\n"),
        ("", "{0}.jpg cup {1} {2} {3} {4}\n"),
        ("", "{0}.jpg {1},{2},{3},{4},0\n"),
    ],
)
def test_a_box_on_a_short_line_takes_few_bytes(tmp_path, monkeypatch, header, line):
    shrink(monkeypatch, 256)
    peaks = []
    for total in (40, 3000, 6000):
        lines = (line.format(f"{n // 40:06}", *BOXES[n % 40]) for n in range(total))
        (path := tmp_path / "boxes.txt").write_text(header + "".join(lines))
        tracemalloc.start()
        load_dataset(path)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert (peaks[2] - peaks[1]) / 3000 < 40


def test_the_rows_of_a_json_line_are_read_by_place_without_a_copy_of_it(tmp_path, monkeypatch):
    shrink(monkeypatch, 64)
    monkeypatch.setattr(file_text.FileText, "passages", None)
    (path := tmp_path / "boxes.json").write_text(
        json.dumps([["a.jpg", x1 + 0.125, *rest] for x1, *rest in BOXES])
    )
    raw = read_raw(on_disk.OnDisk(path.name, path), Reading(columns="image,x1,y1,x2,y2"))
    assert raw.boxes.xyxy.tolist() == np.add(BOXES, (0.125, 0, 0, 0)).tolist()


def test_json_that_was_left_on_disk_is_not_held_once_it_is_walked(tmp_path):
    (path := tmp_path / "boxes.json").write_text(json.dumps(BOXES))
    assert read_raw(file := on_disk.OnDisk(path.name, path)).files[0] is file


@pytest.fixture
def table(monkeypatch):
    shrink(monkeypatch)
    lines = (f"a.jpg,400,320,cup,{x1},{y1},{x2},{y2}\n" for x1, y1, x2, y2 in BOXES)
    return File("a.csv", "".join(["image,width,height,label,xmin,ymin,xmax,ymax\n", *lines]).encode())


@pytest.mark.parametrize(
    "boxes_from",
    [
        lambda file: gv.boxes(file).result.given.boxes,
        lambda file: gv.boxes(file, image="400x320").result.given.boxes,
        lambda file: gv.crops("400x320", boxes=file).result.boxes,
        lambda file: gv.diagnose_boxes(file, image="400x320", top=1).result.written,
    ],
)
def test_a_result_s_boxes_are_plain_arrays_that_can_be_written_to(table, boxes_from):
    boxes = boxes_from(table)
    assert boxes.classes.dtype == np.int64  # as torch's losses need
    boxes.xyxy[1], boxes.scores[1] = (1, 2, 3, 4), 0.5
    edited = boxes.take(np.array([1]))
    assert (edited.xyxy.tolist(), edited.scores.tolist()) == ([[1, 2, 3, 4]], [0.5])


@pytest.mark.parametrize("image", [None, "400x320"])
def test_a_save_has_what_was_written_to_a_result_s_arrays(table, tmp_path, image):
    given = gv.boxes(table, image=image, read={"origin": 1}).result.given
    given.boxes.xyxy[0] = 1, 2, 3, 4
    gv.save_boxes(given, path := tmp_path / "saved.csv")
    header, _, *rest = table.data.decode().splitlines()
    assert path.read_text().splitlines() == [header, "a.jpg,400,320,cup,2,3,3,4", *rest]


@pytest.mark.parametrize("half", ["640,0", "640,", ",480"])
@pytest.mark.parametrize("batch", [1, 2, 9])
def test_half_a_size_does_not_undo_a_whole_one_wherever_a_batch_ends(monkeypatch, half, batch):
    monkeypatch.setattr(tables, "BATCH", batch)
    lines = ["width,height,xmin,ymin,xmax,ymax", *(f"{size},1,2,3,4" for size in ("800,600", half, ","))]
    assert read_raw(File("a.csv", "\n".join(lines).encode())).image_sizes.tolist() == [[800, 600]]


@pytest.mark.parametrize(
    ("rest", "size"),
    [
        (["Total,1600,1200,2,4,6,8", "checked twice,,,,,,"], [800, 600]),
        (["Total,1600,1200,2,4,6,8", ",320,240,,,,"], [320, 240]),
        (["cup,640,480,1,2,3,4", "checked twice,,,,,,"], [640, 480]),
        (["cup,640,480,1,2,3,4", ",320,240,,,,"], [320, 240]),
    ],
)
@pytest.mark.parametrize("batch", [1, 2, 3, 9])
def test_a_note_under_the_totals_does_not_make_their_sum_the_size(monkeypatch, rest, size, batch):
    monkeypatch.setattr(tables, "BATCH", batch)
    lines = ["label,width,height,xmin,ymin,xmax,ymax", *["cup,800,600,1,2,3,4"] * 2, *rest]
    assert read_raw(File("a.csv", "\n".join(lines).encode())).image_sizes.tolist() == [size]


@pytest.mark.parametrize("note", [[], ["Exported by a tool v1.2,,,,,,,"], [",,,checked twice,,,,"]])
@pytest.mark.parametrize(
    "totals",
    [
        [],
        ["Total,1600,1200,,2,4,6,8"],
        ["Total,1600,1200,,,,,"],
        [",1600,1200,Sum:,2,4,6,8"],
        [",,,Total,,,,"],
    ],
)
@pytest.mark.parametrize("batch", [1, 2, 9])
def test_what_stands_under_a_table_is_no_image_and_costs_no_box(monkeypatch, totals, note, batch):
    """A receipt has a class called total, and the second box is by chance the sum of those before it."""
    monkeypatch.setattr(tables, "BATCH", batch)
    lines = ["filename,width,height,label,xmin,ymin,xmax,ymax", "a.jpg,800,600,total,1,2,3,4"]
    lines += ["b.jpg,800,600,date,1,2,3,4", "bare.jpg,,,,,,,", *totals, *note]
    raw = read_raw(File("a.csv", "\n".join(lines).encode()))
    assert (list(raw.image_names), raw.boxes.labels) == (["a.jpg", "b.jpg", "bare.jpg"], ["total", "date"])
    assert raw.image_sizes.tolist() == [[800, 600], [800, 600], [0, 0]]


def test_an_image_without_a_box_may_have_a_class_called_total():
    lines = ["filename,width,height,label,xmin,ymin,xmax,ymax", "a.jpg,800,600,total,,,,"]
    raw = read_raw(File("a.csv", "\n".join([*lines, "b.jpg,640,480,total,1,2,3,4"]).encode()))
    assert (list(raw.image_names), raw.image_sizes.tolist()) == (["a.jpg", "b.jpg"], [[800, 600], [640, 480]])


@pytest.mark.parametrize(
    "names",
    [
        ["http://host/a.jpg", "http://host/b.jpg?size=large"],
        ["a.jpg", "IM0002"],
        ["a.jpg", "clip.mp4#12"],
        ["a.jpg", "my cat.PNG"],
        ["left.front", "rear"],
        ["scan 1.dcm", "scan 2.dcm"],
        ["frame 1", "frame 2"],
    ],
)
def test_a_last_image_without_a_box_is_no_footer(names):
    text = "filename,xmin,ymin,xmax,ymax\n{},1,2,3,4\n{},,,,".format(*names)
    assert list(read_raw(File("a.csv", text.encode())).image_names) == names


@pytest.mark.parametrize("image", ["a.jpg", "a.dcm"])
@pytest.mark.parametrize("note", ["Notes:", "Source: example.com", "Exported from labels.xlsx"])
def test_a_note_that_ends_like_a_file_is_no_image(image, note):
    text = f"filename,xmin,ymin,xmax,ymax\n{image},1,2,3,4\nTotal,1,2,3,4\n{note},,,,"
    assert list(read_raw(File("a.csv", text.encode())).image_names) == [image]


@pytest.mark.parametrize("totals", ["Total,", "All,Total"])
def test_totals_end_a_table_whose_images_have_no_extension(totals):
    lines = ["filename,label,xmin,ymin,xmax,ymax", "a,cat,1,2,3,4", "b,dog,1,2,5,6", "bare,,,,,"]
    raw = read_raw(File("a.csv", "\n".join([*lines, f"{totals},2,4,8,10", "Exported today,,,,,"]).encode()))
    assert (list(raw.image_names), raw.boxes.labels) == (["a", "b", "bare"], ["cat", "dog"])


def test_totals_may_be_named_in_a_column_that_is_not_read():
    lines = ["no,label,xmin,ymin,xmax,ymax", "1,cup,1,2,3,4", "2,pen,5,6,7,8", "Total,,6,8,10,12"]
    assert read_raw(File("a.csv", "\n".join(lines).encode())).boxes.labels == ["cup", "pen"]


def test_totals_of_the_sizes_alone_are_not_the_size():
    lines = ["label,width,height,xmin,ymin,xmax,ymax", *["cup,800,600,1,2,3,4"] * 2, "Total,1600,1200,,,,"]
    raw = read_raw(File("a.csv", "\n".join(lines).encode()))
    assert (len(raw.boxes), raw.image_sizes.tolist()) == (2, [[800, 600]])


@pytest.mark.parametrize("columns", ["", "label=espèce"])
@pytest.mark.parametrize(("encoding", "colour"), [("cp1252", ""), ("utf-16-le", ""), ("utf-8", "\x1b[1m")])
def test_a_long_table_that_opens_with_a_bracket_has_its_headings_decoded(encoding, colour, columns):
    text = f"[Export]\n{colour}xmin,ymin,xmax,ymax,espèce\n" + f"1,2,3,4,{'cat' * 300}\n" * 80
    raw = read_raw(File("a.csv", text.encode(encoding)), Reading(columns=columns))
    assert (raw.boxes.names, raw.unused) == ((("cat" * 300,), ()) if columns else (("",), ("espèce",)))


@pytest.mark.parametrize("stretch", [128, coco_streamed.STRETCH])
def test_coco_in_a_named_encoding_is_not_taken_for_the_utf_8_that_it_also_is(monkeypatch, stretch):
    monkeypatch.setattr(coco_streamed, "STRETCH", stretch)
    records = [{"image_id": 1, "category_id": 1, "bbox": box} for box in BOXES]
    document = {"images": [], "annotations": records, "categories": [{"id": 1, "name": "猫"}]}
    file = File("a.json", json.dumps(document, ensure_ascii=False).encode("gb18030"))
    assert read_raw(file).boxes.names == ("è",)
    assert read_raw(file, Reading(encoding="gb18030")).boxes.names == ("猫",)
    assert read_names(file, "gb18030").declared.names == {"1": "猫"}


def test_the_search_for_unused_fields_leaves_nothing_for_the_collector():
    """Which is paused while a folder is read."""
    value = {"made": "today", "outer": [{"box": [1], "note": "x", "blank": ""}]}
    gc.disable()
    try:
        gc.collect(0)
        assert unused_in(value, "box".__eq__, lambda record: "box" in record) == {"made", "note"}
        assert gc.collect(0) == 0
    finally:
        gc.enable()
