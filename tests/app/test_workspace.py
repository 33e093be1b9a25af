"""Sequences that take a browser: undo by keys, reloads, restarts, uploads and the saved file."""

import json
from urllib.parse import urlsplit

import given
import pytest
from driver import SERVE, App, serving
from PIL import Image
from playwright.sync_api import expect

from geomviz.core.files import File
from geomviz.ui import selectors
from geomviz.workspace.saved import saved


@pytest.fixture
def on_disk(tmp_path):
    def write(*files):
        for file in files:
            (tmp_path / file.name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file.name).write_bytes(file.data)
        return [tmp_path / file.name for file in files]

    return write


def test_undo_and_redo_by_buttons_and_keys_but_not_while_typing(app, on_disk):
    app.open("/?model=yolo").upload(*on_disk(given.PHOTO, given.LABELS)).drag((40, 30), (50, 30))
    app.fill("imgsz", 320).press("Control+z")
    assert app.metric("Canvas") == "320×320"
    app.press("Control+Shift+Z")  # the field's own redo
    assert app.click("Undo imgsz = 320").metric("Canvas") == "640×640"
    expect(app.page.get_by_role("button", name="Undo editing boxes")).to_be_enabled()
    expect(app.page.locator(".gv-resumed")).to_be_hidden()
    app.press("Control+z").press("Control+z").shows("600×400 px · 5 boxes")
    app.press("Control+Shift+Z").shows("64×48 px · 2 boxes").press("Control+y")
    assert json.loads(app.download("JSON"))["boxes"][0]["xyxy"] == pytest.approx([26, 12, 58, 36], abs=0.5)


@pytest.mark.slow
def test_a_second_undo_before_the_first_is_drawn_is_no_edit(app):
    """The picture comes before the page, so the field still shows the value that was undone."""
    app.open("/?model=yolo").fill("imgsz", 320).fill("imgsz", 416).fill("imgsz", 512)
    app.page.locator(".viewer").evaluate(
        """(viewer) => new Promise((resolve) => {
            const undo = () => document.querySelector(".st-key-undo button").click();
            new MutationObserver((_, self) => resolve(self.disconnect(), undo()))
                .observe(viewer, { attributeFilter: ["data-updates"] });
            undo();
        })"""
    )
    assert app.settle().metric("Canvas") == "320×320"
    assert app.click("Redo").click("Redo").metric("Canvas") == "512×512"
    for key in "Control+z", "Control+z", "Control+z", "Control+y":
        app.page.keyboard.press(key)
    assert app.settle().metric("Canvas") == "320×320"
    assert app.click("Redo").click("Redo").metric("Canvas") == "512×512"


@pytest.mark.slow
def test_a_reload_keeps_all_and_a_link_or_a_duplicated_tab_takes_nothing_away(app, on_disk):
    app.open().upload(*on_disk(given.PHOTO, given.LABELS, given.NAMES)).tab("Code")
    app.reload().shows("mine.png · mine.txt · classes.txt").shows("/image-input/mine.png")
    assert not app.page.locator(".st-key-notices").count()
    address, key = app.page.url, app.page.evaluate("JSON.parse(sessionStorage.geomviz).key")
    assert key not in address
    app.click("Share")
    expect(app.page.locator(selectors.POPOVER)).to_contain_text("leaves out your photo")
    first = app.press("Escape").page

    app.page = app.context.new_page()
    app.open(address).shows("its size stands in for it").page.close()
    with first.expect_popup() as opened:  # which copies sessionStorage, as Duplicate does
        first.evaluate("open(location.href)")
    app.page = opened.value
    app.ready().shows("mine.png").click("Undo opening mine.png").shows("600×400")

    app.page = first
    app.open(f"{address}&model=yolo").shows("mine.png · mine.txt")
    assert app.metric("Canvas") == "640×640"
    assert app.click("Undo opening this address").metric("Tokens") == "757"


def test_opening_a_saved_workspace_is_one_step_of_that_name(app, on_disk):
    demo = File("demo.geomviz", saved(given.drop(None, given.PHOTO, given.LABELS)))
    app.open().upload(*on_disk(demo)).shows("mine.png · mine.txt")
    app.click("Undo opening demo.geomviz").shows("600×400 px · 5 boxes")


@pytest.mark.slow
def test_a_table_that_was_scrolled_under_the_pointer_takes_a_click(app):
    cells = app.open("/audit").page.locator(f".st-key-audit-worst {selectors.TABLE_CELLS}")
    place = cells.bounding_box()
    app.page.mouse.move(place["x"] + 40, 850)
    app.page.locator(selectors.MAIN).evaluate("(main, by) => main.scrollBy(0, by)", place["y"] + 52 - 850)
    app.settle().page.mouse.down()
    app.page.mouse.up()
    expect(app.page).to_have_title("Crops · geomviz", timeout=30_000)


@pytest.mark.slow
def test_refused_text_outlasts_its_popover(app):
    app.open().click("Config").fill("Hugging Face model id", "not an id").shows("is not a Hub id")
    app.press("Escape").click("Config")
    expect(app.page.get_by_role("textbox", name="Hugging Face model id")).to_have_value("not an id")


@pytest.mark.slow
def test_a_saved_workspace_is_served_and_a_restart_is_not_hidden(browser, url, on_disk, tmp_path):
    app = App(browser, url).open("/pyramid?pyramid.levels=3").upload(*on_disk(given.PHOTO, given.LABELS))
    (tmp_path / "demo.geomviz").write_bytes(app.click("Share").download("Save workspace"))
    with serving((*SERVE[:-1], tmp_path / "demo.geomviz", "--model", "clip", "--port")) as (other, _):
        assert app.open(other).shows("mine.png · mine.txt").metric("Last level") == "16×12"
        app.go("Crops").choose("Model", "clip (1) · served").go("Pyramid")
        app.upload(*on_disk(given.photo("second.png", (80, 40))))
    expect(app.page.locator(selectors.PAGE)).to_have_css("pointer-events", "none")
    with serving(port=urlsplit(other).port):
        app.shows("no longer has this tab's files").settle().shows("a typed size")
        assert app.fill("Levels", 2).metric("Last level") == "40×20"
        app.context.close()


@pytest.mark.slow
def test_a_folder_arrives_whole_and_one_too_large_as_headers(app, on_disk, tmp_path):
    on_disk(*given.yolo_folder("set", "kettle", images=1100))
    app.open("/?model=clip").upload(tmp_path / "set").shows("Worst cases")
    assert (app.metric("Images"), app.metric("Boxes")) == ("1,100", "1,100")

    exif = Image.Exif()
    exif[0x0112] = 6
    on_disk(*(given.text(f"large/{name}.txt", "0 0.1 0.5 0.1 0.5") for name in "ab"))
    Image.new("RGB", (300, 900)).save(tmp_path / "large/a.jpg", exif=exif)
    Image.new("RGB", (50, 50)).save(tmp_path / "large/b.png")
    for name in ("a.jpg", "b.png"):
        with (tmp_path / "large" / name).open("ab") as stream:
            stream.truncate(300 * 2**20)  # sparse
    app.upload(tmp_path / "large").shows("in place of set")
    assert (app.metric("Images"), app.metric("Boxes")) == ("2", "2")
    app.pick_first_row("audit-worst")
    app.shows("900×300 px · 1 box").shows("headers were uploaded").settle().click("Undo opening large/a.jpg")
    assert (app.shows("Worst cases").metric("Images"), urlsplit(app.page.url).path) == ("2", "/audit")

    with (tmp_path / "large.zip").open("wb") as stream:
        stream.truncate(600 * 2**20)
    app.page.locator("#gv-files").set_input_files(tmp_path / "large.zip")
    expect(app.page.locator(".gv-status")).to_contain_text("Give a data set as a folder")
    assert app.page.request.post(f"{app.url}/geomviz-files", data=b"{}\n").status == 403
