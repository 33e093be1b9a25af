"""Starts the app and drives it in Chromium, for the browser tests and the benchmarks."""

import io
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
import zipfile
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

from geomviz.ui import selectors

SERVE = ("-m", "geomviz", "serve", "--no-browser", "--port")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
BUSY = f'{selectors.NOT_AT_REST}, [aria-busy="true"], {selectors.SKELETON}:visible'
HOW_TO_GET = "No Chromium found. Run `playwright install chromium`, or set CHROMIUM to the path of one."


def find_chromium(playwright):
    names = (os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome")
    found = (shutil.which(name) for name in (*names, playwright.chromium.executable_path) if name)
    return next(filter(None, found), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=find_chromium(playwright), args=QUIET)


@contextmanager
def serving(command=SERVE, python=sys.executable, base="", port=0, **options):
    """Run `python *command PORT` until the block ends. Yields the address and the process."""
    with socket.create_server(("127.0.0.1", port)) as spare:
        port = spare.getsockname()[1]
    process = subprocess.Popen([python, *command, str(port)], stdout=subprocess.DEVNULL, **options)
    try:
        url = f"http://127.0.0.1:{port}{base}"
        _wait_for(url, process)
        yield url, process
    finally:
        process.kill()
        process.wait()


def _wait_for(url, process):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(2400):
        try:
            return direct.open(f"{url}/_stcore/health", timeout=5).close()
        except OSError:
            assert process.poll() is None, "the server stopped"
            time.sleep(0.05)
    raise TimeoutError(url)


class App:
    """One user's browser tab. Each action returns once the page has finished changing."""

    def __init__(self, browser, url, width=1440, height=900, theme="light"):
        self.url = url
        self.context = browser.new_context(viewport={"width": width, "height": height}, color_scheme=theme)
        self.page = self.context.new_page()
        self.page.set_default_timeout(60_000)
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))

    def open(self, path="/"):
        self.page.goto(path if path.startswith("http") else self.url + path)
        return self.ready()

    def reload(self):
        self.page.reload()
        return self.ready()

    def ready(self):
        self.page.locator(".gv-settled .st-key-input-bar").wait_for()
        return self.settle()

    def settle(self):
        """Wait until nothing has been running or loading for a few checks in a row."""
        calm = 0
        for _ in range(1500):
            calm = 0 if self.page.locator(BUSY).count() else calm + 1
            if calm == 6:
                break
            self.page.wait_for_timeout(50)
        assert calm == 6, "the page never came to rest"
        assert not self.page.locator(selectors.EXCEPTION).all_inner_texts()
        assert not self.errors
        return self

    def go(self, title):
        self.page.get_by_role("link", name=title, exact=True).click()
        return self.settle()

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()
        return self.settle()

    def tab(self, name):
        return self.click(name, "tab")

    def fill(self, label, text):
        fields = self.page.locator("input, textarea")
        exact = fields.and_(self.page.get_by_label(label, exact=True))
        field = (exact if exact.count() else fields.and_(self.page.get_by_label(label))).first
        field.fill(str(text))
        field.press("Control+Enter" if field.evaluate("e => e.tagName") == "TEXTAREA" else "Enter")
        return self.settle()

    def choose(self, label, option):
        field = self.page.get_by_role("combobox", name=label).first
        field.click()
        field.fill(option)
        self.page.get_by_role("option", name=option).first.click()
        return self.settle()

    def upload(self, *paths, button="Open files"):
        """Files, or one folder, by a button of the door."""
        button = "Folder" if Path(paths[0]).is_dir() else button
        with self.page.expect_file_chooser() as chooser:
            self.page.get_by_role("button", name=button).first.click()
        with self.page.expect_request("**/geomviz-files"):
            chooser.value.set_files([str(path) for path in paths])
        return self.settle()

    def press(self, key):
        self.page.keyboard.press(key)
        return self.settle()

    def download(self, name):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=name, exact=True).click()
        return Path(download.value.path()).read_bytes()

    def unpack_code_files(self, folder):
        zipfile.ZipFile(io.BytesIO(self.tab("Code").download("Download their files"))).extractall(folder)

    def at(self, x, y, panel=0):
        """Where a point in a panel's own coordinates is on the screen."""
        return self.page.locator(".viewer").evaluate(
            """(root, [x, y, index]) => {
                const panel = root.getRootNode().viewer.panels[index];
                const [scale, , left, top] = panel.data.toPanel, stage = panel.stage.getBoundingClientRect();
                const [across, down] = panel.toScreen([(x - left) / scale, (y - top) / scale]);
                return [stage.left + across, stage.top + down];
            }""",
            [x, y, panel],
        )

    def pick(self, x, y, panel=0):
        self.page.mouse.click(*self.at(x, y, panel))
        return self.settle()

    def drag(self, start, end, panel=0):
        self.page.mouse.move(*self.at(*start, panel))
        self.page.mouse.down()
        self.page.mouse.move(*self.at(*end, panel), steps=4)
        self.page.mouse.up()
        return self.settle()

    def pick_first_row(self, key):
        """A table ignores a click that comes before it has seen the pointer."""
        cells, place = self.page.locator(f".st-key-{key} {selectors.TABLE_CELLS}"), {"x": 40, "y": 52}
        cells.hover(position=place)
        self.settle()
        cells.click(position=place, delay=50)
        return self.settle()

    def metric(self, label):
        card = self.page.locator(".gv-metric", has=self.page.locator("span").get_by_text(label, exact=True))
        return card.locator("b").inner_text()

    def shows(self, text):
        expect(self.page.locator(selectors.MAIN)).to_contain_text(text, timeout=30_000)
        return self
