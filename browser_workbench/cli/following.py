"""Following a task from the command line until it ends, and answering what it asks."""

import asyncio
import json
import os
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, AsyncExitStack, aclosing, nullcontext, suppress

import typer

from ..protocol.events.permission import (
    Answer,
    PermissionRequested,
    QuestionAsked,
    SignInAnswered,
    SignInRequested,
)
from ..protocol.events.session import Ending, SessionCancelled, SessionFailed
from ..protocol.options import extent_of
from ..protocol.sessions import Decision
from ..service.client import Client, answering
from ..util.background import in_background
from ..util.errors import WorkbenchError
from ..util.text import one_line, printable
from ..views.inbox import set_off, wish_of
from ..views.logins import offer_hint
from ..views.plain import SAID, Progress
from ..views.sources.wording import warning
from .options import has_terminal

_ANSWERS: dict[str, Answer] = {
    **dict.fromkeys(("y", "yes", "once"), "once"),
    **dict.fromkeys(("s", "session"), "session"),
    **dict.fromkeys(("a", "always"), "always"),
    **dict.fromkeys(("", "n", "no"), "no"),
}


class TerminalAsker:
    def __init__(self) -> None:
        self.turn = asyncio.Lock()
        """Held while a question is on the screen, so that progress does not write over it."""
        self.make_room: Callable[[], AbstractContextManager[None]] = nullcontext
        """Takes whatever moves off the screen, for as long as a question is on it."""

    async def permission(self, session_id: str, request: PermissionRequested) -> Decision:
        covered = extent_of(request.kind, request.subject)
        typed = await self._ask(
            f"\nThe agent asks to {wish_of(request.kind)}:\n{set_off(request.detail)}\n"
            f"y: once   s: {covered} in this session   a: always   n, or a reason: no\nAllow? [y/s/a/N] "
        )
        answer = _ANSWERS.get(typed.lower())
        return Decision(answer) if answer else Decision("no", typed)

    async def question(self, session_id: str, question: QuestionAsked) -> str | None:
        choices = {str(number): choice for number, choice in enumerate(question.choices, 1)}
        listed = "".join(f"  {number}. {choice}\n" for number, choice in choices.items())
        typed = await self._ask(f"\nThe agent asks: {question.question}\n{listed}> ")
        return choices.get(typed, typed) or None

    async def sign_in(self, request: SignInRequested, show: Callable[[], Awaitable[str]]) -> SignInAnswered:
        asked = f"\n{one_line(request.site)} needs a sign-in. {one_line(request.reason, 600)}\nOpen its page? [Y/n] "
        while (typed := await self.line(asked)) is not None and typed.lower() in ("", "y", "yes"):
            try:
                typed = await self.line(f"{await show()} Sign in there, then close it or press Enter here. ")
            except WorkbenchError as error:
                asked = f"{error}\nTry again? [Y/n] "
            else:
                if typed is not None and typed.lower() not in ("n", "no"):
                    return SignInAnswered(request_id=request.request_id)
                break
        reason = "" if typed is None or typed.lower() in ("n", "no") else typed
        return SignInAnswered(request_id=request.request_id, is_done=False, reason=reason)

    async def _ask(self, text: str) -> str:
        return await self.line(text) or ""

    async def line(self, text: str) -> str | None:
        """None at the end of input, as after Ctrl+D."""
        import termios

        loop, ready = asyncio.get_running_loop(), asyncio.Event()
        async with self.turn, AsyncExitStack() as stack:
            stack.enter_context(self.make_room())
            termios.tcflush(0, termios.TCIFLUSH)  # keys typed ahead must not answer what was not yet seen
            print(printable(text), end="", file=sys.stderr, flush=True)
            loop.add_reader(0, ready.set)
            try:
                await ready.wait()
                typed = os.read(0, 4096)
                return typed.decode(errors="replace").strip() if typed else None
            finally:
                loop.remove_reader(0)
                print(file=sys.stderr)


def on_interrupt(stop: Callable[[], object]) -> None:
    loop = asyncio.get_running_loop()
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as under nohup
        numbers.append(signal.SIGHUP)
    for number in numbers:
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))
        with suppress(NotImplementedError):  # Windows has only the handler above
            loop.add_signal_handler(number, stop)


def exit_status(ending: Ending) -> int:
    if isinstance(ending, SessionFailed):
        return 2 if ending.reason == "setup" else 1
    if isinstance(ending, SessionCancelled):
        return 130
    return 3 if ending.unverified else 0


def cancel_on_interrupt(client: Client, session_id: str) -> None:
    on_interrupt(lambda: in_background("Stopping a task", client.tasks.cancel(session_id)))


async def follow(client: Client, session_id: str, *, as_json: bool, detach: bool = False) -> None:
    """Follows a task that this command started, and that an interrupt stops. With `detach`, only says its id."""
    if detach:
        print(json.dumps({"session_id": session_id}) if as_json else session_id)
        print(f"It runs in the background. `browser attach {session_id}` follows it.", file=sys.stderr)
        raise typer.Exit
    cancel_on_interrupt(client, session_id)
    await report(client, session_id, as_json=as_json)


async def report(
    client: Client, session_id: str, *, as_json: bool, asker: TerminalAsker | None = None
) -> None:
    """Progress goes to standard error and the result to standard output. Exits with the run's status."""
    asker = asker or TerminalAsker()
    progress = asyncio.create_task(_print_progress(client, session_id, asker.turn))
    try:
        with answering(client, session_id, asker if has_terminal() else None):
            ending = await client.tasks.wait(session_id)
        await progress
    finally:
        progress.cancel()
    summary = await client.history.summary(session_id, with_sources=True)
    if as_json:
        print(summary.model_dump_json())
    elif summary.result:
        print(printable(summary.result))
    if lacking := warning(summary.sources):
        sys.stdout.flush()
        print(lacking, file=sys.stderr)
    if summary.error:
        print(f"browser: {printable(summary.error)}", file=sys.stderr)
    elif isinstance(ending, SessionCancelled) and (await client.history.find(session_id)).kind != "recording":
        print(f"Stopped. `browser resume {session_id}` goes on.", file=sys.stderr)
    for offer in await client.browsers.login_offers(session_id):
        print(offer_hint(offer), file=sys.stderr)
    sys.stdout.flush()
    raise typer.Exit(exit_status(ending))


async def _print_progress(client: Client, session_id: str, screen: asyncio.Lock) -> None:
    async with aclosing(client.tasks.events(session_id)) as events:
        start = await anext(events)
        progress = Progress(await client.history.read(session_id, before=start.seq, types=SAID))
        async for event in events:
            if not isinstance(event.payload, Ending) and (line := progress.line(event)):
                async with screen:
                    print(line, file=sys.stderr, flush=True)
