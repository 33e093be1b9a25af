"""The public names and the features, read from the package's stub without importing any of them."""

import ast
from importlib import import_module
from pathlib import Path
from typing import Any

_STUB = ast.parse((Path(__file__).parents[1] / "__init__.pyi").read_text("utf-8"))

EXPORTS = {line.names[0].name: line.module or "" for line in _STUB.body if isinstance(line, ast.ImportFrom)}
"""The module of each public name."""
FEATURES = tuple(
    name for name, home in EXPORTS.items() if home == "geomviz.features." + name.replace("_", ".")
)
"""`diagnose_boxes` is in `features/diagnose/boxes`, is the command `diagnose boxes`, and is on Diagnose."""
PAGES = {
    page: [name for name in FEATURES if name.partition("_")[0] == page]
    for page in (name.partition("_")[0] for name in FEATURES)
}
"""The features on each page."""


def load(name: str) -> Any:
    if EXPORTS[name] == "geomviz":
        return import_module(f"geomviz.{name}")
    return getattr(import_module(EXPORTS[name]), name)
