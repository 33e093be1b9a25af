import numpy as np

from geomviz import examples


def test_the_example_and_then_an_uploaded_dump_are_diagnosed(app, tmp_path):
    app.open("/diagnose?diagnose.symptom=tensor").shows("but the bytes are in NHWC order")
    assert app.metric("Channels") == "BGR"

    dark = np.asarray(examples.photo("example:cat").image().resize((210, 140))) // 3
    np.pad(dark.reshape(140, -1), [(0, 0), (0, 10)]).tofile(tmp_path / "frame.bin")
    app.upload("tensor-file", tmp_path / "frame.bin").shows("fit about equally well")
    assert (app.metric("Size"), app.metric("Row stride")) == ("210×140", "640")

    app.pick(100, 70, panel=3)
    app.tab("Code").shows("--dtype int8 --layout NHWC --width 210 --height 140")
