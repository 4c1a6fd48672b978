"""The turn loop: ask the model, run its calls, and record everything."""

import hashlib
import time
from collections.abc import Awaitable, Callable

from ..models.model import Model, Request
from ..protocol.bundled import prompt
from ..protocol.events.model import ModelConfig, ModelDelta, ModelMessage, ModelToolCall, ModelUsage
from ..protocol.events.session import Ending, SessionDone, SessionFailed
from ..protocol.messages import AssistantMessage, ToolCall
from ..protocol.refusals import Refusal
from ..tools.dispatcher import Dispatcher
from .context import Context

_DELTA_INTERVAL_S = 0.1


class Agent:
    def __init__(
        self, model: Model, dispatcher: Dispatcher, before_turn: Callable[[], Awaitable[None]]
    ) -> None:
        """`before_turn` moves waiting steers into the log."""
        self._model, self._dispatcher, self._before_turn = model, dispatcher, before_turn
        self._journal, self._options = dispatcher.context.journal, dispatcher.context.options
        self._context = Context(self._journal)

    async def run(self) -> Ending:
        version = hashlib.sha256(prompt("system").encode()).hexdigest()[:12]
        await self._journal.record(ModelConfig(model=self._model.name, prompt_version=version))
        await self._answer_calls_left_open()
        for _ in range(self._options.max_turns):
            await self._before_turn()
            message = await self._ask()
            if not message.calls:
                return SessionDone(result=message.text)
            if ending := await self._run_calls(message.calls):
                return ending
        error = (
            f"Stopped at the limit of {self._options.max_turns} turns. Resume to go on, or raise --max-turns."
        )
        return SessionFailed(error=error, reason="limit")

    async def _answer_calls_left_open(self) -> None:
        await self._context.catch_up()
        unknown = Refusal(
            "outcome_unknown", "the run stopped during this call. Check its effect before repeating it."
        )
        unstarted = Refusal("skipped", "the run stopped before this call began.")
        for call in self._context.unanswered.values():
            await self._dispatcher.refuse(call, unknown if call.id in self._context.started else unstarted)

    async def _ask(self) -> AssistantMessage:
        await self._context.catch_up()
        tools = [tool.definition for tool in self._dispatcher.tools.values()]
        waiting: list[ModelDelta] = []
        flushed_at = 0.0

        async def on_delta(delta: ModelDelta) -> None:
            nonlocal flushed_at
            if waiting and waiting[-1].thinking == delta.thinking:
                delta = ModelDelta(text=waiting.pop().text + delta.text, thinking=delta.thinking)
            waiting.append(delta)
            if time.monotonic() - flushed_at > _DELTA_INTERVAL_S:
                await self._journal.record(*waiting)
                waiting.clear()
                flushed_at = time.monotonic()

        response = await self._model.respond(
            Request(prompt("system"), self._context.messages, tools), on_delta
        )
        message = response.message
        calls = [
            ModelToolCall(call_id=call.id, name=call.name, arguments=call.arguments) for call in message.calls
        ]
        await self._journal.record(
            *waiting, ModelMessage(parts=message.parts), *calls, ModelUsage(usage=response.usage)
        )
        return message

    async def _run_calls(self, calls: list[ToolCall]) -> Ending | None:
        ending, reason_to_skip = None, ""
        for call in calls:
            if reason_to_skip:
                await self._dispatcher.refuse(
                    call, Refusal("skipped", f"{reason_to_skip}, so this call was not run.")
                )
                continue
            outcome = await self._dispatcher.dispatch(call)
            if ending := outcome.reply.ending:
                reason_to_skip = "the task had ended"
            elif outcome.refusal:
                reason_to_skip = "an earlier call was refused"
            elif outcome.reply.new_document:
                reason_to_skip = "a new page had loaded"
        return ending
