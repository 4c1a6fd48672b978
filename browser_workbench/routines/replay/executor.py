"""One step as calls of the dispatcher."""

import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...page import writes
from ...page.injected.api import Found
from ...page.locator import error_messages
from ...page.tab import Tab
from ...protocol.effects import Download, Effects, Mismatch, Unchanged, has
from ...protocol.refusals import Refusal
from ...tools.dispatcher import Dispatcher, Outcome
from ...util.attempts import current_attempt
from ...util.text import quoted
from ..steps import Locator, Step, deviation
from ..templates import filled, filled_data, filled_url, pattern, secrets_in
from .finder import Finder, PageMismatch
from .verifier import Before, Rejected, Verifier

_TRANSIENT = ("stale_ref", "covered", "disabled", "not_visible")
"""Refusals that may pass as the page goes on loading."""
_RETRIED = ("click", "check", "uncheck", "hover", "read")
_LOADING = re.compile(r"(loading|please wait|calculating)\W*|…|\.\.\.", re.IGNORECASE)
_TOOL_ARGUMENTS = {
    "text",
    "gone",
    "append",
    "submit",
    "values",
    "button",
    "count",
    "modifiers",
    "hold",
    "nth",
    "dx",
    "dy",
    "pages",
    "paths",
    "name",
    "format",
}


@dataclass(frozen=True, slots=True)
class Reading:
    """A value that a `read` step took from the page."""

    name: str
    value: str
    label: str
    """What the result calls it: its name and, within a loop, its row."""


@dataclass
class Executor:
    dispatcher: Dispatcher
    finder: Finder
    dismiss_overlay: Callable[[], Awaitable[bool]]
    """Tries to clear away what covers the page. True if it did anything."""
    verifier: Verifier
    files: list[Path] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    output: str = ""
    """What the latest `call` step answered."""
    acted: bool = False
    """Whether the latest step got as far as acting."""
    is_unverified: bool = False
    """Whether it sent something, with no proof."""
    _tabs: list[str] = field(default_factory=list)
    _before: Before = field(default_factory=Before)
    _timed_out_at: tuple[object, ...] = ()

    def __post_init__(self) -> None:
        """An agent may have more tabs open. The routine counts from the one that it begins in."""
        driver = self.finder.context.pages.connected
        self._earlier_tabs = (
            {key for key, tab in driver.tabs.items() if tab is not driver.current} if driver else set()
        )

    @property
    def tab(self) -> Tab | None:
        driver = self.finder.context.pages.connected
        return driver.current if driver else None

    def replace_tab(self, old: str, new: str) -> None:
        """The new one gets the old one's number."""
        if old != new and old in self._tabs:
            self._tabs = [new if each == old else each for each in self._tabs if each != new]

    def unless_write_pending(self, refusal: Refusal) -> Refusal:
        """A page that is not as expected proves nothing while an earlier step's request is unanswered."""
        is_plain = refusal.code != "outcome_unknown"
        return (is_plain and self.tab and writes.doubt(self.tab, refusal.cause)) or refusal

    async def may_have_committed(self, step: Step, refusal: Refusal) -> bool:
        """For a step that failed: whether a request left for it that the site did not plainly turn down."""
        is_check = self.acted or step.verb == "expect"
        verdict = writes.last_verdict(self.tab) if is_check and self.tab else "unchanged"
        if verdict == "answered":  # a site may turn a form down with a status of 200
            if isinstance(refusal, Rejected):
                return not refusal.is_final
            with suppress(Refusal):
                return not await self.finder.poll(error_messages, 0)
        return verdict != "unchanged"

    async def call(self, name: str, arguments: dict[str, Any]) -> Outcome:
        outcome = await self.dispatcher.call(name, arguments)
        self.files += outcome.reply.files
        if driver := self.finder.context.pages.connected:
            self._tabs += [each for each in driver.tabs if each not in (*self._tabs, *self._earlier_tabs)]
        if outcome.refusal:
            raise outcome.refusal
        # Within an agent's call no one takes the message, so each further wait would end at once too.
        if current_attempt.get() and Mismatch(problem="interrupted") in outcome.reply.effects:
            raise Refusal("skipped", "the user sent a message.")
        return outcome

    async def execute(self, step: Step, seconds: float) -> None:
        """Act, and check the effect."""
        fetched, self.acted = len(self.files), False
        if step.verb != "dialog" and (tab := self.tab) and tab.resubmission.prompt:
            raise Refusal(
                "dialog_open",
                "the page was not loaded again, because that would send its form again. "
                "If that is meant, add the step `dialog: accept`.",
            )
        self._before = Before()
        outcome = await self._act_with_retries(step, seconds)
        effects = outcome.reply.effects if outcome else ()
        self.acted = step.verb != "expect"
        if step.call and outcome:
            self.output = outcome.body.strip()
        tolerated = step.tolerate.errors if step.tolerate else ()
        if step.exact and (fault := deviation(effects, self.tab.main.url if self.tab else "", tolerated)):
            raise Refusal("unexpected", f"{fault}.")
        await self.verifier.verify(step, self._before, outcome.reply if outcome else None, seconds)
        self.is_unverified = step.unverified and outcome is not None
        if expect := step.expect:
            if expect.changed and has(effects, Unchanged):
                await self._await(
                    lambda told: not has(told, Unchanged), seconds, "nothing on the page changed."
                )
            if expect.download:
                await self._await_file(fetched, effects, seconds)

    async def _act_with_retries(self, step: Step, seconds: float) -> Outcome | None:
        deadline = time.monotonic() + seconds
        while True:
            try:
                return await self._act(step, max(0, deadline - time.monotonic()))
            except Refusal as refusal:
                # Typing begins with a click, which is as far as a refused one got.
                again = step.verb in _RETRIED or (
                    step.verb in ("type", "select") and refusal.code != "stale_ref"
                )
                if again and refusal.code == "covered" and await self.dismiss_overlay():
                    self.acted, deadline = False, time.monotonic() + seconds
                    continue
                is_list_late = step.call == "collect" and refusal.code == "no_list"
                if not (
                    (is_list_late or (again and refusal.code in _TRANSIENT)) and time.monotonic() < deadline
                ):
                    raise
                await self.call("wait", {"seconds": 0.5 * (refusal.code != "stale_ref")})

    async def _act(self, step: Step, seconds: float) -> Outcome | None:
        """None if the step needed no call."""
        values, tool = self.finder.values, step.verb
        arguments = filled_data(step.model_dump(include=_TOOL_ARGUMENTS, exclude_none=True), values)
        found = await self.finder.wait_for(step.locator, seconds, step.as_) if step.locator else None
        if found:
            arguments["ref"] = found.ref
        for key, locator in {"to": step.to, "ref": step.within, **(step.targets or {})}.items():
            if locator:
                arguments[key] = (await self.finder.wait_for(locator, seconds)).ref
        match tool:
            case "expect":
                return None
            case "read" if found:
                return await self._read(step, await self._wait_for_value(step, found, seconds))
            case "check" | "uncheck" if found:
                if found.checked == (tool == "check"):
                    return None
                tool = "click"
            case "navigate":
                arguments["url"] = filled_url(step.navigate or "", values)
            case "press":
                arguments["keys"] = filled(step.press or "", values)
                if focus := step.focus:
                    await self.finder.poll(lambda tab: self._has_focus(tab, focus), seconds)
            case "select_text":
                arguments["text"] = filled(step.select_text or "", values)
            case "scroll":
                arguments["direction"] = step.scroll
            case "dialog":
                arguments["accept"] = step.dialog == "accept"
            case "wait":
                arguments["seconds"] = step.wait
            case "tabs":
                arguments |= {"action": step.tabs, "url": step.url and filled_url(step.url, values)}
                arguments["tab"] = step.tab and await self._tab_name(step.tab, seconds)
            case "call":
                tool, arguments = step.call or "", filled_data(step.with_ or {}, values) | arguments
                if isinstance(url := (step.with_ or {}).get("url"), str):
                    arguments["url"] = filled_url(url, values)
        self._before = await self.verifier.look_before(step)
        return await self.call(tool, arguments)

    async def _wait_for_value(self, step: Step, found: Found, seconds: float) -> Found:
        """A page often draws a value's place before the value. One that never comes is waited for once a page."""
        place: tuple[object, ...] = ()

        async def with_a_value(tab: Tab) -> Found:
            nonlocal found, place
            assert step.read
            found = await self.finder.find_unique(tab, step.read, step.as_)
            place = (step.as_, tab, tab.main.documents, tab.main.url)
            if (_LOADING.fullmatch(found.value) or not found.value) and place != self._timed_out_at:
                raise PageMismatch("timeout", f"the value still reads {quoted(found.value)}.")
            return found

        if found.value and not _LOADING.fullmatch(found.value):
            return found
        try:
            return await self.finder.poll(with_a_value, seconds)
        except PageMismatch as mismatch:
            if mismatch.code != "timeout" or found.value.endswith(("…", "...")):  # a lorry may be "Loading"
                raise
            self._timed_out_at = place
            return found

    async def _read(self, step: Step, found: Found) -> Outcome:
        assert step.read and step.as_
        value = found.value
        wording = pattern(step.read.text or "", self.finder.values, step.as_)
        if (match := re.fullmatch(wording, value, re.IGNORECASE)) and match.groups():
            value = match[1]
        if secrets_in(value):
            raise Refusal("unexpected", "the value on the page names a secret, so it is not used.")
        outcome = await self.call("read_value", {"name": step.as_, "text": value, "ref": found.ref})
        self.finder.values[step.as_] = value
        self.readings.append(Reading(step.as_, value, " ".join([*self.finder.row, step.as_])))
        return outcome

    async def _has_focus(self, tab: Tab, locator: Locator) -> None:
        if not (await self.finder.find_unique(tab, locator)).focused:
            raise PageMismatch("unexpected", "the keys would go to another element than `focus`.")

    async def _tab_name(self, number: int, seconds: float) -> str:
        if len(self._tabs) < number:
            await self._await(lambda _: len(self._tabs) >= number, seconds, f"tab {number} never opened.")
        return (await self.finder.context.driver()).name_of(self._tabs[number - 1])

    async def _await_file(self, had: int, effects: Effects, seconds: float) -> None:
        def has_news(told: Effects) -> bool:
            return len(self.files) > had or has(told, Download)

        def is_coming(told: Effects) -> bool:
            return any(isinstance(each, Download) and each.state in ("coming", "asking") for each in told)

        if not has_news(effects):
            effects = await self._await(has_news, seconds, "no download began.")
        if len(self.files) == had and is_coming(effects):
            await self._await(
                lambda told: has_news(told) and not is_coming(told),
                self.finder.context.options.max_minutes * 60,  # one that stalls fails by itself
                "the download did not finish.",
            )
        if len(self.files) == had:
            raise Refusal("unexpected", "the download failed.")

    async def _await(self, has_come: Callable[[Effects], bool], seconds: float, otherwise: str) -> Effects:
        deadline, pause = time.monotonic() + seconds, 0.1
        while not has_come(told := (await self.call("wait", {"seconds": pause})).reply.effects):
            if time.monotonic() > deadline:
                raise Refusal("unexpected", otherwise)
            pause = min(pause * 2, 5)
        return told
