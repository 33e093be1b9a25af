import io
import zipfile

import numpy as np
import pytest
from PIL import Image

from benchmarks.ports.models import letterbox


def test_two_models_and_each_of_their_differences(app):
    app.open("/check?candidate=yolo&candidate.padding_value=0&candidate.center=false").shows("is not centred")
    assert (app.metric("Check"), app.metric("First difference")) == ("FAILED", "placement")
    app.choose("Difference to draw", "Pad value").tab("Code")
    app.shows("geomviz check yolo yolo --show 2 --set-candidate")
    assert app.choose("Candidate", "yolo-pt").choose("Reference", "yolo-pt").metric("Check") == "passed"


@pytest.mark.slow
def test_images_go_out_as_a_zip_and_outputs_come_back_as_one(app, tmp_path):
    app.open("/check?reference.imgsz=128&check.limit=3").page.get_by_text("A port on a phone").click()
    images = zipfile.ZipFile(io.BytesIO(app.download("Download the test images")))
    for path, names in (("all.zip", images.namelist()), ("few.zip", images.namelist()[1:])):
        with zipfile.ZipFile(tmp_path / path, "w") as outputs:
            for name in names:
                tensor = letterbox(
                    Image.open(images.open(name)), side=128, values=lambda p: p / np.float32(256)
                )
                outputs.writestr(name.replace(".png", ".bin"), tensor.tobytes())
    app.upload(tmp_path / "few.zip", button="Open a zip").shows("has no output for 1 of the 8 test images")
    app.upload(tmp_path / "all.zip").shows("pixels are divided by 256")
    app.reload().shows("all.zip against yolo")
    app.click("Remove").shows("yolo-pt against yolo")


@pytest.mark.slow
@pytest.mark.parametrize("group", ["reference", "candidate"])
def test_a_link_cannot_name_code(app, group, tmp_path):
    (tmp_path / "port.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nport = abs\n")
    app.open(f"/check?{group}=py:{tmp_path}/port.py:port").shows("yolo-pt against yolo")
    assert app.page.locator(".st-key-notices .gv-finding").count() == 1
    assert not (tmp_path / "ran").exists()
