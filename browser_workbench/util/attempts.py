"""Whether the running call has sent input. From then on, its only failure is `outcome_unknown`."""

from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(slots=True)
class Attempt:
    session_id: str
    call_id: str
    parent: "Attempt | None" = None
    """The call that made this one, as a script does."""
    has_sent_input: bool = False


current_attempt: ContextVar[Attempt | None] = ContextVar("current_attempt", default=None)


def note_input_sent() -> None:
    """Call it as soon as something has left that could change a site."""
    attempt = current_attempt.get()
    while attempt:
        attempt.has_sent_input, attempt = True, attempt.parent
