"""Sessions, their events, runs, artifacts, the mailbox and settings."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _session_id(*, primary_key: bool = False) -> sa.Column[str]:
    owner = sa.ForeignKey("sessions.id", ondelete="CASCADE")
    return sa.Column("session_id", sa.Text, owner, nullable=False, primary_key=primary_key)


def upgrade() -> None:
    op.create_table(
        "sessions",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("parent_id", sa.Text, sa.ForeignKey("sessions.id", ondelete="CASCADE")),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("task", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("last_seq", sa.Integer, nullable=False),
        sa.Column("created_ms", sa.Integer, nullable=False),
        sa.Column("updated_ms", sa.Integer, nullable=False),
    )
    op.create_index("sessions_by_age", "sessions", ["parent_id", "created_ms"])
    op.create_table(
        "events",
        _session_id(primary_key=True),
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("ts_ms", sa.Integer, nullable=False),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("payload", sa.Text, nullable=False),
    )
    op.create_index("events_by_type", "events", ["session_id", "type", "seq"])
    op.execute(
        """CREATE TRIGGER event_added AFTER INSERT ON events BEGIN
            UPDATE sessions SET last_seq = new.seq, updated_ms = new.ts_ms
            WHERE id = new.session_id AND last_seq < new.seq; END"""
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer, primary_key=True),
        _session_id(),
        sa.Column("pid", sa.Integer, nullable=False),
        sa.Column("started_ms", sa.Integer, nullable=False),
        sa.Column("ended_ms", sa.Integer),
    )
    op.create_index("runs_by_session", "runs", ["session_id"])
    op.create_index(
        "open_runs", "runs", ["session_id"], unique=True, sqlite_where=sa.text("ended_ms IS NULL")
    )
    op.create_table(
        "artifacts",
        _session_id(primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("created_ms", sa.Integer, nullable=False),
    )
    op.create_table(
        "mailbox",
        sa.Column("id", sa.Integer, primary_key=True),
        _session_id(),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
    )
    op.create_table(
        "settings",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("value", sa.JSON, nullable=False),
    )
