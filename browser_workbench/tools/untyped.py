"""Text that `steps` or `fill` stopped short of typing. It met no field, so it may be a password that no one has noticed."""

import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from ..cdp import CdpError
from ..page import keys
from ..page.tab import DialogOpened, DocumentChanged, Tab
from ..page.world import FRAME_DEADLINE_S, World, worlds_read
from ..protocol.events import Event, Payload
from ..protocol.events.session import SessionRedacted
from ..protocol.events.tool import ToolStarted
from ..protocol.messages import ToolCall
from ..protocol.refusals import Refusal
from ..protocol.replies import Reply
from ..protocol.sequences import MOST_PARTS, PARTS, SEQUENCES, part_id
from ..protocol.target_words import parse_target
from ..store.rewriting import Rewrite
from ..util.attempts import Attempt, current_attempt
from ..util.passwords import LABEL, PLACEHOLDER
from ..util.redaction import MASK
from ..util.urls import origin_of
from .passwords import note_untyped
from .tool import ToolContext

_PASSWORD_NAME = re.compile(rf"(?<![a-z])({LABEL})(?: again| confirmation)?\W*$", re.IGNORECASE)
_OFTEN_PLAIN = re.compile(r"pass|pin|cv[cv]|.*code", re.IGNORECASE)
"""A name could not be typed into such a field, if it turned out to be an ordinary one."""
_TEXT_KEYS = ("text", "value")


@dataclass(frozen=True, slots=True)
class _Untyped:
    arguments: dict[str, Any]
    key: str

    @property
    def text(self) -> str:
        value = self.arguments[self.key]
        return str(value[0] if isinstance(value, list) and len(value) == 1 else value)


class UntypedText:
    """Watches one session's sequences, and takes what they did not type out of the log."""

    def __init__(self, context: ToolContext) -> None:
        self._context = context
        self._reached: set[str] = set()
        """The parts of the running sequence that have been done, or may have been."""

    async def run(self, call: ToolCall, run: Callable[[], Awaitable[Reply]]) -> Reply:
        attempt = current_attempt.get()
        assert attempt
        is_done = False
        try:
            reply = await run()
            is_done = True
            return reply
        finally:
            if call.name in SEQUENCES:
                await self._remove(call)
                self._reached = {each for each in self._reached if not each.startswith(f"{call.id}.")}
            elif (is_done or attempt.has_sent_input) and _is_part(call.id, attempt.parent):
                self._reached.add(call.id)

    async def _remove(self, call: ToolCall) -> None:
        """A password goes from everywhere. Other text goes from the record of the call, since the page may have changed."""
        untyped = [*self._untyped(call.name, call.arguments, call.id)]
        if not untyped:
            return
        store = self._context.store
        for each in untyped[:MOST_PARTS]:
            if isinstance(target := each.arguments.get("ref"), str):
                await note_if_password(self._context, target, each.text)

        def masked(event: Event) -> Payload:
            started = event.payload
            if not (
                isinstance(started, ToolStarted) and call.id in (started.call_id, started.parent_call_id)
            ):
                return started
            arguments = deepcopy(started.arguments)
            for each in self._untyped(started.name, arguments, started.call_id):
                each.arguments[each.key] = MASK
            return started.model_copy(update={"arguments": arguments})

        session = await store.sessions.find(self._context.journal.session_id)
        marker = SessionRedacted(secret=MASK)
        await store.rewriter.apply(
            Rewrite([session], marker, MASK, str, lambda events: [*map(masked, events)], dict, {})
        )

    def _untyped(self, tool: object, given: object, call_id: str) -> Iterator[_Untyped]:
        """The arguments are as they were written, since a mistake in them stops a call too."""
        if not isinstance(given, dict) or call_id in self._reached:
            return
        if tool in SEQUENCES:
            parts = given.get(PARTS[str(tool)])
            for index, part in enumerate(parts if isinstance(parts, list | tuple) else ()):
                name = part.get("tool") if isinstance(part, dict) else None
                yield from self._untyped(name, part, part_id(call_id, index))
            return
        written = ("keys",) if tool == "press" else () if tool in ("wait", "select_text") else _TEXT_KEYS
        for key in written:
            if given.get(key) is None or isinstance(given[key], bool):
                continue
            text = PLACEHOLDER.sub("", (found := _Untyped(given, key)).text).strip()
            if any(len(each) == 1 for each in keys.split(text)) if tool == "press" else text:
                yield found


async def note_if_password(context: ToolContext, target: str, text: str) -> None:
    page = context.pages.connected
    if (origin := await _password_origin(page.current if page else None, target)) is not None:
        await note_untyped(context, text, origin)


def _is_part(call_id: str, parent: Attempt | None) -> bool:
    return parent is not None and call_id.startswith(f"{parent.call_id}.")


async def _password_origin(tab: Tab | None, written: str) -> str | None:
    """None unless the target is a password field, by the page or, where that has no such field, by its name."""
    target, is_shown = parse_target(written), False
    for world in await _worlds(tab):
        with suppress(Refusal, CdpError, DialogOpened, DocumentChanged):
            api = world.within(FRAME_DEADLINE_S)
            found = await api.find_target(target.element, target.within, "field")
            for each in found.listed if found.count else ():
                if (place := (await api.describe(each.node.ref)).place) and place.password:
                    return origin_of(world.frame.url)
                is_shown = True
    named = _PASSWORD_NAME.search(target.element.get("name", ""))
    if is_shown or not named or _OFTEN_PLAIN.fullmatch(named[1]):
        return None
    return origin_of(tab.main.url) if tab else ""


async def _worlds(tab: Tab | None) -> list[World]:
    if tab and not (tab.closed or tab.blocker):
        with suppress(Refusal, CdpError, DialogOpened, DocumentChanged):
            return [*dict.fromkeys([await World.of(tab), *worlds_read(tab)])]
    return []
