"""Lines of progress. Once printed they cannot be taken back, so likely passwords are left out beforehand."""

from collections.abc import Iterable

from ..protocol.events import Event
from ..protocol.events.permission import QuestionAnswered
from ..protocol.events.session import SessionFollowup, SessionInput
from ..protocol.events.tool import ToolFinished
from ..util.passwords import likely_passwords, logins_in, replaced, without_guesses
from .plain import plain_line

SAID = (SessionInput, SessionFollowup, QuestionAnswered)


class Progress:
    def __init__(self, said: Iterable[Event]) -> None:
        """`said` holds the session's earlier events of the types `SAID`."""
        self._guesses: set[str] = set()
        for event in said:
            self.line(event)

    def line(self, event: Event) -> str | None:
        match event.payload:
            case SessionInput(text=text) | SessionFollowup(text=text) | QuestionAnswered(answer=text):
                self._guesses |= likely_passwords(text)
        line = plain_line(event)
        if line is None or isinstance(event.payload, ToolFinished):  # by then it is known what was typed
            return line
        line = replaced(line, [(login.start, login.end) for login in logins_in(line)], "***")
        return without_guesses(line, self._guesses)
