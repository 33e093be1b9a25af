import pytest


def test_from_the_map_to_one_size_and_back_to_the_photo(app):
    app.open("/compare?compare.max_width=800&compare.max_height=600")
    assert app.metric("First difference") == "Padding"

    app.click("All sizes", role="radio")
    assert app.metric("For example") == "640×480"
    app.pick(700.5, 200.5).shows("They first differ at padding")
    width, height = map(int, app.page.url.split("image=")[1].split("&")[0].split("x"))
    assert abs(width - 700) + abs(height - 200) <= 4

    app.click("Undo opening").shows("600×400")


@pytest.mark.slow
def test_a_click_on_one_models_map_opens_it_in_crops(app):
    app.open("/compare?compare.view=alone&model_a=internvl&model_a.max_patches=6&compare.max_width=2000")
    assert app.metric("Tokens") == "256 to 1,792"
    app.pick(800.5, 800.5).shows("Tile grid")
    assert app.metric("Tokens") == "1,280"
    assert "model.max_patches=6" in app.page.url


@pytest.mark.slow
def test_only_a_single_click_on_the_map_opens_a_size_and_a_label_opens_its_own(app):
    app.open("/compare?compare.view=sizes&compare.max_width=800&compare.max_height=600")
    app.page.mouse.dblclick(*app.at(300, 300))
    assert "image=" not in app.pick(-25, 300).page.url
    label = app.page.locator(".label", has_text="640×480").bounding_box()
    app.page.mouse.click(label["x"] + label["width"] - 4, label["y"] + 6)
    assert "image=640x480" in app.settle().page.url
