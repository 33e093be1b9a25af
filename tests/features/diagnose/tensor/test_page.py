import numpy as np
import pytest
from playwright.sync_api import expect

from geomviz.pixels import examples


def test_the_example_and_then_an_uploaded_dump_are_diagnosed(app, tmp_path):
    app.open("/diagnose?diagnose.symptom=tensor").shows("but the bytes are in NHWC order")
    assert app.metric("Channels") == "BGR"

    dark = np.asarray(examples.photo("example:cat").image().resize((210, 140))) // 3
    np.pad(dark.reshape(140, -1), [(0, 0), (0, 10)]).tofile(tmp_path / "frame.bin")
    app.upload(tmp_path / "frame.bin").shows("fit about equally well")
    assert (app.metric("Size"), app.metric("Row stride")) == ("210×140", "640")

    app.pick(100, 70, panel=3)
    app.tab("Code").shows("--dtype int8 --layout NHWC --width 210 --height 140")

    np.save(tmp_path / "second.npy", dark[:100, :120])
    assert app.upload(tmp_path / "second.npy").shows("/dump-input/second.npy").metric("Size") == "120×100"


@pytest.mark.slow
def test_an_attribute_line_fills_in_the_fields(app):
    app.open("/diagnose?diagnose.symptom=tensor&diagnose_tensor.dump=example:blocks").shows("NC1HWC2")
    line = app.page.get_by_role("textbox", name="RKNN attribute line")
    line.fill("dims=[1, 1, 320, 320, 16], fmt=NC1HWC2, type=INT8, zp=-128, scale=0.003922")
    line.press("Enter")
    app.shows("zero point -128")
    app.page.get_by_role("button", name="More settings").click()
    filled = {"Shape": "1,1,320,320,16", "Width": "320", "Zero point": "-128", "Scale": "0.003922"}
    for name, value in filled.items():
        expect(app.page.get_by_role("textbox", name=name, exact=True)).to_have_value(value)
