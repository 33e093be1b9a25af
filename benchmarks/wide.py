"""python -m benchmarks.wide: every feature on small, large and awkward inputs. It needs Linux."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import geomviz as gv
from benchmarks.inputs import write_boxes, write_photo
from benchmarks.row import median_seconds
from geomviz.recipes.presets import PRESETS
from tests.driver import App, launch, serving

INPUTS = {
    "640×480, 5 boxes": ((640, 480), 5),
    "12 MP, 50 boxes": ((4000, 3000), 50),
    "50 MP, 50,000 boxes": ((8160, 6120), 50_000),
    "20×20,000, 50 boxes": ((20, 20_000), 50),
}
COMMANDS = (
    "crops PHOTO --boxes BOXES --model llava-next",
    "crops PHOTO --boxes BOXES --model llava-next -o out.png",
    "crops PHOTO --boxes BOXES --model llava-next -o out.svg",
    "crops PHOTO --boxes BOXES --model llava-next -o out.pdf",
    "crops PHOTO --boxes BOXES --model llava-next -o out.gif",
    "crops PHOTO --model yolo --tensor out.npy",
    "crops PHOTO --boxes BOXES --model yolo --slice 640 -o out.png",
    "crops PHOTO --boxes BOXES --model py:own.py:transform",
    "pyramid PHOTO --boxes BOXES -o out.png",
    "pyramid PHOTO --boxes BOXES --model yolo -o out.png",
    "pyramid PHOTO --boxes BOXES --model retinanet",
    "boxes BOXES --image PHOTO -o out.png",
    "window PHOTO --boxes BOXES -o out.png",
    "layout 1,3,640,640 --image PHOTO -o out.png",
    "compare yolo-pt detr PHOTO --boxes BOXES",
    "diagnose boxes BOXES --image PHOTO",
    "diagnose boxes BOXES --image PHOTO --truth BOXES",
    "diagnose tokens PHOTO --model internvl --got 1000",
    "diagnose tensor out.npy --image PHOTO --model yolo",
)
OWN_CODE = "import numpy\ndef transform(image): return numpy.asarray(image.resize((384, 288))) / 255\n"
PAGES = ("Pyramid", "Boxes", "Window", "Layout", "Compare", "Diagnose", "Crops")
_DRAWN = """() => [...document.querySelectorAll("*")].some(({ shadowRoot: root }) =>
    root?.querySelector(".overlay svg:not([data-seen])") && !root.querySelector('[aria-busy="true"]'))"""
_MARK = """() => document.querySelectorAll("*").forEach(({ shadowRoot: root }) =>
    root?.querySelectorAll(".overlay svg").forEach((svg) => (svg.dataset.seen = 1)))"""


def _command(line: str, photo: Path, boxes: Path) -> str:
    words = [{"PHOTO": photo, "BOXES": boxes}.get(word, word) for word in line.split()]
    # A small parent of its own, as a child's peak memory starts from its parent's.
    report = "import resource; print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    script = f"import subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL, check=True); {report}"
    start = time.perf_counter()
    command = [sys.executable, "-S", "-c", script, sys.executable, "-m", "geomviz", *words]
    done = subprocess.run(command, cwd=photo.parent, capture_output=True, text=True)
    return (
        "refused"
        if done.returncode
        else f"{time.perf_counter() - start:.1f} s, {int(done.stdout) // 1024} MB"
    )


def _page_times(app: App, photo: Path, boxes: Path) -> list[str]:
    app.open().upload(photo).upload(boxes)
    times = []
    for title in PAGES:
        app.page.evaluate(_MARK)
        start = time.perf_counter()
        app.page.get_by_role("link", name=title, exact=True).click()
        app.page.wait_for_function(_DRAWN, polling=20)
        times.append(f"{time.perf_counter() - start:.1f} s")
        app.settle()
    app.context.close()
    return times


def _table(heading: str, rows: dict[str, list[str]]) -> None:
    lines = [[heading, *INPUTS], ["---"] * (len(INPUTS) + 1), *([name, *row] for name, row in rows.items())]
    print(*(f"| {' | '.join(line)} |" for line in lines), "", sep="\n", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        files = []
        for number, (size, count) in enumerate(INPUTS.values()):
            (home := Path(folder, str(number))).mkdir()
            (home / "own.py").write_text(OWN_CODE)
            files.append(
                (write_photo(home / "photo.jpg", size), write_boxes(home / "boxes.csv", size, count))
            )
        _table("Command", {f"`{line}`": [_command(line, *pair) for pair in files] for line in COMMANDS})

        browser, start = launch(playwright), time.perf_counter()
        with serving() as (url, _):
            page = App(browser, url).page
            page.goto(url)
            page.wait_for_function(_DRAWN, polling=20)
            print(f"From launch to the first picture: {time.perf_counter() - start:.1f} s\n")
            columns = [_page_times(App(browser, url), *pair) for pair in files]
        _table("Opening the page", dict(zip(PAGES, map(list, zip(*columns, strict=True)), strict=True)))

    sizes = np.random.default_rng(0).integers(32, 5000, (1_000_000, 2))
    plans = (partial(lambda name: gv.load_recipe(name).plan(sizes).tokens, name) for name in PRESETS)
    ranked = sorted(zip(median_seconds(*plans, repeats=1), PRESETS, strict=True))
    for word, (seconds, name) in (("median", ranked[len(ranked) // 2]), ("slowest", ranked[-1])):
        print(f"A million sizes, {word} preset: {seconds * 1e3:.0f} ms ({name})")


if __name__ == "__main__":
    main()
