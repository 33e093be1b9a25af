from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect
from sweeps import sampled

from geomviz.lessons.course import LESSONS
from geomviz.ui import selectors

SAMPLES = Path(__file__).parents[2] / "assets" / "samples"

# What the page itself, apart from the card, shows in each lesson's view and in its follow-up.
ON_PAGE = {
    "centre-crop": ("66.8% of the image is kept", "1.5 times too tall"),
    "letterbox": ("53 above", "107 below"),
    "export": ("640×448", "32 px"),
    "portrait": ("Tile grid 2×1", "Tokens 757"),
    "one-more-pixel": ("Tokens 1,280", "Tokens 256"),
    "pixel-budget": ("Canvas 1316×728", "Tokens 10,549"),
    "data-set": ("6 boxes are cropped away", "27.6%"),
    "clipping": ("= 599", "= 299"),
    "odd-size": ("153, 77, 154", "from 160×160"),
    "small-object": ("vanishes at level 4", "ORB scale"),
    "feature-levels": ("No cell takes box 5", "take all 5 boxes"),
    "aliasing": ("Last level 80×54", "Last level 80×54"),
    "vector-padding": ("Input padding 1, 11, 1, 1", "Input padding 1, 7, 1, 1"),
    "shrinking-window": ("Never computed 200", "Never computed 40"),
    "same-padding": ("Padding 2, 3, 3, 2", "Padding 3, 3, 3, 3"),
    "channel-order": ("135,300 elements", "NHWC index 19"),
    "row-stride": ("slip 1 px each", "slip 2.33 px each"),
    "sideways-labels": ("EXIF orientation 6", "EXIF orientation 8"),
    "slices": ("so the step is 400", "so the step is 320"),
    "point-units": ("1136.6, 509.8", "906.2, 639.4"),
    "token-mismatch": ("34 rows", "Expected 1,933"),
    "crossed-means": ("Channels BGR", "NHWC order"),
    "right-on-every-photo": ("is not enlarged", "Check passed"),
}


def card(app):
    return app.page.locator(".st-key-lesson-card")


def page_shows(app, text):
    outside_card = app.page.locator(f".gv-answer, .gv-metrics, .gv-findings, .gv-steps, {selectors.TABLE}")
    expect(outside_card.filter(has_text=text).first).to_be_attached(timeout=30_000)
    assert not app.page.locator(".st-key-notices .gv-finding, .st-key-refusal").count()


@pytest.mark.parametrize("lesson", sampled(LESSONS, len(LESSONS)), ids=lambda lesson: lesson.slug)
def test_its_link_opens_the_page_on_its_key_number(app, lesson):
    key, follow_up = ON_PAGE[lesson.slug]
    app.open(f"{lesson.url}&utm_source=mail")
    page_shows(app, key)
    expect(card(app)).to_contain_text(f"Answer: {lesson.script.answer}")
    picture = app.page.locator(".viewer .sheet").bounding_box()
    assert picture["y"] + picture["height"] <= 900

    app.press("t")
    page_shows(app, follow_up)
    expect(card(app)).to_contain_text(lesson.script.outcome)


@pytest.mark.slow
def test_a_class_runs_from_the_keyboard(app):
    app.open("/lessons")
    app.page.wait_for_function("document.querySelector('.gv-cover img')?.naturalWidth > 0")
    app.page.get_by_role("button", name="The portrait that MLC").focus()
    app.press("Enter")
    expect(app.page.get_by_role("dialog")).to_contain_text("which grid does MLC LLM choose?")
    app.press("f").shows("✗ You said: 2×2. Answer: 2×1")
    assert app.metric("Tile grid") == "2×1"

    app.press("n")
    expect(app.page.get_by_role("dialog")).to_contain_text("How many on 634×634?")
    app.press("f").shows("✓ Right: 1,280")
    assert app.press("t").metric("Tokens") == "256"

    app.open(app.page.url).shows("One tile, no overview")
    assert app.press("t").metric("Tokens") == "1,280"
    expect(card(app.press("x"))).to_have_count(0)
    assert "lesson" not in app.page.url


@pytest.mark.slow
def test_the_next_lesson_is_of_the_same_class(app):
    app.open("/lessons").click("Undoing a letterbox")
    for number, (key, answer) in enumerate([("a", "53"), ("f", "11"), ("f", "200"), ("s", "2 and 3")], 1):
        expect(app.page.get_by_role("dialog")).to_contain_text(answer)
        app.press(key).shows(f"Padding, {number} of 4").shows(f"✓ Right: {answer}")
        app.press("n")
    app.shows("Each row is a class")
    expect(card(app)).to_have_count(0)


@pytest.mark.slow
def test_the_users_photo_boxes_and_settings_come_back(app, tmp_path):
    Image.new("RGB", (700, 500), "teal").save(tmp_path / "first.png")
    Image.new("RGB", (800, 500), "navy").save(tmp_path / "second.png")
    app.open("/?model=detr").upload(tmp_path / "first.png")
    app.upload(SAMPLES / "coffee.txt").shows("700×500 px · 3 boxes")

    app.go("Lessons").click("One more pixel").click("Just show me").shows("634×634 px")
    app.click("Next lesson").click("1,316").click("Close").shows("700×500 px · 3 boxes").shows("first.png")
    assert app.metric("Canvas") == "1120×800"

    app.go("Lessons").click("One more pixel").click("Just show me")
    app.upload(tmp_path / "second.png").go("Lessons").shows("800×500 px · 3 boxes")
    expect(card(app)).to_have_count(0)


def test_links_to_a_question_and_to_no_lesson(app):
    app.open("/lessons?lesson=odd-size").click("154").shows("✓ Right: 154")
    app.open("/pyramid?pyramid.mode=image&lesson=<b>odd").shows("Unknown lesson '<b>odd'")
    assert app.metric("Levels") == "5"
    assert "lesson" not in app.page.url


@pytest.mark.slow
def test_a_reload_keeps_the_question_and_back_finds_the_last_lesson(app):
    app.open("/?model=detr").go("Lessons").click("Undoing a letterbox").reload()
    expect(app.page.get_by_role("dialog")).to_contain_text("53")
    app.press("a").press("n").reload().shows("✓ Right: 53").press("f").shows("Padding, 2 of 4")
    app.page.go_back()
    page_shows(app.shows("Padding, 1 of 4").settle(), "53 above")
    assert "model=detr" in app.press("x").page.url
