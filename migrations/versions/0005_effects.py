"""Effects for the replies, and reasons for the refusals, that were stored only as text."""

import json

from alembic import op

from browser_workbench.store.events import as_text
from browser_workbench.store.upgrade import upgraded

revision = "0005"
down_revision = "0004"

_PAGE = 200
_READ = f"""SELECT rowid, type, payload FROM events
    WHERE rowid > ? AND type IN ('tool.finished', 'tool.failed') AND json_valid(payload)
    AND json_type(payload) = 'object' ORDER BY rowid LIMIT {_PAGE}"""


def upgrade() -> None:
    # Neither type is in the search index, and an update fires no trigger.
    run, after = op.get_bind().exec_driver_sql, 0
    run("PRAGMA secure_delete=ON")  # or the old rows would outlast the removal of a password from the new
    while rows := run(_READ, (after,)).all():
        changes = [(as_text(upgraded(row.type, json.loads(row.payload))), row.rowid) for row in rows]
        run("UPDATE events SET payload = ? WHERE rowid = ?", changes)
        after = rows[-1].rowid
