"""python -m benchmarks [NAME]... [--json]. The peers come with `pip install ".[bench]"`."""

import argparse
import json
from dataclasses import asdict
from importlib import import_module

MODULES = {
    "redraw-50": "redraw",
    "redraw-5000": "redraw",
    "redraw-worst": "redraw",
    "tokens": "tokens",
    "tensor": "tensor",
    "cold": "cold",
    "audit": "audit",
    "audit-yolo": "audit_formats",
    "audit-text": "audit_formats",
    "measure": "measure",
    "check": "check",
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"any of {', '.join(MODULES)}; all by default"
    )
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(MODULES):
        parser.error(f"no benchmark is called {', '.join(sorted(unknown))}")
    rows = []
    for name in arguments.names or MODULES:
        module = import_module(f"benchmarks.{MODULES[name]}")
        rows.append(row := getattr(module, name.replace("-", "_"))())
        if not arguments.json:
            print(f"{row.name:13} {row.ratio:6.1f}x  (must {row.must:g}x)  {row.detail}", flush=True)
    if arguments.json:
        print(json.dumps({"rows": [asdict(row) for row in rows]}))


main()
