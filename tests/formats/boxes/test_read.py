"""Each format, with answers worked out by hand from its convention."""

import json

import numpy as np
import pytest

from geomviz import BoxFile, InputError
from geomviz.core.files import File
from geomviz.formats.boxes.merge import joined
from geomviz.formats.boxes.read import read_raw
from geomviz.formats.boxes.reading import Reading, Undecided
from geomviz.formats.boxes.resolve import resolve
from geomviz.formats.inputs import load_annotations

SIZE = (200, 100)
BOX = [20, 30, 120, 80]


def read(content, model=None, size=SIZE, **reading):
    data = content if isinstance(content, bytes | str) else json.dumps(content)
    file = File("f", data.encode() if isinstance(data, str) else data)
    return load_annotations(BoxFile(file, model=model, **reading), size)


def said(annotations):
    return " ".join(finding.text for finding in annotations.findings)


def coco(*annotations, images=({"id": 7, "file_name": "a.jpg", "width": 200, "height": 100},)):
    return {"images": images, "categories": [{"id": 3, "name": "cup"}], "annotations": annotations}


def voc(source="", corners=BOX):
    tags = "".join(f"<{t}>{n}</{t}>" for t, n in zip(("xmin", "ymin", "xmax", "ymax"), corners, strict=True))
    return f"<annotation>{source}<object><name>cup</name><bndbox>{tags}</bndbox></object></annotation>"


def studio(*regions):
    sized = [{"original_width": 200, "original_height": 100, **region} for region in regions]
    return [{"data": {"image": "/data/upload/1/0a1b2c3d-a.jpg"}, "annotations": [{"result": sized}]}]


COCO_BOX = {"image_id": 7, "category_id": 3, "bbox": [20, 30, 100, 50], "segmentation": [[1, 2, 3, 4, 5, 6]]}
PERCENT = {"x": 10, "y": 30, "width": 50, "height": 50}
CVAT = (
    "<annotations><meta><task><owner><email>someone@example.com</email></owner></task></meta>"
    '<image name="a.jpg" width="200" height="100">{}</image></annotations>'
)
GEMINI = '[\n\t{"box_2d": [300, 100, 800, 600], "label": "cup"}\n]'
FENCED = f"```json\n{GEMINI}\n```"
SIZED = {"x": 70, "y": 55, "width": 100, "height": 50, "class": "cup", "confidence": 1}
FORMATS = [
    ("coco", coco(COCO_BOX)),
    ("coco", [{**COCO_BOX, "category_name": "cup"}]),
    ("coco", f"```json\n{json.dumps(coco(COCO_BOX))}\n```"),
    ("voc", voc()),
    ("voc", voc("<source><database>The VOC2007 Database</database></source>", [21, 31, 120, 80])),
    ("voc", voc("<source><database>Unknown</database></source>")),
    ("cvat", CVAT.format('<box label="cup" ybr="80" xbr="120" ytl="30" xtl="20"/>')),
    ("cvat", CVAT.format('<polygon label="cup" points="20,30;120,40;50,80"/>')),
    ("cvat", CVAT.format('<box label="cup" xtl="45" ytl="5" xbr="95" ybr="105" rotation="90"/>')),
    (
        "cvat",
        '<annotations><track label="cup"><box frame="0" outside="0" xtl="20" ytl="30" xbr="120" ybr="80"/>'
        '<box frame="1" outside="1" xtl="0" ytl="0" xbr="1" ybr="1"/></track></annotations>',
    ),
    ("labelme", {"shapes": [{"label": "cup", "shape_type": "rectangle", "points": [[120, 80], [20, 30]]}]}),
    ("labelme", {"shapes": [{"label": "cup", "shape_type": "Rectangle ", "points": [BOX[:2], BOX[2:]]}]}),
    ("label-studio", studio({"value": {**PERCENT, "rectanglelabels": ["cup"]}})),
    ("label-studio", studio({"id": "a", "value": PERCENT}, {"id": "a", "value": {"labels": ["cup"]}})),
    # 50 px across and 100 down from (120, 30), turned a quarter clockwise about that corner.
    (
        "label-studio",
        studio({"value": {"x": 60, "y": 30, "width": 25, "height": 100, "rotation": 90, "labels": ["cup"]}}),
    ),
    ("label-studio", [{"image": "a.jpg", "label": [{**PERCENT, "labels": ["cup"], "original_width": 200}]}]),
    ("kitti", "cup 0.00 0 1.85 20 30 120 80 1.6 1.8 3.6 -16.5 2.3 58.4 1.57"),
    ("dota", "imagesource:x\r\ngsd:0.2\r\n20 30 120 35 110 80 25 70 cup 0\r\n"),
    ("csv", "label,xmin,ymin,xmax,ymax\ncup,20,30,120,80"),
    ("csv", "Export 2024\n\nClass;X Min;Y Min;X Max;Y Max\n;;;;\ncup;20,0;30;120;80\n"),
    ("csv", "name\tx\ty\tw\th\rcup\t20\t30\t100\t50\r"),
    ("csv", "label,x_center,y_center,width,height\ncup,0.35,0.55,0.5,0.5"),
    ("csv", 'LabelName,XMin,XMax,YMin,YMax\ncup,"0,1","0,6","0,3","0,8"'),
    ("csv", "label,x1,y1,x2,y2,x3,y3,x4,y4\ncup,20,30,120,35,110,80,25,70"),
    ("csv", "label,xmin,ymin,xmax,ymax\ncup,20,30,120,80\nTotal,20,30,120,80"),
    ("csv", "   xmin  ymin  xmax  ymax  class name\n0  20.0  30.0 120.0  80.0     41  cup"),
    ("csv", "| label | left | top | right | bottom |\n|---|---|---|---|---|\n| cup | 20 | 30 | 120 | 80 |"),
    (
        "csv",
        'filename,region_shape_attributes,region_attributes\na.jpg,"{""name"":""rect"",""x"":20,""y"":30,'
        '""width"":100,""height"":50}","{""Kind"":""cup ""}"',
    ),
    ("records", [{"xyxy": BOX, "label": "cup"}]),
    ("records", [{"bbox": BOX, "label": "cup"}]),
    ("records", [{"label": "cup", "box": {"xmin": 20, "ymin": 30, "xmax": 120, "ymax": 80}}]),
    (
        "records",
        {"predictions": [{"x": 70, "y": 55, "width": 100, "height": 50, "class": "cup", "confidence": 1}]},
    ),
    ("records", "[{'boxes': tensor([[20., 30., 120., 80.]], device='cuda:0'), 'labels': ['cup']}]"),
    (
        "records",
        "cls: array(['cup'], dtype='<U3')\nshape: torch.Size([1, 6])\nxyxy: tensor([[20, 30, 120, 80]])",
    ),
    (
        "gemini",
        'It\'s here (see [1]):\n```json\n[{"box_2d": [300, 100, 800, 600], "label": "cup"},]\n```\n:)',
    ),
    ("qwen", "<|object_ref_start|>cup<|object_ref_end|><|box_start|>(100,300),(600,800)<|box_end|>"),
    ("gemini", f"Each is [ymin, xmin, ymax, xmax] (in thousandths:\n{FENCED}\nSizes 1 2 3 4 differ."),
    ("gemini", repr([FENCED])),
    ("gemini", repr([" ".join(GEMINI.split())])),
    ("gemini", {"candidates": [{"content": {"parts": [{"text": FENCED}]}}]}),
    ("records", [{**SIZED, "detection_id": "a"}]),
    ("records", {"category_id": 3, "label": "cup", "bbox": [20, 30, 100, 50]}),
    ("records", {"format": "cxcywh", "boxes": [[70, 55, 100, 50]], "labels": ["cup"]}),
    ("records", "Detections(xyxy=array([[20, 30, 120, 80]]), class_id=[3], data={'class_name': ['cup']})"),
    ("records", "cup: 99%\t(left_x:  20   top_y:   30   width:  100   height:  50)"),
    ("records", "cup x: 20 y: 30 w: 100 h: 50"),
    ("records", "Found:\nxmin=20, xmax=120, ymin=30, ymax=80, label='cup'"),
    ("csv", "label,left (%),top (%),right (%),bottom (%)\ncup,10,30,60,80"),
    ("numbers", "a.jpg,20,30,120,80,cup\nb.jpg,,,,,"),
    ("numbers", "Detected cup with confidence 0.998 at location [20.0, 30.0, 120.0, 80.0]"),
    ("numbers", "cup @ (20 30 120 80) 0.880"),
    ("numbers", "20 30 120 80 cup"),
    ("numbers", "# my boxes\ncup, 20, 30, 120, 80"),
    ("numbers", "1. cup: [20, 30, 120, 80]"),
    ("numbers", "cup (20, 30), (120, 80)"),
    ("numbers", "[('cup', 0.5, [np.float32(20), 30, 120, 80])]"),
]


@pytest.mark.parametrize(("format", "content"), FORMATS)
def test_every_format_gives_the_same_box(format, content):
    annotations = read(content)
    assert annotations.reading.format == format
    assert annotations.boxes.xyxy == pytest.approx(np.array([BOX]))
    assert annotations.boxes.labels == ["cup"]
    assert "f was read as" in said(annotations)
    assert "example.com" not in said(annotations)


@pytest.mark.parametrize(
    ("text", "score"),
    [
        ("4 0.35 0.55 0.5 0.5", np.nan),
        ("4.0 0,35 0,55 0,5 0,5", np.nan),
        ("4 0.9 0.35 0.55 0.5 0.5", 0.9),
        ("4 0.35 0.55 0.5 0.5 0.9 17", 0.9),
        ("4 0.1 0.3 0.6 0.4 0.3 0.8", np.nan),
        ("4 0.1 0.3 0.6 0.4 0.5 0.8 0.2 0.7 0.9", 0.9),
        ("4 0.35 0.55 0.5 0.5 0.2 0.4 2 0 0 0", np.nan),
        ("4 0.35 0.55 0.5 0.5" + " 0.2 0.4 0.97" * 17 + " 0.9", 0.9),
        ("20 30 120 80 0.9 4", 0.9),
        ("class_id:4, confidence:0.9000, left_top:[20.00,30.00],right_bottom:[120.00,80.00]", 0.9),
        ("4 0.9 20 30 120 80", 0.9),
        ("[[ 20.  30. 1.2e+02  80.  0.9  4.]]", 0.9),
    ],
)
def test_class_numbers_and_scores(text, score):
    boxes = read(text).boxes
    assert boxes.xyxy == pytest.approx(np.array([BOX]))
    assert (boxes.labels, boxes.scores[0]) == (["4"], pytest.approx(score, nan_ok=True))


def test_paligemma_is_y_first_in_1024ths():
    boxes = read(
        "<bos><loc0256><loc0512><loc0768><loc0768><seg001> big cat ; <loc0000><loc0000><loc0512><loc0128>"
    ).boxes
    assert boxes.xyxy.tolist() == [[100, 25, 150, 75], [0, 0, 25, 50]]
    assert boxes.labels == ["big cat", ""]


def test_a_qwen_reply_depends_on_the_model():
    reply = [{"bbox_2d": [98, 56, 196, 112]}]
    # Qwen2.5-VL sees 200x100 as 196x112.
    assert read(reply, "qwen2.5-vl").boxes.xyxy[0] == pytest.approx([100, 50, 200, 100])
    for model in ("qwen2-vl", "qwen3-vl"):
        assert read(reply, model).boxes.xyxy[0] == pytest.approx([19.6, 5.6, 39.2, 11.2])


def test_a_detector_s_output_is_mapped_back_if_it_fits_the_input():
    # 1280x640 is halved, and gets 160 rows of padding above.
    assert read("10 170 110 260", "yolo", (1280, 640)).boxes.xyxy.tolist() == [[20, 20, 220, 200]]
    assert read("10 170 1100 260", "yolo", (1280, 640)).boxes.xyxy.tolist() == [[10, 170, 1100, 260]]


@pytest.mark.parametrize(
    ("content", "choice", "answer", "box"),
    [
        ([{"bbox_2d": [100, 300, 600, 800]}], "units", 1000, BOX),
        ([{"bbox": [10, 10, 40, 30]}], "form", "corner-size", [10, 10, 50, 40]),
        ([{"xywh": [20, 20, 40, 30]}] * 5, "form", "corner-size", [20, 20, 60, 50]),
        ("x,y,w,h\n0.5,0.5,0.2,0.2", "form", "centre-size", [80, 40, 120, 60]),
        ("100 50 20 10", "form", "centre-size", [90, 45, 110, 55]),
        ("0 0.5 0.5 0.4 0.2 0.2", "score_column", "second", [80, 30, 120, 50]),
    ],
)
def test_what_nothing_decides_is_asked(content, choice, answer, box):
    with pytest.raises(Undecided, match=f'read={{"{choice}":') as asked:
        read(content)
    assert answer in asked.value.options
    assert read(content, **{choice: answer}).boxes.xyxy[0] == pytest.approx(box)


def test_the_numbers_decide_the_form_where_they_can():
    assert read("150 5 30 20").boxes.xyxy.tolist() == [[150, 5, 180, 25]]
    assert "taken as xyxy" in said(read("10 10 40 30"))


def test_a_few_inverted_boxes_do_not_change_the_form():
    boxes = [[10, 10, 40, 30], [50, 40, 20, 10]]
    assert read(boxes).boxes.xyxy.tolist() == boxes
    assert "That inverts 1 box" in said(read(boxes))
    with pytest.raises(Undecided):
        read([{"bbox": box} for box in [*[boxes[0]] * 9, boxes[1]]], size=None)


def test_torchvision_s_printout_names_its_form():
    text = "BoundingBoxes([[20, 30, 100, 50]], format=BoundingBoxFormat.XYWH, canvas_size=(100, 200))"
    assert read(text).boxes.xyxy.tolist() == [BOX]


def test_bare_numbers_from_qwen_are_in_its_units():
    assert read("cup(100,300),(600,800)", "qwen2-vl").boxes.xyxy.tolist() == [BOX]


@pytest.mark.parametrize(
    "content",
    ["a.jpg 1,2,30,40,0\nb.jpg 1,2,30,40,1", [{"name": f"{n}.jpg", "labels": [{"xyxy": BOX}]} for n in "ab"]],
)
def test_boxes_stay_with_their_images(content):
    annotations = read(content)
    assert (annotations.image_names, annotations.image_of.tolist()) == (("a.jpg", "b.jpg"), [0, 1])


def test_the_score_is_last_where_that_keeps_the_box_inside():
    boxes = read("0 0.5 0.5 0.1 0.1 0.9").boxes
    assert (boxes.xyxy[0], boxes.scores[0]) == (pytest.approx([90, 45, 110, 55]), 0.9)


def test_the_user_overrides_the_format():
    assert read("20 30 100 50", form="xywh").boxes.xyxy.tolist() == [BOX]
    assert read(voc(), origin=1).boxes.xyxy.tolist() == [[19, 29, 120, 80]]
    assert read(voc(), order="yx", units="percent").boxes.xyxy.tolist() == [[60, 20, 160, 120]]
    assert read("0 70 55 100 50", format="yolo", units="pixels").boxes.xyxy.tolist() == [BOX]
    with pytest.raises(InputError, match="holds Pascal VOC, not COCO"):
        read(voc(), format="coco")


def test_skipped_shapes_are_counted():
    shapes = [{"shape_type": kind, "points": [[1, 2], [3, 4]]} for kind in ("circle", "circle", "rectangle")]
    assert "circle (2)" in said(read({"shapes": shapes}))
    assert "annotation (1)" in said(read(coco(COCO_BOX, {"image_id": 7})))


def test_images_without_boxes_and_boxes_without_images():
    images = [{"id": 1, "file_name": "empty.jpg"}, {"id": 7, "file_name": "a.jpg", "width": 20, "height": 10}]
    annotations = read(coco(COCO_BOX, {**COCO_BOX, "image_id": 9}, images=images), size=None)
    assert annotations.image_names == ("empty.jpg", "a.jpg", "9")
    assert annotations.image_of.tolist() == [1, 2]
    assert annotations.image_sizes.tolist() == [[0, 0], [20, 10], [0, 0]]
    assert "1 image id missing" in said(annotations)


def test_points_come_as_written():
    for text in ('[{"point_2d": [472, 592]}]', '[{"point": [472, 592]}]', "472, 592", "(472, 592)"):
        raw = read_raw(File("f", text.encode()))
        assert (raw.boxes.xyxy.tolist(), raw.is_point.tolist()) == ([[472, 592, 472, 592]], [True])


def test_a_folder_decides_the_score_column_together():
    texts = [b"0 0.5 0.5 0.4 0.2 0.2", b"", b"1 0.9 0.35 0.55 0.5 0.5"]
    raw = joined([read_raw(File("f", text), Reading(format="yolo")) for text in texts])
    annotations = resolve(raw, sizes=[(10, 10), (0, 0), SIZE])
    assert annotations.boxes.xyxy == pytest.approx(np.array([[4, 3, 6, 5], BOX]))
    assert (annotations.image_of.tolist(), annotations.boxes.labels) == ([0, 2], ["0", "1"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["café 20 30 120 80", json.dumps(coco(COCO_BOX)).replace("cup", "café")])
def test_encodings(text, encoding):
    assert read(text.encode(encoding)).boxes.labels == ["café"]


@pytest.mark.parametrize(
    ("rows", "x2"),
    [
        ('1,2,"1,234.5",4', 1234.5),
        ('0.5,2,"1,234",4', 1234),
        ('"0,5",2,"1,234",4', 1.234),
        ("1,2,1.234,4", 1.234),
    ],
)
def test_a_table_s_decimal_mark_comes_from_its_other_cells(rows, x2):
    assert read(f"x1,y1,x2,y2\n{rows}").boxes.xyxy[0, 2] == x2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\1", "not text"),
        ("hello there", "no line holds numbers. Its first row is 'hello there'"),
        ("0 0.5 0.5 0.2 0.2\n\n1 0.5 O.5 0.2 0.2", "line 3: centre y is 'O.5'"),
        ("0 0.5 0.5 0.2 0.2\n1 0.5 0.5 0.2", "line 2: height is missing"),
        ("x1,y1,x2,y2\n1,2,3,4\n\n1,2,,4", "line 4: x2 is missing"),
        ("x1,y1,x2,y2\n1,2,3,4,5", "line 2: there are 5 cells under 4 headings"),
        ("x1;y1;x2;y2\n1;2;1.234;4", "line 2: x2 is '1.234', which may be a decimal or thousands"),
        ("1 2 3 4\n#DIV/0! 2 3 4", "line 2"),
        ("1 2 3 1e99", "value 4 is '1e99', not within"),
        ("3 10 20 110 220", "nothing tells which of the 5 numbers"),
        ("[1, 2, 3, 4]\n5 6 7 8", "line 2: these numbers have no brackets"),
        ("array([[1, 2, 3, 4], ..., [1, 2, 3, 4]])", "left out of the printout"),
        ('[{"xyxy": [1, 2, 3, NaN]}]', r"item 1: xyxy\[3\] is nan"),
        ('[{"box_2d": [1, 2, 3, 4]}, {"box_2d": [1,', "cut off"),
        ([{"xyxy": BOX}, {"box_2d": BOX}], "item 2: this box is written in another way"),
        (coco(COCO_BOX, {**COCO_BOX, "bbox": [1, 2, 3]}), "annotation 2: bbox is not the four numbers"),
        (coco(COCO_BOX, {**COCO_BOX, "bbox": [1, 2, 3, "x"]}), r"annotations\[1\].bbox\[3\]"),
        ({"image_mean": [0.5, 0.5, 0.5, 0.5]}, "holds no boxes"),
        (voc(corners=[1, 2, "", 4]), "object 1: xmax is missing"),
        (voc()[:-5], "not well-formed XML"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><annotation>&b;</annotation>', "entities"),
        ("<svg/>", "no format that geomviz knows.*svg"),
        ("1 2 3", "which of the 3 numbers are the box"),
        ("x1=1 y1=2 x2=3 y2=4 x1=5", "line 1: a name is repeated"),
        ("x1=1 y1=2 x2=3 y2=4\nx1=1 y1=2 x2=3", "line 2: y2 is missing"),
        pytest.param('{"id": 1}\n' * 60_000, "no boxes in its first", id="many records"),
        pytest.param("1 2\n" * 20_000, "over 10,000 points", id="many points"),
        pytest.param("[" * 10_000 + "]" * 10_000, "nested", id="deep lists"),
        pytest.param('{"box":' * 600 + "1" + "}" * 600, "nested", id="deep records"),
        pytest.param("[" + "[1,2,3,4]," * 500_000, "truncated", id="big and cut off"),
    ],
)
def test_refusals_name_the_place(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_fractions_need_a_size():
    with pytest.raises(InputError, match="Give the image, or its size"):
        read("0 0.5 0.5 0.2 0.2", size=None)


def test_deepseek_tags_are_in_999ths():
    reply = File("reply.txt", b"<|ref|>cup<|/ref|><|det|>[[111, 333, 666, 999]]<|/det|>")
    boxes = load_annotations(reply, "1800x900").boxes
    assert boxes.labels == ["cup"]
    assert boxes.xyxy[0] == pytest.approx([200, 300, 1200, 900])
