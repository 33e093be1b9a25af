import re
from pathlib import Path

import streamlit

from geomviz.ui import selectors

ROOT = Path(__file__).parents[2]
ALL = " ".join(value for name, value in vars(selectors).items() if name.isupper())


def test_each_name_occurs_in_streamlits_frontend():
    scripts = (Path(streamlit.__file__).parent / "static").rglob("*.js")
    bundle = b"".join(path.read_bytes() for path in scripts)
    whole = re.findall(r'(?<!\^)="(\w+)"', ALL)
    parts = re.findall(r'(?:\[|\.|\^=")([\w-]+)', ALL)
    assert {"stMain", "running"} <= set(whole) and {"data-stale", "dvn-scroller"} <= set(parts)
    assert [name for name in whole if not re.search(rf"{name}[\"'` ]".encode(), bundle)] == []
    assert [name for name in parts if name.encode() not in bundle] == []


def test_no_other_file_names_streamlits_markup():
    files = (path for folder in ("geomviz", "tests", "benchmarks") for path in (ROOT / folder).rglob("*"))
    sources = (path for path in files if path.suffix in (".py", ".css", ".js"))
    markup = re.compile(r"data-test|data-stale|get_by_test_id|dvn-")
    found = {path.name for path in sources if markup.search(path.read_text("utf-8"))}
    assert found == {"selectors.py", "test_selectors.py"}
