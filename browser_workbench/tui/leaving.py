"""Quitting while tasks are live, and the lines that say how to come back."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from ..protocol.sessions import SessionRecord
from ..views.wording import counted, headline
from .interface import Controller
from .menu import Row

_LISTED = 4
_STOP_TIMEOUT_S = 10


async def settle_live_tasks(bench: Controller, live: Sequence[SessionRecord], *, can_leave: bool) -> bool:
    """Asks what is to become of them. False if the user would rather keep working."""
    from .surfaces import Picker

    them = "it" if len(live) == 1 else "them"
    choices = [
        Row("leave", f"Leave {them} running", f"any workbench can pick {them} up"),
        Row("stop", f"Stop {them}", "you can resume from history"),
        Row("stay", "Keep working"),
    ]
    lines = [f"{counted(len(live), 'task')} {'is' if len(live) == 1 else 'are'} live:"]
    lines += [f"  {headline(each.task, 44)}{_if_left(bench, each) * can_leave}" for each in live[:_LISTED]]
    lines += [f"  and {len(live) - _LISTED} more"] * (len(live) > _LISTED)
    picked = await bench.show(Picker("Quit?", choices[not can_leave :], intro="\n".join(lines)))
    if picked and picked.value == "stop":
        for session in live:
            await bench.client.tasks.cancel(session.id)
        with suppress(TimeoutError):  # they end without us
            async with asyncio.timeout(_STOP_TIMEOUT_S):
                await asyncio.gather(*(bench.client.tasks.wait(each.id) for each in live))
    return picked is not None and picked.value != "stay"


def _if_left(bench: Controller, session: SessionRecord) -> str:
    if session.kind == "recording":
        return " (records until you finish)"
    if session.id in bench.paused:
        return " (stays paused)"
    ask = bench.ask_of(session.id)
    return " (waits in the inbox)" if ask and not ask.offer else ""


def parting_lines(left: Sequence[SessionRecord], on_show: SessionRecord | None) -> list[str]:
    if left:
        lines = [f"{counted(len(left), 'task')} still running:"]
        lines += [f"  {each.id}  {headline(each.task, 60)}" for each in left]
        reference = left[0].id if len(left) == 1 else "ID"
        return [*lines, f"Come back with: browser, or browser attach {reference}"]
    return [f"Come back with: browser --resume {on_show.id}"] if on_show and on_show.kind != "demo" else []
