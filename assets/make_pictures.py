"""python -m assets.make_pictures: the manual's pictures, from today's product."""

from pathlib import Path

from playwright.sync_api import sync_playwright

import geomviz as gv
from tests.driver import App, launch, serving

HERE = Path(__file__).parent

report = gv.crops("example:coffee", "phi-3.5-vision", boxes="example:coffee")
report.save(HERE / "tiling.gif")
gv.crops("example:rocket", "llava-next", boxes="example:rocket").figure().savefig(HERE / "crops.png", dpi=90)

with sync_playwright() as playwright, serving() as (url, _):
    App(launch(playwright), url, height=840).open("/?model=phi-3.5-vision").page.screenshot(
        path=HERE / "app.png"
    )
