"""python -m assets.make_pictures: the manual's pictures, from today's product."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from playwright.sync_api import sync_playwright

import geomviz as gv
from benchmarks.ports.models import letterbox
from tests.driver import App, launch, serving

HERE = Path(__file__).parent

report = gv.crops("example:coffee", "phi-3.5-vision", boxes="example:coffee")
report.save(HERE / "tiling.gif")
gv.crops("example:rocket", "llava-next", boxes="example:rocket").figure().savefig(HERE / "crops.png", dpi=90)
port = replace(gv.measure(partial(letterbox, whole=int)), name="A port that truncates")
gv.check("yolo", port).figure().savefig(HERE / "check.png", dpi=80)
rows = [[-0.1, 1.7, 399.9, 593.6], [114.7, 26.7, 273.6, 431.3], [217.2, 97.6, 284.0, 492.4]]
shifted = gv.diagnose_boxes(rows, image="example:coffee", box=2, truth=(170, 20, 410, 290))
shifted.figure().savefig(HERE / "shifted.png", dpi=80)
walk_through = (HERE.parent / "docs/does-my-port-match.md").read_text("utf-8")
exec(walk_through.split("```py\n")[1].partition("```")[0], names := {})
port = replace(gv.measure(names["preprocess"]), name="py:port.py:preprocess")
gv.check("detr", port).figure().savefig(HERE / "port.png", dpi=80)
for name, view in (("worst-boxes", {"view": "boxes"}), ("budgets", {"view": "budgets", "target": "0%"})):
    audited = gv.audit("example:photos", model="yolo", settings={"imgsz": 320}, **view)
    audited.figure().savefig(HERE / f"{name}.png", dpi=80)

with sync_playwright() as playwright, serving() as (url, _):
    App(launch(playwright), url, height=840).open("/?model=phi-3.5-vision").page.screenshot(
        path=HERE / "app.png"
    )
