import numpy as np

from geomviz.geometry.coverage import Coverage, touched_by


def test_gaps_and_boxes():
    columns = touched_by(np.array([-3, 4, 5]), np.array([2, 6, 8]), 10)
    coverage = Coverage(columns, np.array([False, True, True, True]))
    assert coverage.gaps(0).tolist() == [[2, 4], [8, 10]]
    assert coverage.missed == 40 - 6 * 3

    safe, half, inverted, point, outside = (
        [4, 1, 8, 4],
        [6, 1, 99, 4],
        [4, 4, 2, 1],
        [9, 2, 9, 2],
        [20, 0, 30, 4],
    )
    shares = coverage.missed_in(np.array([safe, half, inverted, point, outside, [np.nan] * 4]))
    assert shares.tolist() == [0, 0.5, 1, 1, 0, 0]
