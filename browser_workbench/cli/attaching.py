"""Following a session that another command started."""

import asyncio
import sys
from collections.abc import Callable
from contextlib import suppress

import typer

from ..protocol.events.fanout import BatchPlanned
from ..protocol.events.session import SessionImported
from ..protocol.sessions import SessionRecord
from ..service.client import Client
from .following import TerminalAsker, on_interrupt, report
from .options import caller


class _Visitor(TerminalAsker):
    """The end of its input, as when the terminal closes, is no answer: the request goes on waiting."""

    def __init__(self, leave: Callable[[], object]) -> None:
        super().__init__()
        self._leave = leave

    async def line(self, text: str) -> str | None:
        import termios

        with suppress(OSError, termios.error):
            if (typed := await super().line(text)) is not None:
                return typed
        self._leave()
        raise asyncio.CancelledError


async def attach_to(client: Client, session: SessionRecord, *, as_json: bool) -> None:
    """Exits with the run's status, or with 130 if the user leaves first."""
    # An imported batch has a log, but no rows.
    marks = await client.history.read(session.id, types=(BatchPlanned, SessionImported), last=1)
    is_batch = session.kind == "batch" and not any(isinstance(e.payload, SessionImported) for e in marks)

    async def follow() -> None:
        await client.tasks.attach(session.id, caller({}))
        asker = _Visitor(following.cancel)
        if is_batch:
            from .batches import report_batch

            await report_batch(client, session.id, as_json=as_json, asker=asker)
        else:
            await report(client, session.id, as_json=as_json, asker=asker)

    following: asyncio.Task[None] = asyncio.create_task(follow())
    on_interrupt(following.cancel)
    await asyncio.wait([following])
    if following.cancelled():
        with suppress(OSError):  # the terminal may have closed
            if as_json:
                now = (
                    client.batches.status(session.id)
                    if is_batch
                    else client.history.summary(session.id, with_sources=True)
                )
                print((await now).model_dump_json(), flush=True)
            stop = f"browser {'batch cancel' if is_batch else 'cancel'} {session.id}"
            print(f"It goes on. `{stop}` stops it.", file=sys.stderr)
        raise typer.Exit(130)
    following.result()
