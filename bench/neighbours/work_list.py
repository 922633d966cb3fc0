"""A person who keeps loading a work list of 20,000 invoices."""

import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import requests
from lxml import html

from bench.figures import milliseconds
from bench.invoices import DAY, SELLERS, in_zips
from schemas.sample import sample_invoice
from tests.support.sandbox import VARCO, environment
from tests.support.world import broken

LISTED = 20_000
_LOGIN, _PASSWORD = "lister@example.com", "a long list of faulty invoices"
_SECONDS_BETWEEN_LOADS = 0.2


@contextmanager
def long_work_list(rig):
    """Yields the milliseconds of each load, in a list that grows until the block ends."""
    rig.post_batches(in_zips([_faulty(number) for number in range(LISTED)]))
    address, times, is_over = f"http://127.0.0.1:{rig.port}/", [], threading.Event()
    with _signed_in(rig, address) as browser, ThreadPoolExecutor(1) as pool:
        listed = _open(browser, address).findtext(".//dl[@class='figures']//dd")
        assert int(listed.replace(".", "")) >= LISTED, listed

        def keep_loading():
            while not is_over.is_set():
                times.append(milliseconds(lambda: _load(browser, address)))
                is_over.wait(_SECONDS_BETWEEN_LOADS)

        loading = pool.submit(keep_loading)
        try:
            yield times
        finally:
            is_over.set()
        loading.result()


def _faulty(number):
    seller = SELLERS[number % len(SELLERS)]
    return broken(sample_invoice(f"{number}/W", DAY, seller=seller, lines=1))


@contextmanager
def _signed_in(rig, address):
    subprocess.run(
        [*VARCO, "user", "add", _LOGIN, "--role", "operator", "--all-companies"],
        env=environment(**rig.settings),
        input=f"{_PASSWORD}\n".encode(),
        capture_output=True,
        check=True,
    )
    with requests.Session() as browser:
        browser.trust_env = False
        [form] = _open(browser, f"{address}sign-in").xpath("//form[.//*[@name='password']]")
        filled = dict(form.form_values()) | {"login": _LOGIN, "password": _PASSWORD}
        browser.post(f"{address}sign-in", filled, timeout=60).raise_for_status()
        yield browser


def _open(browser, address):
    return html.fromstring(_load(browser, address))


def _load(browser, address):
    # A redirect would be to the sign-in page, which is quick and proves nothing.
    response = browser.get(address, allow_redirects=False, timeout=60)
    assert response.status_code == 200, response.status_code
    return response.content
