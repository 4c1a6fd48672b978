"""Signing in for a task that waits, from another terminal than its own."""

import asyncio
import sys
from contextlib import aclosing

from ..protocol.events.permission import SignInAnswered, SignInRequested
from ..service.client import Client
from ..util.text import printable
from .following import TerminalAsker
from .options import caller, has_terminal


async def answer_sign_in(client: Client, session_id: str, request: SignInRequested) -> None:
    """Shows the page. On a terminal it returns once the task has its answer, and elsewhere at once."""
    said = printable(await client.browsers.show_sign_in(session_id, caller({})))
    if not has_terminal():
        print(f"{said} Sign in there, then close it or run `browser approve {session_id}`.")
        return

    async def answered_elsewhere() -> None:
        async with aclosing(client.tasks.requests(session_id)) as changes:
            async for waiting in changes:
                if all(getattr(each.payload, "request_id", None) != request.request_id for each in waiting):
                    return

    closed = asyncio.create_task(answered_elsewhere())
    typed = asyncio.create_task(
        TerminalAsker().line(f"{said} Sign in there, then close it or press Enter here. ")
    )
    try:
        await asyncio.wait([closed, typed], return_when=asyncio.FIRST_COMPLETED)
        if typed.done() and typed.result() is None:
            print(f"The task still waits. `browser approve {session_id}` tells it to go on.", file=sys.stderr)
            return
        await client.tasks.answer(session_id, SignInAnswered(request_id=request.request_id), caller({}))
    finally:
        closed.cancel()
        typed.cancel()
    print(f"`browser attach {session_id}` follows the task from here.", file=sys.stderr)
