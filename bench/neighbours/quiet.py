"""The quiet company, in a process of its own so that the neighbours' threads do not slow it."""

import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, suppress
from hashlib import sha256
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import psutil

from bench.invoices import fresh_invoices
from bench.rig import Connection, Rig
from schemas.sample import SELLER
from sdi_client.simulator.ledger import LEDGER_FILE, Ledger

RATE = 10
_PATIENCE_SECONDS = 60


class Post(NamedTuple):
    status: int
    answered_ms: float
    at_sdi_ms: float | None


class Watched(NamedTuple):
    posts: list[Post]
    megabytes: float
    threads: int
    """This and the size are the peaks of any one process."""


def watch(gateway: Rig, key: str, seconds: int) -> Watched:
    bodies = fresh_invoices(seconds * RATE, SELLER)
    ledger = gateway.folder / "simulator" / LEDGER_FILE
    processes, megabytes, threads = gateway.processes(), 0.0, 0
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        posts = pool.submit(_post_steadily, gateway.port, key, bodies, ledger)
        while not posts.done():
            time.sleep(0.1)
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    megabytes = max(megabytes, process.memory_info().rss / 1e6)
                    threads = max(threads, process.num_threads())
    assert all(process.is_running() for process in processes), "a process was replaced"
    return Watched(posts.result(), megabytes, threads)


def _post_steadily(port: int, key: str, bodies: list[bytes], ledger_file: Path) -> list[Post]:
    """On time whatever became of the post before, and timed from when each was due."""
    start = time.monotonic() + 0.2
    due = {sha256(body).hexdigest(): start + n / RATE for n, body in enumerate(bodies)}
    at_sdi: dict[str, float] = {}

    def post(body: bytes) -> tuple[str, int, float]:
        digest = sha256(body).hexdigest()
        time.sleep(max(0, due[digest] - time.monotonic()))
        with closing(Connection(port, key)) as connection:
            status, _ = connection.ask("POST", "/v1/invoices", body)
        return digest, status, (time.monotonic() - due[digest]) * 1000

    with ThreadPoolExecutor(20 * RATE) as pool, closing(Ledger(ledger_file)) as ledger:
        last, answers = ledger.last_sdi_id(), [pool.submit(post, body) for body in bodies]
        while time.monotonic() < max(due.values()) + _PATIENCE_SECONDS:
            for entry in ledger.entries(after=last):
                last = int(entry.sdi_id)
                if entry.sha256 in due:
                    at_sdi[entry.sha256] = (time.monotonic() - due[entry.sha256]) * 1000
            if all(each.done() for each in answers) and all(
                digest in at_sdi
                for digest, status, _ in (a.result() for a in answers)
                if status == 202
            ):
                break
            time.sleep(0.02)
    results = (each.result() for each in answers)
    return [Post(status, ms, at_sdi.get(digest)) for digest, status, ms in results]
