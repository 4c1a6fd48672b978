"""Approvals and questions on the terminal that runs a task."""

import asyncio
import os
import sys

from ..protocol.events.permission import Answer, PermissionRequested, QuestionAsked
from ..protocol.options.rules import KINDS, extent_of
from ..session.approvals import Decision
from ..util.text import printable

_ANSWERS: dict[str, Answer] = {
    **dict.fromkeys(("y", "yes", "once"), "once"),
    **dict.fromkeys(("s", "session"), "session"),
    **dict.fromkeys(("a", "always"), "always"),
    **dict.fromkeys(("", "n", "no"), "no"),
}


def has_a_person() -> bool:
    """A job in the background would be stopped by reading its terminal."""
    try:
        return sys.platform != "win32" and sys.stderr.isatty() and os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return False


class TerminalAsker:
    def __init__(self) -> None:
        self.turn = asyncio.Lock()
        """Held while a question is on the screen, so that progress does not write over it."""

    async def permission(self, session_id: str, request: PermissionRequested) -> Decision:
        wish = KINDS.get(request.kind, f"use the server {request.kind.removeprefix('mcp:')}")
        covered = extent_of(request.kind, request.subject)
        detail = "\n".join(f"  │ {line}" for line in request.detail.split("\n"))
        typed = await self._ask(
            f"\nThe agent asks to {wish}:\n{detail}\n"
            f"y: once   s: {covered} in this session   a: always   n, or a reason: no\nAllow? [y/s/a/N] "
        )
        answer = _ANSWERS.get(typed.lower())
        return Decision(answer) if answer else Decision("no", typed)

    async def question(self, session_id: str, question: QuestionAsked) -> str | None:
        choices = {str(number): choice for number, choice in enumerate(question.choices, 1)}
        listed = "".join(f"  {number}. {choice}\n" for number, choice in choices.items())
        typed = await self._ask(f"\nThe agent asks: {question.question}\n{listed}> ")
        return choices.get(typed, typed) or None

    async def _ask(self, text: str) -> str:
        import termios

        loop, ready = asyncio.get_running_loop(), asyncio.Event()
        async with self.turn:
            termios.tcflush(0, termios.TCIFLUSH)  # keys typed ahead must not answer what was not yet seen
            print(printable(text), end="", file=sys.stderr, flush=True)
            loop.add_reader(0, ready.set)
            try:
                await ready.wait()
                return os.read(0, 4096).decode(errors="replace").strip()
            finally:
                loop.remove_reader(0)
                print(file=sys.stderr)
