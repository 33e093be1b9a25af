import pickle

import numpy as np
import pytest

from geomviz.core import arrays, long_arrays
from geomviz.core.long_arrays import LongArray, blank, is_blank, packed, row_by_row, stacked, taken, whole

RANDOM = np.random.default_rng(0)
PARTS = [
    RANDOM.integers(-500, 500, (7, 4)).astype(float),
    np.empty((0, 4)),
    RANDOM.uniform(0, 640, (9, 4)).round(2),
    RANDOM.uniform(0, 640, (3, 4)),
    np.array([[np.nan, -0.0, 4e4, 1e12]]),
]
PLAIN = np.vstack(PARTS)
ROWS = [
    *(slice(start, stop) for start in (None, 0, 6, 7, 16, 20, -2) for stop in (None, 0, 7, 8, 19, 99)),
    slice(None, None, -3),
    np.arange(20) % 3 > 0,
    RANDOM.integers(-20, 20, 30),
    np.array([], dtype=np.int64),
]


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    for module in (arrays, long_arrays):
        monkeypatch.setattr(module, "CHUNK", 5)


def long():
    return stacked([packed(part) if place != 3 else part for place, part in enumerate(PARTS)])


def same(one, other):
    return one.shape == other.shape and one.tobytes() == other.tobytes()


@pytest.mark.parametrize("rows", ROWS, ids=str)
def test_rows_come_back_bit_for_bit(rows):
    assert same(long()[rows], PLAIN[rows])
    assert same(whole(taken(long(), rows)), PLAIN[rows])
    shifts = np.arange(20.0)[:, None]
    assert same(row_by_row(np.add, long(), shifts)[rows], (PLAIN + shifts)[rows])


@pytest.mark.parametrize("rows", [np.array([20]), np.array([-21]), np.ones(3, dtype=bool)], ids=str)
def test_rows_that_are_not_there_are_refused(rows):
    with pytest.raises(IndexError):
        long()[rows]


def test_only_what_is_long_stays_long():
    assert [type(one) for one in (stacked(PARTS), row_by_row(np.negative, PLAIN))] == [np.ndarray] * 2
    assert [type(taken(long(), slice(stop))) for stop in (5, 6)] == [np.ndarray, LongArray]


def test_a_change_of_the_rows_given_does_not_reach_the_column():
    column = packed(PARTS[3].copy())
    column[:2][:] = 0
    assert same(whole(pickle.loads(pickle.dumps(column))), PARTS[3])


def test_a_blank_column_is_told_from_others():
    assert [*map(is_blank, (blank(3), np.full(3, np.nan), np.broadcast_to(1.0, 3)))] == [True, False, False]
