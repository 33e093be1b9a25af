"""What `import geomviz` offers, as a user, an IDE and a process pool meet it."""

import copy
import doctest
import inspect
import pickle
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args, get_overloads, get_type_hints

import numpy as np
import pytest
from sweeps import sampled

import geomviz as gv
from geomviz.core.registry import FEATURES
from geomviz.core.signature import signature_of
from geomviz.features.audit.checks import CHECKS
from geomviz.formats.boxes.reading import Reading, ReadKeys

ROOT = Path(__file__).parents[1]
SAMPLES = ROOT / "assets" / "samples"
CAT = {"image": "example:cat", "boxes": "example:cat"}
CALLS = [
    ("crops", {**CAT, "model": "llava-next", "to_model": (3, 4)}),
    ("crops", {"image": ROOT / "geomviz/pixels/examples/cat.jpg", "model": SAMPLES / "configs/tiler"}),
    ("pyramid", {"image": np.zeros((20, 30, 3), np.uint8), "view": "laplacian"}),
    ("boxes", {"file": SAMPLES / "examples-coco.json"}),
    ("window", CAT),
    ("window", {**CAT, "kernel": 3}),
    ("layout", {"shape": (1, 3, 4, 5), "image": "64x48"}),
    ("compare", {**CAT, "model_a": "clip", "model_b": "siglip"}),
    ("compare", {"model_a": "yolo", "model_b": "yolo-pt", "max_width": 40, "max_height": 40}),
    ("compare", {"model_a": "qwen2-vl", "max_width": 90, "max_height": 90}),
    ("check", {"reference": "clip", "candidate": "siglip"}),
    ("check", {"reference": "vit", "candidate": np.asarray, "limit": 2}),
    ("diagnose_boxes", {"file": SAMPLES / "coffee-gemini.txt", "image": "example:coffee"}),
    ("diagnose_tokens", {"image": "960x544", "model": "pixtral", "got": 2074}),
    ("diagnose_tensor", {"dump": "example:means", "image": "example:cat", "model": "vit"}),
    ("audit", {"annotations": "example:photos", "model": "clip"}),
]


def test_a_star_import_gives_every_name():
    names = {}
    exec("from geomviz import *", names)
    assert {*FEATURES, "Recipe", "Plan", "Boxes", "Report", "BoxFile", "InputError", "rules"} <= names.keys()
    assert names.keys() - {"__builtins__"} == set(gv.__all__) < set(dir(gv))


@pytest.mark.parametrize("name", gv.__all__)
def test_its_docstring_has_its_arguments_and_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public = getattr(gv, name)
    if inspect.isfunction(public):
        for parameter in inspect.signature(public).parameters:
            assert re.search(rf"(?m)^ +\**{parameter}: ", public.__doc__), parameter
    found = doctest.DocTestFinder(recurse=inspect.isclass(public)).find(
        public, name, globs={"gv": gv, "np": np}
    )
    assert any(test.examples for test in found if test.name == name)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    assert [runner.run(test).failed for test in found] == [0] * len(found)


@pytest.mark.parametrize("name", FEATURES)
def test_a_feature_names_every_argument_and_its_overloads_name_the_same(name):
    function = getattr(gv, name)
    parameters = inspect.signature(function).parameters
    assert all(one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY) for one in parameters.values())
    overloaded = {
        key
        for variant in get_overloads(function)
        for one in inspect.signature(variant).parameters.values()
        for key in (
            get_args(one.annotation)[0].__annotations__ if one.kind is one.VAR_KEYWORD else [one.name]
        )
    }
    assert overloaded in (set(), set(parameters))


def test_lists_that_are_spelt_out_for_readers_are_whole():
    assert list(get_type_hints(ReadKeys)) == list(Reading.declared())
    assert all(check in signature_of(gv.audit).arguments["fail_on"].help for check in CHECKS)


@pytest.mark.slow
def test_mypy_reads_the_library(tmp_path):
    pytest.importorskip("mypy")
    lines = {
        'same: bool = gv.compare("clip", "vit", "640x480").result.same': True,
        'share: float = gv.compare("clip", "vit", max_width=99).result.share_differing': True,
        'gv.compare("clip", show="grid").result.bands': True,
        'gv.window("20x10", resizable="input").result.window_changed': True,
        'gv.window("224x224", kernel=7).result.axes': True,
        'gv.crops("64x48", boxes=[{"xyxy": [1, 2, 3, 4]}], to_model=[1, 2]).result.fates.mapped': True,
        'gv.crops("64x48", to_model=np.zeros(2), to_source=np.arange(4))': True,
        'gv.diagnose_boxes(np.zeros((1, 4)), image="64x48", truth=np.zeros(4))': True,
        "gv.boxes(np.zeros((1, 4)), lod=np.arange(2)), gv.layout(np.arange(4))": True,
        "plan: gv.Plan = gv.Recipe.of([gv.rules.Fit(64, 64)]).plan([(1, 1)])": True,
        "version: str = gv.__version__": True,
        "gv.crosp()": False,
        'gv.pyramid("64x48", levles=3)': False,
        'gv.pyramid("64x48", view="blurred")': False,
        'gv.window("64x48", kernel=3, preset="3x3-8")': False,
        'gv.BoxFile("a.txt", unit="pixels")': False,
    }
    (tmp_path / "user.py").write_text("\n".join(["import geomviz as gv, numpy as np", *lines]))
    command = [sys.executable, "-m", "mypy", "--no-error-summary", tmp_path / "user.py"]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    refused = {int(number) - 2 for number in re.findall(r"user.py:(\d+): error", printed)}
    assert {line: n not in refused for n, line in enumerate(lines)} == lines, printed


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda: gv.crops("64x48", "qwen2.5-vl", max_pixels=200704), "settings={'max_pixels': 200704}"),
        (lambda: gv.audit("example:photos", model="yolo", imgsz=320), "settings={'imgsz': 320}"),
        (lambda: gv.compare("yolo", "yolo", imgsz=320), "set_a={'imgsz': 320} or set_b={'imgsz': 320}"),
        (lambda: gv.pyramid("64x48", levles=3), "Did you mean 'levels'?"),
        (lambda: gv.crops("64x48", boxes="[[0.1, 0.1, 0.2, 0.2]]"), 'read={"form": VALUE}'),
        (lambda: gv.save_boxes([[1, 2, 3, 4]], "folder"), "give format=VALUE"),
        (lambda: gv.boxes([[1, 2, 3, 4]], format="coco"), "Add save=VALUE"),
    ],
)
def test_a_remedy_is_spelt_in_python_and_its_error_can_be_pickled(call, remedy):
    with pytest.raises(gv.InputError) as raised:
        call()
    assert remedy in str(raised.value)
    assert "--" not in str(raised.value)
    again = pickle.loads(pickle.dumps(raised.value))
    assert (type(again), str(again), vars(again)) == (raised.type, str(raised.value), vars(raised.value))


def test_every_feature_has_a_call_to_pickle():
    assert {name for name, _ in CALLS} == set(FEATURES)


@pytest.mark.parametrize(("name", "arguments"), sampled(CALLS, 3))
def test_a_report_can_be_pickled_before_and_after_it_is_drawn(name, arguments):
    report = getattr(gv, name)(**arguments)
    before = pickle.loads(pickle.dumps(report))
    picture = report.render("png")
    assert before.render("png") == picture
    assert copy.deepcopy(report).to_dict() == pickle.loads(pickle.dumps(report)).to_dict() == before.to_dict()


def test_what_a_call_says_of_a_box_file_goes_over_what_the_box_file_says(tmp_path):
    reply = gv.BoxFile("[[100, 240, 300, 440]]", model="yolo")
    best = gv.diagnose_boxes(reply, image="1920x1080").result.readings[0]
    assert best.boxes.xyxy == pytest.approx(np.array([[300, 300, 900, 900]]))  # less 140 rows, times 3

    (tmp_path / "names.txt").write_text("cat\ndog\n")
    labels = gv.BoxFile("1 0.5 0.25 0.2 0.1\n", format="yolo")
    beside = {"image": "100x100", "names": tmp_path / "names.txt", "read": {"order": "yx"}}
    for boxes in (
        gv.diagnose_boxes(labels, **beside).result.readings[0].boxes,
        gv.crops(boxes=labels, **beside).result.boxes,
        gv.boxes(labels, **beside).result.given.boxes,
    ):
        assert (boxes.labels, boxes.xyxy.round(6).tolist()) == (["dog"], [[20, 40, 30, 60]])


def test_an_error_is_read_as_it_was_caught():
    error = ValueError("Image features and image tokens do not match, tokens: 1222, features: 10549")
    causes = gv.diagnose_tokens("3840x2160", model="qwen2.5-vl", got=error).result.causes
    assert causes[0].settings == {"max_pixels": 1280 * 28 * 28}
