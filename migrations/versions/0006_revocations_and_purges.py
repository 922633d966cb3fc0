"""Who chose a webhook's destination, and which invoice a stored answer is about."""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_ROWS_AT_ONCE = 1000
_INVOICES = sa.table("invoices", sa.column("public_id"))


def upgrade() -> None:
    _webhooks()
    _idempotency_keys()
    _batch_files()


def _webhooks() -> None:
    op.add_column("webhooks", sa.Column("url_changed_by", sa.Text()))
    op.add_column("webhooks", sa.Column("enabled_by", sa.Text()))
    op.add_column(
        "webhooks",
        sa.Column("url_in_doubt", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    # Revoking a key used to pass over those of its webhooks that were off.
    op.execute("""
        UPDATE webhooks SET disabled_because = 'key_revoked', url_in_doubt = true
        WHERE disabled_because IN ('by_request', 'gone')
        AND created_by IN (SELECT 'key:' || id FROM api_keys WHERE revoked_at IS NOT NULL)
    """)


def _idempotency_keys() -> None:
    keys = _add_about_invoice("idempotency_keys", "id", "sha256", json=("result",))
    _fill(keys, ("id",), "result", lambda result: result["body"].get("id"))
    op.execute(_of_purged(keys).values(sha256="", result=None, about_invoice=None))


def _batch_files() -> None:
    columns = ("batch_id", "position", "name", "invoice_id")
    files = _add_about_invoice("batch_files", *columns, json=("findings", "problem"))
    op.execute("UPDATE batch_files SET about_invoice = invoice_id WHERE invoice_id IS NOT NULL")
    _fill(files, ("batch_id", "position"), "problem", lambda problem: problem.get("invoice_id"))
    problem = {"code": "purged", "detail": "It concerned an invoice that has been purged."}
    purged = _of_purged(files)
    op.execute(purged.where(files.c.problem.is_not(None)).values(problem=problem))
    op.execute(purged.values(name="(purged)", invoice_id=None, findings=None, about_invoice=None))


def _add_about_invoice(name: str, *columns: str, json: tuple[str, ...]) -> sa.TableClause:
    op.add_column(name, sa.Column("about_invoice", sa.Text()))
    has_one = sa.text("about_invoice IS NOT NULL")
    op.create_index(
        f"{name}_by_invoice",
        name,
        ["about_invoice"],
        sqlite_where=has_one,
        postgresql_where=has_one,
    )
    typed = (sa.column(each, sa.JSON(none_as_null=True)) for each in json)
    return sa.table(name, *map(sa.column, (*columns, "about_invoice")), *typed)


def _fill(
    table: sa.TableClause, key: tuple[str, ...], source: str, id_in: Callable[[Any], str | None]
) -> None:
    """In Python, since PostgreSQL picks nothing from JSON that holds an escaped NUL anywhere."""
    tx = op.get_bind()
    stored = sa.select(table.c[source], *table.c[key]).where(table.c[source].is_not(None))
    save = sa.update(table).where(*(table.c[name] == sa.bindparam(f"its_{name}") for name in key))
    for rows in tx.execute(stored.execution_options(yield_per=_ROWS_AT_ONCE)).partitions():
        values = [
            {"about_invoice": id_in(row[0])} | {f"its_{name}": getattr(row, name) for name in key}
            for row in rows
        ]
        tx.execute(save, values)


def _of_purged(table: sa.TableClause) -> sa.Update:
    """For the rows that earlier purges have left."""
    is_kept = sa.exists().where(_INVOICES.c.public_id == table.c.about_invoice)
    return sa.update(table).where(table.c.about_invoice.is_not(None), ~is_kept)
