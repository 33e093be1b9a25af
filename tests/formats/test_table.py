import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geomviz.formats.table import guarded, to_csv, unguarded


def test_numbers_keep_their_sign_and_digits_and_gaps_are_empty():
    data = to_csv({"x": np.array([-1.5, np.nan, 0.1 + 0.2]), "name": ["a,b", None, "猫"]})
    rows = list(csv.reader(io.StringIO(data.decode())))
    assert rows == [["x", "name"], ["-1.5", "a,b"], ["", ""], ["0.30000000000000004", "猫"]]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-cmd", "@SUM(A1)", "\t=1", "\rx", "  =1"])
def test_formulas_stay_text_in_cells_and_headings(text):
    rows = list(csv.reader(io.StringIO(to_csv({text: [text]}).decode(), newline="")))
    assert rows == [[f"'{text}"], [f"'{text}"]]


@given(st.text("'=+-@\t\r a"))
def test_the_guard_comes_off_again(text):
    assert unguarded(guarded(text)) == text
