"""Only what the user did is an edit, however far the page is behind."""

from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from tests.ui.slow_line import Line, until

pytestmark = pytest.mark.slow


def query(app):
    return dict(parse_qsl(urlsplit(app.page.url).query))


def test_an_edit_before_the_last_is_drawn_leaves_other_widgets_alone(new_app):
    app = new_app()
    line = Line(app)
    field = app.open("/boxes?image=400x300").page.locator(".st-key-size input")
    for size in ("500x300", "600x200"):
        ended = len(line.held or ())
        line.held = line.held or []
        field.fill(size)
        field.press("Enter")
        until(app, lambda ended=ended: line.place_of(lambda one: one.HasField("script_finished"), ended))
    line.release()
    assert query(app.settle()) == {"image": "600x200"}
    assert app.page.get_by_role("textbox", name="im_info").input_value().replace(" ", "") == "200,600,1"


@pytest.mark.parametrize(
    ("page", "edit"),
    [
        ("/boxes", lambda app: app.fill("im_info", "100,200,1")),
        ("/crops", lambda app: app.choose("Model", "clip")),
        ("/crops", lambda app: app.page.get_by_text("Slices", exact=True).click()),
        ("/audit", lambda app: app.page.get_by_label("Increment").first.dispatch_event("click")),
        ("/diagnose", lambda app: app.click("Tensor", "radio")),
    ],
    ids=["text", "choice", "toggle", "number", "switch"],
)
def test_a_value_that_was_undone_can_be_entered_again(app, page, edit):
    before = query(app.open(page))
    edit(app)
    edited = query(app.settle())
    assert query(app.click("Undo")) == before != edited
    edit(app)
    assert query(app.settle()) == edited


def test_a_value_that_is_replaced_while_its_list_is_open_can_be_chosen_again(app):
    """The click that opens the list also enters the size, which takes the example's place."""
    example = app.open("/crops").page.get_by_role("combobox", name="Example photo")
    first = example.input_value()
    app.page.locator(".st-key-size input").fill("500x300")
    example.click()
    assert query(app.settle()) == {"image": "500x300"}
    assert query(app.click(first, "option")) == {}
    assert example.input_value() == first


def test_tabs_can_be_told_by_their_key_too(app):
    """The key ends in their titles."""
    expect(
        app.open("/crops").page.locator("[class*=st-key-][class*=-Code]").get_by_role("tab").first
    ).to_be_visible()
