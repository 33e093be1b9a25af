"""Slices on the Crops page."""

import pytest


@pytest.mark.slow
def test_a_point_maps_back_from_the_slice_shown(app):
    app.open("/?model=yolo&image=1920x1080&crops.slice=640")
    assert "model.slices.side=640" in app.page.url
    assert app.metric("Slices") == "2×4"
    app.choose("Slice shown", "6").tab("Both ways").fill("To source", "100, 100").shows("612, 540")
    assert app.fill("Slice side", 1080).metric("Slices") == "1×2"
    assert "in_slice" not in app.page.url
