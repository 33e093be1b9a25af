def test_cells_clicks_and_both_modes(app):
    app.open("/window")
    assert app.metric("Input padding") == "1, 7, 1, 1"
    app.pick(300.5, 150.5).shows("x 296, y 150")

    app.page.get_by_text("Cell by cell").click()
    assert app.settle().metric("Input padding") == "1, 11, 1, 1"
    app.pick(9.5, 1.5).shows("5 of 30: x 8, y 1 · reads 16 bytes at 40, 72 and 104")
    app.choose("Resizable", "neither").shows("shrinks to nothing")

    app.click("Convolution", role="radio")
    assert app.metric("Padding") == "2, 3, 3, 2"
    app.pick(9.5, 5.5).shows("Output 4, 2 reads x 6..13, y 2..9")
    assert "window.element=4%2C2" in app.page.url

    app.click("More").click("Reset all").shows("Output 150, 100 reads")
