"""From an HTTP post to the final state, held against the simulator's ledger."""

import re
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from itertools import count

from cli.commands.sample import fresh_sample
from tests.support.corpus import ERRORS_OF_CONTENT, corpus_content
from tests.support.sandbox import Client
from tests.support.servers import eventually
from tests.support.shared import corpus_invoices, needs_shared
from tests.support.signing import sign_cades

OUTCOMES = {
    "ABC1234": "delivered",
    "0000000": "undelivered",
    "SCARTO0": "rejected",
    "OCCUPAT": "delivered",
    "TIMEOUT": "delivered",
    "UFABC1": "accepted",
    "RIFIUT": "refused",
    "DECORR": "expired",
    "ATTEST": "undeliverable",
}


def entries_for(sandbox, content):
    return [each for each in sandbox.ledger() if each["sha256"] == sha256(content).hexdigest()]


def follows_the_ledger(sandbox, id, content):
    """The invoice, once it shows what the simulator did with exactly these bytes."""
    first, *_ = eventually(lambda: entries_for(sandbox, content))
    invoice = sandbox.reaches(id, first["outcome"])
    facts = ("file_name", "sdi_id", "issued")
    assert [invoice[name] for name in facts] == [first[name] for name in facts]
    assert not any(copy["issued"] for copy in entries_for(sandbox, content)[1:])
    return invoice


def renumbered(content):
    """Many of the corpus's files share a number. Every other byte stays."""
    series, numbers = secrets.token_hex(6).encode(), count(1)
    changed, documents = re.subn(
        rb"<Numero>[^<]*", lambda _: b"<Numero>%s/%d" % (series, next(numbers)), content
    )
    assert documents == content.count(b"</DatiGeneraliDocumento>") > 0
    return changed


def test_each_recipient_code_ends_in_its_state(each_sandbox):
    files = {code: fresh_sample(code) for code in OUTCOMES}
    files |= {code: sign_cades(file) for code, file in files.items() if len(code) == 6}
    ids = {code: each_sandbox.accept(file) for code, file in files.items()}
    assert {
        code: follows_the_ledger(each_sandbox, id, files[code])["state"] for code, id in ids.items()
    } == OUTCOMES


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
