"""An audit takes a part of a data set at a time."""

import json
import tracemalloc
from collections import deque

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import geomviz as gv
from geomviz.cli.printing import printer_of
from geomviz.core import arrays
from geomviz.core.long_arrays import blank, packed
from geomviz.core.texts import Texts
from geomviz.features.audit import duplicates
from geomviz.features.audit.columns import at_ranks, patched
from geomviz.features.audit.cutouts import worst_boxes
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.dataset import Dataset
from geomviz.formats.table import to_csv


def dataset(total, pack=packed):
    """Nearly every box is small, a tenth are copies, and some images are too wide or of unknown size."""
    random, images = np.random.default_rng(0), total // 7
    sizes = random.choice([(640, 480), (333, 500), (9000, 20), (0, 0)], images, p=[0.5, 0.3, 0.1, 0.1])
    corners = random.integers(300, size=(total, 2))
    owners, classes = random.integers(images, size=total), random.integers(3, size=total)
    rows = np.column_stack([owners, classes, corners, corners + random.integers(-1, 9, (total, 2))])
    rows[total // 2 :: 5] = rows[: total // 2 : 5]
    owners, classes = rows[:, :2].astype(np.int32).T
    boxes = gv.Boxes(pack(rows[:, 2:] * 1.0), classes, ("a", "b", "c"), blank(total))
    return Dataset(Annotations(boxes, owners, Texts(f"{n}.jpg" for n in range(images)), sizes))


@pytest.mark.parametrize("model", ["clip", "qwen2-vl"])
def test_parts_give_what_the_whole_does(monkeypatch, model):
    def outputs(given):
        report = gv.audit(given, model=model, budgets=True)
        tables = [to_csv(table.columns()) for table in report.result.tables()]
        files = report.result.to_json(), report.boxes_csv(), report.images_csv()
        return *files, tables, worst_boxes(report.result)

    whole = outputs(dataset(200, np.asarray))
    monkeypatch.setattr(arrays, "CHUNK", 23)
    monkeypatch.setattr(duplicates, "_AT_ONCE", 3)
    assert outputs(dataset(200)) == whole
    assert json.loads(whole[0])["counts"]["duplicated"] == 20


@pytest.mark.parametrize(
    ("options", "use"),
    [
        ({}, printer_of),
        ({}, worst_boxes),
        pytest.param({"budgets": True}, printer_of, marks=pytest.mark.slow),
        pytest.param({}, lambda result: deque(result.json_parts(), 0), marks=pytest.mark.slow),
        pytest.param({"csv": "a.csv", "images_csv": "b.csv"}, printer_of, marks=pytest.mark.slow),
    ],
)
def test_memory_grows_by_under_25_bytes_a_box(monkeypatch, tmp_path, options, use):
    def peak(total):
        given = dataset(total)
        tracemalloc.start()
        try:
            use(gv.audit(given, model="clip", **options).result)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(arrays, "CHUNK", 1000)
    peak(70)  # for the imports
    assert peak(40_000) - peak(10_000) < 25 * 30_000


@given(st.lists(st.tuples(st.sampled_from([0.5, 1, 7, np.nan]), st.booleans()), min_size=1))
def test_ranks_are_those_of_a_stable_sort(rows):
    values, among = map(np.array, zip(*rows, strict=True))
    expected = [row for row in np.argsort(values, kind="stable") if among[row]]
    assert at_ranks(values, among, np.arange(len(expected))) == expected


def test_corners_are_copied_only_where_they_change():
    corners = packed(np.arange(12.0).reshape(3, 4))
    same = np.array([0, 2]), corners[::2]
    assert patched(corners, [same]) is corners
    changed = patched(corners, [same, (np.array([1]), np.zeros((1, 4)))])
    assert changed[:].tolist() == [[0, 1, 2, 3], [0, 0, 0, 0], [8, 9, 10, 11]]
