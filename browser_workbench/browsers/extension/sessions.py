"""A tab's CDP session through the extension, which gets one session for each tab and none for the browser.

So this one session also serves the task's rules, and goes on after Chrome has turned its calls down or detached it.
"""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from ...cdp import CdpError, CdpSession, CdpTimeout, Connection, Interrupted, Json
from ...cdp.connection import DEFAULT_DEADLINE_S
from ...util.background import in_background

Judge = Callable[[Json], Awaitable[str | None]]
"""Takes a `Fetch.requestPaused` event, and gives the reason with which to fail it, if any."""

_INTERCEPT = "Fetch.update"
"""Ours, and never sent as it is."""
_ADD_SCRIPT = "Page.addScriptToEvaluateOnNewDocument"
_REMOVE_SCRIPT = "Page.removeScriptToEvaluateOnNewDocument"
_SETTINGS = (
    *("Emulation.set", "Network.set", "Network.emulate", "Input.setInterceptDrags"),
    *("Page.setInterceptFileChooserDialog", "Runtime.addBinding", "Target.setAutoAttach"),
)
"""What lasts as long as a session, beside its domains and scripts. The latest call of each holds."""


@dataclass(slots=True)
class _Call:
    number: int
    method: str
    params: Json
    deadline: float
    answer: asyncio.Future[Json]
    repeats: str = ""
    """The key of the setting that it makes again, in a new attachment."""


class ExtensionSession(CdpSession):
    """Of a tab, or of a frame or worker in one."""

    def __init__(self, connection: Connection, session_id: str) -> None:
        super().__init__(connection, session_id)
        self.target_id = ""
        """Of its tab."""
        self.judge: Judge | None = None
        self.rule_patterns: Callable[[], list[Json]] = list
        self._own_interception: Json | None = None
        """What its user last asked of `Fetch.enable`."""
        self._is_intercepting = False
        self._numbers = itertools.count(1)
        self._set_up: dict[str, tuple[str, Json]] = {}
        self._script_ids: dict[str, asyncio.Future[Json]] = {}
        self._held_back: list[_Call] | None = None
        """The calls that wait during an interruption."""
        self._judging: set[asyncio.Task[None]] = set()

    def child(self, session_id: str) -> "ExtensionSession":
        child = super().child(session_id)
        assert isinstance(child, ExtensionSession)
        child.target_id, child.judge, child.rule_patterns = self.target_id, self.judge, self.rule_patterns
        return child

    def send(
        self, method: str, params: Json | None = None, *, deadline: float = DEFAULT_DEADLINE_S
    ) -> asyncio.Future[Json]:
        self._dispatch(call := _Call(next(self._numbers), method, params or {}, deadline, _new_answer()))
        return call.answer

    def deliver(self, event: str, params: Json) -> None:
        if event == "Fetch.requestPaused":
            self._judging.add(judging := in_background("Judging a request", self._paused(params)))
            judging.add_done_callback(self._judging.discard)
            return
        if event == "detached":
            self._fail_held_back(CdpError("the target is gone"))
        super().deliver(event, params)

    # Request interception

    def intercept(self) -> asyncio.Future[Json]:
        """With the rules' patterns as they are now."""
        return self.send(_INTERCEPT)

    def update_patterns(self) -> None:
        if self._is_intercepting:
            self.intercept()

    def _send_patterns(self) -> asyncio.Future[Json]:
        self._is_intercepting, own = True, self._own_interception
        patterns = [*(own.get("patterns", [{}]) if own is not None else ()), *self.rule_patterns()]
        if not patterns:
            return super().send("Fetch.disable")
        return super().send("Fetch.enable", (own or {}) | {"patterns": patterns})

    async def _paused(self, event: Json) -> None:
        is_answered = "responseStatusCode" in event or "responseErrorReason" in event
        paused = {"requestId": event["requestId"]}
        if self.judge and not is_answered and (error := await self.judge(event)):
            self.send("Fetch.failRequest", paused | {"errorReason": error})
        elif self._own_interception is None:
            self.send("Fetch.continueRequest", paused)
        else:
            super().deliver("Fetch.requestPaused", event)

    # Calls

    def _dispatch(self, call: _Call) -> None:
        method, params = call.method, call.params
        if call.answer.done():
            return
        if self._held_back is not None:
            self._hold_back(call)
            return
        if method in ("Fetch.enable", "Fetch.disable", _INTERCEPT):
            if method != _INTERCEPT:
                self._own_interception = params if method == "Fetch.enable" else None
            sent = self._send_patterns()
        elif method == _REMOVE_SCRIPT:
            sent = super().send(method, self._script_named(params["identifier"]))
        else:
            sent = super().send(method, params, deadline=call.deadline)
        sent.add_done_callback(partial(self._answered, call))

    def _answered(self, call: _Call, sent: asyncio.Future[Json]) -> None:
        if call.answer.done():
            return
        if error := sent.exception():
            call.answer.set_exception(error)
            return
        result, is_setting = sent.result(), _is_setting(call.method)
        interrupted = result.get("interrupted")
        if interrupted == "not_sent" or (interrupted and is_setting):
            self._hold_back(call)
        elif interrupted and not call.method.startswith("Input."):
            call.answer.set_exception(Interrupted(f"{call.method}: the browser detached from the tab"))
        elif call.repeats:
            if call.repeats in self._script_ids:
                self._script_ids[call.repeats] = sent
            call.answer.set_result(result)
        elif call.method == _ADD_SCRIPT:
            key = f"script {call.number}"  # the browser's own id would not outlast a detachment
            self._set_up[key], self._script_ids[key] = (call.method, call.params), sent
            call.answer.set_result({"identifier": key})
        elif call.method == _REMOVE_SCRIPT:
            for kept in (self._set_up, self._script_ids):
                kept.pop(call.params["identifier"], None)
            call.answer.set_result(result)
        else:
            if is_setting and not call.method.startswith("Fetch."):
                key = call.method.replace(".disable", ".enable") + call.params.get("name", "")
                self._set_up[key] = call.method, call.params
            # Input that was cut off has most likely arrived. It is never sent again, and its step checks the effect.
            call.answer.set_result({} if interrupted else result)

    def _script_named(self, key: str) -> Json:
        added = self._script_ids.get(key)
        return added.result() if added and added.done() and not added.exception() else {"identifier": key}

    # Interruptions

    def suspend(self) -> None:
        self._held_back = self._held_back or []

    def _hold_back(self, call: _Call) -> None:
        self._held_back = [*(self._held_back or ()), call]
        late = CdpTimeout(f"{call.method}: no answer in {call.deadline:g} s")
        timer = asyncio.get_running_loop().call_later(call.deadline, _fail, call, late)
        call.answer.add_done_callback(lambda _: timer.cancel())

    def go_on(self, *, is_new: bool) -> None:
        """Once Chrome takes its calls again, perhaps in a new attachment."""
        waiting, self._held_back = sorted(self._held_back or (), key=lambda each: each.number), None
        if is_new:
            settings: dict[str, tuple[str, Json]] = {_INTERCEPT: (_INTERCEPT, {})} | self._set_up
            for number, (key, (method, params)) in enumerate(settings.items(), -len(settings)):
                self._dispatch(_Call(number, method, params, DEFAULT_DEADLINE_S, _new_answer(), key))
            super().deliver("reattached", {})
        for call in waiting:
            if not (is_new and call.repeats):
                self._dispatch(call)

    def _fail_held_back(self, error: CdpError) -> None:
        waiting, self._held_back = self._held_back or [], None
        for call in waiting:
            _fail(call, error)


def _new_answer() -> asyncio.Future[Json]:
    answer: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
    answer.add_done_callback(lambda _: answer.cancelled() or answer.exception())  # it may fail quietly
    return answer


def _is_setting(method: str) -> bool:
    is_switch = method.endswith((".enable", ".disable")) or method == _INTERCEPT
    return is_switch or method == _ADD_SCRIPT or method.startswith(_SETTINGS)


def _fail(call: _Call, error: CdpError) -> None:
    if not call.answer.done():
        call.answer.set_exception(error)
