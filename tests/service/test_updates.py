"""Two builds meet, as real processes: a copy of the project is updated in place under its service."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from browser_workbench.service import address
from browser_workbench.service.daemon import updates
from browser_workbench.store.schema import known_revisions
from tests.support.chat import call
from tests.support.service import is_gone, service_pid
from tests.support.waiting import eventually, until

PROJECT = Path(__file__).parents[2]
MIGRATION = """import sqlalchemy as sa
from alembic import op

revision, down_revision = "9999", {last!r}


def upgrade():
    op.add_column("sessions", sa.Column("colour", sa.Text))
"""


async def test_the_old_build_finishes_on_its_own_files_through_a_migration(cli, chat, store, tmp_path):
    copy = tmp_path / "copy"
    for folder in ("browser_workbench", "migrations", "prompts"):
        shutil.copytree(PROJECT / folder, copy / folder)

    def from_copy(*words):
        command = [sys.executable, "-c", "from browser_workbench.cli.main import main; main()", *words]
        done = subprocess.run(
            command, env=os.environ | {"PYTHONPATH": str(copy)}, text=True, capture_output=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    from_copy("run", "Slow", "--detach")
    task, old = (await store.sessions.find("last")).id, service_pid()
    chat.next_request()
    from_copy("service", "before-update")
    (copy / "prompts/handed-back.md").unlink()
    (copy / "browser_workbench/session/teaching.py").write_text("raise SystemExit('of the new build')\n")
    (copy / "migrations/versions/9999_colour.py").write_text(MIGRATION.format(last=known_revisions()[-1]))
    from_copy("service", "after-update")
    new = service_pid()
    assert new not in (None, old)
    assert await store.database.rows("SELECT colour FROM sessions", {})

    refused = cli("service", "start")  # this build could not open the database now
    assert refused.returncode == 2 and "newer version" in refused.stderr and service_pid() == new

    async def is_settled():
        return not await store.mailbox.waiting(task)

    for kind in ("pause", "hand_over", "unpause"):
        await store.mailbox.post(task, kind)
        await until(is_settled)
    chat.script(call("wait", seconds=0.1), "Finished")
    eventually(lambda: is_gone(old))
    assert (await store.sessions.find(task)).status == "done"
    assert "has had the browser" in str(chat.requests[-1])


def test_an_unannounced_update_counts_once_the_files_have_stopped_changing(monkeypatch):
    own = address.own_build()
    builds = iter([own, own, "half", "whole", "whole"])
    monkeypatch.setattr(updates, "_LOOK_EVERY_S", 0)
    monkeypatch.setattr(address, "installed_build", lambda: next(builds))
    watch = updates.UpdateWatch()
    assert [watch.has_found_one() for _ in range(5)] == [False, False, False, False, True]
