"""The PEC channel, and certificates."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "mailboxes",
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("sdi_address", sa.Text()),
        sa.Column("first_mail_at", MOMENT),
        sa.Column("asked_at", MOMENT),
        sa.Column("fetch_at", MOMENT, nullable=False),
        sa.Column("read_at", MOMENT),
        sa.Column("failing_since", MOMENT),
        sa.Column("problem", sa.Text()),
        sa.Column("used_share", sa.Float()),
        sa.Column("bookmarks", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("address", name="mailboxes_pk"),
    )
    op.create_table(
        "mailings",
        sa.Column("token", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("token", name="mailings_pk"),
    )
    op.create_index("mailings_by_address", "mailings", ["address", "at"])
    op.create_table(
        "certificates",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text()),
        sa.Column("expires_at", MOMENT),
        sa.Column("problem", sa.Text()),
        sa.Column("seen_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("name", name="certificates_pk"),
    )
