"""Leases on tabs, and the cloud browsers that we have to stop."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    # No foreign key: the tabs of a deleted session still have to be reclaimed.
    op.create_table(
        "leases",
        sa.Column("target_id", sa.Text, primary_key=True),
        sa.Column("context_id", sa.Text, nullable=False),
        sa.Column("session_id", sa.Text, nullable=False),
        sa.Column("epoch", sa.Text, nullable=False),
        sa.Column("place", sa.Text, nullable=False),
        sa.Column("opened", sa.Boolean, nullable=False),
        sa.Column("expires_ms", sa.Integer, nullable=False),
        sa.Column("working", sa.Boolean, nullable=False),
        sa.Column("shown", sa.Boolean, nullable=False),
    )
    op.create_index("leases_by_epoch", "leases", ["epoch"])
    op.create_table(
        "rentals",
        sa.Column("tag", sa.Text, primary_key=True),
        sa.Column("cloud", sa.Text, nullable=False),
        sa.Column("browser_id", sa.Text),
    )
