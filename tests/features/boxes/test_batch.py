import numpy as np
import pytest

import geomviz as gv
from geomviz.core.files import File

BIG = [[-5, 0, 5000, 5000]] * 3
INFO = np.array([[428, 640, 1], [1280, 964, 2]], dtype=np.float32)
TENSOR = """Tensor(shape=[2, 3], dtype=float32, place=Place(gpu:0), stop_gradient=True,
       [[428. , 640. , 1.   ],
        [1280., 964. , 2.   ]])"""


def far_corners(boxes=BIG, **options):
    return gv.boxes(boxes, **options).result.corners["paddle"][:, 2:].tolist()


@pytest.mark.parametrize(
    "im_info",
    [
        INFO,
        str(INFO),
        repr(INFO),
        str(INFO).replace("\n ", ""),
        "[[4.28e+02 6.4e+02 1.e+00]\n [640 482 1]]",
        TENSOR,
    ],
)
@pytest.mark.parametrize("lod", [[[0, 1, 3]], np.array([[0, 1, 3]]), "[[0,1,3]]", "[0 1 3]", "{{0, 1, 3}}"])
def test_im_info_and_offsets_as_they_are_printed(im_info, lod):
    assert far_corners(im_info=im_info, lod=lod) == [[639, 427], [481, 639], [481, 639]]


@pytest.mark.parametrize("im_info", ["50,100,1", "[ 50. 100.   1.]", "[[ 50. 100.   1.]]"])
def test_one_row_serves_a_whole_batch(im_info):
    assert far_corners(im_info=im_info, lod="0,1,3") == [[99, 49]] * 3


@pytest.mark.parametrize("name", ["out.csv", "out.json"])
def test_a_batch_is_saved_with_names_and_sizes(tmp_path, name):
    gv.boxes(BIG, im_info=INFO, lod="0,1,3", save_clipped=tmp_path / name)
    saved = gv.boxes(tmp_path / name).result.given
    assert (saved.image_names, saved.image_sizes.tolist()) == (
        ("image 1", "image 2"),
        [[640, 428], [482, 640]],
    )


def test_a_batch_is_saved_as_yolo_and_voc(tmp_path):
    batch = gv.boxes(BIG, im_info=INFO, lod="0,1,3", rule="torchvision").result.clipped
    for format in ("yolo", "voc"):
        gv.save_boxes(batch, tmp_path / format, format=format)
    assert (tmp_path / "yolo/image 2.txt").read_text() == "0 0.5 0.5 1 1\n" * 2
    assert "<width>482</width>" in (tmp_path / "voc/image 2.xml").read_text()


def test_an_image_of_the_file_keeps_its_name_in_a_batch():
    rows = "".join(
        f"{name}.jpg,{side},{side},x,0,0,99,99\n" for name, side in zip("aabc", (9, 9, 7, 5), strict=True)
    )
    file = File("b.csv", f"image,width,height,label,xmin,ymin,xmax,ymax\n{rows}".encode())
    given = gv.boxes(file, lod="0,2,2,4").result.given
    assert (given.image_names, given.image_sizes[:, 0].tolist()) == (
        ("a.jpg", "image 2", "image 3"),
        [9, 0, 0],
    )


def test_the_table_has_each_edges_shift():
    table = gv.boxes([[-5, 2, 120.5, 70]], image="100x50", rule="paddle").result.tables()[0].columns()
    assert [table[f"Δ{edge}, px"].tolist() for edge in ("x1", "y1", "x2", "y2")] == [[5], [0], [-21.5], [-21]]


def test_the_figure_says_when_it_leaves_images_out():
    five, three = (gv.boxes(BIG, im_info="9,9,1", lod=lod) for lod in ("0,1,2,3,3,3", "0,1,2,3"))
    assert "3 of 5 images" in five.scene().title
    assert any("shows 3 of 5 images" in finding for finding in five.findings)
    assert " of " not in three.scene().title
