"""Small dumps made after public bug reports, each with its right answer."""

import json
import re
from pathlib import Path

import pytest

from geomviz.cli.main import run

FOLDER = Path(__file__).with_name("cases")
CASES = [json.loads(line) for line in (FOLDER / "cases.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_case_gets_its_answer(case, monkeypatch, capsys):
    monkeypatch.chdir(FOLDER)
    assert run([*case["command"], "--json"]) == 0
    printed, want = capsys.readouterr().out, case["want"]
    answer = json.loads(printed)
    first = answer.get("readings", [{}])[0]
    said = " ".join([first.get("text", ""), *answer["findings"][:2]])
    assert first.items() >= want.get("reading", {}).items()
    assert all(re.search(pattern, said, re.IGNORECASE) for pattern in want.get("says", []))
    assert not any(re.search(pattern, said, re.IGNORECASE) for pattern in want.get("never", []))
    assert all(pattern in printed for pattern in want.get("anywhere", []))
