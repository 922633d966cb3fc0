"""From an HTTP post to the final state, held against the simulator's ledger."""

import re
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

from tests.support.corpus import ERRORS_OF_CONTENT, corpus_content
from tests.support.outcomes import entries_for, follows_the_ledger
from tests.support.sandbox import Client
from tests.support.shared import corpus_invoices, needs_shared
from varco.cli.commands.sample import fresh_sample


def renumbered(content):
    """Many of the corpus's files share a number. Every other byte stays."""
    series, numbers = secrets.token_hex(6).encode(), count(1)
    changed, documents = re.subn(
        rb"<Numero>[^<]*", lambda _: b"<Numero>%s/%d" % (series, next(numbers)), content
    )
    assert documents == content.count(b"</DatiGeneraliDocumento>") > 0
    return changed


@needs_shared
def test_every_unsigned_private_invoice_of_the_corpus_reaches_its_outcome(each_sandbox):
    files = {
        row["path"]: renumbered(corpus_content(row))
        for row in corpus_invoices()
        if row["format"] in ("FPR12", "FSM10")
        and row["container"] in ("plain", "zip")
        and row["xsd"] == "valid"
    }
    assert len(files) == 61
    answers = {path: each_sandbox.post("/v1/invoices", data=file) for path, file in files.items()}
    invalid = {}
    for path, answer in answers.items():
        if answer.status_code == 202:
            assert follows_the_ledger(each_sandbox, answer.json()["id"], files[path])["issued"]
        else:
            kept = each_sandbox.invoice(answer.json()["id"])
            assert (answer.status_code, kept["state"]) == (422, "invalid")
            assert entries_for(each_sandbox, files[path]) == []
            invalid[path] = {
                each["code"] for each in kept["findings"] if each["severity"] == "error"
            }
    assert invalid == {path: codes for path, codes in ERRORS_OF_CONTENT.items() if path in files}


def test_fifty_posts_at_once_make_one_invoice_and_one_ledger_entry(each_sandbox):
    content, together = fresh_sample("ABC1234"), threading.Barrier(50)

    def post(_):
        with Client(each_sandbox.url) as client:
            together.wait()
            return client.post("/v1/invoices", data=content)

    with ThreadPoolExecutor(50) as pool:
        answers = list(pool.map(post, range(50)))
    assert sorted(answer.status_code for answer in answers) == [200] * 49 + [202]
    [id] = {answer.json()["id"] for answer in answers}
    assert follows_the_ledger(each_sandbox, id, content)["state"] == "delivered"
    assert len(entries_for(each_sandbox, content)) == 1
