"""What is in view, and what stays open."""

import pytest
from playwright.sync_api import expect

from geomviz.ui import selectors


@pytest.mark.slow
def test_the_first_screen_has_an_answer_and_no_red(new_app):
    app = new_app(width=1280, height=800).open()
    expect(app.page.locator(".gv-answer")).to_be_in_viewport(ratio=1)
    expect(app.page.locator(".gv-finding.fault")).to_have_count(0)
    expect(app.page.get_by_text("pad kernel")).to_be_hidden()
    app.page.get_by_text("About this model").click()
    expect(app.page.get_by_text("pad kernel")).to_be_visible()


@pytest.mark.slow
def test_no_finding_is_cut_off(new_app):
    boxes = "[[-9,9,50,50],[900,9,950,50],[50,50,9,9],[300,100,301,101],[9,9,90,300]]"
    app = new_app(width=1280, height=800).open(f"/?model=clip&image=600x400&boxes={boxes}")
    findings = app.page.locator(".st-key-side .gv-findings").first
    assert findings.evaluate("e => getComputedStyle(e).maxHeight") == "none"
    assert findings.evaluate("e => e.scrollHeight <= e.clientHeight + 1")


@pytest.mark.slow
def test_more_settings_stays_open_when_its_count_changes(app):
    app.open("/audit").click("More settings").fill("Tolerance", "2").shows("1 changed")
    expect(app.page.locator(selectors.POPOVER)).to_be_visible()
    app.click("Reset all")
    expect(app.page.locator(selectors.POPOVER)).to_be_visible()
    expect(app.page.locator(".gv-changed")).to_have_count(0)


@pytest.mark.slow
def test_on_a_phone_a_lesson_and_a_page_start_at_their_top(new_app):
    app = new_app(width=400, height=800).open("/lessons")
    app.page.locator('[class*="st-key-lesson-tile-"] button').last.click()
    app.settle().click("Just show me")
    expect(app.page.locator(".gv-lesson-title")).to_be_in_viewport()
    app.click("Close").page.locator(selectors.MAIN).evaluate("e => e.scrollTo(0, 900)")
    app.page.locator(selectors.MENU_OPEN).click()
    app.go("Audit")
    expect(app.page.locator(selectors.MENU_LINK).first).not_to_be_in_viewport()
    expect(app.page.locator(".st-key-input-bar")).to_be_in_viewport(ratio=1)
    assert app.page.locator(".st-key-input-bar").bounding_box()["height"] < 110
    expect(app.page.get_by_role("button", name="Open a data set")).to_be_in_viewport()


@pytest.mark.slow
def test_a_phone_keeps_its_image_under_a_bare_address(new_app):
    app = new_app(width=390).open("/?image=640x480")
    for page in "compare", "boxes", "pyramid":
        app.open(f"/{page}").shows("640×480 px")
        assert app.page.locator(".viewer.narrow").count() == 1


@pytest.mark.slow
def test_a_caption_that_is_cut_off_unfolds_under_the_pointer(new_app):
    page = new_app(width=320).open("/audit?audit.view=boxes").page
    caption, stage = page.locator("figcaption span").first, page.locator(".stage").first
    caption.evaluate("e => (e.innerHTML = 'a long caption '.repeat(6) + '<i>end</i>')")
    shows_its_end = """e => {
        const { x, y, width, height } = e.lastChild.getBoundingClientRect();
        return e.getRootNode().elementFromPoint(x + width / 2, y + height / 2) === e.lastChild;
    }"""
    stage.hover()
    place = stage.bounding_box()
    assert not caption.evaluate(shows_its_end)
    caption.hover()
    assert caption.evaluate(shows_its_end)
    assert stage.bounding_box() == place
