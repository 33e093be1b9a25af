def test_a_drawn_truth_picks_the_reading_and_a_click_adopts_it(app):
    app.open("/diagnose").shows("y1, x1, y2, x2 (y first) normalised to 0–1000")
    app.fill("Numbers as you got them", "[[0.25, 0.5, 0.2, 0.5]]").shows("plausibility alone")
    app.drag((92, 102), (208, 297)).shows("centre x, centre y, width, height normalised to 0–1")
    app.tab("Fix").shows("xy = xy * (600, 400)")
    app.pick(300, 200, panel=3).shows("Use reading 2")
    app.pick(300, 200, panel=2).click("Use reading 1")
    assert "90%2C100%2C210%2C300" in app.page.url
