"""A Compose as people paste it: from a console, a notebook or a training script."""

import numpy as np
import pytest

import geomviz as gv
from geomviz.core.files import File

NORMALIZE = "T.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])"
STEPS = f"T.Resize(256), T.CenterCrop(224), T.ToTensor(), {NORMALIZE}"
PRINTED = """Compose(
    Resize(size=256, interpolation=2)
    CenterCrop(size=(224, 224))
    ToTensor()
    Normalize(mean=[0.485, 0.456, 0.406], std=[0.229, 0.224, 0.225])
)"""
SCRIPT = f'''"""Train: a script."""
import torch
SIDE = 224
normalize = {NORMALIZE}
head = nn.Sequential(nn.Linear(4, 2))

class Data(Dataset):
    def __init__(self, root: str, train=False):
        if train:
            self.transform = T.Compose([T.RandomResizedCrop(SIDE), T.ToTensor(), normalize])
        else:
            steps = [T.Resize(int(SIDE / 0.875)), T.CenterCrop(SIDE)]
            steps.append(T.ToTensor())
            self.transform = T.Compose([T.Compose(steps), normalize])
'''


def load(text, name="pasted"):
    return gv.load_recipe(File(name, text.encode()))


@pytest.mark.parametrize(
    "text",
    [
        f">>> print(transform)\n{PRINTED}\n>>> ",
        f"Out[3]: \n{PRINTED}\n\nIn [4]: ",
        f"Dataset ImageFolder\n    Number of datapoints: 5\n    StandardTransform\nTransform: {PRINTED}",
        f">>> tf = T.Compose([\n...     {STEPS},\n... ])\n>>> tf(image).shape",
        f"    tf = T.Compose([{STEPS}])\n    x = tf(image)\n",
        f"def build():\n    return T.Compose([{STEPS}])",
        f"T.Compose([T.ToPILImage(), {STEPS}])",
        f'T.Compose([T.Lambda(lambda im: im.convert("RGB") if im.mode != "RGB" else im), {STEPS}])',
        f"T.Compose([{STEPS}])".replace(NORMALIZE, "Normalize(IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD)"),
        f"T.Compose([{STEPS.replace('([0.485, 0.456, 0.406]', '(np.array([0.485, 0.456, 0.406])')}])",
        f"tf = {{'train': T.Compose([T.RandomCrop(9)]),\n 'val': T.Compose([{STEPS}])}}",
        SCRIPT,
    ],
)
@pytest.mark.parametrize("name", ["pasted", "train.py"])
def test_the_usual_evaluation_transform_in_any_setting(text, name):
    recipe, preset = load(text, name), gv.load_recipe("torchvision-imagenet")
    assert (recipe.rules, recipe.output) == (preset.rules, preset.output)


def test_the_choice_among_several_is_said():
    assert "that of line 14" in load(SCRIPT).findings[0].text


def test_max_size_alone_sets_the_long_side():
    recipe = load("Compose(\n  Resize(interpolation=bilinear, max_size=90, antialias=True)\n  ToImage()\n)")
    assert [recipe.tensor(size).shape for size in ((333, 217), (61, 419))] == [(3, 58, 90), (3, 90, 13)]


def test_the_first_of_two_printed_types_is_bytes():
    steps = "ToImage()\n{}Resize(size=[20])\nToDtype(scale=True)"
    two, one = (load(f"Compose(\n{steps.format(first)}\n)") for first in ("ToDtype(scale=True)\n", ""))
    np.testing.assert_array_equal(two.tensor("example:cat"), one.tensor("example:cat"))


@pytest.mark.parametrize(
    ("step", "approximate"),
    [("CenterCrop(8)", False), ("Pad(2)", False), ("Pad(2, 0, 'edge')", True), ("Resize(8)", True)],
)
def test_only_what_leaves_floats_is_called_approximate(step, approximate):
    findings = load(f"Compose([ToTensor(), Resize(16), {step}])").findings
    assert any("approximate" in finding.text for finding in findings) == approximate


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A.Compose([A.CenterCrop(224, 256)])", "albumentations"),
        ("Compose([CenterCrop(224, 256)])", "more arguments"),
        ("a = Compose([Resize(9)])\nb = Compose([Resize(8)])", "lines 1 and 2"),
        ("size = 9\ndef f(size=8):\n    return Compose([Resize(size)])", "size, from line 2"),
        ("Compose([Resize(args.size)])", "size, from line 1"),
        ("steps = [Resize(9)]\nif crop:\n    steps.append(CenterCrop(4))\nCompose(steps)", "from line 2"),
        ("steps = [Resize(9)]\nsteps += more\nCompose(steps)", "from line 2"),
        ("Compose([ToTensor(), ToPILImage()])", "step 'ToPILImage'"),
        ("Compose([Lambda(lambda x: x * 2)])", "step 'Lambda'"),
        ("a = Compose([ToImage()])\n" + "a = Compose([a, a])\n" * 60, "too many steps"),
        (f"{PRINTED}\n{PRINTED}", "for one transform|several transforms"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(gv.InputError, match=message):
        load(text)
