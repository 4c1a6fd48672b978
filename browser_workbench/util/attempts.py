"""Whether the running call has sent input. From then on, its only failure is `outcome_unknown`."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(slots=True)
class Attempt:
    session_id: str
    call_id: str
    parent: "Attempt | None" = None
    """The call that made this one, as a script does."""
    has_sent_input: bool = False
    was_left_unanswered: bool = False
    """It was stopped while it waited for the user, and had sent no input."""
    open_requests: int = 0
    """How many answers of the user's it waits for, itself or in a call that it made."""
    waited_s: float = 0
    """How long it has waited for the answers that have come."""


current_attempt: ContextVar[Attempt | None] = ContextVar("current_attempt", default=None)


def note_input_sent() -> None:
    """Call it as soon as something has left that could change a site."""
    attempt = current_attempt.get()
    while attempt:
        attempt.has_sent_input, attempt = True, attempt.parent


def has_sent_input() -> bool:
    """In the running call, or in one that made it."""
    attempt = current_attempt.get()
    while attempt and attempt.parent:
        attempt = attempt.parent
    return bool(attempt and attempt.has_sent_input)


def unsent_call(session_id: str) -> str | None:
    """The id of that session's running call, if it has sent no input yet."""
    attempt = current_attempt.get()
    return (
        attempt.call_id
        if attempt and attempt.session_id == session_id and not attempt.has_sent_input
        else None
    )


@contextmanager
def waiting_for_user() -> Iterator[None]:
    """Meanwhile the running call's own time limit, and those of its callers, stand still."""
    chain, attempt, began = [], current_attempt.get(), time.monotonic()
    while attempt:
        chain.append(attempt)
        attempt.open_requests += 1
        attempt = attempt.parent
    try:
        yield
    except asyncio.CancelledError:
        for each in chain[:1]:
            each.was_left_unanswered = not each.has_sent_input
        raise
    finally:
        for each in chain:
            each.open_requests -= 1
            each.waited_s += time.monotonic() - began
