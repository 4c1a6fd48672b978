"""Noticing that a task repeats an earlier one, so that it is worth saving as a routine."""

import asyncio
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from ...protocol.events import Event
from ...protocol.events.session import SessionImported
from ...protocol.events.tool import ToolFinished
from ...protocol.routines import Choices, Suggestion
from ...protocol.sessions import SessionRecord
from ...store import Store
from ...util.errors import UsageError
from ...util.passwords import without_logins
from ...util.urls import host_of
from ..library import Library
from ..routine import Routine, parse_routine
from ..steps import Step, walk
from .review import draft_of
from .save import recording_of

_DECLINED = "declined_routines"
_MOST_DECLINED, _MOST_SEARCHED, _MOST_COMPARED = 200, 100, 5
_MOVING = ("navigate", "scroll", "wait", "tabs", "hover")
"""A routine of these alone would do nothing and report nothing."""
_SAME_STEPS, _SIMILAR_STEPS = 0.8, 0.5
_SAME_WORDS, _SIMILAR_WORDS = 0.6, 0.3
_MOST_CALLS = 400
"""A longer session would take seconds to compare."""


@dataclass(frozen=True, slots=True)
class _Outline:
    """A routine without its values. Its steps are digests, so that one can be stored."""

    site: str
    steps: tuple[str, ...]
    words: tuple[str, ...] = ()

    @classmethod
    def of(cls, routine: Routine) -> "_Outline":
        steps = [step for _, step in walk(routine.steps) if step.verb not in ("expect", "wait", "scroll")]
        site = next((host_of(without_logins(step.navigate)) for step in steps if step.navigate), "")
        return cls(site, tuple(_digest(site, step) for step in steps), _words(routine.description))

    def resembles(self, other: "_Outline") -> bool:
        steps, words = _likeness(self.steps, other.steps), _likeness(self.words, other.words)
        return (steps >= _SAME_STEPS and words >= _SIMILAR_WORDS) or (
            steps >= _SIMILAR_STEPS and words >= _SAME_WORDS
        )

    def has_steps_of(self, steps: Sequence[str]) -> bool:
        return _likeness(self.steps, steps) >= _SAME_STEPS


async def suggestion_for(store: Store, session_id: str) -> Suggestion | None:
    session = await store.sessions.find(session_id)
    if not _is_a_success(session):
        return None
    events = await store.events.read(session.id)
    if not (outline := await asyncio.to_thread(_outline, events)):
        return None
    declined = (await store.settings.all()).get(_DECLINED, ())
    if any(map(outline.has_steps_of, declined)) or await asyncio.to_thread(_is_saved, outline, store):
        return None
    others = await store.sessions.search(outline.site, status="done", limit=_MOST_SEARCHED)
    others = [each for each in others if _is_a_success(each) and each.id != session.id]
    others.sort(key=lambda each: -_likeness(_words(each.task), _words(session.task)))
    for other in others[:_MOST_COMPARED]:
        theirs = await store.events.read(other.id)
        if (earlier := await asyncio.to_thread(_outline, theirs)) and outline.resembles(earlier):
            choices = await asyncio.to_thread(_differences, events, theirs)
            return Suggestion(earlier_task=other.task, choices=choices)
    return None


async def decline(store: Store, session_id: str) -> None:
    """No task with those steps is suggested again."""
    if outline := await asyncio.to_thread(_outline, await store.events.read(session_id)):
        earlier = (await store.settings.all()).get(_DECLINED, [])
        await store.settings.set(_DECLINED, [*earlier, outline.steps][-_MOST_DECLINED:])


def _is_a_success(session: SessionRecord) -> bool:
    return session.kind == "agent" and session.status == "done" and session.parent_id is None


def _outline(events: list[Event]) -> _Outline | None:
    """None if a routine did the work, or there is none that one could do."""
    payloads = [event.payload for event in events]
    calls = [each.name for each in payloads if isinstance(each, ToolFinished)]
    if "run_routine" in calls or not 0 < len(calls) <= _MOST_CALLS:
        return None
    if any(isinstance(each, SessionImported) for each in payloads):
        return None
    try:
        choices = draft_of(events, Choices()).recommended
        routine = parse_routine(recording_of(events, choices).text, "The routine")
    except UsageError:
        return None
    does_something = any(step.verb not in _MOVING for _, step in walk(routine.steps) if step.verb != "expect")
    return _Outline.of(routine) if does_something else None


def _is_saved(outline: _Outline, store: Store) -> bool:
    saved = map(_Outline.of, Library(store.folder).all())
    return any(outline.has_steps_of(each.steps) or outline.resembles(each) for each in saved)


def _differences(events: list[Event], earlier: list[Event]) -> Choices:
    """The values that the earlier task did not use become parameters."""
    used = {each.value for each in draft_of(earlier, Choices()).parameters}
    proposed = draft_of(events, Choices()).parameters
    # A short value that the task did not name may stand in other steps by chance.
    differing = [
        each for each in proposed if each.value not in used and (each.recommended or len(each.value) > 2)
    ]
    return Choices(parameters={each.name: each.value for each in differing})


def _digest(site: str, step: Step) -> str:
    if step.navigate:
        subject = host_of(without_logins(step.navigate))
    elif target := step.locator:
        name = target.name or target.label or ""
        subject = f"{target.role} {'' if '${' in name or step.read else name.casefold()}"
    else:
        subject = step.call or ""
    return hashlib.sha256(f"{site} {step.verb} {subject}".encode(errors="replace")).hexdigest()[:8]


def _words(task: str) -> tuple[str, ...]:
    """Without addresses, which two unlike tasks on one site share. Chinese and Japanese go by characters."""
    return tuple(
        re.findall(r"[\u2e80-\u9fff]|\w+", re.sub(r"\S+://\S+|\$\{\w+\}", " ", task[:400].casefold()))
    )


def _likeness(ours: Sequence[str], theirs: Sequence[str]) -> float:
    return SequenceMatcher(None, ours, theirs, autojunk=False).ratio()
