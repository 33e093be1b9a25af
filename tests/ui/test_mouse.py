import json
from urllib.parse import parse_qs, urlparse

import pytest


def boxes_of(app):
    return [box[:4] for box in json.loads(parse_qs(urlparse(app.page.url).query)["boxes"][0])]


@pytest.mark.slow
def test_slips_of_the_mouse(app):
    app.open("/?model=yolo&image=400x300&boxes=[[100,100,200,200]]")
    mouse, (x, y) = app.page.mouse, app.at(300, 50)
    for across, down, escape in (4, 0, False), (5, 5, False), (40, 1, False), (60, 60, True):
        mouse.move(x, y), mouse.down(), mouse.move(x + across, y + down, steps=2)
        if escape:
            app.page.keyboard.press("Escape")
        mouse.up()
    assert boxes_of(app.settle()) == [[100, 100, 200, 200]]

    assert boxes_of(app.drag((200, 150), (40, 150))) == [pytest.approx([40, 100, 100, 200], abs=1)]
    assert boxes_of(app.drag((70, 150), (1100, 150))) == [pytest.approx([370, 100, 430, 200], abs=2)]


@pytest.mark.slow
def test_no_quick_edit_is_lost(app):
    app.open("/?model=yolo&image=400x300&boxes=[[100,100,200,200]]").pick(150, 150)
    for key in ["ArrowRight"] * 10 + ["Shift+ArrowDown"] * 5 + ["b", "ArrowLeft", "b", "Delete"]:
        app.page.keyboard.press(key)
    first, added = boxes_of(app.settle())
    assert first == [110, 100, 210, 205]
    assert added == [159, 120, 239, 180]  # the middle fifth, a pixel to the left
