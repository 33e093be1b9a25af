from pathlib import Path

import pytest
from playwright.sync_api import expect

from geomviz.ui import selectors

SAMPLES = Path(__file__).parents[2] / "assets" / "samples"


def carries(app, boxes):
    app.page.wait_for_function(
        "text => new URLSearchParams(location.search).get('boxes')?.includes(text)", arg=boxes
    )


def test_a_file_is_read_asked_about_and_read_another_way(app):
    app.open("/?image=500x500").upload(SAMPLES / "examples-coco.json").shows("covers 3 images")
    app.choose("Image in the file", "cat.jpg").shows("declares 451×300")
    carries(app, '[135,84,208,147,"eye"]')
    app.click("Edit boxes").tab("How it was read").choose("Order", "Y first")
    carries(app, '[84,135,147,208,"eye"]')
    app.page.keyboard.press("Escape")
    app.upload(SAMPLES / "coffee-qwen.txt").click("Normalised to 0–1000")
    carries(app, '[84.5,8,201.5,151.5,"cup"]')


@pytest.mark.slow
def test_boxes_are_pasted_and_edited_and_survive_bad_input(app):
    app.open().click("Edit boxes").tab("Paste").fill("Numbers, a printout", "10 20 110 220 <b>cup</b>")
    carries(app, '[[10,20,110,220,"<b>cup</b>"]]')
    app.fill("Numbers, a printout", "10 20 oops 220")
    expect(app.page.locator(selectors.POPOVER)).to_contain_text("words stand among the numbers")
    expect(app.page.locator("textarea")).to_have_value("10 20 oops 220")
    app.tab("Table")
    grid = app.page.locator(selectors.POPOVER).locator(selectors.TABLE_CELLS)
    grid.click(position={"x": 70, "y": 52})
    app.settle().page.keyboard.press("ArrowRight")
    app.settle().page.keyboard.press("Enter")
    app.page.locator("#portal input").fill("15")
    app.settle().page.keyboard.press("Enter")
    carries(app, '[[15,20,110,220,"<b>cup</b>"]]')
