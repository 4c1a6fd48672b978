"""`browser session create`, as far as a running service answers it."""

import sys

from ..service import quick_hold
from ..util.errors import WorkbenchError
from .action import failed, succeeded


def create(words: list[str]) -> int | None:
    """Returns the exit status, or None if the command in `commands/shell.py` has to do it."""
    try:
        session = quick_hold.create(words, tell)
    except WorkbenchError as error:
        return failed("session.create", error)
    except KeyboardInterrupt:
        return 130
    if session is None:
        return None
    succeeded("session.create", {"session": session})
    return 0


def tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
