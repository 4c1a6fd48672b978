"""Effects for the replies, and reasons for the refusals, that were stored only as text."""

from alembic import op

from browser_workbench.store.upgrade import upgrade_in

revision = "0005"
down_revision = "0004"

_IS_OLD = """CASE WHEN type IN ('tool.finished', 'tool.failed') AND json_valid(payload) THEN
    json_type(payload, '$.text') = 'text'
    AND json_type(payload, CASE type WHEN 'tool.finished' THEN '$.effects' ELSE '$.reason' END) IS NULL END"""


def upgrade() -> None:
    # They stay, since a process of the earlier version that is still running adds more such replies.
    op.execute(f"CREATE INDEX events_in_old_form ON events (seq) WHERE {_IS_OLD}")
    op.execute(
        f"CREATE VIEW old_replies AS SELECT rowid AS id FROM events INDEXED BY events_in_old_form WHERE {_IS_OLD}"
    )
    upgrade_in(op.get_bind())
