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
# Each window would load its address bar as a web page. This list replaces Playwright's own.
FRUGAL = [
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,"
    "PreloadTopChromeWebUI,SpareRendererForSitePerProcess,BackForwardCache,PaintHolding,HttpsUpgrades,"
    "HttpsFirstBalancedModeAutoEnable,MediaRouter,OptimizationHints,NetworkTimeServiceQuerying,AimEnabled,"
    "PreconnectToSearch",
    "--disable-software-rasterizer",
    "--force-prefers-reduced-motion",
]
PATIENCE_MS = 60_000
SIGNS = {
    "busy": f'{selectors.NOT_AT_REST}, [aria-busy="true"]',
    "placeholder": selectors.SKELETON,
    "fault": selectors.EXCEPTION,
    "patience": PATIENCE_MS,
}
HOW_TO_GET = "No Chromium found. Run `playwright install chromium`, or set CHROMIUM to the path of one."


def find_chromium(playwright):
    names = (os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome")
    found = (shutil.which(name) for name in (*names, playwright.chromium.executable_path) if name)
    return next(filter(None, found), None)


def launch(playwright, *flags):
    return playwright.chromium.launch(executable_path=find_chromium(playwright), args=[*QUIET, *flags])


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
        self.viewport = {"width": width, "height": height}
        self.context = browser.new_context(viewport=self.viewport, color_scheme=theme, reduced_motion="null")
        self.context.add_init_script(path=Path(__file__).with_name("at_rest.js"))
        self.context.set_default_timeout(PATIENCE_MS)
        self.page = self.context.new_page()
        self.errors = []
        self.context.on("weberror", lambda event: self.errors.append(str(event.error)))

    def forget(self):
        """Be a new user, with nothing of the last but the app's scripts, which are slow to load afresh."""
        self.page, *others = self.context.pages
        for page in others:
            page.close()
        self.page.unroute_all()
        self.page.goto(f"{self.url}/_stcore/health")
        self.page.evaluate("sessionStorage.clear(), localStorage.clear()")
        self.page.set_viewport_size(self.viewport)
        self.page.mouse.move(0, 0)
        tools = self.context.new_cdp_session(self.page)
        tools.send("Page.resetNavigationHistory")
        tools.detach()
        self.errors.clear()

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
        """Wait until every run that was asked for has ended, and the page has drawn it."""
        faults = self.page.evaluate("signs => atRest(signs)", SIGNS)
        assert not faults, faults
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
