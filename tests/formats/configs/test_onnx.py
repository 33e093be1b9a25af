"""An ONNX file as a model: by path, from memory, and beside an nvinfer config."""

import tracemalloc
from contextlib import suppress

import pytest
from onnx_files import onnx_model

import geomviz as gv
from geomviz.core.files import File
from geomviz.workspace.configs import with_configs
from geomviz.workspace.intake import received
from geomviz.workspace.models import OwnModel
from geomviz.workspace.saved import opened, saved
from geomviz.workspace.state import Workspace

NVINFER = File("pgie.txt", b"[property]\nonnx-file=/opt/models/net.onnx\nmaintain-aspect-ratio=1\n")
DYNAMIC = ["batch", 3, "height", "width"]


def load(data, **overrides):
    return gv.load_recipe(File("net.onnx", data), **overrides)


@pytest.mark.parametrize(
    ("shape", "kind", "dtype"),
    [([1, 3, 48, 64], 1, "float32"), ([1, 48, 64, 3], 2, "uint8"), ([3, 48, 64], 1, "float32")],
)
def test_a_shape_alone(shape, kind, dtype):
    recipe = load(onnx_model(shape, kind))
    tensor = recipe.tensor((100, 100))
    assert (list(tensor.shape), tensor.dtype) == (shape, dtype)
    assert "A shape cannot tell" in recipe.findings[0].text and recipe.findings[0].level == "warning"
    linked = OwnModel.of_pipeline(OwnModel.of(recipe).pipeline).recipe
    assert (linked.settings, linked.findings) == (recipe.settings, recipe.findings)


@pytest.mark.parametrize(
    ("shape", "metadata", "canvas", "content"),
    [
        ([1, 3, 320, 320], {"imgsz": [320, 320]}, (320, 320), [0, 70, 320, 250]),
        ([1, 3, 320, 320], {}, (320, 320), [0, 70, 320, 250]),
        (DYNAMIC, {"imgsz": [320, 320], "args": {"dynamic": True}}, (320, 192), [0, 6, 320, 186]),
        ([1, 3, 64, 64], {"imgsz": [64, 64], "task": "classify"}, (64, 64), [0, 0, 64, 64]),
    ],
)
def test_ultralytics_metadata(shape, metadata, canvas, content):
    recipe = load(onnx_model(shape, stride=32, names={0: "cat"}, **metadata))
    plan = recipe.plan_one((1280, 720))
    assert (plan.canvas.size.at(0), plan.content()[0].tolist()) == (canvas, content)


def test_weights_are_not_read(tmp_path):
    (tmp_path / "renamed").write_bytes(onnx_model([1, 3, 48, 64], weight_bytes=2**25))
    load(onnx_model([1, 3, 48, 64]))  # for the imports
    tracemalloc.start()
    size, peak = gv.load_recipe(tmp_path / "renamed").settings["size"], tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size == (48, 64) and peak < 2**22


def test_nvinfer_takes_its_size_from_the_model(tmp_path):
    model, workspace = File("net.onnx", onnx_model([1, 3, 48, 64], weight_bytes=9999)), Workspace()
    for file in (NVINFER, model):
        (tmp_path / file.name).write_bytes(file.data)
        workspace, _ = received(workspace, [file])
    uploaded = workspace.models["model"].recipe
    assert sum(len(file.data) for file in uploaded.files) < 999
    for recipe in (uploaded, gv.load_recipe(tmp_path / "pgie.txt"), gv.load_recipe(tmp_path)):
        assert recipe.plan_one((100, 100)).content().tolist() == [[0, 0, 48, 48]]


def test_code_and_weights_in_a_folder_change_nothing():
    others = [File("m/modeling.py", b"import torch"), File("m/a.onnx", b"version https://git-lfs.")]
    config = File("m/preprocessor_config.json", b'{"image_processor_type": "ViTImageProcessor"}')
    assert received(Workspace(), [*others, config])[0].models["model"].recipe.family == "ViT"
    labels = File("m/a.txt", b"0 0.5 0.5 0.2 0.2")
    assert received(Workspace(), [*others, labels])[0].dataset


def test_a_size_that_was_asked_for_is_saved():
    waiting = with_configs(Workspace(), "model", [NVINFER]).waiting_config
    workspace = with_configs(Workspace(), "model", waiting.files, **{waiting.problem.key: "3;48;64"})
    again = opened(File("mine.zip", saved(workspace)))
    assert again.models["model"].recipe.settings["infer_dims"] == (3, 48, 64)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (onnx_model(DYNAMIC), "no fixed height and width"),
        (onnx_model([1, 1, 28, 28]), r"It has 'images' \[1, 1, 28, 28\]"),
        (onnx_model([1, 3, 8, 8])[:-5], "not a whole ONNX file"),
        (b"", "not a whole ONNX file"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(data, message):
    with pytest.raises(gv.InputError, match=message):
        load(data)


def test_any_damaged_byte_loads_or_is_refused():
    data = onnx_model([1, 3, 64, 64], weight_bytes=2, stride=32)
    for at in range(len(data)):
        for byte in (0, 8, 18, 255):
            with suppress(gv.InputError):
                assert load(data[:at] + bytes([byte]) + data[at + 1 :]).rules
