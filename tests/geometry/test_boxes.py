import numpy as np
import pytest

from geomviz import InputError
from geomviz.geometry.boxes import Boxes

TWO = [[0, 0, 4, 4], [1, 1, 2, 2]]


def test_labels_and_scores_come_as_a_detector_gives_them():
    boxes = Boxes.of(np.array(TWO), np.array([7, 0]), np.array([[0.5], [0.25]]))
    assert (boxes.labels, boxes.scores.tolist()) == (["7", "0"], [0.5, 0.25])
    assert Boxes.of(TWO, "cup").labels == ["cup", "cup"]
    assert Boxes.of(TWO[0], ["cup"], 0.5).scores.tolist() == [0.5]
    assert Boxes.of(TWO, None).labels == ["", ""]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["cup"], "must be numbers"),
        ([[[1, 2, 3, 4], [1, 2]]], "equal length"),
        ([np.ones((4, 5))], r"shape \(4, 5\)"),
        ([[[1, 2], [3, 4]]], r"shape \(2, 2\)"),
        ([None], "shape"),
        ([[0, 0, np.nan, 1]], "not a number within"),
        ([[0, 0, 1e300, 1]], "not a number within"),
        ([TWO, ["cup"]], "1 label for 2 boxes"),
        ([TWO, 3], "list of labels"),
        ([TWO, (), [0.5]], "1 score for 2 boxes"),
        ([TWO, (), ["high", "low"]], "Scores must be numbers"),
    ],
)
def test_bad_input_is_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Boxes.of(*arguments)
