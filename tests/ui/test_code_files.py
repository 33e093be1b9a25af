"""The Code tab's command, Python and pytest case, run where its download was unpacked."""

import io
import json
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import geomviz as gv
from geomviz.cli.main import run
from geomviz.core.errors import InputError
from geomviz.core.files import File, zipped
from geomviz.formats.boxes.readers.own import own_file
from geomviz.formats.inputs import load_inputs
from geomviz.pixels.decode import as_photo
from geomviz.ui.call import Call
from geomviz.ui.code_files import CodeFiles
from geomviz.workspace.models import OwnModel

SAMPLES = Path(__file__).parents[2] / "assets/samples"
PHOTO = as_photo("600x400")
SHAPED = load_inputs("example:coffee", SAMPLES / "coffee-shapes.xml").boxes


def png(name):
    Image.new("RGB", (64, 48)).save(stream := io.BytesIO(), "PNG")
    return File(name, stream.getvalue())


@pytest.fixture
def reproduced(tmp_path, monkeypatch, capsys):
    """Gives the page's numbers, once all three kinds of code have given them too."""
    monkeypatch.chdir(tmp_path)

    def check(function, photo=PHOTO, photo_file=None, **values):
        call = Call(function, **{"image": photo} | values)
        inputs = CodeFiles(call.values, photo, photo_file)
        for file in inputs.files():
            Path(file.name).parent.mkdir(parents=True, exist_ok=True)
            Path(file.name).write_bytes(file.data)
        report, on_disk, names = call.run(), call.with_values(**inputs.arguments()), {}
        assert run([*shlex.split(on_disk.command())[1:], "--json"]) == 0
        printed = capsys.readouterr().out
        for name, path in inputs.model_paths().items():
            printed = printed.replace(path, name)
        assert json.loads(printed) | {"findings": None} == report.to_dict() | {"findings": None}
        exec(on_disk.test(report, inputs.model_paths()), names)
        names[f"test_{call.name}"]()
        exec(on_disk.python(), names)
        capsys.readouterr()
        return report.to_dict()

    return check


def test_a_config_is_read_without_those_beside_the_users_copy(reproduced):
    config = {"image_processor_type": "Idefics3ImageProcessor", "max_image_size": {"longest_edge": 512}}
    file = File("preprocessor_config.json", json.dumps(config | {"size": {"longest_edge": 2048}}).encode())
    Path(file.name).write_bytes(file.data)
    Path("processor_config.json").write_text('{"processor_class": "Idefics3Processor", "image_seq_len": 64}')
    assert gv.crops(PHOTO, file.name).result.tokens == 13 * 64
    assert reproduced(gv.crops, model=gv.load_recipe(file))["tokens"] == 13 * 169


def test_an_edited_pipeline_is_never_taken_for_the_earlier_one(reproduced):
    before, after = (OwnModel.of_rules(gv.load_recipe("yolo", imgsz=side)).recipe for side in (640, 320))
    gv.save_recipe(before, "pipeline.json")
    assert reproduced(gv.crops, model=after)["shape"] == [1, 3, 320, 320]
    assert CodeFiles({"model": before}, PHOTO).folder != CodeFiles({"model": after}, PHOTO).folder
    assert not reproduced(gv.compare, model_a=before, model_b=OwnModel.of(after).in_group("model_b"))["same"]


@pytest.mark.parametrize(
    "boxes",
    [
        gv.Boxes.of([0.2, 0.1, 0.7, 0.9]),
        gv.Boxes.of([[n, 2.5, n + 30, 40] for n in range(201)], "=1+1"),
        SHAPED,
        SHAPED.take(np.array([2, 0])),
        replace(SHAPED, corners=SHAPED.xyxy + 3),
    ],
    ids=["under a pixel", "many", "shapes", "some shapes", "moved"],
)
def test_boxes_arrive_as_they_are(boxes, reproduced):
    shown = reproduced(gv.crops, boxes=boxes, model="clip")
    assert [box["xyxy"] for box in shown["boxes"]] == boxes.xyxy.tolist()
    reproduced(gv.boxes, file=boxes)


def test_plain_boxes_and_a_preset_need_no_file(reproduced):
    boxes = gv.Boxes.of([[10, 20, 200, 300]], "cup")
    assert not CodeFiles({"image": PHOTO, "boxes": boxes, "model": gv.load_recipe("yolo")}, PHOTO).files()
    reproduced(gv.crops, boxes=boxes)


def test_boxes_and_their_file_are_diagnosed_alike(reproduced):
    boxes, truth = gv.Boxes.of([[10, 20, 200, 300]], "cup"), (5, 10, 100, 150)
    shown = gv.diagnose_boxes(boxes, image=PHOTO, truth=truth).to_dict()
    assert reproduced(gv.diagnose_boxes, file=own_file(boxes), truth=truth) == shown


def test_the_photo_is_among_the_files(reproduced):
    file = png("../train/-it's $(a) 猫.png")
    assert reproduced(gv.crops, as_photo(file), file)["size"] == [64, 48]


@pytest.mark.parametrize("as_zip", [False, True])
def test_an_audit_of_uploads_keeps_its_class_names(as_zip, reproduced):
    files = [png("set/images/a.png"), File("set/labels/a.txt", b"1 0.5 0.5 0.2 0.2\n")]
    files = [File("set.zip", zipped(files))] if as_zip else files
    shown = reproduced(gv.audit, annotations=[*files, File("classes.txt", b"cat\ndog\n")], model="yolo")
    assert shown["classes"]["dog"]["boxes"] == 1


def test_a_damaged_file_of_boxes_is_refused():
    whole = own_file(SHAPED).data
    for data in (whole[:-9], whole.replace(b'"classes":[', b'"classes":[0,')):
        with pytest.raises(InputError, match=r"boxes\.json"):
            load_inputs(PHOTO, File("boxes.json", data))
