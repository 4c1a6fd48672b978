"""The parts of the local client that need only the store. `client.py` describes their methods."""

import asyncio
import io
import threading
from collections import Counter
from collections.abc import AsyncGenerator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ...protocol.environment import Environment
from ...protocol.events import Event
from ...protocol.events.fanout import HelperSpawned
from ...protocol.events.session import SessionDone
from ...protocol.messages import ToolResult
from ...protocol.options import RunOptions
from ...protocol.rows import BatchStatus
from ...protocol.sessions import SessionRecord
from ...protocol.sources import Source
from ...protocol.tasks import Caller
from ...store import Store
from ...store.activity import Activities
from ...util.errors import UsageError
from ...views.summary import SUMMARISED, Summary, summarise

if TYPE_CHECKING:
    from ...setup.settings import Setting
    from ...store.copies import SessionCopy

_EVENTS_AT_ONCE = 50
"""Parsing them holds up the event loop."""
_REAP_EVERY_S = 2


class LocalHistory:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.find, self.search, self.usage = store.sessions.find, store.sessions.search, store.sessions.usage
        self.find_run, self.delete = store.sessions.find_run, store.delete
        self.read, self.reap = store.events.read, store.runs.reap
        self.step_picture, self.prune_pictures = (
            store.artifacts.step_picture,
            store.artifacts.prune_step_pictures,
        )
        activities = Activities(store.database, store.requests)
        self.activity, self.mark_seen = activities.all, activities.mark_seen

    async def changes(self, session_id: str | None) -> AsyncGenerator[None]:
        while True:
            change = self._store.database.next_change()
            yield
            while not change.is_set():
                try:
                    await asyncio.wait_for(change.wait(), _REAP_EVERY_S)
                except TimeoutError:  # a process that dies writes nothing, so a silent run is checked on
                    is_running = not session_id or (await self.find(session_id)).status == "running"
                    await (self.reap() if is_running else change.wait())

    async def steers(self, session_id: str) -> list[str]:
        return [
            message.text
            for message in await self._store.mailbox.waiting(session_id)
            if message.kind == "steer"
        ]

    async def summary(self, session_id: str, *, with_sources: bool = False) -> Summary:
        events = await self.read(session_id, types=SUMMARISED)
        summary = summarise(session_id, events)
        if not (with_sources and summary.result):
            return summary
        done = next(event for event in reversed(events) if isinstance(event.payload, SessionDone))
        return summary.model_copy(update={"sources": tuple(await self.sources(session_id, done.seq))})

    async def sources(self, session_id: str, seq: int) -> list[Source]:
        from ...store.upgrade_outputs import with_origin
        from ...views.sources.lookup import FOLDED, Log, sources_of

        family, logs, artifacts = [await self.find(session_id)], [], self._store.artifacts
        for each in family:
            events: list[Event] = []
            before = seq + 1 if each is family[0] else None
            while some := await self.read(
                each.id, events[-1].seq if events else 0, before=before, types=FOLDED, first=_EVENTS_AT_ONCE
            ):
                events += map(with_origin, some)
            pictures = await artifacts.step_pictures(each.id)
            logs.append(Log(each.id, each.kind, events, pictures, str(artifacts.folder / each.id)))
            if any(isinstance(event.payload, HelperSpawned) for event in events):
                family += await self._store.sessions.newest(parent_id=each.id)
        unwanted = threading.Event()
        try:
            return await asyncio.to_thread(sources_of, seq, logs, unwanted.is_set)
        finally:
            unwanted.set()  # a thread cannot be cancelled, and the program's exit waits for it

    async def model_request(self, session_id: str, seq: int) -> list[tuple[str, str]]:
        from ...agent.context import request_at
        from ...views.plain import sections

        request = await request_at(self._store.journal(session_id), seq)
        return list(sections(request.system, request.tools, request.messages)) if request.system else []

    async def context_tokens(self, session_id: str) -> dict[str, int]:
        from ...agent.context import request_at, tokens_in
        from ...models.model import Request

        request, nothing = await request_at(self._store.journal(session_id)), tokens_in(Request("", [], []))
        shares = Counter(
            Instructions=tokens_in(Request(request.system, [], [])) - nothing,
            Tools=tokens_in(Request("", [], request.tools)) - nothing,
        )
        for message in request.messages:
            share = "Pages and replies" if isinstance(message, ToolResult) else "Conversation"
            shares[share] += tokens_in(Request("", [message], [])) - nothing
        return shares

    async def reserve_file(self, session_id: str, name: str, caller: Caller) -> Path:
        from ...session.options import output_root
        from ...store.output import OutputFolder

        options = await LocalSettings(self._store).options(caller, session_id)
        return OutputFolder.of(await self.find(session_id), output_root(options, caller.environment)).reserve(
            name
        )

    async def export(self, reference: str, path: Path, *, html: bool = False) -> Path:
        from ...exports import export_session

        return await export_session(self._store, reference, path, html=html)

    async def import_(self, path: Path) -> SessionRecord:
        from ...exports import import_session

        return await import_session(self._store, path)

    async def copy_out(self, session_id: str) -> list["SessionCopy"]:
        """A session and its descendants, wholly in memory, to outlast a log that is in memory too."""
        from ...store.copies import copy_out

        copies = await copy_out(self._store, session_id)
        for copy in copies:
            for index, artifact in enumerate(copy.artifacts):
                with artifact.open() as file:
                    copy.artifacts[index] = replace(artifact, open=partial(io.BytesIO, file.read()))
        return copies

    async def copy_in(self, copies: list["SessionCopy"]) -> None:
        from ...store.copies import copy_in

        await copy_in(self._store, copies)


class LocalBatches:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def find(self, reference: str) -> str:
        from ...batch.batches import find_batch

        return (await find_batch(self._store, reference)).id

    async def status(self, batch_id: str) -> BatchStatus:
        from ...batch.status import batch_status

        return await batch_status(self._store, batch_id)

    async def export(self, batch_id: str, path: Path) -> None:
        from ...batch.batches import export_results

        await export_results(self._store, await self._store.sessions.find(batch_id), path)

    async def stop(self, batch_id: str, environment: Environment, *, now: bool) -> None:
        from ...batch.batches import stop_batch

        await stop_batch(self._store, await self._store.sessions.find(batch_id), environment, now=now)


class LocalSettings:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.all, self.set, self.unset = store.settings.all, store.settings.set, store.settings.unset

    async def options(self, caller: Caller, session_id: str | None = None) -> RunOptions:
        from ...session.options import kept_by, resolve_options

        kept = await kept_by(self._store, session_id) if session_id else {}
        return resolve_options(caller.options, await self.all(), kept, caller.environment)

    async def has_model(self, caller: Caller, session_id: str | None = None) -> bool:
        from ...models.keys import check_choice

        try:
            check_choice(await self.options(caller, session_id), caller.environment)
        except UsageError:
            return False
        return True

    async def in_force(self, environment: Environment) -> list["Setting"]:
        from ...setup.settings import in_force

        return await in_force(self._store, environment)

    async def set_option(self, name: str, text: str, environment: Environment) -> list[str]:
        from ...setup.settings import store_setting

        return await store_setting(self._store, name, text, environment)
