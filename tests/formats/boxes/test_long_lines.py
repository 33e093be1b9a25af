"""The arrays that hold YOLO's long lines, against lists of lists."""

from itertools import chain

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geomviz.core.decimals import packed, unpacked
from geomviz.formats.boxes import long_lines
from geomviz.formats.boxes.long_lines import LongLines

FLOATS = st.floats(allow_nan=False, allow_infinity=False)


def held(lines):
    lengths = np.array([len(line) for line in lines], dtype=np.int64)
    return LongLines.of(np.array([*chain(*lines)], dtype=np.float64), lengths, lengths > 0)


def as_lists(lines):
    return [line.tolist() for line in lines.apart()]


@given(st.lists(FLOATS | st.decimals(-2000, 2000, places=4).map(float)))
def test_any_numbers_come_back_bit_for_bit(values):
    numbers = np.array(values, dtype=np.float64)
    assert unpacked(packed(numbers)).tobytes() == numbers.tobytes()


@pytest.mark.parametrize("style", [".6f", "g", ".8g", ".2f"])
def test_numbers_as_tools_write_them_take_four_bytes(style):
    values = [0, 1, 2, -0.25, 1920, *10 ** np.random.default_rng(0).uniform(-6, 1, 2000)]
    numbers = np.array([float(format(value, style)) for value in values])
    assert packed(numbers).nbytes == 4 * len(values)
    assert unpacked(packed(numbers)).tolist() == numbers.tolist()


@given(
    st.lists(st.lists(st.lists(FLOATS | st.integers(0, 9), max_size=4), max_size=4), min_size=1), st.data()
)
def test_lines_that_are_thinned_out_joined_and_taken_keep_their_numbers(parts, data):
    lines = [line for part in parts for line in part[1:]]
    rows = data.draw(st.lists(st.sampled_from(range(len(lines))))) if lines else []
    whole = LongLines.joined([held(part)[1:] for part in parts])
    assert as_lists(whole) == lines
    assert as_lists(whole[np.array(rows, dtype=np.int64)]) == [lines[row] for row in rows]


def test_a_line_that_is_cut_has_a_new_end():
    lines = held([[1, 2, 3], [], [4, 5], [6, 7]])
    cut = lines.cut_to(np.array([2, 0, 2, 1], dtype=np.int32))
    assert as_lists(cut) == [[1, 2], [], [4, 5], [6]]
    assert cut.ends_whole.tolist() == [False, False, True, False]
    np.testing.assert_array_equal(cut.from_end(1, cut.lengths > 0)[:], [2, np.nan, 5, 6])
    np.testing.assert_array_equal(cut.from_end(2, cut.lengths > 1)[:], [1, np.nan, 4, np.nan])
    assert as_lists(lines.only(np.array([False, True, True, False]))) == [[], [], [4, 5], []]


@pytest.mark.parametrize("step", [1, 3, 100])
def test_steps_of_any_size_reach_every_line_once(step, monkeypatch):
    monkeypatch.setattr(long_lines, "_NUMBERS_AT_A_TIME", step)
    lines = held([[], [1] * 7, [2], [], [3, 4], [5], []])
    assert np.concatenate([*lines.in_steps()]).tolist() == list(range(7))
    np.testing.assert_array_equal(
        lines.from_end(1, lines.lengths > 0)[:], [np.nan, 1, 2, np.nan, 4, 5, np.nan]
    )


def test_a_sample_is_spread_evenly_over_the_rows_that_have_a_line(monkeypatch):
    monkeypatch.setattr("geomviz.core.arrays.CHUNK", 5)
    lines = held([[n] * (n % 2) for n in range(20)])
    assert as_lists(lines.spread(4)) == [[1], [7], [13], [19]]
