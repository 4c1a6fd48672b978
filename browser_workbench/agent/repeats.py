"""Noticing an agent that repeats itself to no effect."""

from collections import Counter, deque
from collections.abc import Sequence

from ..protocol.messages import ToolCall
from ..tools.dispatcher import Outcome
from .blocks import call_line

TOLD_AT = 4
STOPPED_AT = 8
_REMEMBERED = 12


class Repeats:
    """A turn repeats if its calls and their replies match a recent turn's. Anything new starts the count again."""

    def __init__(self) -> None:
        self._recent: deque[int] = deque(maxlen=_REMEMBERED)
        self._counts: Counter[int] = Counter()

    def count(self, done: Sequence[tuple[ToolCall, Outcome]]) -> int:
        """How often this turn has been seen since the last new one."""
        turn = hash(tuple((call_line(call), outcome.text, outcome.reply.images) for call, outcome in done))
        if turn not in self._recent:
            self._counts.clear()
        self._recent.append(turn)
        self._counts[turn] += 1
        return self._counts[turn]
