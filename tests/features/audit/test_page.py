import pytest
from PIL import Image


def test_an_uploaded_folder_is_audited_and_its_worst_case_opens_on_crops(app, tmp_path):
    for name, size, line in (("a", (64, 64), "0 0.5 0.5 0.5 0.5"), ("b", (900, 300), "0 0.1 0.5 0.1 0.5")):
        Image.new("RGB", size).save(tmp_path / f"{name}.png")
        (tmp_path / f"{name}.txt").write_text(line)
    (tmp_path / "classes.txt").write_text("kettle\n")
    app.open("/audit?model=clip")
    assert app.metric("Images") == "5"
    app.upload(tmp_path).shows("cropped away, and never seen by the model: kettle")
    assert (app.metric("Images"), app.metric("Boxes")) == ("2", "2")
    assert b"kettle" in app.tab("Export").download("HTML report")
    app.tab("Worst cases").pick_first_row("audit-worst")
    app.shows("900×300 px · 1 box").shows("b.png")
    assert "/audit" not in app.page.url


@pytest.mark.slow
def test_a_file_of_many_images_in_the_input_bar_is_audited(app, tmp_path):
    rows = "".join(f"{name}.jpg,99,99,cup,10,10,40,40\n" for name in "abc")
    (path := tmp_path / "set.csv").write_text(f"filename,width,height,class,xmin,ymin,xmax,ymax\n{rows}")
    app.open("/audit").upload(path).shows("No box fails a check")
    assert app.metric("Images") == "3"


@pytest.mark.slow
def test_a_click_adopts_a_budget_which_can_be_undone(app):
    app.open("/audit?model=yolo").tab("Budgets").fill("Target", "0%").shows("is input size 800")
    app.pick_first_row("audit-budgets")
    assert "model.imgsz=320" in app.page.url
    assert "imgsz" not in app.click("Undo").page.url


@pytest.mark.slow
def test_the_side_panel_ends_inside_the_window_and_a_cutout_opens_on_crops(app):
    app.page.set_viewport_size({"width": 1280, "height": 800})
    app.open("/audit?model=clip").click("Worst boxes", "radio")
    app.click("Budgets", "radio").click("Undo").shows("A click opens the image on Crops")
    side = app.page.locator(".st-key-side").bounding_box()
    assert side["y"] + side["height"] <= 800
    assert "/audit" not in app.pick(50, 50).page.url
