"""Every result leads with one sentence about the user's input, and sets apart what is about the model."""

from pathlib import Path

import pytest

import geomviz as gv
from geomviz.cli.main import run
from geomviz.core.words import first_sentence
from geomviz.figures.html import summary_html

DUMP = Path(__file__).parents[1] / "assets/samples/coffee-frame.bin"
MLC = "mlc-phi3v"
NUMBERED = gv.Boxes.of([[9, 9, 90, 90], [9, 9, 80, 80], [700, 500, 703, 503]], ["4", "4", "0"])
WITH_MODEL = {
    "crops": (lambda: gv.crops("600x400", MLC), "as a 672×672 canvas in 4 tiles, for 757 tokens"),
    "compare": (lambda: gv.compare(MLC, "yolo", image="600x400"), "They first differ at"),
    "audit": (lambda: gv.audit("example:photos", model=MLC), "In 5 images,"),
    "no mismatch": (lambda: gv.diagnose_tokens("600x400", model=MLC, got=757), "There is no mismatch"),
    "tokens": (lambda: gv.diagnose_tokens("600x400", model=MLC, got=1514), "Likeliest cause: "),
    "boxes": (
        lambda: gv.diagnose_boxes(
            [[0.1, 0.2, 0.5, 0.9]], image="600x400", model=MLC, truth=(60, 80, 300, 360)
        ),
        "The numbers are",
    ),
}
OTHERS = {
    "same": (lambda: gv.compare("yolo", "yolo", image="600x400"), "the same values"),
    "clip": (lambda: gv.boxes([[0, 0, 9, 9], [5, 5, 99, 9]], image="50x50"), "Of 2 boxes, 1 is clipped."),
    "tensor": (lambda: gv.diagnose_tensor(DUMP), "row"),
    "check": (lambda: gv.check("yolo", "yolo"), "The check passes"),
    "pyramid": (lambda: gv.pyramid("64x64", levels=3), "3 levels, down to 16×16"),
    "window": (lambda: gv.window("64x20"), "The kernel runs"),
    "layout": (lambda: gv.layout("1,3,4,6"), "in NCHW"),
}


@pytest.mark.parametrize("name", WITH_MODEL | OTHERS)
def test_the_answer_is_one_sentence_that_no_finding_repeats(name):
    make, expected = (WITH_MODEL | OTHERS)[name]
    result = make().result
    assert expected in result.answer()
    assert result.answer() == first_sentence(result.answer())
    assert not [one for one in result.further_findings() if first_sentence(one.text) in result.answer()]


@pytest.mark.parametrize("name", WITH_MODEL)
def test_what_holds_for_every_image_is_folded_and_stays_in_the_json(name):
    report = WITH_MODEL[name][0]()
    above, _, folded = summary_html(report.result).partition('<details class="gv-about">')
    assert "no recorded pixels" in folded
    assert not any(words in above for words in ("recorded pixels", "pad kernel", "serving code"))
    assert "fault" not in folded.replace("default", "")
    assert any("no recorded pixels" in text for text in report.to_dict()["findings"])


def test_an_image_that_mlc_resizes_to_nothing_is_the_users_problem():
    assert gv.crops("100x401", MLC).result.further_findings()[0].level == "fault"


def test_the_terminal_leads_with_the_answer_and_sets_the_model_apart(capsys):
    assert run(["crops", "600x400", "--model", MLC]) == 0
    own, _, about = capsys.readouterr().out.partition("About this model")
    assert own.startswith("The model gets this 600×400 image")
    assert "MLC" not in own
    assert "pad kernel" in about


@pytest.mark.parametrize(
    "make",
    [
        lambda: gv.crops("600x400", "yolo", boxes=NUMBERED),
        lambda: gv.boxes(NUMBERED, image="600x400"),
        lambda: gv.pyramid("600x400", boxes=NUMBERED),
        lambda: gv.audit(gv.BoxFile(NUMBERED.moved_to(NUMBERED.xyxy * [[1], [1], [-1]])), model="yolo"),
    ],
)
def test_a_class_id_never_stands_for_a_box(make):
    assert any("box 3 (class 0)" in text for text in make().findings)
