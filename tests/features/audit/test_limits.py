import pytest

import geomviz as gv
from geomviz.core.files import File

HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax\n"
# 7 of 100 boxes are small. In floats, 0.07 * 100 is not 7.
ROWS = "".join(f"a.jpg,640,640,x,{n},0,{n + (4 if n < 7 else 40)},40\n" for n in range(100))


def audited(fail_on, rows=ROWS, model="yolo"):
    return gv.audit(File("boxes.csv", (HEADER + rows).encode()), model=model, fail_on=fail_on)


@pytest.mark.parametrize(
    ("fail_on", "failed"),
    [
        ("small", ["small"]),
        ("small=7", []),
        ("small=6", ["small"]),
        ("small=7%", []),
        (" Small = 6.99 % ", ["small"]),
        ("small=1,000,inverted", []),
        (["any", "small=.5%"], ["small"]),
        ("any,small=100%", []),
        ("any=7", []),
        ("never whole=0%", []),
    ],
)
def test_a_limit_is_the_most_that_may_fail(fail_on, failed):
    assert audited(fail_on).result.failed == failed


@pytest.mark.parametrize(
    ("fail_on", "words"),
    [
        ("small=0.05", "Give a count"),
        ("small=", "Give a count"),
        ("small=-1", "Give a count"),
        ("small=101%", "up to 100%"),
        ("small=2,5%", "comma in a number"),
        ("small<5%", "as in small=5%"),
        ("5%", "as in small=5%"),
        ("small=1,small=2", "two limits"),
        ("smal=5%", "Did you mean 'small'"),
        ("no-level", "detection head"),
    ],
)
def test_a_limit_that_is_unclear_is_refused(fail_on, words):
    with pytest.raises(gv.InputError, match=words):
        audited(fail_on, model="clip")


def test_the_limit_is_stated():
    report = audited("small=5%")
    assert "For small, 7 of 100 boxes (7%) is over the limit of 5%, which allows 5." in report.findings
    assert report.to_dict()["settings"]["limits"] == {"small": "5%"}


def test_a_share_of_refusals_is_of_images_and_their_boxes_count_as_failing():
    rows = ROWS + "strip.jpg,6000,20,x,0,0,9,9\n"
    assert audited("refused=50%,small=8", rows, "qwen2.5-vl").result.failed == []
    assert audited("refused=49%,small=7", rows, "qwen2.5-vl").result.failed == ["refused", "small"]
