"""What stands around the boxes: their images, sizes, class names, tags and angles."""

import json

import numpy as np
import pytest

from geomviz import BoxFile, InputError
from geomviz.core.files import File, zipped
from geomviz.formats.boxes.read import read_raw
from geomviz.formats.boxes.reading import Undecided
from geomviz.formats.boxes.write import WRITERS
from geomviz.formats.inputs import load_annotations

BOX = [20, 30, 120, 80]
RESULT = {"boxes": [BOX], "labels": [1], "scores": [0.9]}
FOUND = {"label": "cup", "box": {"xmin": 20, "ymin": 30, "xmax": 120, "ymax": 80}}


def read(content, size=None, name="f", **reading):
    data = content if isinstance(content, bytes | str) else json.dumps(content)
    file = File(name, data.encode() if isinstance(data, str) else data)
    return load_annotations(BoxFile(file, **reading), size)


def images(annotations):
    return [annotations.image_names[image] for image in annotations.image_of]


def as_coco(annotations):
    return json.loads(WRITERS["coco"](annotations).labels[0].data)


@pytest.mark.parametrize(
    "content",
    [
        [RESULT, {"boxes": [], "labels": [], "scores": []}, RESULT],
        {"predictions": [RESULT, {"boxes": []}, RESULT]},
        [[RESULT, {"boxes": []}], [RESULT]],
        [[FOUND], [], [FOUND]],
        [{"detections": [BOX]}, {"detections": []}, {"detections": [BOX]}],
        "\n".join(f"{{'boxes': tensor({rows})}}" for rows in ([BOX], "[], size=(0, 4)", [BOX])),
    ],
)
def test_each_unnamed_result_is_an_image(content):
    annotations = read(content)
    assert annotations.image_names == ("image 1", "image 2", "image 3")
    assert (images(annotations), annotations.boxes.xyxy.tolist()) == (["image 1", "image 3"], [BOX, BOX])


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ([RESULT], ("",)),
        ([FOUND, FOUND], ("",)),
        ([{"label": label, "boxes": [BOX]} for label in ("cup", "pot")], ("",)),
        ({"image": "a.jpg", "results": [RESULT, RESULT]}, ("a.jpg",)),
        ([RESULT | {"image": name} for name in ("a.jpg", "b.jpg")], ("a.jpg", "b.jpg")),
    ],
)
def test_other_lists_gain_no_images(content, names):
    assert read(content).image_names == names


@pytest.mark.parametrize(
    ("each", "columns"),
    [
        ("- image: {}\n  boxes:\n    - [20, 30, 120, 80]\n", ""),
        ("{}:\n  - label: cup\n    xyxy: [20, 30, 120, 80]\n", ""),
        ("{}:\n- [20, 30, 120, 80]\n", ""),
        ("---\nfile: {}\nobjects:\n- {{x1: 20, y1: 30, x2: 120, y2: 80}}\n", ""),
        ("- image: {}\n  area: [20, 30, 120, 80]\n", "xyxy=area"),
    ],
)
def test_yaml_keeps_its_images_apart(each, columns):
    text = each.format("a.jpg") + each.format("b.jpg")
    annotations = read(text, columns=columns)
    assert (images(annotations), annotations.boxes.xyxy.tolist()) == (["a.jpg", "b.jpg"], [BOX, BOX])
    if columns:
        with pytest.raises(InputError, match=r"no format that geomviz knows.*xyxy=KEY"):
            read(text)


@pytest.mark.parametrize(
    "text", [f"Found:\n- cup: {BOX}\n- pot: {BOX}", f"Found:\n  box: {BOX}\n  box: {BOX}"]
)
def test_prose_that_resembles_yaml_loses_no_box(text):
    assert read(text).boxes.xyxy.tolist() == [BOX, BOX]


def test_yaml_whose_images_have_no_suffix_is_not_merged_silently():
    with pytest.raises(InputError, match="xyxy=KEY"):
        read(f"- image: one\n  area: {BOX}\n- image: two\n  area: {BOX}")
    assert any("one image's" in one.text for one in read(f"one:\n- {BOX}\ntwo:\n- {BOX}").findings)


def test_sagemaker_names_classes_and_sizes_for_each_line():
    def line(name, width, label):
        box = {"class_id": 0, "left": 20, "top": 30, "width": 100, "height": 50}
        job = {"image_size": [{"width": width, "height": 100, "depth": 3}], "annotations": [box]}
        metadata = {"class-map": {"0": label}, "job-name": "x"}
        return json.dumps({"source-ref": name, "job": job, "job-metadata": metadata})

    annotations = read(line("a.jpg", 200, "cup") + "\n" + line("b.jpg", 300, "pot"))
    assert annotations.boxes.labels == ["cup", "pot"]
    assert annotations.image_sizes.tolist() == [[200, 100], [300, 100]]
    assert annotations.unused == ("job-name (metadata)",)


@pytest.mark.parametrize(
    "around",
    [
        {"imgWidth": 200, "imgHeight": 100, "names": ["pot", "cup"]},
        {"size": {"width": 200, "height": 100}, "id2label": {"1": "cup"}},
        {"width": 200, "height": 100, "categories": [{"id": 1, "name": "cup"}]},
    ],
)
def test_enclosing_fields_are_used_or_named(around):
    annotations = read(around | {"city": "Ulm", "objects": [{"label": 1, "xyxy": BOX}]})
    assert (annotations.image_sizes.tolist(), annotations.boxes.labels) == ([[200, 100]], ["cup"])
    assert annotations.unused == ("city",)


def test_faces_are_asked_about_unless_the_keys_or_numbers_tell():
    with pytest.raises(Undecided):
        read([{"box": [20, 30, 100, 50], "confidence": 0.9}] * 9)
    assert read([{"box": [90, 30, 20, 25], "confidence": 0.9}]).boxes.xyxy.tolist() == [[90, 30, 110, 55]]
    for box in (FOUND["box"], {"x1": 20, "y1": 30, "x2": 120, "y2": 80}):
        assert read([{"box": box, "confidence": 0.9}]).boxes.xyxy.tolist() == [BOX]


def test_coco_with_five_numbers():
    def coco(**more):
        turned = {"image_id": 1, "category_id": 1, "bbox": [50, 50, 50, 10, 36.8698976], **more}
        return [turned, {"image_id": 1, "category_id": 1, "bbox": [20, 30, 100, 50]}]

    def top_right(annotations):
        return annotations.boxes.shapes.parts()[0].xy[1]

    for reading, choice in [({}, "angle"), ({"angle": "degrees"}, "angle_direction")]:
        with pytest.raises(Undecided) as asked:
            read(coco(), **reading)
        assert asked.value.choice == choice
    # The cosine is 0.8 and the sine 0.6. Anticlockwise, the corner at 25, -5 from the centre goes to 17, -19.
    stated = read(coco(bbox_mode=4))
    in_records = read({"annotations": [{"bbox": coco()[0]["bbox"], "bbox_mode": 4}]})
    for annotations in (stated, in_records, read(coco(), angle_direction="anticlockwise")):
        assert top_right(annotations) == pytest.approx(np.array([67, 31]))
    assert top_right(read(coco(), angle_direction="clockwise")) == pytest.approx(np.array([73, 61]))
    assert read(coco(), angle="none").boxes.xyxy.tolist() == [[50, 50, 100, 60], BOX]
    saved = [record["bbox"] for record in as_coco(stated)["annotations"]]
    assert saved == pytest.approx(np.array([[27, 31, 46, 38], [20, 30, 100, 50]]))


def test_yolo_saved_as_coco_names_the_image_or_the_stem():
    label = b"0 .5 .5 .2 .2"
    archive = zipped([File("labels/a.txt", label), File("labels/b.txt", label), File("images/b.png", b"x")])
    for source, name, names in [(archive, "f.zip", ["a", "b.png"]), (label, "a.txt", ["a"])]:
        assert [image["file_name"] for image in as_coco(read(source, (200, 100), name))["images"]] == names


@pytest.mark.parametrize(
    "text",
    [
        "<ref>cup</ref><box>[[100, 300, 600, 800]]</box>",
        "It is the <ref>cup</ref>[[100, 300, 600, 800]], on the left.",
        "cup<|begin_of_box|>[[100,300,600,800]]<|end_of_box|>",
        "[[20, 30, 120, 80]]",
    ],
)
def test_tags_mean_thousandths_and_a_bare_list_pixels(text):
    assert read(text, (200, 100)).boxes.xyxy.tolist() == [BOX]


def test_an_untagged_reply_above_1000_is_pixels():
    assert read("cup[[20, 30, 1200, 80]]").boxes.xyxy.tolist() == [[20, 30, 1200, 80]]


def test_a_code_fence_under_a_table_is_no_image():
    raw = read_raw(File("a.csv", b'```\nimage,label,xyxy\na.jpg,cup,"[1, 2, 3, 4]"\n```\n'))
    assert (raw.image_names, raw.skipped) == (("a.jpg",), {})
