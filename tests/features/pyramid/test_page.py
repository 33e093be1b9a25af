import pytest


@pytest.mark.slow
def test_settings_and_a_drawn_box_change_the_pyramid(app):
    app.open("/pyramid?pyramid.mode=image")
    assert app.metric("Last level") == "38×25"
    app.shows("“crumb” vanishes at level 4")

    app.drag((520, 40), (580, 46))
    app.shows("“box 6” vanishes at level 3")

    app.fill("Levels", 3)
    assert app.metric("Last level") == "150×100"
    app.choose("View", "laplacian").shows("What the next level lacks")
    app.tab("Code").shows("--levels 3 --view laplacian")
