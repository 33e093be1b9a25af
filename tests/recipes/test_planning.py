"""Counts are those of qwen_vl_utils 0.0.14's fetch_image, followed by transformers' processor."""

import pickle

import pytest
from PIL import Image

import geomviz as gv


@pytest.mark.parametrize(
    ("model", "settings", "size", "tokens"),
    [
        ("qwen2-vl", {"max_pixels": 1003520}, (1600, 1200), 1271),
        ("qwen2.5-vl", {}, (1600, 1200), 2451),
        ("qwen2.5-vl", {}, (10, 1000), 36),
        ("qwen3-vl", {}, (10, 1000), 90),
        ("qwen3-vl", {}, (100, 75), 70),
        ("qwen3-vl", {"do_resize": False}, (100, 75), 6),
    ],
)
def test_qwen_vl_utils_resizes_before_the_processor(model, settings, size, tokens):
    assert gv.load_recipe(model, qwen_vl_utils=True, **settings).plan_one(size).tokens[0] == tokens


def test_it_is_named_only_where_it_changes_the_count():
    plan = gv.load_recipe("qwen2.5-vl", max_pixels=1003520).plan([(1600, 1200), (640, 480)])
    (finding,) = pickle.loads(pickle.dumps(plan)).findings(0)
    assert finding.text.startswith("With qwen_vl_utils this is 1271 tokens at 1148×868, not 1230.")
    assert plan.findings(1) == []


def test_an_audit_names_it(tmp_path):
    Image.new("RGB", (1600, 1200)).save(tmp_path / "page.png")
    result = gv.audit(tmp_path, model="qwen2.5-vl", settings={"max_pixels": 1003520}).result
    assert any("page.png: With qwen_vl_utils this is 1271" in finding.text for finding in result.findings)
