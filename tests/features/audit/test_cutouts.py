import numpy as np
import pytest
from PIL import Image

import geomviz as gv
from geomviz.core.files import File

HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax\n"


@pytest.fixture
def folder(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (672, 1344, 3), dtype=np.uint8)
    Image.fromarray(noise).save(tmp_path / "a.png")
    rows = "a.png,1344,672,plate,600,300,640,310\na.png,1344,672,gone,10,10,90,90\n"
    (tmp_path / "boxes.csv").write_text(HEADER + rows)
    return tmp_path


def test_a_box_is_cut_from_the_image_and_from_the_pixels_of_the_model(folder):
    gone, plate = gv.audit(folder, model="clip").result.shown_boxes
    image = Image.open(folder / "a.png")
    canvas = image.resize((672, 336), Image.Resampling.BICUBIC).crop((168, 0, 504, 336))
    assert plate.model.box.tolist() == [132, 150, 152, 155]
    for cutout, whole in ((plate.source, image), (plate.model, canvas), (gone.source, image)):
        assert np.array_equal(cutout.pixels, whole.crop(cutout.part.tolist()))
    assert gone.model.pixels is None


def test_with_slices_the_pixels_are_those_of_the_slice_that_holds_the_box(folder):
    [plate] = gv.audit(folder, model="clip", slice=336, overlap=0, label="plate").result.shown_boxes
    assert plate.model.box.tolist() == [264, 300, 304, 310]
    in_slice = Image.open(folder / "a.png").crop((336, 0, 672, 336))
    assert np.array_equal(plate.model.pixels, in_slice.crop(plate.model.part.tolist()))


def test_without_pixels_the_sheet_draws_sizes_and_says_why(folder):
    (folder / "a.png").write_bytes((folder / "a.png").read_bytes()[:100])
    assert "damaged" in gv.audit(folder, model="clip", view="boxes").scene().notes[1]
    (folder / "a.png").unlink()
    report = gv.audit(folder / "boxes.csv", model="clip", view="boxes")
    assert "Without the image files" in report.scene().notes[1]
    assert "small: 40×10 → 20×5 px" in report.scene().texts()
    assert report.html().count(b"<img") == 3


def test_checks_take_turns_and_each_goes_from_its_worst_box_to_its_mildest():
    rows = "".join(f"a.jpg,336,336,x,0,0,50,{1 + n / 20}\n" for n in range(100))
    rows += "".join(f"b.jpg,999,336,x,0,{n},50,99\n" for n in range(50))
    shown = gv.audit(File("b.csv", (HEADER + rows).encode()), model="clip").result.shown_boxes
    assert [one.row >= 100 for one in shown] == [True] * 3 + [False] * 9
    assert (shown[3].row, shown[-1].row) == (0, 99)


def test_worst_cases_are_only_images_with_trouble():
    rows = "fine.jpg,336,336,x,0,0,50,50\n"
    result = gv.audit(File("b.csv", (HEADER + rows).encode()), model="clip").result
    assert "Worst cases" not in [table.title for table in result.tables()]
    result = gv.audit(
        File("b.csv", f"{HEADER}{rows}bad.jpg,336,336,x,0,0,2,2\n".encode()), model="clip"
    ).result
    assert result.tables()[0].columns()["Image"] == ["bad.jpg"]
