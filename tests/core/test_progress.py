import io
import sys
from threading import Thread

import geomviz as gv
from geomviz.cli import printing
from geomviz.core import progress
from geomviz.core.progress import listening, tell, tracked


def test_a_loop_is_shown_only_once_it_is_slow_and_not_too_often(monkeypatch):
    shown, now = [], [0.0]
    monkeypatch.setattr(progress, "monotonic", lambda: now[0])
    with listening(lambda *state: shown.append(state), patience=1):
        for _ in tracked("Quick", "abc", 3):
            now[0] += 0.125
        assert not shown
        for _ in tracked("Slow", range(10), 10):
            now[0] += 0.125
    assert shown == [("Slow: 5 of 10", 0.5), ("Slow: 7 of 10", 0.7), ("Slow: 9 of 10", 0.9), ("", None)]


def test_a_listener_hears_only_its_own_thread_and_block():
    shown = []
    with listening(lambda words, _: shown.append(words), patience=0):
        (other := Thread(target=tell, args=("Another user's", 0, 1))).start()
        other.join()
        tell("Mine", 0, 1)
    tell("Later", 0, 1)
    assert shown == ["Mine", ""]


def test_budgets_cutouts_and_sweeps_tell(monkeypatch):
    monkeypatch.setattr(progress, "_EVERY", 0)
    shown = []
    with listening(lambda words, _: shown.append(words.partition(":")[0]), patience=0):
        assert gv.audit("example:photos", model="clip", budgets=True).result.shown_boxes
        gv.compare("yolo", "yolo-pt", max_width=300, max_height=300)
    assert {"Trying settings", "Cutting out the worst boxes, by image", "Trying every size, in batches"} <= {
        *shown
    }


def test_a_terminal_shows_work_that_tells_nothing_and_stdout_stays_clean(monkeypatch, capsys):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(printing, "PATIENCE", 0)
    with printing.progress_bar():
        pass
    assert "Working" in terminal.getvalue()
    assert not capsys.readouterr().out
