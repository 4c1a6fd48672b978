"""The calls of one turn: running them, and noticing when turns repeat to no effect."""

import asyncio
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence

from ..protocol.effects import Stopped, has
from ..protocol.messages import ToolCall
from ..protocol.refusals import Refusal
from ..tools.dispatcher import Dispatcher, Outcome
from .blocks import call_line

TOLD_AT = 4
STOPPED_AT = 8
_REMEMBERED = 12
_MOST_AT_ONCE = 8
_PAUSE_MS = 200
_PAUSE_AFTER_ACTING_MS = 15_000
"""More than `wait` gives a text by default: pressing a button and looking for its effect in vain is a loop."""


class Repeats:
    """A turn repeats if its calls and their replies match a recent turn's. Anything new starts the count again.

    So does deliberate waiting between the two, since time may change a page that the agent cannot.
    """

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher, self._inputs = dispatcher, dispatcher.inputs
        self._waited_ms: dict[int, int] = {}
        """By turn, how long the run had waited in all when it was last seen."""
        self._recent: deque[int] = deque(maxlen=_REMEMBERED)
        self._counts: Counter[int] = Counter()

    def count(self, done: Sequence[tuple[ToolCall, Outcome]]) -> int:
        """How often this turn has been seen since the last new one."""
        turn = hash(tuple((call_line(call), outcome.text, outcome.reply.images) for call, outcome in done))
        if turn not in self._recent:
            self._counts.clear()
        waited_ms, inputs = self._dispatcher.waited_ms, self._dispatcher.inputs
        was_refused = any(outcome.refusal and outcome.refusal.code != "timeout" for _, outcome in done)
        pause_ms = _PAUSE_AFTER_ACTING_MS if was_refused or inputs > self._inputs else _PAUSE_MS
        if waited_ms - self._waited_ms.get(turn, waited_ms) >= pause_ms:
            del self._counts[turn]
        self._waited_ms = {each: ms for each, ms in self._waited_ms.items() if each in self._recent}
        self._waited_ms[turn], self._inputs = waited_ms, inputs
        self._recent.append(turn)
        self._counts[turn] += 1
        return self._counts[turn]


async def run_calls(
    dispatcher: Dispatcher, calls: list[ToolCall], interruption: Callable[[], str | None]
) -> list[tuple[ToolCall, Outcome]]:
    """Every call is answered, whether or not it runs. Returns those that ran."""
    done: list[tuple[ToolCall, Outcome]] = []
    reason_to_skip = None
    for batch in _batches(dispatcher, calls):
        if reason_to_skip := reason_to_skip or interruption():
            for call in batch:
                await dispatcher.refuse(
                    call, Refusal("skipped", f"{reason_to_skip}, so this call was not run.")
                )
            continue
        outcomes = await _together(dispatcher, batch)
        done += zip(batch, outcomes, strict=True)
        reason_to_skip = next(filter(None, map(_reason_to_skip, outcomes)), None)
    return done


def _batches(dispatcher: Dispatcher, calls: list[ToolCall]) -> Iterator[list[ToolCall]]:
    reading: list[ToolCall] = []
    for call in calls:
        read_only = (tool := dispatcher.tools.get(call.name)) and tool.read_only
        if reading and (not read_only or len(reading) == _MOST_AT_ONCE):
            yield reading
            reading = []
        if read_only:
            reading.append(call)
        else:
            yield [call]
    if reading:
        yield reading


async def _together(dispatcher: Dispatcher, calls: list[ToolCall]) -> list[Outcome]:
    if len(calls) == 1:
        return [await dispatcher.dispatch(calls[0])]
    running = [asyncio.create_task(dispatcher.dispatch(call)) for call in calls]
    try:
        return await asyncio.gather(*running)
    finally:
        for task in running:
            task.cancel()
        await asyncio.wait(running)


def _reason_to_skip(outcome: Outcome) -> str | None:
    if outcome.reply.ending:
        return "the task had ended"
    if outcome.refusal or has(outcome.reply.effects, Stopped):
        return "an earlier call was refused"
    return "a new page had loaded" if outcome.reply.new_document else None
