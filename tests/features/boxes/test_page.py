import json

import pytest

from tests.datasets import coco


def test_im_info_a_batch_and_the_download(app):
    app.open("/boxes?image=100x50&boxes=[[-5,-5,120,70],[60,10,80,20]]")
    assert (app.metric("Inside"), app.metric("Clipped")) == ("1", "1")
    app.fill("height, width, scale", "50, 100, 2").shows("describes a 50×25 image")
    assert app.metric("Collapsed") == "1"
    app.click("Reset").click("Try a batch")
    assert "boxes.lod=0%2C1%2C2" in app.page.url
    rows = app.tab("Save boxes").download("Download clipped boxes").decode().splitlines()
    assert [row.split(",")[-4:] for row in rows[1:]] == [
        ["0.0", "0.0", "100.0", "50.0"],
        ["60.0", "10.0", "67.0", "20.0"],
    ]


@pytest.mark.slow
def test_a_file_of_many_images_is_a_batch(app, tmp_path):
    rows = "a.jpg,640,428,cup,0,0,700,99\n" + "b.jpg,482,640,dog,0,0,400,700\n" * 2
    (path := tmp_path / "set.csv").write_text(f"filename,width,height,class,xmin,ymin,xmax,ymax\n{rows}")
    app.open("/boxes").upload(path).shows("All 2 images of the file")
    app.fill("height, width, scale", "[[428. 640.   1.]  [640. 482.   1.]]").fill("LoD offsets", "[[0,1,3]]")
    assert app.metric("Clipped") == "3"
    saved = app.tab("Save boxes").download("Download clipped boxes").decode().splitlines()
    assert [row.split(",")[:3] for row in saved[1:3]] == [["a.jpg", "640", "428"], ["b.jpg", "482", "640"]]


@pytest.mark.slow
def test_the_download_of_one_images_file_keeps_its_other_fields(app, tmp_path):
    given = json.loads(coco("a.jpg"))
    given["annotations"][0] |= {"id": 77, "iscrowd": 1, "bbox": [-5, 2, 10, 4]}
    (path := tmp_path / "a.json").write_text(json.dumps(given))
    app.open("/boxes?image=40x20").upload(path).tab("Save boxes")
    app.page.get_by_text("COCO", exact=True).click()
    given["annotations"][0]["bbox"] = [0, 2, 5, 4]
    assert json.loads(app.settle().download("Download clipped boxes")) == given


@pytest.mark.slow
def test_what_a_format_leaves_out_stands_beside_the_download(app, tmp_path):
    given = json.loads(coco("a.jpg"))
    given["annotations"][0] |= {"iscrowd": 1, "segmentation": [[1, 1, 9, 1, 9, 9]]}
    (path := tmp_path / "a.json").write_text(json.dumps(given))
    app.open("/boxes?image=40x20").upload(path).tab("Save boxes")
    app.page.get_by_text("CSV", exact=True).click()
    app.settle().shows("Left out of the saved CSV: 1 polygon")


@pytest.mark.slow
def test_no_image_need_be_picked_where_the_whole_file_is_clipped(app, tmp_path):
    (path := tmp_path / "set.csv").write_text("filename,xmin,ymin,xmax,ymax\na.jpg,0,0,7,9\nb.jpg,0,0,4,7\n")
    question = app.open("/boxes").upload(path).shows("All 2 images").page.locator(".st-key-box-question")
    assert not question.count()
    app.page.get_by_text("All 2 images of the file").click()
    question.wait_for()


@pytest.mark.slow
def test_the_download_keeps_the_other_fields_after_a_drag(app, tmp_path):
    given = json.loads(coco("a.jpg"))
    given["annotations"][0] |= {"id": 77, "iscrowd": 1, "bbox": [4, 4, 12, 10]}
    (path := tmp_path / "a.json").write_text(json.dumps(given))
    app.open("/boxes?image=40x20").upload(path).drag((16, 14), (26, 18)).tab("Save boxes")
    [saved] = json.loads(app.download("Download clipped boxes"))["annotations"]
    assert (saved["id"], saved["iscrowd"], [round(n) for n in saved["bbox"]]) == (77, 1, [4, 4, 22, 14])


@pytest.mark.slow
def test_a_file_of_unknown_format_is_read_once_its_columns_are_named(app, tmp_path):
    (path := tmp_path / "mine.json").write_text('[{"area": [5, 5, 99, 9], "kind": "cup"}]')
    app.open("/boxes?image=40x20").upload(path).click("How it was read")
    assert app.fill("Columns", "xyxy=area,label=kind").metric("Clipped") == "1"
