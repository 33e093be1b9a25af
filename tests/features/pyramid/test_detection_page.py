import pytest


def test_it_opens_on_a_detector_and_a_click_chooses_a_box(app):
    app.open("/pyramid").shows("Levels P3 to P5 take all 5 boxes")
    app.pick(400, 300).shows("Box 2: ")
    app.choose("Head", "fcos").shows("P7: stride 128")
    app.click("ACL image", role="radio").shows("The pyramid has 5 levels")


@pytest.mark.slow
def test_a_link_of_the_first_release_opens_on_the_image_pyramid(app):
    app.open("/pyramid?image=153x96").shows("The pyramid has 5 levels, down to 10×6")


@pytest.mark.slow
def test_the_settings_of_another_pages_default_model_are_kept(app):
    app.open("/?image=640x480").fill("num_crops", 9).go("Pyramid")
    assert app.go("Crops").metric("Tokens") == "1,489"
