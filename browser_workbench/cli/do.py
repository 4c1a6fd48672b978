"""`browser do`: steps for the working folder's held session, with the reply as plain text."""

import os
import re
import sys

from ..service import last_options, sockets
from .action import own_options, printed, reported, with_piped_code

_OPENS = re.compile(r"\s*(open|open-url|navigate)\s")


def do(words: list[str]) -> int:
    """Returns the exit status."""
    reference, flags, steps = own_options(words)

    def ask() -> int:
        texts = (
            [sys.stdin.read()]
            if steps == ["-"] or not (steps or sys.stdin.isatty())
            else with_piped_code(steps)
        )
        if not "".join(texts).strip():
            raise sockets.HeldError("usage", "Give some steps: browser do 'open example.com; read'.")
        session_id = _session_for(" ".join(texts)) if reference is None else sockets.find(reference)
        cwd = os.getcwd()  # noqa: PTH109
        return printed(sockets.ask(session_id, "browser.do", words=texts, cwd=cwd, quiet="--quiet" in flags))

    return reported("do", ask, plain=True)


def _session_for(steps: str) -> str:
    """Steps that begin by opening a page start a session if they must."""
    folder = os.getcwd()  # noqa: PTH109
    try:
        session_id = sockets.find(None)
    except sockets.HeldError as error:
        if error.code != "session_not_found":
            raise
        last_options.check_kept(folder, None)
        if not _OPENS.match(steps):
            raise
    else:
        last_options.check_kept(folder, session_id)
        return session_id
    from ..service import quick_hold
    from .create import tell

    if (started := quick_hold.create([], tell)) is None:
        import asyncio

        from ..service.held import create

        started = asyncio.run(create({}, sockets.CLOSE_AFTER_S, tell))
    print(f"Started a session with the default options ({started['browser']}).", file=sys.stderr)
    return str(started["session_id"])
