"""The app as a whole: inputs that follow the user, the viewer, links and generated code."""

import io
import json
import shlex
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image
from sweeps import sampled

from geomviz.cli.main import run
from geomviz.pixels import examples
from geomviz.ui import selectors

LABEL = '<img src=x> **$a$** "b" 猫'


@pytest.fixture
def files(tmp_path):
    """A 640x480 photo that is stored on its side, and two boxes."""
    exif = Image.Exif()
    exif[0x0112] = 6
    upright = examples.photo("rocket").image().resize((640, 480))
    upright.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "phone.jpg", exif=exif)
    boxes = [{"xyxy": [100, 100, 200, 180], "label": LABEL}, {"xyxy": [600, 400, 700, 500], "label": "edge"}]
    (tmp_path / "boxes.json").write_text(json.dumps(boxes))
    return tmp_path / "phone.jpg", tmp_path / "boxes.json"


def numbers(app):
    return json.loads(app.download("JSON"))


def corners(app):
    return [box["xyxy"] for box in numbers(app)["boxes"]]


def test_a_photo_and_its_boxes_through_all_five_pages(app, files):
    app.open().upload(files[0]).upload(files[1])
    app.shows("640×480 px, after EXIF orientation 6 · 2 boxes")
    assert (app.metric("Tokens"), app.metric("Padding")) == ("757", "25%")
    assert LABEL.startswith(app.page.locator(".viewer text", has_text="img").first.text_content().rstrip("…"))

    app.drag((150, 140), (310, 150)).shows(f"1 box is cut by a tile seam ({LABEL})")
    assert corners(app)[0] == pytest.approx([260, 110, 360, 190], abs=2)
    assert Image.open(io.BytesIO(app.download("PNG"))).width > 2000
    assert b"<svg" in app.download("SVG")
    assert app.download("PDF").startswith(b"%PDF")

    levels = numbers(app.go("Pyramid").click("ACL image", role="radio"))["levels"]
    assert [(level["width"], level["height"]) for level in levels[:3]] == [(640, 480), (320, 240), (160, 120)]
    assert numbers(app.go("Boxes"))["boxes"][1]["clipped"] == [600, 400, 639, 479]
    # 80 steps of 8, each reading 16 from one to the left: the last ends 7 past the row.
    assert app.go("Window").metric("Input padding") == "1, 7, 1, 1"
    app.go("Layout").shows("NHWC")
    assert corners(app.go("Crops"))[0] == pytest.approx([260, 110, 360, 190], abs=2)


def test_drawing_resizing_and_deleting_by_mouse_and_keyboard(app):
    app.open("/?image=200x100&model=yolo&boxes=[]").drag((20, 20), (80, 60))
    assert corners(app) == [[20, 20, 80, 60]]
    app.drag((80, 60), (120, 90))
    assert corners(app) == [[20, 20, 120, 90]]
    stage = app.page.locator(".stage").first
    for key in ("n", "ArrowRight", "Shift+ArrowUp"):
        stage.press(key)
        app.settle()
    assert corners(app) == [[21, 20, 121, 89]]
    stage.press("Delete")
    assert corners(app.settle()) == []
    stage.press("b")
    assert corners(app.settle()) == [[80, 40, 120, 60]]


@pytest.mark.slow
def test_back_leaves_the_page_and_keeps_the_settings(app):
    app.open("/?image=640x480").fill("num_crops", 9).go("Pyramid").fill("Levels", 3).fill("Levels", 4)
    app.page.go_back()
    assert app.shows("Tile grid").settle().metric("Tokens") == "1,489"
    app.page.go_forward()
    assert len(numbers(app.shows("Levels").settle())["levels"]) == 4


@pytest.mark.slow
def test_a_refused_photo_leaves_the_uploaded_one(app, files, tmp_path):
    (tmp_path / "notes.jpg").write_text("not a photo")
    app.open().upload(files[0])
    app.upload(tmp_path / "notes.jpg").shows("notes.jpg").shows("phone.jpg")
    assert app.metric("Tokens") == "757"


@pytest.mark.slow
def test_a_narrow_screen_downloads_the_same_figure(new_app):
    wide, narrow = (
        new_app(width=width).open("/pyramid?pyramid.mode=image").download("PNG") for width in (1440, 400)
    )
    assert wide == narrow


@pytest.mark.slow
def test_zooming_in_reads_out_and_shows_true_pixels(app, tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (1000, 2000, 3), dtype=np.uint8)
    Image.fromarray(noise).save(tmp_path / "noise.png")
    app.open("/?model=yolo").upload(tmp_path / "noise.png")
    for _ in range(5):
        app.page.mouse.move(*app.at(1500.5, 700.5))
        app.page.mouse.wheel(0, -350)
    x, y = app.at(1500.5, 700.5)
    app.page.mouse.move(x, y)
    # Scaled by 0.32, under 160 rows of padding.
    assert app.page.locator(".readout").text_content() == "source x 1500, y 700  ·  model x 480, y 384"
    for _ in range(40):
        app.page.wait_for_timeout(250)
        shown = Image.open(io.BytesIO(app.page.screenshot(clip={"x": x, "y": y, "width": 2, "height": 2})))
        if shown.convert("RGB").getpixel((0, 0)) == tuple(noise[700, 1500]):
            return
    pytest.fail("the true pixel never showed")


def test_bad_input_gets_a_message_and_changes_nothing(app, tmp_path):
    (tmp_path / "notes.jpg").write_text("not a photo")
    before = numbers(app.open("/?image=example:cat&model.num_crops=9"))
    app.upload(tmp_path / "notes.jpg").shows("notes.jpg")
    app.fill("Size, as width x height", "/etc/hostname").shows("neither a size nor an example")
    assert numbers(app) == before
    app.open("/?image=0x0&boxes=[1&model.num_crops=1e99&modle=clip&crops.view=x&modell.size=5")
    for message in (
        "at least 1",
        "link's boxes",
        "num_crops is",
        "Did you mean 'model'",
        "view is 'x'",
        "modell.size",
    ):
        app.shows(message)
    assert app.metric("Tokens") == "757"


@pytest.mark.slow
def test_settings_survive_a_change_of_page_and_a_reload(app, new_app, files):
    app.open().upload(files[0]).upload(files[1])
    app.choose("Model", "phi-3.5-vision").fill("num_crops", 16).go("Pyramid").fill("Levels", 3)
    other = new_app().open(app.page.url).shows("its size stands in for it")
    assert len(numbers(other)["levels"]) == 3
    assert other.go("Crops").metric("Tokens") == "1,921"
    assert [box["label"] for box in numbers(other)["boxes"]] == [LABEL, "edge"]


BOXES = quote(json.dumps([[10, 20, 900, 80.5, "it's $x"]]))
VIEWS = [
    f"/?image=801x333&boxes={BOXES}&model=clip&model.size=400&crops.to_model=5,6",
    "/pyramid?image=example:cat&pyramid.scale=orb",
    f"/boxes?image=801x333&boxes={BOXES}",
    "/window?image=64x20&window.mode=convolution&window.stride=3",
    "/layout?layout.show=memory",
    "/compare?image=500x300&model_a=yolo&model_a.auto=true&model_b=yolo",
    "/audit?model=yolo&audit-read.order=xy",
    "/diagnose",
    "/diagnose?diagnose.symptom=tokens&image=480x640",
]


@pytest.mark.parametrize("view", sampled(VIEWS, len(VIEWS)))
def test_link_command_python_and_test_all_give_the_pages_numbers(view, app, capsys):
    shown = numbers(app.open(view))
    assert not app.page.locator(".st-key-notices .fault").count()
    assert numbers(app.open(app.page.url)) == shown
    command, python, test = (
        app.tab("Code").page.locator(selectors.CODE).locator("code").all_text_contents()[-3:]
    )

    assert run([*shlex.split(command)[1:], "--json"]) == 0
    names = {}
    printed = json.loads(capsys.readouterr().out)
    exec(python, names)
    for answer in (printed, names["report"].to_dict()):
        assert answer | {"findings": None} == shown | {"findings": None}
    exec(test, names)
    [case] = (value for name, value in names.items() if name.startswith("test_"))
    case()
    assert names["EXPECTED"]


@pytest.mark.slow
def test_the_command_reads_files_with_awkward_names_and_many_boxes(app, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    photo = tmp_path / "-it's $(a) *b* 猫.png"
    Image.new("RGB", (640, 480)).save(photo)
    labels = (LABEL, "=1+1", "")
    boxes = [{"xyxy": [n, 2.5, n + 30, 40], "label": labels[n % 3]} for n in range(300)]
    (tmp_path / "many.json").write_text(json.dumps(boxes))
    app.open().upload(photo).upload(tmp_path / "many.json").shows(photo.name)
    app.unpack_code_files(tmp_path)
    command = app.page.locator(selectors.CODE).locator("code").all_text_contents()[-3]
    assert run([*shlex.split(command)[1:], "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["boxes"] == numbers(app)["boxes"]


@pytest.mark.slow
def test_motion_plays_in_the_browser(app):
    app.open("/?crops.view=motion")
    slider = app.page.get_by_role("slider", name="Frame")
    slider.fill("0")
    first, updates = (
        app.page.locator(".sheet").screenshot(),
        app.page.locator(".viewer").get_attribute("data-updates"),
    )
    app.page.get_by_role("button", name="Play").click()
    app.page.wait_for_function("slider => slider.valueAsNumber > 25", arg=slider.element_handle())
    app.page.get_by_role("button", name="Pause").click()
    assert app.page.locator(".sheet").screenshot() != first
    assert app.page.locator(".viewer").get_attribute("data-updates") == updates
