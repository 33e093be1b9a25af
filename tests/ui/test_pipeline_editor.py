import pytest


@pytest.mark.slow
def test_a_rule_is_added_and_then_set(app):
    app.open("/?model=yolo").tab("Pipeline").choose("Add a rule", ": tile").shows("last one that ran")
    card = app.page.locator(".st-key-card-2")
    app.fill("Side", "wide")
    assert "side is 'wide'" in card.inner_text()
    assert card.get_by_label("Side", exact=True).input_value() == ""
    app.fill("Side", 320)
    assert "last one that ran" not in app.page.inner_text("body")
    app.shows("2×2")
    app.click("Undo").shows("last one that ran")
    app.click("Start empty").shows("No rules yet")
