"""A picture is drawn, or says why not, in whatever order the page, the scenes and the pixels arrive."""

import zipfile

import pytest
from playwright.sync_api import expect

from geomviz.ui import selectors
from tests.ui.slow_line import Line, until

pytestmark = pytest.mark.slow
PIXELS = "**/geomviz-pixels/*"
ATTEMPTS = 3


def is_drawn(app):
    middle = "c => c.getContext('2d').getImageData(c.width / 2, c.height / 2, 1, 1).data[3]"
    return app.page.locator(".stage canvas").first.evaluate(middle) == 255


def notice(app):
    return app.page.locator(".stage").first.evaluate("stage => getComputedStyle(stage, '::after').content")


def test_pixels_that_fail_to_arrive_are_asked_for_again(app):
    app.page.route(PIXELS, lambda route: route.abort(), times=1)
    assert is_drawn(app.open("/boxes"))


def test_a_picture_that_never_arrives_says_so_until_it_does(app):
    app.page.route(PIXELS, lambda route: route.abort())
    assert "could not be loaded" in notice(app.open("/boxes"))
    app.page.unroute_all()
    assert is_drawn(app.click("Zoom in"))
    assert notice(app) == "none"


def test_a_picture_that_was_hidden_for_a_moment_comes_to_rest(new_app, tmp_path):
    """A refusal takes the viewer's place, and Streamlit hides the viewer until its new place is known."""
    with zipfile.ZipFile(tmp_path / "few.zip", "w") as outputs:
        outputs.writestr("other.bin", bytes(128 * 128 * 12))
    app = new_app()
    line, page = Line(app), app.page
    app.open("/check?reference.imgsz=128&check.limit=3").page.get_by_text("A port on a phone").click()
    with page.expect_file_chooser() as chooser:
        app.settle().page.get_by_role("button", name="Open a zip").click()
    line.hold()
    chooser.value.set_files(tmp_path / "few.zip")
    expect(page.locator(".cell")).to_have_count(1, timeout=30_000)
    expect(page.locator(".cell")).to_have_attribute("aria-busy", "false", timeout=30_000)

    def is_viewer(message):
        return message.delta.new_element.bidi_component.component_name == "geomviz_viewer"

    until(app, lambda: line.place_of(is_viewer))
    line.send(line.place_of(is_viewer))
    page.locator(".viewer").wait_for(state="hidden")
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    line.release()
    page.locator(".viewer").wait_for()
    expect(page.locator(".cell")).to_have_attribute("aria-busy", "false", timeout=30_000)
    assert is_drawn(app.settle())


def test_pixels_that_were_refused_under_another_scene_are_asked_for_again(app):
    """The server has only the latest scene's pixels, and the user goes back to an earlier one."""
    app.open("/boxes?image=400x300")
    asked, size = [], app.page.locator(".st-key-size input")

    def show(width):
        size.fill(f"{width}x300"), size.press("Enter")
        app.shows(f"{width}×300 px").page.locator(selectors.NOT_AT_REST).wait_for(state="detached")
        app.page.locator("figcaption", has_text=f"x up to {width - 1}").first.wait_for()

    app.page.route(PIXELS, lambda route: asked.append(route), times=1)
    show(500)
    until(app, lambda: asked)
    app.page.route(asked[0].request.url, lambda route: asked.append(route), times=ATTEMPTS - 1)
    show(400)
    for attempt in range(ATTEMPTS):
        until(app, lambda attempt=attempt: len(asked) > attempt)
        refusal = asked[attempt].fetch()
        assert refusal.status == 204
        if attempt == ATTEMPTS - 1:
            show(500)
        asked[attempt].fulfill(response=refusal)
    assert is_drawn(app.settle())
