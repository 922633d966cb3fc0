"""Gives each webhook a cursor in the events, so that an invoice no longer writes deliveries."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "subscriptions",
        sa.Column("id", ID, nullable=False),
        sa.Column("webhook_id", ID, nullable=False),
        sa.Column("states", sa.JSON(none_as_null=True)),
        sa.Column("after_event", ID, nullable=False),
        sa.Column("last_event", ID),
        sa.PrimaryKeyConstraint("id", name="subscriptions_pk"),
        sa.ForeignKeyConstraint(
            ["webhook_id"], ["webhooks.id"], name="subscriptions_webhook_id_fk"
        ),
        sqlite_autoincrement=True,
    )
    # Every event so far has its deliveries already.
    op.execute("""
        INSERT INTO subscriptions (webhook_id, states, after_event)
        SELECT id, states, (SELECT coalesce(max(id), 0) FROM events)
        FROM webhooks WHERE disabled_because IS NULL
    """)
