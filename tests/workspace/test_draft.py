from dataclasses import replace

import pytest

import geomviz as gv
from geomviz.pixels.output import Output
from geomviz.rules import Tiles
from geomviz.workspace.draft import GROUP, PipelineDraft
from geomviz.workspace.history import History
from geomviz.workspace.links import follow, link_of
from geomviz.workspace.state import Workspace

YOLO = gv.load_recipe("yolo")
START = Workspace().with_model("model", "yolo")


@pytest.mark.parametrize(("side", "cause"), [(None, "cannot run"), (300, "the tiles need 900×900")])
def test_an_unfinished_pipeline_waits_beside_the_model(side, cause):
    draft = PipelineDraft(YOLO.rules, YOLO.output).with_rule(Tiles(side))
    waiting = draft.put(START, YOLO)
    assert (waiting.settings["model"], waiting.models) == ("yolo", {})
    assert cause in draft.problem((600, 400)) and draft.culprit((600, 400)) == 2
    assert PipelineDraft.unfinished(follow(link_of(waiting), "crops")[0]) == draft
    assert not PipelineDraft.unfinished(History(START).then(waiting).undone().present)
    assert not PipelineDraft.unfinished(waiting.with_model("model", "clip"))

    done = replace(draft, rules=(*YOLO.rules, Tiles(320))).put(waiting, YOLO)
    assert not PipelineDraft.unfinished(done)
    assert done.models["model"].recipe.tensor("60x40").shape == (4, 3, 320, 320)


def test_an_empty_pipeline_runs():
    empty = PipelineDraft((), Output()).put(START, YOLO)
    assert empty.models["model"].recipe.tensor("6x4").shape == (1, 3, 4, 6)


@pytest.mark.parametrize("text", ["{", '[[{"rule": "nothing"}], {}]', '[[], {"dtype": 3}]'])
def test_a_damaged_draft_is_refused(text):
    with pytest.raises(gv.InputError, match="unfinished pipeline"):
        PipelineDraft.unfinished(START.with_settings(GROUP, {"pipeline": text}))


def test_an_edited_preset_is_still_unconfirmed():
    donut = gv.load_recipe("donut")
    edited = PipelineDraft(donut.rules[:-1], donut.output).put(START, donut).models["model"].recipe
    assert "unconfirmed" in str(donut.notes).lower() and edited.notes == donut.notes
