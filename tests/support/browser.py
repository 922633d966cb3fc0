"""Chromium, and a person who uses it."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 30_000
_DROP = """(files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, bytes] of files)
        dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


# Playwright keeps an event loop running, which no test of another module must meet.
@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def new_page(browser, base_url, **options):
    """In a browser of its own. A script error or a breach of the CSP fails the test."""
    faults = []
    with browser.new_context(base_url=base_url, **options) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
    assert not faults


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, name):
    button(page, name).click()


def submit(page, name):
    """Press it, and wait for the next page and its scripts."""
    with page.expect_navigation():
        press(page, name)


def drop(page, files):
    page.evaluate(_DROP, [[name, list(content)] for name, content in files.items()])


def slow_down(page, milliseconds):
    session = page.context.new_cdp_session(page)
    limits = {"latency": milliseconds, "downloadThroughput": -1, "uploadThroughput": -1}
    session.send("Network.enable")
    session.send("Network.emulateNetworkConditions", limits | {"offline": False})
