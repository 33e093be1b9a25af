"""Formats with a reader of their own. Answers are worked out by hand from each format's definition."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from geomviz import BoxFile, InputError
from geomviz.core.files import File, zipped
from geomviz.formats.boxes.known import FORMATS, reader_of
from geomviz.formats.boxes.reading import Undecided
from geomviz.formats.boxes.save import as_one_file
from geomviz.formats.boxes.write import WRITERS
from geomviz.formats.inputs import load_annotations, load_raw

HERE = Path(__file__).parent
BOX = [20, 30, 120, 80]
RING = [[20, 30], [120, 40], [50, 80]]
QUAD = [[20, 30], [120, 35], [110, 80], [25, 70]]
NAN = [np.nan, np.nan]


def read(content, size=(200, 100), model=None, **reading):
    data = content if isinstance(content, bytes | str) else json.dumps(content)
    file = File("f", data.encode() if isinstance(data, str) else data)
    return load_annotations(BoxFile(file, model=model, **reading), size)


def said(annotations):
    return " ".join(finding.text for finding in annotations.findings)


def has_shape(annotations, kind, points):
    part = annotations.boxes.shapes.parts()[0]
    return part.kind.name == kind and np.allclose(part.xy, points, atol=1e-3, equal_nan=True)


def xy(points, keys="xy", size=(1, 1)):
    return [dict(zip(keys, np.divide(point, size).tolist(), strict=True)) for point in points]


def vott(region):
    asset = {"name": "a%20b.jpg", "size": {"width": 200, "height": 100}}
    return {"asset": asset, "regions": [{"tags": ["cup"], **region}]}


def docling(**bbox):
    item = {"label": "cup", "prov": [{"page_no": 2, "bbox": {"l": 20, "r": 120, **bbox}}]}
    pages = {"1": {"size": {"width": 9, "height": 9}}, "2": {"size": {"width": 200, "height": 100}}}
    return {"schema_name": "DoclingDocument", "pictures": [item], "pages": pages}


def cvat(shape, meta=""):
    image = f'<image name="a" width="200" height="100">{shape}</image>'
    return f"<annotations><meta>{meta}</meta>{image}</annotations>"


def studio(kind, **value):
    region = {"type": kind, "original_width": 200, "original_height": 100, "value": value}
    return [{"data": {"image": "a.jpg"}, "annotations": [{"result": [region]}], "predictions": [4]}]


def via(**shape):
    return {"a.jpg1": {"filename": "a.jpg", "regions": [{"shape_attributes": shape}]}}


AMAZON = {"BoundingBox": {"Left": 0.1, "Top": 0.3, "Width": 0.5, "Height": 0.5}}
UPRIGHT = [[20, 30], [120, 30], [120, 80], [20, 80]]
FACE = {"nose": (3, 3), "mouth_right": (5, 5), "right_eye": (2, 2), "left_eye": (1, 1), "mouth_left": (4, 4)}
OBJECT = {"name": "cup", "boundingPoly": {"normalizedVertices": xy(UPRIGHT, size=(200, 100))}}
WORD = {"description": "cup", "boundingPoly": {"vertices": xy(QUAD)}}
ON_CANVAS = {"x1": 10, "y1": 15, "x2": 60, "y2": 40, "width": 100, "height": 50, "tags": ["cup"], "name": 1}
SPELT = {"boundingBox": {"vertices": xy(UPRIGHT)}, "symbols": [{"text": "H"}, {"text": "i"}]}
BOXES = [
    ("keras", "my photos/a.jpg 20,30,120,80,4\nb.jpg\n", "4"),
    ("mot", "1,-1,20,30,100,50,2.31,-1,-1,-1", ""),
    ("mot", "1,3,20,30,100,50,1,7,0.86", "7"),
    ("mot", "1,3,20,30,100,50,1,-4.1,-7.3,0", ""),
    ("mot", "1 3 20 30 100 50 0.9 -1 -1 -1", ""),
    ("mot", "1,-1,20,30,100,50", ""),
    ("mot", "1,3,20,30,100,50,87.5,2,-1,-1", "2"),
    ("mot", "1.0e+01 3.0e+00 2.0e+01 3.0e+01 1.0e+02 5.0e+01 9.0e-01 1.2e+01 -1.0e+00", "12"),
    ("keras", "a.jpg 20,30,120,80,cup", "cup"),
    ("dota", "20,30,120,30,120,80,20,80,Lot 1", "Lot 1"),
    ("dota", "20,30,120,30,120,80,20,80,RM 1,000", "RM 1,000"),
    ("dota", "20,30,120,30,120,80,20,80,plane,0", "plane"),
    ("crowdhuman", {"ID": "a", "dtboxes": [{"tag": 1, "box": [20, 30, 100, 50], "score": 0.5}]}, "1"),
    ("paddleocr", f"a.jpg\t{[QUAD]}", ""),
    ("paddleocr", f"a.jpg\t{json.dumps([{'transcription': None, 'points': QUAD}])}", ""),
    ("docling", {"document": {"json_content": docling(t=30, b=80)}}, "cup"),
    (
        "docling",
        {
            "main-text": [{"$ref": "#/tables/0"}],
            "tables": [{"type": "table", "prov": [{"page": 1, "bbox": [20, 20, 120, 70]}]}],
            "page-dimensions": [{"page": 1, "width": 200, "height": 100}],
        },
        "table",
    ),
    ("vott", {"frames": {"a.jpg": [ON_CANVAS]}, "inputTags": "spoon,cup"}, "cup"),
    ("google-vision", {"responses": [{"fullTextAnnotation": {"pages": [{"words": [SPELT]}]}}]}, "Hi"),
    ("records", {"rec_boxes": [BOX], "rec_texts": ["cup"], "rec_scores": [0.5]}, "cup"),
    ("records", [{"bbox": [20, 30, 100, 50], "bbox_mode": 1, "category_id": 0}], "0"),
    ("records", [{"page": 1, "text": "1", "xyxy": BOX}], "1"),
    ("kitti", "0 4 cup 0 0 1.85 20 30 120 80 1.6 1.8 3.6 -16.5 2.3 58.4 1.57", "cup"),
    ("wider-face", "0--A/b.jpg\n0\n0 0 0 0 0 0 0 0 0 0 \n0--A/a.jpg\n1\n20 30 100 50 2 0 0 0 1 0 \n", "face"),
    ("wider-face", "0_Parade_1_20\n1\n20 30 100 50 0.9", "face"),
    ("wider-face", "# 0--A/a.jpg\n20 30 100 50" + " -1.0" * 16, "face"),
    (
        "crowdhuman",
        {"ID": "1,a", "gtboxes": [{"tag": "mask", "hbox": [1] * 4, "fbox": [20, 30, 100, 50]}]},
        "mask",
    ),
    ("mtcnn", repr([{"box": [20, 30, 100, 50], "confidence": 0.9, "keypoints": FACE}]), "face"),
    ("tesseract", "[ 20 20 120 70 0\n  121 20 122 70 0\n\t 1 1 2 2 0\n", "["),
    ("tesseract", "WordStr 20 20 120 70 0 #a cup\n\t 121 20 122 70 0\n", "a cup"),
    ("paddleocr", f"b.jpg\t[]\na [1].jpg\t{json.dumps([{'transcription': 'a', 'points': QUAD}])}", "a"),
    ("docling", docling(t=70, b=20, coord_origin="BOTTOMLEFT"), "cup"),
    ("docling", docling(t=30, b=80, coord_origin="TOPLEFT"), "cup"),
    (
        "layoutparser",
        {
            "blocks": [
                {"x_1": 20, "y_1": 30, "x_2": 120, "y_2": 80, "block_type": "rectangle", "type": "Title"}
            ]
        },
        "Title",
    ),
    ("vott", vott({"boundingBox": {"left": 20, "top": 30, "width": 100, "height": 50}}), "cup"),
    ("vott", {"assets": {"id": vott({"type": "POLYGON", "points": xy(RING)})}}, "cup"),
    ("google-vision", {"responses": [{"localizedObjectAnnotations": [OBJECT]}]}, "cup"),
    ("google-vision", {"face_annotations": [{"bounding_poly": {"vertices": xy(UPRIGHT)}}]}, "face"),
    ("aws", {"Labels": [{"Name": "Cup", "Parents": [{"Name": "Thing"}], "Instances": [AMAZON]}]}, "Cup"),
    ("aws", {"TextDetections": [{"DetectedText": "cup", "Type": "LINE", "Geometry": AMAZON}]}, "cup"),
    ("aws", {"Blocks": [{"BlockType": "TABLE", "Geometry": AMAZON}]}, "TABLE"),
    ("aws", {"SearchedFaceBoundingBox": AMAZON["BoundingBox"], "FaceMatches": []}, ""),
    ("aws", repr({"FaceDetails": [AMAZON], "Flag": True}), "face"),
    ("records", {"shapes": [{"label": "cup", "xyxy": BOX}]}, "cup"),
    ("records", {"found": [{"name": "cup", "geometry": {"xyxy": BOX}}]}, "cup"),
    ("records", {"name": "my set", "found": [{"xyxy": BOX}]}, ""),
    ("records", [{"xyxy": BOX, "tags": ["cup", "red"]}], "cup, red"),
    ("records", repr([(QUAD, "cup", 0.9)]), "cup"),
    ("records", repr([[[QUAD, ("cup", 0.9)]]]), "cup"),
    ("numbers", "image size: (200, 100)\ncup: [20, 30, 120, 80]", "cup"),
    ("numbers", "<think>[1, 2, 3, 4]?</think><|begin_of_box|>[[100,300,600,800]]<|end_of_box|>", ""),
]


@pytest.mark.parametrize(("format", "content", "label"), BOXES)
def test_each_format_claims_its_own(format, content, label):
    for annotations in (read(content), read(content, format=format)):
        assert annotations.reading.format == format
        assert annotations.boxes.xyxy == pytest.approx(np.array([BOX]))
        assert annotations.boxes.labels == [label]
        assert len(annotations.boxes.records) == 1


def test_the_table_names_real_readers():
    assert all(callable(reader_of(name).read) for name, known in FORMATS.items() if known.reader)


JOINTS = "".join(f"<label><name>{name}</name><parent>cup</parent></label>" for name in "abc")
SKELETON = (
    '<skeleton label="cup"><points label="c" points="120,80" occluded="1"/><points label="a" points="20,30"/>'
    '<points label="b" points="1,1" outside="1"/></skeleton>'
)
SHAPES = [
    ({"shapes": [{"points": RING}]}, "POLYGON", RING),
    ({"shapes": [{"points": RING, "shape_type": "linestrip"}]}, "POLYLINE", RING),
    ({"shapes": [{"points": [[20, 30]], "shape_type": "point"}]}, "POINT", [[20, 30]]),
    (cvat('<polyline points="20,30;120,40;50,80"/>'), "POLYLINE", RING),
    (
        cvat('<box xtl="45" ytl="5" xbr="95" ybr="105" rotation="90"/>'),
        "ROTATED",
        [[120, 30], [120, 80], [20, 80], [20, 30]],
    ),
    (cvat(SKELETON, f"<task><labels>{JOINTS}</labels></task>"), "KEYPOINTS", [[20, 30], NAN, [120, 80]]),
    (studio("polygonlabels", points=[[10, 30], [60, 40], [25, 80]]), "POLYGON", RING),
    (studio("keypointlabels", x=10, y=30, width=0.3, keypointlabels=["eye"]), "POINT", [[20, 30]]),
    (
        studio("rectanglelabels", x=60, y=30, width=25, height=100, rotation=90),
        "ROTATED",
        [[120, 30], [120, 80], [20, 80], [20, 30]],
    ),
    ("20 30 120 35 110 80 25 70 ship 0", "ROTATED", QUAD),
    (via(name="polyline", all_points_x=[20, 120, 50], all_points_y=[30, 40, 80]), "POLYLINE", RING),
    (via(name="point", cx=20, cy=30), "POINT", [[20, 30]]),
    ({"textAnnotations": [WORD]}, "POLYGON", QUAD),
    (
        {"textAnnotations": [{"boundingPoly": {"vertices": [{}, {"x": 9}, {"x": 8, "y": 5}, {"y": 4}]}}]},
        "POLYGON",
        [[0, 0], [9, 0], [8, 5], [0, 4]],
    ),
    ({"Geometry": {**AMAZON, "Polygon": xy(RING, "XY", (200, 100))}}, "POLYGON", RING),
    ([{"box": BOX, "keypoints": FACE}], "KEYPOINTS", [[n, n] for n in range(1, 6)]),
    ([{"label": "cup", "polygon": xy(RING)}], "POLYGON", RING),
    ([{"xyxy": BOX, "keypoints": [20, 30, 2, 0, 0, 0]}], "KEYPOINTS", [[20, 30], NAN]),
    ({"boxes": [BOX, BOX], "keypoints": [RING, QUAD]}, "KEYPOINTS", RING),
    (f'x1,y1,x2,y2,polygon\n20,30,120,80,"{RING}"', "POLYGON", RING),
    ([{"point": [300, 100]}], "POINT", [[20, 30]]),
    ("20, 30", "POINT", [[20, 30]]),
]


@pytest.mark.parametrize(("content", "kind", "points"), SHAPES)
def test_shapes_are_read_as_what_they_are(content, kind, points):
    assert has_shape(read(content), kind, points)


def test_a_skeleton_has_coco_s_visibility():
    boxes = read(cvat(SKELETON, f"<task><labels>{JOINTS}</labels></task>")).boxes
    assert (boxes.xyxy.tolist(), boxes.shapes.visibility.tolist()) == ([BOX], [2, 0, 1])


@pytest.mark.parametrize(
    ("reading", "points"),
    [
        ({"order": "yx"}, [[30, 20], [40, 120], [80, 50]]),
        ({"origin": 1}, np.subtract(RING, 1)),
        ({"units": 1000}, np.multiply(RING, (0.2, 0.1))),
        ({"y_from": "bottom"}, [[20, 70], [120, 60], [50, 20]]),
        ({"form": "xywh"}, RING),
        # 200x100 grows 3.2 times, and gets 160 rows of padding above.
        ({"model": "yolo"}, np.subtract(RING, (0, 160)) / 3.2),
    ],
)
def test_shapes_move_with_their_boxes(reading, points):
    annotations = read([{"polygon": RING}], **reading)
    assert has_shape(annotations, "POLYGON", points)
    assert annotations.boxes.xyxy[0] == pytest.approx([*np.min(points, axis=0), *np.max(points, axis=0)])


def test_records_are_places_in_the_file():
    shapes = [{"shape_type": kind, "points": [[1, 2], [3, 4]]} for kind in ("circle", "rectangle", "line")]
    assert read({"shapes": shapes}).boxes.records.tolist() == [1, 2]
    assert read("x1,y1,x2,y2\n1,2,3,4\n\n1,2,3,4").boxes.records.tolist() == [0, 2]


def test_fields_that_are_not_used_are_named():
    assert read([{"xyxy": BOX, "track": 4, "mask": {"counts": "a"}}]).unused == ("mask", "track")
    assert "not used: Colour" in said(read("x1,y1,x2,y2,Colour\n1,2,3,4,red"))
    box = '<box xtl="1" ytl="2" xbr="3" ybr="4" occluded="1"><attribute name="age">4</attribute></box>'
    assert read(cvat(box)).unused == ("age", "occluded")


def test_images_sizes_and_scores():
    entry = read(vott({"type": "POINT", "points": xy([[1, 2]])}), size=None)
    assert (entry.image_names, entry.image_sizes.tolist()) == (("a b.jpg",), [[200, 100]])
    frames = read("1,-1,2,3,10,50,0.5,-1,-1,-1\n12,-1,2,3,10,50,0.7,-1,-1,-1")
    assert (frames.image_names, frames.boxes.scores.tolist()) == (("000001", "000012"), [0.5, 0.7])
    assert read({"Labels": [{"Confidence": 97.5, "Instances": [AMAZON]}]}).boxes.scores.tolist() == [0.975]


@pytest.mark.parametrize("rest", ["", ",0.9", ",1", ",1,1"])
def test_tracks_show_mot_without_its_last_columns(rest):
    annotations = read(f"1,1,20,30,100,50{rest}\n2,1,22,30,100,50{rest}")
    assert annotations.image_names == ("000001", "000002")
    assert annotations.boxes.xyxy.tolist() == [BOX, [22, 30, 122, 80]]


MTCNN = [{"box": [20, 30, 100, 50], "keypoints": FACE}]
REPLY = {"FaceDetails": [AMAZON]}
ON_PAGE = [{"page": 1, "xyxy": BOX}]


@pytest.mark.parametrize(
    ("of_image", "gather"),
    [
        (MTCNN, lambda one: [one, one]),
        (MTCNN, lambda one: {"a.jpg": one, "b.jpg": one}),
        (REPLY, lambda one: [one, one]),
        ({"boxes": [BOX]}, lambda one: {"a.jpg": one, "b.jpg": one}),
        (REPLY, lambda one: [{"file": name, "reply": one} for name in ("a.jpg", "b.jpg")]),
        (AMAZON, lambda one: {"Fields": [{"PageNumber": n, "Geometry": one} for n in (1, 2)]}),
        (WORD, lambda one: [{"textAnnotations": [one], "context": {"pageNumber": n}} for n in (1, 2)]),
        (ON_PAGE, lambda one: [{"imageURL": name, "annotations": one} for name in ("a.jpg", "b.jpg")]),
        (BOX, lambda one: [{"page_num": n, "xyxy": one} for n in (1, 2)]),
    ],
)
def test_gathered_images_stay_apart(of_image, gather):
    annotations = read(gather(of_image))
    assert annotations.image_of.tolist() == [0, 1]
    assert annotations.boxes.xyxy == pytest.approx(np.array([BOX, BOX]))


def test_boxes_under_keys_that_may_be_images_are_warned_of():
    assert "under '01' and '02' are all taken" in said(read({"01": [{"xyxy": BOX}], "02": [{"xyxy": BOX}]}))


def test_xml_of_another_kind_is_read_as_records():
    text = "<box {}='30' left='20' width='100' height='50'><label>cup</label></box>"
    text = f"<set><image file='a.jpg'>{text}</image></set>"
    for annotations in (read(text.format("top")), read(text.format("up"), columns="top=up")):
        assert (annotations.image_names, annotations.boxes.labels) == (("a.jpg",), ["cup"])
        assert annotations.boxes.xyxy.tolist() == [BOX]


def test_a_declared_encoding_holds_where_the_bytes_are_utf8_by_chance():
    text = '<?xml version="1.0" encoding="GBK"?>' + cvat('<points label="猫" points="1,2"/>')
    assert text.encode("gbk").decode() != text
    assert read(text.encode("gbk")).boxes.labels == ["猫"]


@pytest.mark.parametrize("format", ["coco", "csv", "voc"])
def test_a_save_says_that_label_files_stand_in_for_images(format):
    labels = read(zipped([File(name, b"0 .5 .5 .2 .2") for name in ("a.txt", "b.txt")]))
    assert any("in its place: a and b" in one.text for one in WRITERS[format](labels).findings)


def test_a_question_offers_forms_in_the_words_that_it_asks_in():
    with pytest.raises(Undecided, match="the values are xyxy, xywh and cxcywh"):
        read([{"bbox": [30, 30, 40, 40]}])


def test_flags_are_no_sign_of_a_rotated_detection():
    with pytest.raises(InputError, match="no format that geomviz knows"):
        read("87,57,54,92,10,4,0,0")


def test_a_file_that_only_resembles_a_format_is_told_of_columns():
    with pytest.raises(InputError, match="if not, say what the file's columns or keys are"):
        read([{"image_id": 1, "category_id": 1, "bbox": [70, 55, 50, 100, 90, 1]}])


def test_boxes_inside_boxes_are_kept_or_counted():
    inner = [{"xyxy": [30, 40, 50, 60], "text": "a"}, {"xyxy": [60, 40, 90, 60], "text": "b"}]
    assert read([{"xyxy": BOX, "text": "a b", "words": inner}]).boxes.labels == ["a b", "a", "b"]
    assert "inner boxes" in said(read([{"xyxy": BOX, "words": [{"ltwh": BOX}]}]))


@pytest.mark.parametrize(
    ("content", "choice", "answer", "box"),
    [
        ("3 20 20 120 70 0", "format", "tesseract", BOX),
        ("cup[[100, 300, 600, 800]]", "units", 1000, BOX),
        ("It is cup 2[[20, 30, 120, 80]].", "units", "pixels", BOX),
        ([{"box": [20, 30, 100, 50], "confidence": 0.9}], "form", "corner-size", BOX),
        ([{"box": BOX, "confidence": 0.9, "label": "face"}], "form", "corners", BOX),
        ("1,1,20,30,100,50", "format", "mot", BOX),
        ("70 55 80 100 45", "angle", "degrees", [6.36, -8.64, 133.64, 118.64]),
        ("70 55 80 100 45", "angle", "none", [70, 55, 80, 100]),
        ({"localizedObjectAnnotations": [OBJECT], "textAnnotations": [WORD]}, "units", "pixels", BOX),
        ({"localizedObjectAnnotations": [OBJECT], "textAnnotations": [WORD]}, "units", "fractions", BOX),
        ("70 55 50 100 1.5707963", "angle", "radians", BOX),
        ("70 55 20 40 30", "angle", "degrees", [51.34, 32.679, 88.66, 77.321]),
        ("70 55 60 20 0.5235988", "angle", "radians", [39.019, 31.34, 100.981, 78.66]),
        ("cx,cy,w,h,angle\n70,55,50,100,1.5707963", "angle", "radians", BOX),
        ("x,y,w,h,angle\n70,55,50,100,90", "form", "centre-size", BOX),
        ("x,y,w,h,angle\n120,30,50,100,90", "form", "corner-size", BOX),
        ("0 0.35 0.55 0.25 1.0 1.5707963", "angle", "radians", BOX),
        ("tensor([[70., 55., 50., 100., 1.5707963, 0.9, 3.]])", "angle", "radians", BOX),
        ([{"box": [20, 30, 120, 80, 97.5]}], "angle", "none", BOX),
    ],
)
def test_what_has_two_meanings_is_asked(content, choice, answer, box):
    with pytest.raises(Undecided) as asked:
        read(content)
    assert (asked.value.choice, answer in asked.value.options) == (choice, True)
    assert read(content, **{choice: answer}).boxes.xyxy == pytest.approx(np.array([box]), abs=1e-3)


def test_two_formats_that_disagree_are_offered():
    both = {"shapes": [{"points": [[1, 2], [3, 4], [5, 2]]}], "Geometry": AMAZON}
    with pytest.raises(Undecided) as asked:
        read(both)
    assert (asked.value.choice, asked.value.options) == ("format", ("labelme", "aws"))
    assert read(both, format="aws").boxes.xyxy[0] == pytest.approx(BOX)


@pytest.mark.parametrize(
    "content",
    [
        "70 55 50 100 -90",
        "ship 70.0 55 50 100 -270",
        "0 0.35 0.55 0.25 1.0 -90",
        "cx,cy,w,h,angle (rad)\n70,55,50,100,1.5707963",
        [{"xywhr": [70, 55, 50, 100, 1.5707963]}],
        [{"bbox": [70, 55, 50, 100, -90], "score": 0.5}],
        "((70.0, 55.0), (50.0, 100.0), 90.0)",
    ],
)
def test_an_angle_that_can_be_nothing_else(content):
    boxes = read(content).boxes
    assert boxes.xyxy[0] == pytest.approx(BOX, abs=1e-3)
    assert boxes.shapes.parts()[0].kind.name == "ROTATED"
    assert not boxes.scores[0] > 0.5


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("a.jpg 7 20 30 100 50 big cup", "image,skip,x,y,w,h,label"),
        ("Bild;Art;a;b;c;d;e;f\na.jpg;big cup;30;80;20,0;120;1;2", "image label y1 y2 x1 x2 skip"),
        ('a.jpg,"big cup","[20, 30, 120, 80]"', ["image", "label", "xyxy"]),
        ({"rows": [["a.jpg", 70, 55, 100, 50, "big cup"]]}, "image,cx,cy,w,h,label"),
        ([{"pic": "a.jpg", "area": BOX, "kind": "big cup", "label": 1}], "image=pic,xyxy=area,label=kind"),
        ("pic,l,t,r,b,Kind\na.jpg,20,30,120,80,big cup", "image=pic,x1=l,y1=t,x2=r,y2=b,label=kind"),
        (
            {"ID": "a.jpg", "gtboxes": [{"tag": "big cup", "fbox": [1] * 4, "vbox": [20, 30, 100, 50]}]},
            "image=ID,ltwh=vbox",
        ),
    ],
)
def test_the_user_says_what_each_column_or_key_is(content, columns):
    annotations = read(content, columns=columns)
    assert annotations.boxes.xyxy.tolist() == [BOX]
    assert (annotations.boxes.labels, annotations.image_names) == (["big cup"], ("a.jpg",))


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("684,8,273,116,0,0,0,0\n406,119,265,70,0,0,0,0", "684 8 273 116"),
        ("a.jpg 7 cup 20 30 100 50", "a.jpg 7 cup"),
        ({"things": [{"area": BOX}]}, "'area': "),
        ([{"bbox": {"l": 1, "t": 2, "r": 3, "b": 4}}], "'l': 1"),
    ],
)
def test_an_unknown_format_is_told_how_to_be_read(content, first):
    with pytest.raises(InputError, match=r"no format that geomviz knows.*columns") as refusal:
        read(content)
    assert first in str(refusal.value)
    assert "Correct" not in str(refusal.value)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("x,y,w,hight", "Did you mean"),
        ("x1,y1,x2", "names no box"),
        ("x,y,w,w", "w twice"),
        ("x,y,w,h", "line 1 has 5 cells, and columns names 4"),
        ("xyxy=area", "no key or heading 'area'"),
        ("x,label=a", "mixes"),
    ],
)
def test_faulty_columns(columns, message):
    with pytest.raises(InputError, match=message):
        read("1 2 3 4 5", columns=columns)


WRITTEN = ['x1,y1,x2,y2\n"{}",2,"1,234",4', "{} 2 1,234 4", '[{{"xyxy": ["{}", "2", "1,234", "4"]}}]']


@pytest.mark.parametrize("text", WRITTEN)
def test_one_parser_reads_all_numbers(text):
    assert [read(text.format(first)).boxes.xyxy[0, 2] for first in ("0.5", "0,5")] == [1234, 1.234]
    with pytest.raises(InputError, match="'1,234', which may be a decimal or thousands"):
        read(text.format("1"))


def test_a_cell_may_be_long_but_must_end():
    assert read(f'x1,y1,x2,y2,mask\n20,30,120,80,"{"1 " * 70_000}"').boxes.xyxy.tolist() == [BOX]
    with pytest.raises(InputError, match="line 2: a quotation mark is never closed"):
        read('x1,y1,x2,y2,label\n1,2,3,4,"cup\n1,2,3,4,spoon\n')


@pytest.mark.parametrize(
    ("label", "encoding"),
    [
        ("汽车", "gb18030"),
        ("车", "gb18030"),
        ("A区", "gb18030"),
        ("кот", "cp1251"),
        ("я", "cp1251"),
        ("ネコ", "cp932"),
        ("人", "big5"),
        ("człowiek", "cp1250"),
        ("ağaç", "cp1254"),
    ],
)
def test_an_unknown_encoding_is_asked(label, encoding):
    data = f"label,x1,y1,x2,y2\n{label},1,2,3,4".encode(encoding)
    with pytest.raises(Undecided, match=f"'{label}' in {encoding}"):
        read(data)
    assert read(data, encoding=encoding).boxes.labels == [label]


def test_western_text_is_read_and_the_guess_is_stated():
    annotations = read("größe 1 2 3 4".encode("cp1252"))
    assert (annotations.boxes.labels, "Windows-1252" in said(annotations)) == (["größe"], True)
    with pytest.raises(InputError, match="not text in 'klingon'"):
        read("größe 1 2 3 4".encode("cp1252"), encoding="klingon")


def test_czech_that_passes_for_western_shows_each_letter_as_it_was_read():
    labels = ["kráva", "tráva", "bába", "káva", "máma", "žába", "kočka", "pes"]
    data = "\n".join(f"{label} 1 2 3 4" for label in labels).encode("cp1250")
    assert "gives 'kráva', 'žába' and 'koèka'. If a letter is wrong, choose encoding" in said(read(data))
    chosen = read(data, encoding="cp1250")
    assert (chosen.boxes.labels, "1252" in said(chosen)) == (labels, False)


def test_class_names_that_pass_for_western_are_shown_too():
    names = File("classes.txt", "kočka\npes".encode("cp1250"))
    assert "classes.txt is not UTF-8, and was read as Windows-1252, which gives 'koèka'" in said(
        read("0 .5 .5 .2 .2", names=names)
    )
    assert read("0 .5 .5 .2 .2", names=names, encoding="cp1250").boxes.labels == ["kočka"]


@pytest.mark.parametrize("saved_as", ["gbk", "utf-8"])
def test_xml_declares_its_encoding(saved_as):
    text = '<?xml version="1.0" encoding="GBK"?>' + cvat('<points label="汽车" points="1,2"/>')
    assert read(text.encode(saved_as)).boxes.labels == ["汽车"]


@pytest.mark.parametrize("model", ["glm-4.1v", "internvl"])
def test_untagged_replies_are_in_their_model_s_units(model):
    boxes = read("the cup[[100, 300, 600, 800]]", model=model).boxes
    assert (boxes.xyxy.tolist(), boxes.labels) == ([BOX], ["the cup"])


# Written by Ultralytics for two objects in a 200x100 image. The second is checked.
RESULTS = json.loads((HERE / "ultralytics_results.json").read_text())
SECOND = {
    "segment": ("POLYGON", [[135, 15], [135, 54], [184, 54], [184, 15]]),
    "pose": ("KEYPOINTS", [[140, 20], [180, 50], [150, 30]]),
    "obb": ("ROTATED", [[180, 50], [180, 30], [140, 30], [140, 50]]),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_what_ultralytics_results_write(kind):
    task, boxes = kind.split()[0], read(RESULTS[kind]).boxes.take([1])
    assert boxes.xyxy[0] == pytest.approx([140, 30, 180, 50] if task == "obb" else [130, 10, 190, 60])
    assert (boxes.labels, boxes.scores.tolist()) == (["1" if "printed" in kind else "big dog"], [0.6])
    shapes = [(part.kind.name, part.xy.round(2).tolist()) for part in boxes.shapes.parts()]
    assert shapes == ([SECOND[task]] if task in SECOND else [])


@pytest.mark.parametrize("format", ["yolo", "voc"])
def test_our_own_zip_is_a_box_file(format):
    table = "image,width,height,label,x1,y1,x2,y2\na.jpg,200,100,cup,20,30,120,80\nb.jpg,200,100,pot,2,4,6,8"
    archive, _ = as_one_file(read(table + "\nc.jpg,200,100,,,,,"), format)
    whole = read(archive.data)
    assert (whole.boxes.labels, len(whole.image_names)) == (["cup", "pot"], 3)
    assert read(archive.data, entry="b.jpg").boxes.xyxy == pytest.approx(np.array([[2, 4, 6, 8]]))


def test_a_zip_says_what_it_cannot_use():
    label = File("a.txt", b"0 .35 .55 .5 .5")
    assert "not used: a.jpg" in said(
        read(zipped([label, File("a.jpg", b"x"), File("__MACOSX/._a.txt", b"x")]))
    )
    for other, message in [(b"cup 1 2 3 4", "several kinds"), (b"0 .5 .5 .1 .1\n0 .5", "b.txt, line 2")]:
        with pytest.raises(InputError, match=message):
            read(zipped([label, File("b.txt", other)]))


def test_class_names_follow_the_encoding(tmp_path):
    (tmp_path / "classes.txt").write_bytes("汽车".encode("gbk"))
    (path := tmp_path / "a.txt").write_text("0 .35 .55 .5 .5")
    with pytest.raises(Undecided, match=r"classes\.txt is not UTF-8"):
        load_annotations(path, (200, 100))
    assert load_annotations(BoxFile(path, encoding="gbk"), (200, 100)).boxes.labels == ["汽车"]


def test_a_diagnosis_gets_a_polygon_s_box_in_the_format_s_form():
    raw = load_raw(File("f", b"0 0.1 0.3 0.6 0.4 0.3 0.8\n0 0.5 0.5 0.2 0.2"))
    assert raw.boxes.xyxy[0] == pytest.approx([0.35, 0.55, 0.5, 0.5])


def test_a_whole_angle_in_yolo_is_no_track_id():
    assert read("0 0.35 0.55 0.25 1.0 90", angle="degrees").boxes.xyxy[0] == pytest.approx(BOX)
    assert read("0 0.35 0.55 0.5 0.5 90").boxes.xyxy[0] == pytest.approx(BOX)


@pytest.mark.parametrize(
    ("content", "reading", "format"),
    [
        ("a;20;30;170;80", {"columns": "label,x1,y1,x2,y2"}, "csv"),
        ('[["a", 20, 30, 170, 80]]', {"columns": "label,x1,y1,x2,y2"}, "csv"),
        ("x1,y1,x2,y2\n20,20,170,70", {"y_from": "bottom"}, "csv"),
        ("0 0.475 0.55 0.25 1.5 -90", {}, "yolo"),
    ],
)
def test_what_was_described_or_turned_saves_as_it_was_read(content, reading, format):
    annotations = read(content, **reading)
    saved, _ = as_one_file(annotations, format)
    kept = {"y_from": "bottom"} if "y_from" in reading and format == "csv" else {}  # a table keeps its terms
    assert read(saved.data, **kept).boxes.xyxy == pytest.approx(np.array([[20, 30, 170, 80]]))


def test_an_empty_cell_does_not_shift_the_others():
    with pytest.raises(InputError, match="line 2: left is missing"):
        read("1,-1,2,3,10,50,0.5,-1,-1,-1\n2,-1,,3,10,50,0.7,-1,-1,-1")
    with pytest.raises(InputError, match="line 2: value 2 is missing"):
        read("1;2;3;4;0,5\n1;;3;4;0,5")
    assert read("cup,,20,30,120,80,,").boxes.labels == ["cup"]


def test_quotation_marks_in_tesseract_s_tsv_are_text():
    text = 'left\ttop\twidth\theight\ttext\n1\t2\t3\t4\t"This\n5\t2\t3\t4\tis"\n'
    assert read(text).boxes.labels == ['"This', 'is"']


def test_a_table_s_row_without_a_shape_is_counted():
    assert "row (1)" in said(read(f'image,note,polygon\na.jpg,,"{RING}"\nb.jpg,blurred,'))


def test_rekognition_s_faces_of_other_images_are_counted_and_not_drawn():
    match = {"Similarity": 99, "Face": {**AMAZON, "ImageId": "a"}}
    annotations = read({"SourceImageFace": AMAZON, "FaceMatches": [match, {"Similarity": 9, "Face": AMAZON}]})
    assert (len(annotations.boxes), "another image (2)" in said(annotations)) == (1, True)


def test_shapes_turn_with_a_photo_that_was_labelled_as_stored():
    stream, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (200, 100)).save(stream, "JPEG", exif=exif)
    labels = {"shapes": [{"points": RING}], "imageWidth": 200, "imageHeight": 100}
    turned = read(labels, size=File("a.jpg", stream.getvalue()))
    assert has_shape(turned, "POLYGON", [[100 - y, x] for x, y in RING])
