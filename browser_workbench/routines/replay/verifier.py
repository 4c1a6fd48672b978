"""Whether the site took a step: it sent what it should, its proof is new, and nothing new speaks against it."""

import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from ...page.evidence import evidence_of, standing_messages
from ...page.locator import says, says_exactly, shown_lines, times_said, whole_words
from ...page.tab import Tab
from ...protocol.evidence import Evidence, Message
from ...protocol.refusals import Refusal
from ...protocol.replies import Reply
from ...util.redaction import redact
from ...util.text import quoted
from ..problems import is_submitting, problems_in
from ..steps import Expectation, Step
from ..templates import filled, matches, pattern
from .expectations import check
from .finder import Finder, PageMismatch

_INPUTS = ("click", "check", "uncheck", "type", "select", "press", "drag", "dialog", "upload")
_MOST_QUOTED = 3
_LEADS = {
    "error": "the page shows an error",
    "invalid": "a field is invalid",
    "alert": "the page raised an alert",
    "dialog": "a dialog opened",
}


class Rejected(Refusal):
    """The page objects in a way that it did not when the routine was recorded."""

    def __init__(self, problems: list[Message], *, is_proved: bool = False, form_stays: bool = False) -> None:
        # An error's own words say more than the dialog or the field around them.
        problems = sorted(problems, key=lambda each: (_is_a_status(each), [*_LEADS].index(each.kind)))
        lead = "the site turned the request down" if _is_a_status(problems[0]) else _LEADS[problems[0].kind]
        texts = [*dict.fromkeys(quoted(redact(each.text), 300) for each in problems)][:_MOST_QUOTED]
        super().__init__("unexpected", f"{lead}: {', '.join(texts)}.")
        kind = problems[0].kind
        self.is_final = not is_proved and (kind in ("error", "invalid") or (kind == "alert" and form_stays))
        """The site plainly turned the step down. A dialog, or an alert in place of the form, may say that it is done."""


def _is_a_status(problem: Message) -> bool:
    return bool(re.fullmatch(r"[A-Z]+ \d{3}", problem.text))


@dataclass
class Before:
    """The page just before a step's input."""

    moment: float = field(default_factory=time.monotonic)
    standing: set[str] = field(default_factory=set)
    lines: set[str] = field(default_factory=set)
    url: str = ""
    is_an_answer: bool = False
    """The document came in answer to an earlier step that sent something, whose message it may still show."""
    counts: dict[str, int] = field(default_factory=dict)
    """How often it said each expected text, if at all."""


@dataclass
class Verifier:
    finder: Finder
    dismiss_overlay: Callable[[], Awaitable[bool]]
    is_strict: bool
    _pending: list[Message] = field(default_factory=list)
    """A field may be invalid until the next one is filled in, and a later step may close a dialog."""
    _answer: float | None = None
    """When the last document came that answered a step."""
    _latest: Before = field(default_factory=Before)

    def _watches(self, step: Step) -> bool:
        return step.sends or (self.is_strict and step.verb in _INPUTS)

    async def look_before(self, step: Step) -> Before:
        expect = step.expect or Expectation.model_construct()
        texts = [expect.shows, *((expect.message, expect.text) if step.sends else ())]

        async def look(tab: Tab) -> Before:
            if tab.open_dialog:
                return self._before_dialog(texts)
            standing = {each.text for each in await standing_messages(tab)} if self._watches(step) else set()
            counts = {}
            for text in filter(None, texts):
                wanted = pattern(text, self.finder.values)
                if await (says_exactly if text == expect.message else says)(tab, wanted):
                    counts[text] = await times_said(tab, wanted)
            is_an_answer = self._answer == _loaded_at(tab)
            self._latest = Before(
                standing=standing,
                lines={*await shown_lines(tab)} if step.sends or expect.dialog is not None else set(),
                counts=counts,
                url=tab.main.url,
                is_an_answer=is_an_answer,
            )
            return self._latest

        if step.sends:
            await self.stop_at_pending()
        return await self.finder.poll(look, 1) if self._watches(step) or any(texts) else Before()

    def _before_dialog(self, texts: list[str | None]) -> Before:
        """A page cannot be asked while its dialog is open, so this goes by the look before that opened."""
        wanted = {
            text: re.compile(whole_words(pattern(text, self.finder.values)), re.I) for text in texts if text
        }
        counts = {
            text: sum(bool(each.search(line)) for line in self._latest.lines) for text, each in wanted.items()
        }
        return replace(
            self._latest, moment=time.monotonic(), counts={text: n for text, n in counts.items() if n}
        )

    def forget_pending(self) -> None:
        """For a page that is about to be loaded again."""
        self._pending = []

    async def stop_at_pending(self) -> None:
        """Before anything is sent, and at the end: raises if an earlier step's problem is still there."""

        async def look(tab: Tab) -> list[Message]:
            standing = {each.text for each in ([] if tab.open_dialog else await standing_messages(tab))}
            return [each for each in pending if each.text in standing]

        pending, self._pending = self._pending, []
        if pending and await self.finder.poll(look, 1):
            await self.dismiss_overlay()
            if left := await self.finder.poll(look, 1):
                raise Rejected(left)

    async def verify(self, step: Step, before: Before, reply: Reply | None, seconds: float) -> None:
        """`reply` is None for a step that needed no call."""
        evidence, effects = (reply and reply.evidence) or Evidence(), reply.effects if reply else ()
        is_first = True

        async def look(tab: Tab) -> None:
            nonlocal evidence, is_first
            if reply and not is_first:
                evidence = evidence.followed_by(await evidence_of(tab, before.moment, asks_again=True))
            is_first = False
            problems = (
                self._problems(step, before, reply, evidence, tab) if reply and self._watches(step) else []
            )
            try:
                if reply and step.sends:
                    _check_sent(step, evidence, waits=not tab.open_dialog)
                if step.expect and (reply or not step.sends):
                    await check(self.finder, tab, step.expect, effects, evidence)
                    await self._check_is_new(tab, step, before, evidence)
            except PageMismatch:
                if problems:
                    raise Rejected(problems, form_stays="control" not in evidence.gone) from None
                raise
            if problems:
                raise Rejected(problems, is_proved=step.sends and not step.unverified)
            if step.sends and _loaded_at(tab) >= before.moment:
                self._answer = _loaded_at(tab)

        if step.expect or self._watches(step):
            try:
                await self.finder.poll(look, seconds)
            except PageMismatch as mismatch:
                raise (
                    await self._with_news(mismatch, before, evidence) if step.sends else mismatch
                ) from None

    async def _with_news(self, mismatch: PageMismatch, before: Before, evidence: Evidence) -> PageMismatch:
        """A site may turn a step down in words that have no marks."""
        news = [each.text for each in evidence.messages if each.text not in before.lines and each.is_fresh]
        with suppress(Refusal):
            lines = [each for each in await self.finder.poll(shown_lines, 0) if each not in before.lines]
            news += lines if len(lines) <= _MOST_QUOTED else []
        if told := [quoted(redact(text), 200) for text in dict.fromkeys(news)][:_MOST_QUOTED]:
            return PageMismatch(mismatch.code, f"{mismatch.message} The page says {', '.join(told)}.")
        return mismatch

    def _problems(
        self, step: Step, before: Before, reply: Reply, evidence: Evidence, tab: Tab
    ) -> list[Message]:
        """Those that stop the replay now. The others are kept for later."""
        values, tolerated = self.finder.values, step.tolerate
        dialog = tab.open_dialog
        if dialog and dialog["type"] in ("alert", "confirm", "prompt"):
            is_expected = (step.expect and step.expect.dialog is not None) or (tolerated and tolerated.dialog)
            if not is_expected:
                raise Rejected([Message(kind="dialog", text=dialog["message"])])

        def is_new(problem: Message) -> bool:
            if problem.text in before.standing and not (problem.kind == "invalid" and problem.is_fresh):
                return False
            if problem.text in values.values():  # a chip in the site's own colour
                return False
            if problem.kind == "dialog":
                return not (tolerated and tolerated.dialog)
            return not (tolerated and any(matches(each, values, problem.text) for each in tolerated.errors))

        submits = is_submitting(step.verb, bool(step.submit), reply.targets[0] if reply.targets else None)
        found = problems_in(evidence, sends=step.sends, submits=submits, has_loaded=reply.new_document)
        found = [*filter(is_new, found)]
        is_urgent = step.sends or any(
            each.kind != "dialog" and (submits or (step.verb == "click" and each.kind == "error"))
            for each in found
        )
        self._pending += [] if is_urgent else [each for each in found if each not in self._pending]
        return found if is_urgent else []

    async def _check_is_new(self, tab: Tab, step: Step, before: Before, evidence: Evidence) -> None:
        """What the page said before counts only if it is now said once more, or said afresh."""
        assert step.expect
        values = self.finder.values
        has_moved = urlsplit(tab.main.url).path != urlsplit(before.url).path
        is_redrawn = _loaded_at(tab) >= before.moment and (before.is_an_answer or has_moved)
        for text in filter(None, (step.expect.shows, step.expect.message, step.expect.text)):
            wanted, is_value = pattern(text, values), text == step.expect.shows
            said_again = any(
                each.is_fresh and re.search(wanted, each.text, re.IGNORECASE) for each in evidence.messages
            )
            if not is_value and (text not in before.counts or is_redrawn or said_again):
                continue
            if await times_said(tab, wanted) <= (count := before.counts.get(text, 0)):
                what = quoted(filled(text, values))
                raise PageMismatch(
                    "unexpected",
                    f"{what} was there before the step, and so proves nothing."
                    if count or not is_value
                    else f"the page does not show {what} outside its field.",
                )


def _loaded_at(tab: Tab) -> float:
    return max(frame.committed_at for frame in tab.frames.values())


def _check_sent(step: Step, evidence: Evidence, *, waits: bool) -> None:
    is_a_get = bool(step.expect and (step.expect.request or "").startswith("GET"))
    sent = [each for each in evidence.sent if each.purpose != "report" and (is_a_get or each.method != "GET")]
    if not sent:
        raise PageMismatch("unexpected", "it sent nothing to the site, as it did when it was recorded.")
    if waits and not any(each.status or each.via == "socket" for each in sent):
        raise PageMismatch("unexpected", "the site has not answered its request.")
