"""Real Chromium for tests. Import the fixtures: `from helpers.browser import browser, page  # noqa: F401`."""

import os
import shutil

import pytest


def chromium_path():
    names = (os.environ.get("CHROMIUM") or "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@pytest.fixture(scope="module")
def browser():
    """In CI a missing browser is a failure; elsewhere the test is skipped.

    Playwright keeps an event loop running on this thread, so it must be gone before another module's tests start.
    """
    from playwright.sync_api import sync_playwright

    if (path := chromium_path()) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("No Chromium: run `make browser`, or set CHROMIUM.")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, timeout=180_000)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """A fresh page. A script error on it fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 900})
    context.set_default_timeout(90_000)
    opened, errors = context.new_page(), []
    opened.on("pageerror", lambda error: errors.append(str(error)))
    yield opened
    context.close()
    assert not errors
