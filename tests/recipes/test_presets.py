"""That a preset is unconfirmed shows wherever it is used, and presets can be searched."""

import json

import pytest
from click.testing import CliRunner

import geomviz as gv
from geomviz.cli.models import command
from geomviz.recipes.presets import PRESETS, presets_matching
from geomviz.workspace.models import OwnModel

DOUBTFUL = next(name for name, row in PRESETS.items() if not row.checked and row.kind == "Tiles")


def says_so(findings):
    return any("is unconfirmed" in finding.text for finding in findings)


def models(*arguments):
    return CliRunner().invoke(command, arguments, catch_exceptions=False).output


def test_exactly_the_unchecked_presets_say_so():
    saying = {name for name in PRESETS if says_so(gv.load_recipe(name).findings)}
    assert saying == {name for name, row in PRESETS.items() if not row.checked}
    assert saying == set(presets_matching("unconfirmed"))


@pytest.mark.parametrize(
    "call",
    [
        lambda: gv.crops("640x480", DOUBTFUL),
        lambda: gv.crops("640x480", DOUBTFUL, settings={"output.channel_order": "BGR"}),
        lambda: gv.crops(
            "640x480", OwnModel.of_pipeline(OwnModel.of(gv.load_recipe(DOUBTFUL)).pipeline).recipe
        ),
        lambda: gv.compare(DOUBTFUL, "yolo", image="640x480"),
        lambda: gv.check(DOUBTFUL, DOUBTFUL),
        lambda: gv.diagnose_tokens("640x480", model=DOUBTFUL, got="100"),
    ],
)
def test_results_say_so(call):
    assert says_so(call().result.findings)


def test_lists_mark_it():
    assert f"{DOUBTFUL} *" in models() and f"{DOUBTFUL} *" in models("--image", "640x480")
    assert "*" not in models("--search", "qwen2.5-vl")


def test_search_ignores_case_punctuation_and_order():
    assert "qwen2.5-vl" in presets_matching("VL Qwen2_5") and "yolo" not in presets_matching("qwen")
    assert {"yolo", "yolo-pt"} <= set(presets_matching("ultralytics"))
    assert sorted(presets_matching()) == sorted(PRESETS)
    with pytest.raises(gv.InputError, match="No preset matches 'zebra'"):
        models("--search", "zebra")


def test_one_placeholder_is_not_the_lowest_cost():
    rows = {row["name"]: row for row in json.loads(models("--image", "1280x720", "--json"))["models"]}
    assert (
        rows["llama-3.2-vision"]["tokens"] is None and "cross-attention" in rows["llama-3.2-vision"]["note"]
    )
    assert min(row["tokens"] for row in rows.values() if row["tokens"]) > 1
