"""A new database is made from `migrations/schema.sql`, without Alembic."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

from sqlalchemy import create_engine

from browser_workbench.store import Store, schema
from browser_workbench.util.bundled import bundled

OPEN_WHEN_TOLD = """
import asyncio, pathlib, sys
from browser_workbench.store import Store

async def main():
    store = await Store.open(pathlib.Path(sys.argv[1]))
    await store.settings.set(sys.argv[2], 1)
    await store.close()

print(flush=True)
sys.stdin.read()
asyncio.run(main())
print(sorted({"alembic", "sqlalchemy.orm"} & set(sys.modules)))
"""


def contents(path):
    """Each table, index, trigger and view. A table has its rows too."""
    with closing(sqlite3.connect(path)) as sql:
        return {
            name: (definition, kind == "table" and sql.execute(f"SELECT * FROM {name}").fetchall())
            for kind, name, definition in sql.execute("SELECT type, name, sql FROM sqlite_master").fetchall()
        }


def migrated(path):
    engine = create_engine(f"sqlite:///{path}")
    with engine.begin() as sql:
        schema.run_migrations(sql)
    engine.dispose()
    return contents(path)


async def test_it_is_identical_to_a_migrated_one(tmp_path, monkeypatch):
    expected = migrated(tmp_path / "migrated.db")
    monkeypatch.setattr(schema, "run_migrations", lambda sql: None)
    await (await Store.open(tmp_path / "new")).close()
    assert contents(tmp_path / "new/state.db") == expected, "Run scripts/schema."
    assert {"events", "open_runs", "event_added", "old_replies", "search_index_config"} <= set(expected)


async def test_a_migration_that_is_newer_than_the_file_is_still_run(tmp_path, monkeypatch):
    folder, last = (
        shutil.copytree(bundled("migrations"), tmp_path / "migrations"),
        schema.known_revisions()[-1],
    )
    (folder / "versions/9999_more.py").write_text(
        f"from alembic import op\nrevision, down_revision = '9999', '{last}'\n"
        "def upgrade(): op.execute('CREATE TABLE more (id)')"
    )
    monkeypatch.setattr(schema, "bundled", lambda name: folder)
    await (await Store.open(tmp_path / "new")).close()
    assert "more" in contents(tmp_path / "new/state.db")


def test_first_starts_at_once_share_one_and_load_no_alembic(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    starts = [
        subprocess.Popen([sys.executable, "-c", OPEN_WHEN_TOLD, tmp_path / "new", name], **pipes)
        for name in "abc"
    ]
    for each in starts:
        each.stdout.readline()
    for each in starts:
        each.stdin.close()
    for each in starts:
        with each:
            assert (each.stdout.read(), each.wait()) == ("[]\n", 0)
    assert sorted(contents(tmp_path / "new/state.db")["settings"][1]) == [("a", 1), ("b", 1), ("c", 1)]
