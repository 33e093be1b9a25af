"""Python configs: variables, inheritance, and that nothing is run."""

import pytest

import geomviz as gv
from geomviz.core.files import File
from geomviz.workspace.intake import received
from geomviz.workspace.state import Workspace

FILES = {
    "nets/mine.py": """_base_ = ['../_base_/net.py', '../_base_/data.py']
model = dict(data_preprocessor=dict(pad_size_divisor=_base_.stride * 2))
""",
    "_base_/net.py": """stride = 32
model = dict(data_preprocessor=dict(type='DetDataPreprocessor', mean=[1, 2, 3], std=[1], bgr_to_rgb=True))
""",
    "_base_/data.py": """import os
root, side = os.environ['DATA'], 500
loading = [dict(type='LoadImageFromFile', backend_args=f'{root}')]
test_pipeline = [*loading, dict(type='Resize', scale=(side * 2, side + 100), keep_ratio=True)]
val_dataloader = dict(dataset=dict(type='RepeatDataset', dataset=dict(pipeline=test_pipeline)))
test_dataloader = val_dataloader
""",
}
VERSION_2 = """img_norm_cfg = dict(mean=[10, 20, 30], std=[2, 2, 2], to_rgb=False)
test_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(type='MultiScaleFlipAug', img_scale=(1000, 600), flip=False, transforms=[
        dict(type='Resize', keep_ratio=True), dict(type='RandomFlip'), dict(type='Normalize', **img_norm_cfg),
        dict(type='Pad', size=(512, 1024)), dict(type='ImageToTensor', keys=['img']), dict(type='Collect')])]
data = dict(test=dict(pipeline=test_pipeline))
"""
RESIZE = "test_pipeline = [dict(type='Resize', scale=(64, 32))]\n"


@pytest.fixture
def config(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path / "nets/mine.py"


def load(text):
    return gv.load_recipe(File("mine.py", text.encode()))


def sizes(recipe):
    plan = recipe.plan_one((800, 400))
    return plan.resized.at(0), plan.canvas.size.at(0)


def said(recipe):
    return " ".join(finding.text for finding in recipe.findings)


def test_bases_are_merged(config):
    recipe = gv.load_recipe(config)
    assert sizes(recipe) == ((1000, 500), (1024, 512))
    assert (recipe.output.mean, recipe.output.channel_order, recipe.findings) == ((1, 2, 3), "RGB", ())


@pytest.mark.parametrize(
    ("more", "resized"),
    [
        (RESIZE + "test_dataloader = dict(dataset=dict(_delete_=True, pipeline=test_pipeline))", (64, 32)),
        ("_base_.test_dataloader.dataset.dataset.pipeline[-1].scale = (400, 400)", (400, 200)),
        ("_base_.test_pipeline[1].update(scale=({{_base_.side}}, 100))", (200, 100)),
    ],
)
def test_an_heir_changes_its_base(config, more, resized):
    config.write_text(FILES["nets/mine.py"] + more)
    assert sizes(gv.load_recipe(config))[0] == resized


def test_a_test_pipeline_that_no_data_set_uses(config):
    config.write_text(FILES["nets/mine.py"] + RESIZE)
    recipe = gv.load_recipe(config)
    assert sizes(recipe)[0] == (1000, 500) and "has no effect" in said(recipe)


def test_a_missing_base_is_named(config):
    (config.parent / "../_base_/data.py").unlink()
    with pytest.raises(gv.InputError, match=r"no test pipeline.*missing: '\.\./_base_/data.py'"):
        gv.load_recipe(config)
    assert "missing: 'mmdet::a/b.py'" in said(load("_base_ = 'mmdet::a/b.py'\n" + RESIZE))
    with pytest.raises(gv.InputError, match=r"line 2 of mine.py.*missing: 'b.py'"):
        load("_base_ = 'b.py'\n" + RESIZE.replace("64", "_base_.side"))


@pytest.mark.parametrize("groups", [[(0, 1, 2)], [(0,), (1,), (2,)], [(0,), (2,), (1,)]])
def test_uploads_find_each_other(groups, tmp_path):
    files, workspace = [File(n.partition("/")[2], text.encode()) for n, text in FILES.items()], Workspace()
    for group in groups:
        workspace, notices = received(workspace, [files[n] for n in group])
        assert not notices
    recipe = workspace.models["model"].recipe
    for file in recipe.files:
        (tmp_path / file.name).write_bytes(file.data)
    assert sizes(recipe) == sizes(gv.load_recipe(tmp_path / recipe.name)) == ((1000, 500), (1024, 512))


def test_mmdetection_2():
    recipe = load(VERSION_2)
    assert sizes(recipe) == ((1000, 500), (1024, 512))
    assert (recipe.output.mean, recipe.output.channel_order) == ((30, 20, 10), "BGR")
    assert not recipe.tensor((800, 400))[..., 500:, :].any()


def test_a_paste_may_be_indented():
    assert sizes(gv.load_recipe(File("pasted.txt", f"    {RESIZE}".encode())))[0] == (64, 32)


def test_nothing_is_run(tmp_path):
    assert sizes(load(f"open({str(tmp_path / 'made')!r}, 'w')\n" + RESIZE))[0] == (64, 32)
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RESIZE.replace("64", "width()"), "line 1 of mine.py.*without running"),
        (RESIZE + "for step in test_pipeline:\n    step['scale'] = 9", "line 2"),
        (RESIZE + "change(test_pipeline)", "line 2"),
        (
            RESIZE + "test_dataloader = dict(dataset=dict(pipeline=test_pipeline))\ntest_pipeline.clear()",
            "line 3",
        ),
        (RESIZE.replace("Resize", "Mosaic"), "step 'Mosaic'"),
        (VERSION_2.replace("(1000, 600)", "[(9, 9), (8, 8)]"), "a single one"),
        (VERSION_2.replace("flip=False", "flip=True"), "flip on"),
        ("with read_base():\n    from .a import *", "read_base"),
        ("def preprocess(image): ...", "py:FILE:NAME"),
        (RESIZE[:-4], "not valid Python at line 1"),
        ("a = [1]\n" + "a = a + a\n" * 60, "too many values"),
        ("a = [1]\n" + "a = [a, a]\n" * 60 + "test_pipeline = a", "too many values"),
        ("a = (1,)\n" + "a = (a, a)\n" * 60 + "b = {a: 1}", "too many values"),
        (RESIZE + "test_pipeline.append(test_pipeline)", "too deeply nested"),
    ],
    ids=lambda value: value[-20:],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(gv.InputError, match=message):
        load(text)


def test_a_circle_of_bases(config):
    (config.parent / "../_base_/net.py").write_text("_base_ = 'data.py'")
    (config.parent / "../_base_/data.py").write_text("_base_ = 'net.py'")
    with pytest.raises(gv.InputError, match="circle"):
        gv.load_recipe(config)
