"""Bringing a database to the current revision, or refusing one from the future."""

import asyncio

from filelock import AsyncFileLock
from sqlalchemy import Connection

from ..util.bundled import bundled
from ..util.errors import UsageError
from .database import Database

STATEMENT_END = ";\n\n"
"""In `migrations/schema.sql`, where a trigger has semicolons of its own."""


def known_revisions() -> list[str]:
    """Read from the file names, because importing Alembic takes longer than most commands."""
    return sorted(path.name[:4] for path in (bundled("migrations") / "versions").glob("[0-9]*.py"))


async def prepare(database: Database) -> None:
    known = known_revisions()
    stored = await database.read(_stored_revision)
    if stored is not None and stored not in known:
        raise UsageError(
            f"{database.path} was written by a newer version of Browser Workbench, and is left untouched. "
            "Run `browser update`, or set BROWSER_WORKBENCH_STATE_DIR to another folder."
        )
    if stored != known[-1]:
        await _migrate(database)
    await database.read(_configure)
    if await database.rows(
        "SELECT 1 FROM old_replies LIMIT 1", {}
    ):  # an older process outlived the migration
        from .upgrade import upgrade_in

        await database.write(upgrade_in)


async def check_integrity(database: Database) -> None:
    ((verdict,),) = await database.rows("PRAGMA quick_check(1)", {})
    if verdict != "ok":
        raise UsageError(
            f"{database.path} is damaged. Export the sessions that still open, and move it aside."
        )


async def _migrate(database: Database) -> None:
    # Two first starts at once would fight over the journal mode, for which SQLite does not wait.
    lock = AsyncFileLock(f"{database.path}.migration") if database.path else asyncio.Lock()
    async with lock:
        await database.read(lambda sql: sql.exec_driver_sql("PRAGMA journal_mode=WAL").scalar())
        await database.write(_bring_up_to_date)


def _stored_revision(sql: Connection) -> str | None:
    if not sql.exec_driver_sql("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").scalar():
        return None
    return sql.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _configure(sql: Connection) -> None:
    sql.exec_driver_sql("PRAGMA foreign_keys=ON")
    sql.exec_driver_sql("PRAGMA secure_delete=ON")  # or a password that was removed would stay in free pages
    # With WAL this survives the death of the process; only a power cut can lose the last commits.
    sql.exec_driver_sql("PRAGMA synchronous=NORMAL")


def _bring_up_to_date(sql: Connection) -> None:
    """It looks again, since another process may have done it meanwhile."""
    if not sql.exec_driver_sql("SELECT 1 FROM sqlite_master").scalar():
        script = (bundled("migrations") / "schema.sql").read_text(encoding="utf-8")
        for statement in script.split(STATEMENT_END):
            sql.exec_driver_sql(statement)
    if _stored_revision(sql) != known_revisions()[-1]:
        run_migrations(sql)


def run_migrations(sql: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": sql})
    config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
    command.upgrade(config, "head")
