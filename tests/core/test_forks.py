import os
import signal
import sys

import pytest

from geomviz.core import errors, forks

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only there is the process forked")


def test_results_come_in_order_from_other_processes_which_then_end():
    numbers, pids = zip(*forks.in_copies(lambda n: (n * n, os.getpid()), range(3)), strict=True)
    assert numbers == (0, 1, 4) and pids[0] == os.getpid() and len(set(pids)) == 3
    for pid in pids[1:]:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


def test_an_error_in_a_copy_is_raised_in_its_turn():
    results = forks.in_copies(lambda n: 1 / n, [1, 0])
    assert next(results) == 1
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_the_work_of_a_copy_that_died_is_done_again():
    home = os.getpid()
    assert list(forks.in_copies(lambda n: n if os.getpid() == home else os._exit(9), [1, 2])) == [1, 2]


def test_a_caller_may_ignore_the_ends_of_children():
    before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        assert list(forks.in_copies(abs, [-1, -2])) == [1, 2]
    finally:
        signal.signal(signal.SIGCHLD, before)


@pytest.mark.parametrize("interface", ["python", "page"])
def test_only_a_command_forks(monkeypatch, interface):
    monkeypatch.setattr(errors, "interface", interface)
    assert forks.workers() == 1
