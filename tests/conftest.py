import gc
import os

import pytest
from driver import FRUGAL, HOW_TO_GET, App, find_chromium, launch, serving
from hypothesis import settings
from playwright.sync_api import sync_playwright

# For workers and their subprocesses. Idle BLAS threads spin, and take the other worker's core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks all the tests and their cases


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        if not find_chromium(playwright):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(HOW_TO_GET)
        yield launch(playwright, *FRUGAL)


@pytest.fixture(scope="session")
def url(browser):
    with serving() as (address, _):
        yield address


@pytest.fixture
def new_app(browser, url):
    """Makes users, each with a browser profile of their own."""
    users = []

    def make(**options):
        users.append(App(browser, url, **options))
        return users[-1]

    yield make
    for user in users:
        user.context.close()


@pytest.fixture(scope="session")
def shared_tab(browser, url):
    return App(browser, url)


@pytest.fixture
def app(shared_tab):
    yield shared_tab
    shared_tab.forget()
