"""Schedules. Each has a session for its entry in history, whose children are its runs."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "schedules",
        sa.Column("name", sa.Text(collation="NOCASE"), primary_key=True),
        sa.Column(
            "session_id",
            sa.Text,
            sa.ForeignKey("sessions.id", ondelete="CASCADE"),
            nullable=False,
            unique=True,
        ),
        sa.Column("definition", sa.Text, nullable=False),
        sa.Column("progress", sa.Text, nullable=False),
    )
