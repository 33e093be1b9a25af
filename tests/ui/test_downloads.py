import pytest
from playwright.sync_api import expect


@pytest.mark.slow
def test_a_download_is_the_view_on_screen_or_says_why_not(app):
    app.open("/window?image=20x10&window.mode=convolution").choose("Theme of downloads", "dark")
    app.page.get_by_label("Kernel", exact=True).fill("5")  # and no Enter
    svg = app.download("SVG").decode()
    assert "kernel=5" in svg and "fill: #12151d" in svg

    app.settle().page.get_by_role("slider", name="Frame").fill("2")
    assert app.page.locator(".caption").inner_text()[:40] in app.download("SVG").decode()

    app.choose("Theme of downloads", "transparent").click("GIF")
    expect(app.page.locator(".gv-download")).to_contain_text("Choose light or dark")
