import pytest
from playwright.sync_api import expect


def test_a_drawn_truth_picks_the_reading_and_a_click_adopts_it(app):
    app.open("/diagnose").shows("y1, x1, y2, x2 (y first) normalised to 0–1000")
    app.fill("Numbers as you got them", "[[0.25, 0.5, 0.2, 0.5]]").shows("plausibility alone")
    app.drag((92, 102), (208, 297)).shows("centre x, centre y, width, height normalised to 0–1")
    app.tab("Fix").shows("xy = xy / full * size")
    app.pick(300, 200, panel=3).shows("Use reading 2")
    app.pick(300, 200, panel=2).click("Use reading 1")
    assert "90%2C100%2C210%2C300" in app.page.url
    app.tab("Fix").shows("xy = xy / full * size")


@pytest.mark.slow
def test_truth_first_then_a_long_paste_and_the_fix_outlasts_its_use(app):
    app.open("/diagnose?image=600x400").drag((90, 100), (210, 300)).shows("0 boxes").shows(
        "no boxes to diagnose"
    )
    app.fill("Numbers as you got them", str([[0.25, 0.5, 0.2, 0.5]] * 250))
    app.shows("centre x, centre y, width, height normalised to 0–1").click("Use reading 1").shows("250 boxes")
    app.tab("Fix").reload().shows("xy = xy / full * size")


@pytest.mark.slow
def test_the_examples_cause_outlasts_its_use(app):
    app.open("/diagnose").click("Use reading 1").shows("read as y1, x1, y2, x2 (y first) normalised")
    app.shows("3 boxes").shows("The numbers are yxyx")
    expect(app.page.locator("textarea")).to_have_value(
        "[[40, 287, 772, 685], [165, 540, 820, 710], [180, 125, 975, 802]]"
    )


@pytest.mark.slow
def test_a_file_of_ground_truth_is_asked_about_and_outlasts_a_reload(app, tmp_path):
    (path := tmp_path / "right.json").write_text(
        '[{"bbox": [200, 100, 250, 180]}, {"bbox": [90, 60, 120, 150]}]'
    )
    app.open("/diagnose").fill("Numbers as you got them", "[[60, 40, 140, 140], [133.3, 66.7, 300, 186.7]]")
    app.upload(path, button="Open a file of ground truth").shows("Choose beside the picture")
    app.choose("The ground truth's form", "xywh").shows("to be scaled by 1.5").shows("2 of the 2 compared")
    app.reload().shows("2 of the 2 compared").click("Remove").shows("plausibility alone")


@pytest.mark.slow
def test_a_link_cannot_name_a_file_as_the_truth(app):
    app.open("/diagnose?diagnose_boxes.truth=README.md").shows("truth is 'README.md'")
