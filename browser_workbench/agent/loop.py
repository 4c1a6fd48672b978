"""The turn loop: ask the model, run its calls, and record everything."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Protocol

from ..models.factory import window_of
from ..models.model import (
    ImagesRejected,
    MalformedCall,
    Model,
    ModelError,
    Overflow,
    Response,
    RetryableError,
    Traits,
)
from ..protocol.events import Payload
from ..protocol.events.model import (
    ContextNote,
    EffortChosen,
    ModelChosen,
    ModelConfig,
    ModelMessage,
    ModelToolCall,
    ModelUsage,
    ModelWarning,
)
from ..protocol.events.session import (
    Ending,
    SessionDone,
    SessionFailed,
    SessionFollowup,
    SessionRedacted,
    SessionStarted,
)
from ..protocol.messages import ToolCall
from ..protocol.options import RunOptions
from ..protocol.refusals import Refusal
from ..tools.dispatcher import Dispatcher
from ..tools.results import checked_result
from ..util.bundled import prompt
from ..util.text import one_line
from .attachments import Attachments
from .calls import STOPPED_AT, TOLD_AT, Repeats, run_calls
from .compaction import Compactor
from .context import FOLDED, Context
from .limits import COUNTED, Limits
from .metering import CostLimitReached, Meter, MeteredModel
from .resume import prepare_resume
from .retries import retry_after
from .situation import Situation
from .skills import skills_for
from .streaming import stream, with_usable_calls
from .toolbox import Toolbox
from .watching import tell_of_watch

_WATCHED: tuple[type[Payload], ...] = (*FOLDED, *COUNTED, ModelChosen, EffortChosen, SessionRedacted)
_MOST_USELESS_ANSWERS = 4


class Steering(Protocol):
    async def before_turn(self) -> None:
        """Waits while the run is paused, then moves waiting steers into the log."""

    def interruption(self) -> str | None:
        """Why calls that have not started should not."""


class Agent:
    def __init__(
        self,
        open_model: Callable[[RunOptions], Awaitable[Model]],
        dispatcher: Dispatcher,
        steering: Steering,
        limits: Limits,
        meter: Meter | None,
    ) -> None:
        """Only a script that stands in for a model has no `meter`."""
        self._limits, self._meter = limits, meter
        self._open_model, self._dispatcher, self._steering = open_model, dispatcher, steering
        self._journal, self._options = dispatcher.context.journal, dispatcher.context.options
        self._context = Context(self._journal.artifact)
        self._toolbox, self._repeats = Toolbox(dispatcher), Repeats(dispatcher)
        self._system = prompt("system")
        self._version = hashlib.sha256(self._system.encode()).hexdigest()[:12]
        self._situation = Situation(dispatcher.context)
        self._attachments = Attachments(dispatcher)
        self._seq = self._useless_answers = 0
        self._chosen: dict[str, object] = {}
        """The options that the user has changed since the model was opened."""
        self._model: Model | None = None
        self._traits, self._compactor = Traits(), Compactor(self._context, None)
        self._announced: ModelConfig | None = None
        self._warned_of_price = False

    async def run(self) -> Ending:
        """May be called again after it has returned, to take up a late steer."""
        try:
            return await self._limits.enforce(self._take_turns())
        except CostLimitReached as error:
            return SessionFailed(error=str(error), reason="limit")

    async def _take_turns(self) -> Ending:
        if self._model is None:
            await self._attachments.take()  # first, so that a resume offers the same tools as before
            await tell_of_watch(self._dispatcher.context)
            await self._catch_up()
            self._toolbox.load_groups_of(tool.name for tool in self._context.config.tools)
            await self._take_model()
            await prepare_resume(self._dispatcher, self._context)
        while True:
            response = await self._next_answer()
            if isinstance(response, SessionFailed):
                return response
            calls = response.message.calls
            if self._meter and any(call.name != "done" for call in calls):  # a result is not thrown away
                self._meter.check_price()
            if ending := await (self._act(calls) if calls else self._conclude(response)):
                return ending

    async def _next_answer(self) -> Response | SessionFailed:
        """Each try starts afresh, so that it holds a steer or a change of model that came meanwhile."""
        failures = 0
        while True:
            with self._limits.waiting():
                await self._steering.before_turn()
            await self._attachments.take()
            await self._situation.tell(self._context.notes)
            await self._catch_up()
            if stop := self._limits.reached():
                return stop
            model = await self._configured_model()
            try:
                if compaction := await self._compactor.next_step(model):
                    await self._journal.record(*compaction)
                    continue
                return await self._ask(model)
            except RetryableError as error:
                retry = retry_after(error, failures := failures + 1)
            except Overflow as error:
                self._compactor.overflowed(error)
                retry = retry_after(error, failures := failures + 1)
            except MalformedCall as error:
                if error.usage:
                    await self._journal.record(ModelUsage(usage=error.usage))
                why = one_line(error.reason, 300)
                await self._complain(
                    f"its call could not be read ({why}). Check the tool's name and arguments."
                )
                retry = retry_after(error, failures := failures + 1)
            except ImagesRejected as error:
                if not any(block.pictures for block in self._context.blocks):
                    raise
                self._traits = replace(self._traits, vision=False)
                retry = retry_after(error, failures := failures + 1)
            await self._journal.record(retry)
            await asyncio.sleep(retry.delay_s)

    async def _ask(self, model: Model) -> Response:
        response, deltas = await stream(model, self._context.request(), self._journal)
        message = with_usable_calls(response, self._context.call_ids)
        await self._journal.record(
            *deltas,
            ModelMessage(parts=message.parts, seen_seq=self._seq),
            *(
                ModelToolCall(call_id=call.id, name=call.name, arguments=call.arguments)
                for call in message.calls
            ),
            ModelUsage(usage=response.usage),
            *self._compactor.learn(response.usage.input_tokens),
            *self._price_warning(response),
            *([ModelWarning(text=response.warning)] if response.warning else []),
        )
        return replace(response, message=message)

    async def _act(self, calls: list[ToolCall]) -> Ending | None:
        self._useless_answers = 0
        self._toolbox.load_groups_of(call.name for call in calls)
        done = await run_calls(self._dispatcher, calls, self._steering.interruption)
        if ending := next((outcome.reply.ending for _, outcome in done if outcome.reply.ending), None):
            return ending
        notes = skills_for([outcome for _, outcome in done], self._context.notes)
        repeats = self._repeats.count(done) if done else 0
        if repeats >= STOPPED_AT:
            error = f"Stopped: the agent called `{calls[0].name}` {repeats} times to no effect. Follow up with a hint."
            return SessionFailed(error=error, reason="limit")
        if repeats == TOLD_AT:
            notes.append(ContextNote(text=prompt("repeating")))
        if notes:
            await self._journal.record(*notes)
        return None

    async def _conclude(self, response: Response) -> Ending | None:
        """Text with no call is the result, if it will do as one."""
        text = response.message.text.strip()
        if response.truncated:
            complaint = "it ran into the output limit. Be briefer, or put a long result in a file."
        elif not text:
            complaint = "it was empty. Call a tool, or `done`."
        else:
            try:
                return SessionDone(result=checked_result(text, self._options.output_schema))
            except Refusal as refusal:
                complaint = refusal.message
        await self._complain(complaint)
        return None

    async def _complain(self, complaint: str) -> None:
        self._useless_answers += 1
        if self._useless_answers >= _MOST_USELESS_ANSWERS:
            raise ModelError(
                f"The model gave no usable answer in {self._useless_answers} tries. The last: {complaint}"
            )
        await self._journal.record(ContextNote(text=f"Your answer could not be used: {complaint}"))

    async def _catch_up(self) -> None:
        events = await self._journal.read(self._seq, types=_WATCHED)
        must_refold = self._seq > 0 and any(isinstance(each.payload, SessionRedacted) for each in events)
        for event in events:
            self._seq = event.seq
            self._context.apply(event)
            self._limits.apply(event)
            match event.payload:
                case ModelChosen(model=model, base_url=base_url):
                    self._chosen |= {"model": model, "base_url": base_url, "context_window": None}
                case EffortChosen(effort=effort):
                    self._chosen["reasoning_effort"] = effort
                case SessionStarted():
                    self._chosen = {}
                case SessionFollowup():
                    self._repeats = Repeats(self._dispatcher)
                    if self._meter:
                        self._meter.renew()
        if must_refold:
            self._context.clear()
            for event in await self._journal.read(types=FOLDED):
                if event.seq <= self._seq:
                    self._context.apply(event)

    async def _take_model(self) -> None:
        if changed := self._chosen:
            self._options = self._dispatcher.context.options = self._options.model_copy(update=changed)
        self._model, self._chosen = await self._open_model(self._options), {}
        self._traits = getattr(self._model, "traits", Traits())
        self._compactor = Compactor(self._context, window_of(self._model, self._options))
        if self._meter:
            self._model = MeteredModel(
                self._model, self._meter, lambda: self._compactor.tokens, self._limits.waiting
            )

    async def _configured_model(self) -> Model:
        """Logs whatever has changed in the fixed part of the request."""
        if self._chosen:
            await self._take_model()
        assert self._model
        vision = self._options.vision and self._traits.vision
        config = ModelConfig(
            model=self._model.name,
            prompt_version=self._version,
            context_window=self._compactor.window,
            vision=vision,
            reasoning_effort=self._options.reasoning_effort,
            system=self._system,
            tools=self._toolbox.offered(vision=vision),
        )
        if config != self._announced:
            await self._journal.record(config)
            await self._catch_up()
            self._announced = config
        return self._model

    def _price_warning(self, response: Response) -> list[Payload]:
        """A limit that the user set stops the run instead."""
        is_unbound = (
            response.usage.cost is None and self._traits.billed and not self._options.has_own_max_cost
        )
        if not is_unbound or self._warned_of_price:
            return []
        self._warned_of_price = True
        model = self._context.config.model
        return [ModelWarning(text=f"No price is known for {model}, so no cost limit can stop it.")]
