import numpy as np
import pytest
from PIL import Image, ImageOps

from geomviz import InputError
from geomviz.core.files import File
from geomviz.formats.boxes.match import boxes_on, upright_map
from geomviz.formats.boxes.read import read_raw
from geomviz.formats.boxes.reading import Reading, Undecided
from geomviz.pixels.photo import Photo

HEADER = "filename,width,height,xmin,ymin,xmax,ymax\n"


def on(text, name="a.jpg", size=(200, 100), orientation=1, **reading):
    read = boxes_on(
        read_raw(File("f", text.encode())), Photo(name, size, None, orientation), Reading(**reading)
    )
    return read.boxes.xyxy.tolist(), " ".join(f.text for f in read.findings if f.level == "warning")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_box_turns_as_pillow_turns_its_pixels(orientation):
    stored = Image.new("L", (20, 10))
    stored.paste(255, (2, 1, 7, 4))
    stored.getexif()[0x0112] = orientation
    upright = ImageOps.exif_transpose(stored)
    assert np.array_equal(upright_map(orientation, upright.size).boxes([2, 1, 7, 4])[0], upright.getbbox())


@pytest.mark.parametrize(
    ("entry", "photo"),
    [
        ("C:\\data\\A.JPG", "a.jpg"),
        ("a", "a.png"),
        ("0a1b2c3d-a.jpg", "a.jpg"),
        ("a_jpg.rf.19afce35.jpg", "a.jpg"),
        ("42", "COCO_val2014_000000000042.jpg"),
        ("caf\u00e9.jpg", "cafe\u0301.jpg"),
    ],
)
def test_the_photo_finds_its_entry(entry, photo):
    assert on(f"{HEADER}other.jpg,,,5,6,7,8\n{entry},,,1,2,3,4", photo) == ([[1, 2, 3, 4]], "")


def test_an_entry_is_asked_for_when_none_or_several_match():
    text = f"{HEADER}x/a.jpg,,,5,6,7,8\ny/a.jpg,,,1,2,3,4"
    for photo in ("a.jpg", "b.jpg"):
        with pytest.raises(Undecided, match=r"x/a\.jpg and y/a\.jpg"):
            on(text, photo)
    assert on(text, entry="y/a.jpg")[0] == [[1, 2, 3, 4]]
    with pytest.raises(InputError, match="Unknown entry"):
        on(text, entry="b")


def test_a_declared_size_that_differs():
    text = f"{HEADER}a.jpg,100,50,10,10,20,20"
    boxes, warning = on(text)
    assert boxes == [[10, 10, 20, 20]]
    assert "declares 100×50, but the image is 200×100" in warning
    assert on(text, frame="declared")[0] == [[20, 20, 40, 40]]


def test_labels_made_before_the_exif_turn():
    text = f"{HEADER}a.jpg,200,100,150,10,190,30"
    boxes, warning = on(text, size=(100, 200), orientation=6)
    assert boxes == [[70, 150, 90, 190]]
    assert "before the photo's EXIF turn" in warning
    assert on(text, size=(100, 200), orientation=6, frame="upright")[0] == [[150, 10, 190, 30]]
    assert "only as it is stored" in on(f"{HEADER}a.jpg,,,150,10,190,30", size=(100, 200), orientation=6)[1]
    assert on("0 0.85 0.2 0.2 0.2", size=(100, 200), orientation=6, frame="stored")[0][0] == pytest.approx(
        boxes[0]
    )


def test_fractions_past_the_edge_say_nothing_of_the_turn():
    assert on("0 0.95 0.5 0.2 0.2", size=(100, 200), orientation=6)[1] == ""


def test_a_file_that_names_no_image_takes_the_photo_s_name():
    raw = read_raw(File("f", b"1 2 3 4"))
    assert boxes_on(raw, Photo("a.jpg", (9, 9), None)).image_names == ("a.jpg",)
    assert boxes_on(raw, Photo.of_size(9, 9)).image_names == ("",)
