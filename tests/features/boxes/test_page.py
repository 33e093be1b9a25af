def test_im_info_a_batch_and_the_download(app):
    app.open("/boxes?image=100x50&boxes=[[-5,-5,120,70],[60,10,80,20]]")
    assert (app.metric("Inside"), app.metric("Clipped")) == ("1", "1")
    app.fill("height, width, scale", "50, 100, 2").shows("describes a 50×25 image")
    assert app.metric("Collapsed") == "1"
    app.click("Reset").click("Try a batch")
    assert "boxes.lod=0%2C1%2C2" in app.page.url
    rows = app.tab("Save boxes").download("Download clipped boxes").decode().splitlines()
    assert [row.split(",")[-4:] for row in rows[1:]] == [
        ["0.0", "0.0", "99.0", "49.0"],
        ["60.0", "10.0", "66.0", "20.0"],
    ]
