"""The one way from a call to its effect. Nothing acts before `tool.started` is committed."""

import asyncio
import logging
import secrets
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, cast

from pydantic import ValidationError

from ..protocol.actions import Arguments, Wait
from ..protocol.effects import Effect, Mismatch, Output, Performed
from ..protocol.events.tool import ToolFailed, ToolFinished, ToolStarted
from ..protocol.messages import ToolCall
from ..protocol.refusals import OutcomeUnknown, Refusal
from ..protocol.replies import REPLY_LIMIT, Reply
from ..util.attempts import Attempt, current_attempt
from ..util.background import logged
from ..util.errors import WorkbenchError
from ..util.redaction import redact, redacted
from ..util.text import one_line, well_formed
from ..util.validation import explained
from ..views.replies import for_model, for_people
from .passwords import PasswordTracker
from .targets import with_refs
from .tool import AnyTool, ToolContext, Toolset
from .untyped import UntypedText

log = logging.getLogger(__name__)
_BOUNDED_GROUPS = ("page", "core")
_CUT_OFF = Refusal("outcome_unknown", "its caller was stopped meanwhile.")
_UNANSWERED = Refusal("skipped", "its caller was stopped while it waited for the user, so it did not run.")
_BODY_LIMIT = REPLY_LIMIT - len("ok\n")


@dataclass(frozen=True, slots=True)
class Outcome:
    text: str
    """The whole reply, starting with `ok` or `refused:`."""
    reply: Reply = field(default_factory=Reply)
    refusal: Refusal | None = None
    body: str = ""
    """What follows the line `ok`."""


class Dispatcher:
    def __init__(
        self,
        context: ToolContext,
        toolsets: Callable[["Dispatcher"], Iterable[Toolset]],
        gate: Callable[[ToolCall], Awaitable[None]] | None = None,
    ) -> None:
        """`toolsets` is given the dispatcher, for the tools that call or add others.

        `gate` is awaited before each call is recorded as started. What it raises is not caught.
        """
        self.context, self._gate = context, gate
        self.tools: dict[str, AnyTool] = {}
        self.inputs = 0
        """How many calls have sent input."""
        self.waited_ms = 0
        """Of the waits that ran their whole length, in other calls too."""
        self._passwords = PasswordTracker(context)
        self._untyped = UntypedText(context)
        self._site_notes = None
        state = context.store.folder
        if (state / "sites").is_dir() or (state / "memory/sites").is_dir() or context.guard.vault.secrets:
            from .sites import SiteNotes  # few users have any, and its models take time to build

            self._site_notes = SiteNotes(context)
        self._toolsets = list(toolsets(self))
        self.add(tool for toolset in self._toolsets for tool in toolset.tools)

    @property
    def has_sent_input(self) -> bool:
        return self.inputs > 0

    async def close(self) -> None:
        for close in (self._passwords.close, *(toolset.close for toolset in reversed(self._toolsets))):
            with logged("Cleaning up after a run"):
                await close()

    def add(self, tools: Iterable[AnyTool]) -> None:
        bounded = self.context.guard.restrictions.bounded
        self.tools |= {tool.name: tool for tool in tools if not bounded or tool.group in _BOUNDED_GROUPS}

    async def call(self, name: str, arguments: dict[str, Any], unlisted: AnyTool | None = None) -> Outcome:
        """For callers other than a model, whose calls have no id of their own."""
        return await self.dispatch(
            ToolCall(id=f"call_{secrets.token_hex(6)}", name=name, arguments=arguments), unlisted
        )

    async def dispatch(self, call: ToolCall, unlisted: AnyTool | None = None) -> Outcome:
        """Refusals are answered, not raised. An error that no caller could mend is recorded and raised."""
        journal = self.context.journal
        for toolset in self._toolsets:
            await toolset.before_call(call)
        if self._gate:
            await self._gate(call)
        outer = current_attempt.get()
        outer = outer if outer and outer.session_id == journal.session_id else None
        attempt, parent = Attempt(journal.session_id, call.id, outer), outer.call_id if outer else None
        await journal.record(
            ToolStarted(call_id=call.id, name=call.name, arguments=call.arguments, parent_call_id=parent)
        )
        running = current_attempt.set(attempt)
        try:
            tool = unlisted or self.tools.get(call.name)
            reply = await self._passwords.run(
                call, lambda ready: self._untyped.run(call, lambda: self._run(*self.parse(ready, tool)))
            )
        except Refusal as refusal:
            return await self.refuse(call, _truthful(refusal, attempt))
        except asyncio.CancelledError:
            if parent:  # only the model's own calls are answered on resume
                await self.refuse(call, _UNANSWERED if attempt.was_left_unanswered else _CUT_OFF)
            raise
        except WorkbenchError as error:
            await self.refuse(call, _truthful(Refusal("unavailable", str(error)), attempt))
            raise
        except Exception as error:
            log.exception("The tool %s failed", call.name)
            what = one_line(f"{type(error).__name__}: {error}", 400)
            fault = Refusal("tool_error", f"{what}.", "Check its effect before trying again.")
            return await self.refuse(call, _truthful(fault, attempt))
        finally:
            current_attempt.reset(running)
            self.inputs += attempt.has_sent_input
        return await self._finish(call, reply, is_nested=parent is not None)

    async def _finish(self, call: ToolCall, reply: Reply, *, is_nested: bool) -> Outcome:
        """Renders the reply, and commits it. Whatever the caller gets has been redacted."""
        journal, body = self.context.journal, redact(for_model(reply.effects))
        notes = [] if is_nested else await self._notes_on_site(_BODY_LIMIT - len(body))
        body = _bounded("\n".join([*(note.text for note in notes), body]).rstrip(), _BODY_LIMIT)
        images = [await journal.keep(image.data, ".jpg", kind="image") for image in reply.images]
        await self.context.pages.record_state()
        (event,) = await journal.record(
            ToolFinished(
                call_id=call.id,
                name=call.name,
                text=f"ok\n{body}".rstrip(),
                summary=for_people(reply.effects, reply.targets),
                images=tuple(images),
                files=tuple(map(str, reply.files)),
                targets=reply.targets,
                new_document=reply.new_document,
                effects=(*notes, *map(_fit_to_store, reply.effects)),
                evidence=reply.evidence,
            )
        )
        stored = cast(ToolFinished, event.payload)  # the log redacts what it takes
        reply = replace(reply, effects=stored.effects, targets=stored.targets, ending=redacted(reply.ending))
        return Outcome(stored.text, reply, body=body)

    async def refuse(self, call: ToolCall, refusal: Refusal) -> Outcome:
        refusal.message, refusal.reason = redact(refusal.message), redact(refusal.reason)
        text = _bounded(redact(str(refusal)))
        await self.context.journal.record(
            ToolFailed(
                call_id=call.id,
                name=call.name,
                code=refusal.code,
                text=text,
                reason=_bounded(refusal.reason),
                printed=refusal.printed,
            )
        )
        return Outcome(text, refusal=refusal)

    async def _notes_on_site(self, room: int) -> list[Output]:
        if not self._site_notes:
            return []
        page = self.context.pages.connected
        url = page.current.main.url if page and page.current else ""
        return [Output(text=note) for note in await self._site_notes.take(url, room)]

    def parse(self, call: ToolCall, tool: AnyTool | None) -> tuple[AnyTool, Arguments]:
        if tool is None:
            raise Refusal(
                "unknown_tool", f"there is no {one_line(call.name)!r}. Use one of: {', '.join(self.tools)}."
            )
        if isinstance(call.arguments, str):
            raise Refusal("invalid_arguments", "the arguments were not a JSON object. Send the call again.")
        try:
            # Many models send null for what they mean to leave out. An outside tool may mean it.
            is_open = tool.arguments.model_config.get("extra") == "allow"
            given = {name: value for name, value in call.arguments.items() if is_open or value is not None}
            return tool, tool.arguments.model_validate(given)
        except ValidationError as error:
            takes = ", ".join(tool.definition.parameters.get("properties", ()))
            raise Refusal(
                "invalid_arguments", f"{one_line(explained(error), 600)}. `{tool.name}` takes: {takes}."
            ) from None

    async def _run(self, tool: AnyTool, arguments: Arguments) -> Reply:
        arguments = await with_refs(self.context, arguments)
        if not tool.interruptible:
            return await tool.run(self.context, arguments)
        started, work = time.monotonic(), asyncio.ensure_future(tool.run(self.context, arguments))
        waits: list[asyncio.Future[Any]] = [work, asyncio.ensure_future(self.context.steered.wait())]
        if (
            attempt := current_attempt.get()
        ) and not attempt.parent:  # a routine or a script goes on as it was
            waits.append(asyncio.ensure_future(self.context.paused.wait()))
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
            if not work.done():
                return Reply((Performed(verb="wait_interrupted"), Mismatch(problem="interrupted")))
            self.waited_ms += round(1000 * _waited_s(arguments, work.exception(), time.monotonic() - started))
            return work.result()
        finally:
            for each in waits:
                each.cancel()


def _waited_s(arguments: Arguments, error: BaseException | None, elapsed_s: float) -> float:
    """A `wait` counts as it was asked for, so that a slow machine does not make a pause of one with no length."""
    if not isinstance(arguments, Wait):
        return elapsed_s
    has_timed_out = isinstance(error, Refusal) and error.code == "timeout"
    is_whole = has_timed_out or not (error or arguments.text or arguments.gone)
    return arguments.length_s if is_whole else 0


def _truthful(refusal: Refusal, attempt: Attempt) -> Refusal:
    """Any code but `outcome_unknown` promises that the call is safe to make again."""
    if not attempt.has_sent_input or refusal.code == "outcome_unknown":
        return refusal
    unknown = OutcomeUnknown(f"{refusal.code}: {refusal.cause}")
    unknown.printed = refusal.printed
    return unknown


def _bounded(text: str, limit: int = REPLY_LIMIT) -> str:
    if len(text) > limit:
        tail = "\n(cut at the size limit)"
        text = text[: limit - len(tail)] + tail
    return well_formed(text)


def _fit_to_store(effect: Effect) -> Effect:
    """Output has no bound of its own. It is redacted first, so that the cut cannot fall inside a secret."""
    if isinstance(effect, Output) and len(effect.text) > _BODY_LIMIT:
        return effect.model_copy(update={"text": _bounded(redact(effect.text), _BODY_LIMIT)})
    return effect
