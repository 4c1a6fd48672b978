"""Following a recording from the command line, until the user has finished showing the task."""

import asyncio
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

import typer

from ..protocol.events.recording import RecordingSecret
from ..protocol.events.session import SessionDone
from ..protocol.events.tool import ToolFinished
from ..protocol.sessions import OwnedTab
from ..protocol.tasks import RecordTask
from ..service.client import Client
from ..util.background import in_background
from ..util.errors import UsageError
from ..util.text import one_line
from ..views.recordings import how_to_store, unstored_secrets
from .following import TerminalAsker, follow, on_interrupt
from .options import has_terminal, tell
from .review import review_and_save


async def tab_called(client: Client, spec: RecordTask, words: str) -> OwnedTab:
    """The one tab of the user's whose title or address holds `words`."""
    tabs = await (await client.browsers.control(spec.caller, "")).tabs(tell)
    found = [
        tab for tab in tabs if tab.owner == "user" and words.lower() in f"{tab.title}\n{tab.url}".lower()
    ]
    if len(found) == 1:
        return found[0]
    if not tabs:
        raise UsageError("--tab takes a tab of your own browser. Add --browser local, or --cdp URL.")
    fault = f"{len(found)} of your tabs have" if found else "No free tab of yours has"
    raise UsageError(f"{fault} {one_line(words)!r} in the title or address. Give words that only one has.")


async def record(client: Client, spec: RecordTask) -> str:
    """Returns the session's id once it can be saved. Otherwise it exits with the run's status."""
    session_id = await client.tasks.submit(spec)
    ways = (
        "press Finish there, close the window, or press Enter here"
        if has_terminal()
        else "press Finish there"
    )
    print(f"Do the task in the browser. When you are done, {ways}.", file=sys.stderr, flush=True)
    try:
        with _finishing_on_enter(client, session_id), redirect_stdout(sys.stderr):
            await follow(client, session_id, as_json=False)
    except typer.Exit:
        if not isinstance(await client.tasks.wait(session_id), SessionDone):
            if len(await client.history.read(session_id, types=(ToolFinished,), first=2)) > 1:
                print(_kept(session_id, spec), file=sys.stderr)
            raise
    return session_id


async def save(
    client: Client, session_id: str, spec: RecordTask, parameters: dict[str, str], *, review: bool
) -> None:
    try:
        saved = await review_and_save(
            client, session_id, spec.name, parameters=parameters, replace=spec.replace, review=review
        )
    except UsageError as error:
        raise UsageError(f"{error} {_kept(session_id, spec)}") from error
    if not (review and has_terminal()):
        return
    events = await client.history.read(session_id, types=(RecordingSecret,))
    for secret in (each for each in unstored_secrets(events, saved.text) if each.kind == "password"):
        question = f"Store the password that you typed, for {secret.domain} only? A replay needs it. [Y/n] "
        asking = asyncio.create_task(TerminalAsker().line(question))
        on_interrupt(asking.cancel)
        await asyncio.wait([asking])
        if (
            not asking.cancelled()
            and (typed := asking.result()) is not None
            and typed.lower() in ("", "y", "yes")
        ):
            await client.secrets(spec.caller.environment).keep_typed(secret)
            print(f"Stored as the secret {secret.name}.", file=sys.stderr)
        else:
            print(how_to_store(secret), file=sys.stderr)


def _kept(session_id: str, spec: RecordTask) -> str:
    command = shlex.join(["browser", "routine", "save", session_id, spec.name, *["--replace"] * spec.replace])
    return f"What you showed is kept: `{command}` saves it."


@contextmanager
def _finishing_on_enter(client: Client, session_id: str) -> Iterator[None]:
    if not has_terminal():
        yield
        return
    loop = asyncio.get_running_loop()

    def finish() -> None:
        os.read(0, 4096)
        loop.remove_reader(0)
        in_background("Finishing a recording", client.tasks.wind_down(session_id))

    loop.add_reader(0, finish)
    try:
        yield
    finally:
        loop.remove_reader(0)
