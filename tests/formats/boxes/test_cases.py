"""Small files made after public ones, each with its right answer and the reason for it."""

import json
from pathlib import Path

import numpy as np
import pytest

from geomviz import BoxFile
from geomviz.formats.inputs import load_annotations

FOLDER = Path(__file__).parent / "cases"
CASES = [json.loads(line) for line in (FOLDER / "cases.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case, monkeypatch):
    monkeypatch.chdir(FOLDER)
    _, source, *words = case["command"]
    flags, want = dict(zip(words[::2], words[1::2], strict=True)), case["want"]
    reading = dict([flags["--read"].split("=")] if "--read" in flags else [])
    read = load_annotations(BoxFile(source, model=flags.get("--model"), **reading), flags.get("--image"))
    if "boxes" in want:
        assert sorted(read.boxes.xyxy.tolist()) == pytest.approx(np.array(sorted(want["boxes"])), abs=0.05)
    if "labels" in want:
        assert sorted(read.boxes.labels) == sorted(want["labels"])
    assert set(want.get("anywhere", ())) <= set(read.image_names)
