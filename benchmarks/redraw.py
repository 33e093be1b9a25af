"""From a change in a page's setting to the new picture in Chromium, on a 12 MP photo."""

import os
import statistics
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.inputs import write_boxes, write_photo
from benchmarks.row import Row
from geomviz.ui import selectors
from tests.driver import App, launch, serving

SIZE = (4000, 3000)
BUDGETS = (12, 6, 9, 2, 13, 5, 10, 3, 14, 7, 11, 15)
"""The first two are a warm-up. Each value is new, and gives another grid than the one before it."""

MODELS = ("llava-next", "detr", "internvl", "qwen2.5-vl", "smolvlm2", "sam", "llama-3.2-vision")
CHANGES = [
    # The page, the field, and the values typed into it.
    ("Crops", "Model", MODELS),
    ("Audit", "Small below (px)", range(9, 16)),
    ("Pyramid", "Levels", (6, 3, 7, 4, 8, 2, 9)),
    ("Pyramid", "Scale", ("orb", 0.6, 0.7, 0.55, 0.8, 0.65, 0.75)),
    ("Boxes", "im_info", [f"3000, 4000, 1.{n}" for n in range(1, 8)]),
    ("Window", "Preset", ("5x5-8", "3x3-16", "downscale", "5x5-16", "upscale", "3x3-8", "5x5-8")),
    ("Layout", "Row padding", range(4, 11)),
    ("Compare", "Model B", MODELS),
    ("Diagnose", "Ground truth", [f"{n}00,400,900,1200" for n in range(1, 8)]),
]

# Times from the Enter key until the frame after the one that shows the whole new picture, or the new numbers.
STOPWATCH = """([imageSelector, ofNumbers]) => {
    const viewer = [...document.querySelectorAll("*")].find((e) => e.shadowRoot?.viewer)?.shadowRoot;
    const image = () => document.querySelector(imageSelector);
    const picture = () => (viewer ? viewer.querySelector(".viewer").dataset.updates : image()?.src);
    const numbers = () => [...document.querySelectorAll(".gv-metric")].map((e) => e.textContent).join();
    const version = ofNumbers ? numbers : picture;
    const loaded = () => (viewer ? !viewer.querySelector('[aria-busy="true"]') : image()?.complete);
    const frame = () => new Promise(requestAnimationFrame);
    const before = version();
    window.elapsed = new Promise((resolve) => addEventListener("keydown", resolve, true))
        .then(async (key) => {
            const late = () => performance.now() - key.timeStamp > 60000;
            do await frame(); while ((version() === before || !loaded()) && !late());
            if (late()) throw new Error("the picture never changed");
            await new Promise(setTimeout);
            return performance.now() - key.timeStamp;
        });
}"""


def redraw_50() -> Row:
    return _crops_row("redraw-50", 50, must=8, aim=10)


def redraw_5000() -> Row:
    return _crops_row("redraw-5000", 5000, must=4, aim=6)


def redraw_worst() -> Row:
    with _ours(50) as app:
        times = {
            f"{page} {label}": _median_ms(app.go(page).page, label, values) for page, label, values in CHANGES
        }
    baseline, _ = _baseline(50)
    detail = "; ".join(
        f"{change} {ms:.0f} ms" for change, ms in sorted(times.items(), key=lambda item: -item[1])
    )
    return Row("redraw-worst", baseline / max(times.values()), 4, 5, f"{detail}; against {baseline:.0f} ms")


def _crops_row(name: str, count: int, must: float, aim: float) -> Row:
    with _ours(count) as app:
        ours, tokens = _median_ms(app.page, "num_crops", BUDGETS), app.settle().metric("Tokens")
        numbers = _median_ms(app.page, "num_crops", BUDGETS[1:], of_numbers=True)
    baseline, its_tokens = _baseline(count)
    assert tokens.replace(",", "") == its_tokens, "the two pages disagree"
    return Row(
        name, baseline / ours, must, aim, f"{ours:.0f} ms (numbers {numbers:.0f}) against {baseline:.0f} ms"
    )


def _median_ms(page: Page, label: str, values: Iterable[object], of_numbers: bool = False) -> float:
    field, times = page.locator("input").and_(page.get_by_label(label)).first, []
    for number, value in enumerate(values):
        field.click()
        field.fill(str(value))
        # The click follows a frame, so after a fixed pause every key would fall at one point between two.
        page.wait_for_timeout(600 + number * 0.618 % 1 * 1000 / 60)
        page.evaluate(STOPWATCH, [selectors.IMAGE, of_numbers])
        field.press("Enter")
        times.append(page.evaluate("window.elapsed"))
    return statistics.median(times[2:])


@contextmanager
def _ours(count: int) -> Iterator[App]:
    with _bench(count) as (browser, photo, boxes), serving() as (url, _):
        app = App(browser, url).open().upload(photo).upload(boxes)
        yield app.shows(f"{count:,} boxes")


@cache
def _baseline(count: int) -> tuple[float, str]:
    script = str(Path(__file__).with_name("redraw_baseline.py"))
    quiet = ["--server.headless=true", "--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
    command = ("-m", "streamlit", "run", script, *quiet, "--runner.postScriptGC=false", "--server.port")
    with (
        _bench(count) as (browser, photo, boxes),
        serving(command, env={**os.environ, "PHOTO": str(photo), "BOXES": str(boxes)}) as (url, _),
    ):
        page = App(browser, url).page
        page.goto(url)
        page.locator(selectors.IMAGE).wait_for()
        median = _median_ms(page, "num_crops", BUDGETS)
        return median, page.locator(selectors.TEXT).inner_text()


@contextmanager
def _bench(count: int) -> Iterator[tuple[Browser, Path, Path]]:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        photo = write_photo(Path(folder, "photo.jpg"), SIZE)
        yield launch(playwright), photo, write_boxes(Path(folder, "boxes.csv"), SIZE, count)
