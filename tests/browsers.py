"""Run a web application on loopback, and open it in headless Chromium."""

import os
import shutil
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from emt_model.server import runner

CONTEXT_OPTIONS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True},
}
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
TIMEOUT_MILLISECONDS = 30_000


@contextmanager
def serve_application(application, key=None):
    """Yield the URL of the root page of `application`, which runs in a thread."""
    with runner.open_listener("127.0.0.1", 0) as listener:
        server = runner.create_server(application)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        url = runner.list_urls(listener, key)[0]
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def launch_browser():
    """Yield the Chromium on PATH, or skip the test if there is none."""
    if not (executable_path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=TIMEOUT_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable_path, args=CHROMIUM_FLAGS)


@contextmanager
def open_page(browser, url, device="desktop"):
    """Yield a page with its own storage. Fail on a script error or a request to another origin."""
    origin, problems = url.rpartition("/")[0], []

    def record_external_request(request):
        if not request.url.startswith(f"{origin}/"):
            problems.append(request.url)

    def record_policy_violation(message):
        if "Content Security Policy" in message.text:
            problems.append(message.text)

    with browser.new_context(**CONTEXT_OPTIONS[device]) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", record_external_request)
        page.on("console", record_policy_violation)
        page.goto(url)
        yield page
    assert problems == []


def check_layout(page, screenshot_name):
    """Assert that `page` fits its width. Save a screenshot in $EMT_SCREENSHOTS if that is set."""
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    if directory := os.environ.get("EMT_SCREENSHOTS"):
        page.screenshot(path=Path(directory, f"{screenshot_name}.png"))
