"""The tables of the log, as queries see them. `migrations/` holds their constraints and indexes."""

from sqlalchemy import JSON, Column, Integer, MetaData, Table, Text

metadata = MetaData()

sessions = Table(
    "sessions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("parent_id", Text),
    Column("kind", Text),
    Column("task", Text),
    Column("status", Text),
    Column("last_seq", Integer),
    Column("created_ms", Integer),
    Column("updated_ms", Integer),
)
events = Table(
    "events",
    metadata,
    Column("session_id", Text, primary_key=True),
    Column("seq", Integer, primary_key=True),
    Column("ts_ms", Integer),
    Column("type", Text),
    Column("payload", Text),
)
runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("session_id", Text),
    Column("pid", Integer),
    Column("started_ms", Integer),
    Column("ended_ms", Integer),
)
artifacts = Table(
    "artifacts",
    metadata,
    Column("session_id", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("kind", Text),
    Column("size", Integer),
    Column("created_ms", Integer),
)
mailbox = Table(
    "mailbox",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("session_id", Text),
    Column("kind", Text),
    Column("text", Text),
)
settings = Table("settings", metadata, Column("key", Text, primary_key=True), Column("value", JSON))
