"""The rows of batches."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "batch_rows",
        sa.Column("batch_id", sa.Text, sa.ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("cells", sa.JSON, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("session_id", sa.Text),
        sa.Column("started_ms", sa.Integer),
        sa.Column("outcome", sa.JSON),
        sa.Column("spent", sa.Float, nullable=False, server_default="0"),
    )
