"""Every table, as queries see them. `migrations/` holds their constraints and indexes."""

from sqlalchemy import JSON, Boolean, Column, Float, Integer, MetaData, Table, Text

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
batch_rows = Table(
    "batch_rows",
    metadata,
    Column("batch_id", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("cells", JSON),
    Column("state", Text),
    Column("session_id", Text),
    Column("started_ms", Integer),
    Column("outcome", JSON(none_as_null=True)),
    Column("spent", Float),
)
leases = Table(
    "leases",
    metadata,
    Column("target_id", Text, primary_key=True),
    Column("context_id", Text),
    Column("session_id", Text),
    Column("epoch", Text),
    Column("place", Text),
    Column("opened", Boolean),
    Column("expires_ms", Integer),
    Column("working", Boolean),
    Column("shown", Boolean),
)
schedules = Table(
    "schedules",
    metadata,
    Column("name", Text, primary_key=True),
    Column("session_id", Text),
    Column("definition", Text),
    Column("progress", Text),
)
rentals = Table(
    "rentals",
    metadata,
    Column("tag", Text, primary_key=True),
    Column("cloud", Text),
    Column("browser_id", Text),
)
