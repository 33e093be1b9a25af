def test_a_click_traces_an_element_and_a_bad_shape_loses_nothing(app):
    app.open("/layout")
    app.pick(13.5, 0.5, panel=1)
    assert (app.metric("NCHW index"), app.metric("NHWC index")) == ("13", "4")

    app.fill("Shape N,C,H,W", "dims=[1, 640, 640, 3], fmt=NHWC, type=INT8")
    assert app.metric("Elements") == "1,228,800"
    app.fill("Shape N,C,H,W", "1,0")
    app.shows("Give sizes from 1 up")
    assert app.metric("Elements") == "1,228,800"
