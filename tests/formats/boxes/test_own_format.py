"""Saved in its own format, a file changes in its coordinates and nothing else."""

import json
import pickle
import re
from dataclasses import replace

import numpy as np
import pytest

import geomviz as gv
from geomviz.core.files import File, zipped
from geomviz.formats.boxes.save import in_model_pixels
from geomviz.formats.boxes.write import WRITERS
from geomviz.formats.inputs import load_annotations
from geomviz.geometry.boxes import Boxes

INSTANCES = """{
 "info": {"note": "NaN [猫]"},
 "images": [
  {"id": 285, "file_name": "a.jpg", "width": 100, "height": 50, "camera": 4},
  {"id": 139, "file_name": "b.jpg", "width": 100, "height": 50},
  {"id": 7, "file_name": "empty.jpg", "width": 640, "height": 640}
 ],
 "annotations": [
  {"id": 900, "image_id": 139, "category_id": 90, "bbox": [8e1, 10.50, 40, 20.0], "area": 700,
   "segmentation": [[80, 10.50, 120, 10.50, 120, 30.5, 80, 30.5]], "attributes": {"occluded": true}},
  {"id": 17, "image_id": 285, "category_id": 18, "bbox": [0, 0, 100, 50.00], "area": 5000, "iscrowd": 1},
  {"id": 18, "image_id": 285, "category_id": 18, "bbox": [50, 20, 10, 10], "num_keypoints": 2,
   "keypoints": [55, 25.0, 2, 0, 0, 0, 105, 25, 1]}
 ],
 "categories": [{"id": 90, "name": "brush"}, {"id": 1, "name": "person"}, {"id": 18, "name": "dog"}]
}
"""
VOC = """<?xml version="1.0"?>
<annotation verified="a>b">
\t<!-- <object> -->
\t<filename>a.jpg</filename><source><database>The VOC2007 Database</database></source>
\t<size><width>100</width><height>50</height><depth>1</depth></size>
\t<object>
\t\t<name>person</name><difficult>1</difficult><occluded/>
\t\t<bndbox><ymin>11</ymin><xmin>021</xmin><xmax>120</xmax><ymax>40.0</ymax></bndbox>
\t\t<part><name>head</name><bndbox><xmin>31</xmin><ymin>-4</ymin><xmax>40</xmax><ymax>20</ymax></bndbox></part>
\t</object>
\t<object><name>dog</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>100</xmax><ymax>50</ymax></bndbox></object>
</annotation>
"""
TABLE = (
    'Survey\r\nnote;file;width;height;class;xmin;ymin;xmax;ymax\r\n"a;\r\nb";a.jpg;100;50;cup;10,50;5;120,0;20\r\n'
    "\r\n=1;b.jpg;100;50;dog;0;0;100;50\r\n"
)
TRACKS = "3 0.900000 0.50 0.400000 0.200 0.91 7\r\n\r\n0\t0.5\t0.5\t1\t1\t0.80\t12"
FILES = {"coco": INSTANCES, "voc": VOC, "csv": TABLE, "yolo": TRACKS}


def read(text, encoding="utf-8", **options):
    return gv.boxes(File("labels", text.encode(encoding)), **{"image": "100x50"} | options).result


def saved(annotations, encoding="utf-8"):
    (file,) = WRITERS[annotations.reading.format](annotations).labels
    return file.data.decode(encoding)


def replaced(text, *pairs):
    for old, new in pairs:
        assert text.count(old) == 1
        text = text.replace(old, new)
    return text


def edited(annotations, kept, drawn=(), labels=None):
    """As the page leaves them: the kept rows, then boxes drawn on the first image."""
    old, new = annotations.boxes.take(np.array(kept, dtype=int)), Boxes.of(drawn, labels)
    boxes = replace(
        Boxes.of([*old.xyxy, *new.xyxy], old.labels + new.labels, [*old.scores, *new.scores]),
        shape_source=old.shapes.take,
        records=np.array([*old.records, *[-1] * len(new)], dtype=int),
    )
    return replace(annotations, boxes=boxes, image_of=np.append(annotations.image_of[kept], new.classes * 0))


CLIPPED = {
    "coco": [
        ("10.50, 40, 20.0]", "10.50, 20, 20.0]"),
        ('"area": 700', '"area": 350'),
        ("120, 10.50, 120, 30.5", "100, 10.50, 100, 30.5"),
        ("105, 25, 1]", "0, 0, 0]"),
        ('"num_keypoints": 2', '"num_keypoints": 1'),
    ],
    "voc": [(">120<", ">100<"), (">-4<", ">1<")],
    "csv": [("120,0", "100")],
    "yolo": [("0.900000 0.50 0.400000", "0.85 0.50 0.3")],
}


@pytest.mark.parametrize("format", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_only_what_clipping_changes_is_written_anew(format, encoding):
    result = pickle.loads(pickle.dumps(read(FILES[format], encoding)))
    assert WRITERS[format](result.given).labels[0].data == FILES[format].encode(encoding)
    wanted = replaced(FILES[format], *CLIPPED[format])
    assert WRITERS[format](result.clipped).labels[0].data == wanted.encode(encoding)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TABLE.replace("cup", "café"), "cp1252"),
        (TABLE.replace("cup", "猫"), "utf-16"),
        (VOC.replace('"1.0"', '"1.0" encoding="GBK"').replace("dog", "狗"), "gbk"),
    ],
)
def test_the_encoding_stays(text, encoding):
    clipped = read(text, encoding).clipped
    assert saved(clipped, encoding) == replaced(text, *CLIPPED[clipped.reading.format])


def test_a_box_on_the_edge_moves_only_if_paddle_is_named():
    assert "dog;0;0;100;50" in saved(read(TABLE).clipped)
    assert "dog;0;0;99;49" in saved(read(TABLE, rule="paddle").clipped)
    assert read(TABLE).counts() == read(TABLE, rule="paddle").counts()


def test_shapes_areas_and_sizes_go_to_the_model():
    # 100x50 in a 640 square: scaled by 6.4, under 160 rows of padding.
    document = json.loads(saved(in_model_pixels(read(INSTANCES).given, gv.load_recipe("yolo"))))
    brush, _, dog = document["annotations"]
    assert brush["segmentation"] == [[512, 227.2, 768, 227.2, 768, 355.2, 512, 355.2]]
    assert (brush["bbox"], brush["area"]) == ([512, 227.2, 256, 128], pytest.approx(700 * 6.4**2))
    assert (dog["keypoints"], dog["num_keypoints"]) == ([352, 320, 2, 0, 0, 0, 672, 320, 1], 2)
    assert document["images"][0] == {
        "id": 285,
        "file_name": "a.jpg",
        "width": 640,
        "height": 640,
        "camera": 4,
    }


@pytest.mark.parametrize("format", FILES)
@pytest.mark.parametrize("seed", range(8))
def test_any_edit_reads_back(format, seed):
    rng, given = np.random.default_rng(seed), read(FILES[format]).given
    kept = np.flatnonzero(rng.random(len(given.boxes)) < 0.7)
    drawn = np.sort(rng.uniform(2, 48, (rng.integers(1, 3), 2, 2)), axis=1).reshape(-1, 4).round(3)
    written = edited(given, kept, drawn, "5" if format == "yolo" else 'a "<new>"; class')
    if seed % 2:
        written = in_model_pixels(written, gv.load_recipe("clip"))
    size = tuple(written.image_sizes[0].tolist())
    reading = {"score_column": "last", "track_ids": "yes"} if format == "yolo" else {}
    back = load_annotations(gv.BoxFile(File("labels", saved(written).encode()), **reading), size)
    np.testing.assert_allclose(back.boxes.xyxy, written.boxes.xyxy, atol=1e-5)
    np.testing.assert_allclose(back.boxes.shapes.xy, written.boxes.shapes.xy, atol=1e-5)
    assert back.boxes.labels == written.boxes.labels
    assert [back.image_names[n] for n in back.image_of] == [written.image_names[n] for n in written.image_of]
    assert (back.image_sizes[back.image_of] == written.image_sizes[written.image_of]).all()


def test_a_drawn_box_gets_ids_that_are_free():
    document = json.loads(saved(edited(read(INSTANCES).given, [1], [[1, 2, 4, 6]] * 2, ["person", "cat"])))
    ids = [(one["id"], one["image_id"], one["category_id"]) for one in document["annotations"]]
    assert ids == [(17, 285, 18), (901, 285, 1), (902, 285, 91)]
    assert document["categories"][3:] == [{"id": 91, "name": "cat"}]
    assert saved(edited(read(TRACKS).given, [1], [0, 0, 50, 50], "3")).endswith(
        "12\r\n3 0.25 0.5 0.5 1 1.0 13\r\n"
    )


@pytest.mark.parametrize("format", FILES)
def test_a_new_label_is_written(format):
    given = read(FILES[format]).given
    labels = [given.boxes.labels[-1]] * len(given.boxes)
    boxes = replace(given.boxes, classes=given.boxes.classes[-1] + 0 * given.boxes.classes)
    assert read(saved(replace(given, boxes=boxes))).given.boxes.labels == labels


def test_one_entry_is_saved_without_the_other_images():
    export = WRITERS["coco"](read(INSTANCES, read={"entry": "b.jpg"}).given)
    whole = json.loads(INSTANCES)
    wanted = whole | {"images": whole["images"][1:2], "annotations": whole["annotations"][:1]}
    assert json.loads(export.labels[0].data) == wanted
    assert "'b.jpg' alone" in export.findings[0].text
    assert saved(read(TABLE, read={"entry": "b.jpg"}).given) == re.sub('(?s)"a;.*;20\r\n', "", TABLE)


def test_results_stay_results_with_their_nan():
    text = '[{"image_id":4,"category_id":9,"bbox":[-2,0,5,5],"score":NaN,"x":"NaN"},{"image_id":4,"category_id":3,"bbox":[1,1,2,2],"score":0.50}]'  # noqa: E501
    assert saved(read(text).clipped) == text.replace("-2,0,5", "0,0,3")
    with pytest.raises(gv.InputError, match="label 'cat' has none"):
        saved(edited(read(text).given, [0], [0, 0, 1, 1], "cat"))


def test_a_mask_is_kept_or_the_save_is_refused():
    mask = '"segmentation": {"size": [50, 100], "counts": [0, 5000]}'
    text = replaced(
        INSTANCES, ('"iscrowd": 1', f'"iscrowd": 1, {mask}'), ("0, 0, 100, 50.00", "0, 0, 103, 50")
    )
    assert f'[0, 0, 100, 50], "area": 5000, "iscrowd": 1, {mask}' in saved(read(text).clipped)
    for moved in (
        read(text, rule="paddle").clipped,
        in_model_pixels(read(text).given, gv.load_recipe("yolo")),
    ):
        with pytest.raises(gv.InputError, match="annotation 2: its run-length mask cannot follow"):
            saved(moved)


def test_a_polygon_may_gain_vertices():
    assert saved(read("4 0.5 0.20 1.5 0.4 0.5 0.60 0.9\n").clipped) == "4 0.5 0.20 1 0.3 1 0.5 0.5 0.60 0.9\n"
    voc = "<annotation><object><name>a</name><polygon>{}</polygon></object></annotation>"
    for point in ("<x{n}>{x}</x{n}><y{n}>{y}</y{n}>", "<pt><x>{x}</x><y>{y}</y></pt>"):
        before, after = (
            voc.format("".join(point.format(n=n, x=x, y=y) for n, (x, y) in enumerate(ring, 1)))
            for ring in ([(50, 10), (150, 20), (50, 30)], [(50, 10), (100, 15), (100, 25), (50, 30)])
        )
        assert saved(read(before).clipped) == after


def test_rotated_boxes_keep_their_angle_on_the_way_to_the_model():
    box = "<cx>{}</cx><cy>{}</cy><w>{}</w><h>{}</h><angle>4.50</angle>"
    voc = f"<annotation><object><name>a</name><robndbox>{box}</robndbox></object></annotation>"
    for text in (voc, "label,cx,cy,w,h,angle (deg)\na,{},{},{},{},30.0\n"):
        given = read(text.format(50, 25, 20, 10)).given
        assert saved(given) == text.format(50, 25, 20, 10)
        assert text.format(320, 320, 128, 64)[:-13] in saved(in_model_pixels(given, gv.load_recipe("yolo")))


@pytest.mark.parametrize(
    ("text", "reading", "old", "new"),
    [
        ('image_id,bbox,source\na,"[90.0, 5.0, 20.0, 10.0]",x\n', {"form": "xywh"}, "20.0", "10"),
        ("id,ymin,xmin,ymax,xmax\n1,0.10,0.5,0.60,1.25\n", {}, "1.25", "1"),
        ("id,x1,y1,x2,y2\n1,5,10,20,60\n", {"y_from": "bottom"}, "60", "50"),
        ("2 0.75 0.9 0.50 0.4 0.20\n", {"score_column": "second"}, "0.9 0.50 0.4", "0.85 0.50 0.3"),
        ("0 0,9 0,50 0,4 0,2\n", {}, "0,9 0,50 0,4", "0,85 0,50 0,3"),
    ],
)
def test_a_file_keeps_its_own_terms(text, reading, old, new):
    assert saved(read(text, read=reading).clipped) == replaced(text, (old, new))


def test_coco_that_was_misread_on_purpose_is_saved_as_true_coco():
    text = '[{"image_id": 1, "category_id": 1, "bbox": [10, 20, 30, 50]}]'
    assert saved(read(text, read={"form": "xyxy"}).given) == text.replace("30, 50", "20, 30")


@pytest.mark.parametrize(("format", "suffix"), [("voc", "xml"), ("yolo", "txt")])
def test_the_files_of_a_zip_keep_their_names_and_content(format, suffix):
    files = [File(f"{split}/x.{suffix}", FILES[format].encode()) for split in ("train", "val")]
    result = gv.boxes(File("set.zip", zipped(files)), image="100x50").result
    assert WRITERS[format](result.given).labels == files
    wanted = replaced(FILES[format], *CLIPPED[format]).encode()
    assert [file.data for file in WRITERS[format](result.clipped).labels] == [wanted] * 2
