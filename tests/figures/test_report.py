import pickle
import warnings

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from PIL import Image

import geomviz as gv
from geomviz.cli.main import run
from geomviz.figures import fonts

SCRIPTS = {"Korean": "고양이", "Devanagari": "बिल्ली", "Thai": "แมว"}


def test_the_line_states_inputs_and_settings_but_no_folder(tmp_path):
    Image.new("RGB", (8, 8)).save(photo := tmp_path / "a.png")
    report = gv.crops(str(photo), "yolo", settings={"imgsz": 320}, tensor=tmp_path / "out.npy")
    assert report.settings_line() == "image=a.png · model=yolo · settings=imgsz=320 · view=canvas"
    assert pickle.loads(pickle.dumps(report)).settings_line() == report.settings_line()
    assert report.settings_line() in report.render("svg").decode()
    assert "model=yolo (imgsz=320)" in gv.crops("8x8", gv.load_recipe("yolo", imgsz=320)).settings_line()


def test_the_line_has_defaults_and_nothing_that_does_not_apply():
    convolution = gv.window("20x10", kernel=3).settings_line()
    assert "kernel=3 · stride=2" in convolution and "preset" not in convolution
    assert gv.compare("yolo", "clip", "8x8").settings_line() == "model_a=yolo · model_b=clip · image=8x8"


@pytest.mark.parametrize(
    ("theme", "alpha", "is_dark"), [("light", 255, False), ("dark", 255, True), ("transparent", 0, False)]
)
def test_themes_through_the_command(tmp_path, theme, alpha, is_dark):
    assert run(["layout", "1,1,2,2", "-o", str(tmp_path / "a.png"), "--theme", theme]) == 0
    pixels = np.asarray(Image.open(tmp_path / "a.png").convert("LA")).astype(int)
    assert (pixels[0, 0, 1], pixels[0, 0, 0] < 50) == (alpha, is_dark)
    title = pixels[40:72]
    assert np.abs(title[title[..., 1] == 255][:, 0] - pixels[0, 0, 0]).max() > 120


def test_a_still_shows_the_frame_asked_for(tmp_path):
    report = gv.window("20x10", kernel=3)
    captions = report.scene().motion.captions
    assert run(["window", "20x10", "--kernel", "3", "--frame", "2", "-o", str(tmp_path / "a.svg")]) == 0
    assert captions[1] in (tmp_path / "a.svg").read_text("utf-8")
    assert captions[1] not in report.render("svg").decode()
    with pytest.raises(gv.InputError, match=f"from 1 to {len(captions)}"):
        report.render("png", frame=len(captions) + 1)


@pytest.mark.parametrize(
    ("kind", "options", "cause"),
    [
        ("png", {"theme": "blue"}, "one of light"),
        ("gif", {"theme": "transparent"}, "light or dark"),
        ("gif", {"frame": 1}, "every frame"),
    ],
)
def test_refusals(kind, options, cause):
    with pytest.raises(gv.InputError, match=cause):
        gv.window("20x10", kernel=3).render(kind, **options)


@pytest.fixture
def installed(monkeypatch):
    """The font files of a machine on which matplotlib knows only its own."""
    files, caches = [], (fonts.family_with, fonts._families, fonts.font_file)
    own = [font for font in fonts.fontManager.ttflist if font.name == fonts.FAMILY]
    monkeypatch.setattr(fonts.fontManager, "ttflist", own)
    monkeypatch.setattr(fonts, "findSystemFonts", lambda: files)
    for cached in caches:
        cached.cache_clear()
    yield files
    for cached in caches:
        cached.cache_clear()


def labelled(label):
    return gv.pyramid("64x64", boxes=gv.Boxes.of([[8, 8, 40, 40]], [label]), levels=1)


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_missing_font_is_said(installed, script, tmp_path, capsys):
    with pytest.warns(UserWarning, match=f"No installed font has {script} characters"):
        assert "No installed font" in labelled(SCRIPTS[script]).render("svg").decode()
    boxes = f'[{{"xyxy": [8, 8, 40, 40], "label": "{SCRIPTS[script]}"}}]'
    assert run(["pyramid", "64x64", "--levels", "1", "--boxes", boxes, "-o", str(tmp_path / "a.pdf")]) == 0
    assert capsys.readouterr().err.count(f"geomviz: No installed font has {script}") == 1


def test_a_font_of_any_weight_is_found_though_matplotlib_has_not_listed_it(installed, tmp_path):
    text, pen, builder = "".join(SCRIPTS.values()), TTGlyphPen(None), FontBuilder(1000)
    pen.moveTo((0, 0)), pen.lineTo((0, 700)), pen.lineTo((500, 0)), pen.closePath()
    builder.setupGlyphOrder([".notdef", "wedge"])
    builder.setupCharacterMap(dict.fromkeys(map(ord, text), "wedge"))
    builder.setupGlyf(dict.fromkeys([".notdef", "wedge"], pen.glyph()))
    builder.setupHorizontalMetrics(dict.fromkeys([".notdef", "wedge"], (600, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Wedge", "styleName": "Medium", "psName": "Wedge"})
    builder.setupOS2(usWeightClass=500)
    builder.setupPost()
    builder.save(tmp_path / "wedge.ttf")
    installed.append(str(tmp_path / "wedge.ttf"))
    with warnings.catch_warnings(action="error"):
        assert 'id="Wedge-' in labelled(text).render("svg").decode()
