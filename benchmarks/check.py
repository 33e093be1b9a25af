"""A check of a right port of YOLO's letterbox, against the time that it is allowed."""

import geomviz as gv
from benchmarks.ports.models import letterbox
from benchmarks.row import Row, median_seconds

ALLOWED, AIM = 20, 5


def check() -> Row:
    results = []
    (seconds,) = median_seconds(lambda: results.append(gv.check("yolo", letterbox).result), repeats=3)
    assert all(result.passed for result in results)
    detail = f"{seconds:.1f} s for {results[0].sizes_tried} sizes, against {ALLOWED} s allowed"
    return Row("check", ALLOWED / seconds, 1, ALLOWED / AIM, detail)
