"""Applies a schedule's watch to a run that went well."""

import asyncio
import logging
from collections.abc import Callable

from ...protocol.notices import Notice
from ...store import Store
from ...store.database import now_ms
from ...store.schedules import StoredSchedule
from .files import LastResults, WatchFiles
from .findings import findings_of
from .items import Findings
from .judge import WatchState, judge

log = logging.getLogger(__name__)


async def watch_run(
    store: Store, stored: StoredSchedule, session_id: str, send: Callable[[Notice], None]
) -> None:
    files, watch = WatchFiles(store, stored), stored.definition.proposal.watch
    try:
        found = await findings_of(store, session_id)
    except Exception as error:  # silence would read as "no change"
        log.exception("Reading a run's result failed")
        found = Findings(
            (), problem=f"Its result could not be read ({type(error).__name__}). See errors.log."
        )
    state, verdict = await asyncio.to_thread(lambda: judge(watch, files.read(WatchState), found, now_ms()))
    if verdict:  # first, so that a crash repeats a notice and never loses one
        send(
            Notice(
                kind=verdict.kind,
                title=f"{stored.name}: {verdict.headline}",
                text=verdict.text,
                command=f"browser schedule show {stored.name}",
                session_id=session_id,
                schedule=stored.name,
            )
        )
    # A result that could not be judged is no model for the next.
    for record in (state, state.status, *[LastResults(by_task=found.results)] * (not state.status.problem)):
        await asyncio.to_thread(files.write, record)
