"""Only what the user did is an edit, however far the page is behind."""

import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from geomviz import load_recipe
from tests.ui.slow_line import Line, until

pytestmark = pytest.mark.slow


def query(app):
    return dict(parse_qsl(urlsplit(app.page.url).query))


@pytest.fixture
def behind(new_app):
    """A user whose page draws nothing within `with behind.undrawn():`, until `behind.catch_up()`."""
    return Behind(new_app())


class Behind:
    def __init__(self, app):
        self.app, self.line, self.size = app, Line(app), app.page.locator(".st-key-size input")

    @contextmanager
    def undrawn(self):
        self.line.held = self.line.held or []
        ended = len(self.line.held)
        yield
        until(self.app, lambda: self.line.place_of(lambda one: one.HasField("script_finished"), ended))

    def enter(self, field, text):
        with self.undrawn():
            field.fill(text)
            field.press("Enter")

    def catch_up(self):
        self.line.release()
        return self.app.settle()


def rule_field(app, index, label):
    return app.page.locator(f".st-key-card-{index}").get_by_label(label, exact=True)


def saved_rules(app):
    """After one more edit, with which the tab sends all that it shows."""
    (size := app.page.locator(".st-key-size input")).fill("700x300")
    size.press("Enter")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "saved.json")).write_bytes(app.settle().download("Save pipeline"))
        return load_recipe(path).rules


@pytest.mark.parametrize(
    "visit",
    [lambda _: None, lambda field: field.click(), lambda field: field.press("Shift+Tab")],
    ids=["none", "click", "tab"],
)
def test_an_edit_before_the_last_is_drawn_leaves_other_widgets_alone(behind, visit):
    im_info = behind.app.open("/boxes?image=400x300").page.get_by_role("textbox", name="im_info")
    behind.enter(behind.size, "500x300")
    visit(im_info)
    behind.enter(behind.size, "600x200")
    assert query(behind.catch_up()) == {"image": "600x200"}
    assert im_info.input_value().replace(" ", "") == "200,600,1"


def test_a_rule_is_added_once_for_each_time_that_it_is_chosen(behind):
    app = behind.app.open("/crops?model=yolo").tab("Pipeline")
    app.page.get_by_role("combobox", name="Add a rule").click()
    app.page.keyboard.type(": pad")
    with behind.undrawn():
        app.page.get_by_role("option", name=": pad").first.click()
    behind.enter(behind.size, "500x300")
    assert [rule.name for rule in saved_rules(behind.catch_up())] == ["fit", "pad", "pad"]
    assert [rule.name for rule in saved_rules(app.choose("Add a rule", ": pad"))] == ["fit", *["pad"] * 3]


def test_widgets_that_first_come_in_a_run_that_is_not_drawn_show_their_values(behind):
    app = behind.app.open("/crops?model=clip").tab("Pipeline")
    with behind.undrawn():
        app.page.locator(".st-key-Down-0 button").click()
    behind.enter(behind.size, "500x300")
    assert rule_field(behind.catch_up(), 0, "Width").input_value() == "336"
    edge, crop, patches = load_recipe("clip").rules
    assert saved_rules(app) == (crop, edge, patches)


@pytest.mark.parametrize("is_drawn_between", [False, True])
def test_an_edit_before_an_undo_is_drawn_stays(behind, is_drawn_between):
    app = behind.app.open("/crops?model=clip").tab("Pipeline")
    width = rule_field(app.fill("Height", 300).fill("Height", 280), 1, "Width")
    with behind.undrawn():
        app.page.locator(".st-key-undo button").click()
    of_undo = len(behind.line.held)
    behind.enter(width, "190")
    if is_drawn_between:
        behind.line.send(of_undo)
        expect(rule_field(app, 1, "Height")).to_have_value("300")
    behind.enter(behind.size, "500x300")
    crop = saved_rules(behind.catch_up())[1]
    assert (crop.width, crop.height, width.input_value()) == (190, 300, "190")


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
