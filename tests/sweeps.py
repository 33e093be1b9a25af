"""Long lists of cases, of which the quick run takes a sample. The rest are marked `slow`."""

import pytest


def sampled(cases, step):
    """Every `step`th case is quick, from the first. A tuple is the test's arguments."""
    return [_case(case, n % step == 0) for n, case in enumerate(cases)]


def slow_but(cases, *quick):
    assert set(quick) <= set(cases)
    return [_case(case, case in quick) for case in cases]


def _case(case, is_quick):
    arguments = case if isinstance(case, tuple) else (case,)
    return pytest.param(*arguments, marks=() if is_quick else pytest.mark.slow)
