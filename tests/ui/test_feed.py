"""How a scene reaches the viewer."""

import pytest
from playwright.sync_api import expect

from tests.ui.slow_line import Line

pytestmark = pytest.mark.slow


def source_caption(app):
    return app.page.locator("figcaption span").first


def test_the_picture_does_not_wait_for_the_page(new_app):
    app = new_app()
    line = Line(app)
    size = app.open("/crops?image=400x300").page.locator(".st-key-size input")
    line.hold()
    size.fill("500x200")
    size.press("Enter")
    expect(source_caption(app)).to_have_text("500×200 px")
    line.release()


def test_scenes_are_fetched_where_their_socket_is_refused(new_app):
    app = new_app()
    app.page.route_web_socket("**/geomviz-scene/*", lambda socket: socket.close())
    size = app.open("/crops?image=400x300").page.locator(".st-key-size input")
    for width in 500, 600:
        size.fill(f"{width}x200")
        size.press("Enter")
        assert source_caption(app.settle()).inner_text() == f"{width}×200 px"
