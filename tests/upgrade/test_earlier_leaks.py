"""What version 0005 left of revoked keys and purged invoices is mended on upgrading."""

import json
from contextlib import closing

import pytest
from alembic import command
from sqlalchemy import select, text

from gateway.store.core.database import Database
from gateway.store.intake.tables import batch_files, idempotency_keys
from gateway.store.maintenance import installation
from gateway.store.webhooks.tables import webhooks
from tests.support.world import START

THEN = "'2026-01-01 00:00:00'"
ROWS = (
    "companies VALUES (1, 'IT1', 'Officina', 'main', 'IT1', false, false, '[]')",
    "invoices (public_id, company_id, bulk, created_at, updated_at, state, revision,"
    f" cancel_requested) VALUES ('kept', 1, false, {THEN}, {THEN}, 'delivered', 1, false)",
    f"batches VALUES (1, 'bat', 'key:1', {THEN}, NULL, 4)",
    "api_keys (id, sha256, label, all_companies, created_at, revoked_at)"
    f" VALUES (1, 'a', '', true, {THEN}, {THEN}), (2, 'b', '', true, {THEN}, NULL)",
)


@pytest.fixture(params=["sqlite", "postgresql"])
def tx(request, tmp_path):
    (tmp_path / "varco.db").touch()
    url = f"sqlite:///{tmp_path}/varco.db"
    if request.param == "postgresql":
        url = request.getfixturevalue("postgresql").new_database()
    with closing(Database(url)) as db, db.write() as tx:
        command.upgrade(installation.alembic_config(tx), "0005")
        for rows in ROWS:
            tx.execute(text(f"INSERT INTO {rows}"))
        yield tx


def upgraded(tx, table, *columns):
    command.upgrade(installation.alembic_config(tx), "head")
    return tx.execute(select(*table.c[columns]).order_by(*table.primary_key)).all()


def test_a_revoked_key_s_webhook_that_was_off_is_marked(tx):
    add = text(
        "INSERT INTO webhooks (public_id, url, all_companies, created_by, created_at, secret_salt,"
        f" disabled_because, resume_at, outages) VALUES (:id, '', true, :by, {THEN}, '', :off,"
        f" {THEN}, 0)"
    )
    before = [("key:1", "by_request"), ("key:1", "removed"), ("key:2", "by_request")]
    for id, (by, off) in enumerate(before):
        tx.execute(add, {"id": str(id), "by": by, "off": off})
    assert upgraded(tx, webhooks, "disabled_because", "url_in_doubt") == [
        ("key_revoked", True),
        ("removed", False),
        ("by_request", False),
    ]


def test_idempotency_keys_learn_their_invoice_or_lose_a_purged_one(tx):
    results = [{"body": body} for body in ({"id": "kept", "note": "\0"}, {"id": "gone"}, {})]
    for result in results:
        row = {"actor": "", "key": json.dumps(result), "sha256": "file", "created_at": START}
        tx.execute(idempotency_keys.insert(), row | {"result": result})
    assert upgraded(tx, idempotency_keys, "about_invoice", "sha256", "result") == [
        ("kept", "file", results[0]),
        (None, "", None),
        (None, "file", results[2]),
    ]


def test_the_files_of_batches_learn_their_invoice_or_lose_a_purged_one(tx):
    told = [{"invoice_id": id} for id in ("kept", "gone")]
    for position, more in enumerate(told + [{"problem": each} for each in told]):
        row = {"batch_id": 1, "position": position, "name": "a.xml", "result": "any"}
        tx.execute(batch_files.insert(), row | more)
    rows = upgraded(tx, batch_files, "about_invoice", "name", "invoice_id", "problem")
    assert rows[:3] == [
        ("kept", "a.xml", "kept", None),
        (None, "(purged)", None, None),
        ("kept", "a.xml", None, told[0]),
    ]
    assert (rows[3].name, rows[3].problem["code"]) == ("(purged)", "purged")
