"""Choosing, for each value in a result, the one place that is its source."""

import heapq
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from ...protocol.events import Event, Payload
from ...protocol.events.browser import BrowserState
from ...protocol.events.fanout import HelperSpawned
from ...protocol.events.model import ContextNote, ModelConfig
from ...protocol.events.permission import PermissionAnswered, QuestionAnswered
from ...protocol.events.routine import RoutineStep
from ...protocol.events.session import AGENT_KINDS, FileAttached, SessionDone, SessionFollowup, SessionInput
from ...protocol.events.tool import ToolFailed, ToolFinished, ToolStarted
from ...protocol.nodes import SEPARATOR
from ...protocol.sources import Source
from ...util.background import logged
from ...util.passwords import without_logins
from ...util.text import one_line
from .claims import Claim, claims_in
from .places import Place, Sighting
from .sightings import REPLAY, Sightings
from .values import Value
from .words import counted_in, stems

FOLDED: tuple[type[Payload], ...] = (
    *(SessionInput, SessionFollowup, QuestionAnswered, PermissionAnswered, FileAttached, SessionDone),
    *(
        ToolStarted,
        ToolFinished,
        ToolFailed,
        BrowserState,
        ModelConfig,
        ContextNote,
        HelperSpawned,
        RoutineStep,
    ),
)
_ANSWERING = (*AGENT_KINDS, "row", REPLAY)
"""Any other kind of session ends in words of ours, such as a batch's count of its rows."""
_NEAR, _FAR, _EXCERPT = 40, 150, 60
"""Characters on either side of a value."""
_LINE_WEIGHTS = ((-1, 0.6), (1, 0.45), (-2, 0.4), (2, 0.3), (-3, 0.25), (-4, 0.2))
_PREFERRED = {"page": 0.5, "file": 0.4, "tool": 0.3, "computation": 0.1, "user": 0.0, "clock": 0.0}
_FITS = {"whole": 2, "rounded": 1, "partial": 1, "sign": 0}
_MOST_COMPARED = 48
_COUNTED = 3.0


@dataclass(frozen=True, slots=True)
class Log:
    session_id: str
    kind: str
    events: Sequence[Event]
    """At least those of the types `FOLDED`."""
    pictures: Mapping[int, str] = field(default_factory=dict)
    """The names of its step pictures, by the event that each was taken after."""
    folder: str = ""
    """Where its artifacts are."""


def sources_of(seq: int, logs: Sequence[Log], is_unwanted: Callable[[], bool] = bool) -> list[Source]:
    """For the result in the event `seq`, in its order. `logs` are its session's, and then those of its helpers.

    It gives up, with none, once `is_unwanted`.
    """
    with logged("Looking up a result's values"):  # the task's result is worth more than its sources
        return _sources_of(seq, logs, is_unwanted)
    return []


def _sources_of(seq: int, logs: Sequence[Log], is_unwanted: Callable[[], bool]) -> list[Source]:
    own, *helpers = logs
    done = next((event for event in own.events if event.seq == seq), None)
    types = {type(event.payload) for event in own.events}
    kinds = {log.session_id: log.kind for log in logs}
    if own.kind == "imported" and RoutineStep in types:
        kinds[own.session_id] = REPLAY
    is_an_answer = ModelConfig in types or kinds[own.session_id] in _ANSWERING
    if not (done and isinstance(done.payload, SessionDone) and is_an_answer):
        return []
    if not (claims := claims_in(done.payload.result)):
        return []
    wanted = (each.value for claim in claims for each in (claim, *claim.parts))
    sightings = Sightings(wanted, kinds)
    earlier = [
        [event for event in own.events if event.seq < done.seq],
        *([event for event in log.events if event.ts_ms <= done.ts_ms] for log in helpers),
    ]
    for event in heapq.merge(*earlier, key=lambda event: event.ts_ms):
        if is_unwanted():
            return []
        with logged("Searching an event for a result's values"):  # what only it showed is then marked
            sightings.apply(event)
    lookup = _Lookup(done.payload.result, sightings, logs)
    return [source for claim in claims if not is_unwanted() for source in lookup.sources(claim)]


class _Candidates:
    """The places where one value was seen, with an index of their words once they are many."""

    def __init__(self, sightings: Sequence[Sighting]) -> None:
        self._sightings = sightings
        self._weights: dict[int, dict[str, float]] = {}
        self._by_word: dict[str, list[int]] = defaultdict(list)
        self._pointed = [at for at, each in enumerate(sightings) if each.shown.is_pointed][-_MOST_COMPARED:]
        if len(sightings) > _MOST_COMPARED:
            for at, each in enumerate(sightings):
                lines = each.shown.lines[max(0, each.hit.line - 2) : each.hit.line + 2]
                for word in frozenset[str]().union(*map(stems, lines)):
                    self._by_word[word].append(at)

    def best(self, claim: Claim, task: frozenset[str]) -> tuple[bool, Sighting] | None:
        """With whether it can be taken for the same thing. The task's words stand in where a result has few."""
        asked = (
            dict.fromkeys(task - stems(claim.value.written), 0.3)
            if len(claim.around | claim.near) < 3
            else {}
        )
        said = dict.fromkeys(claim.around, 1.0) | dict.fromkeys(claim.near, 1.5)
        ranked = []
        for at in self._shortlist(asked | said):
            sighting = self._sightings[at]
            hit, shown = sighting.hit, sighting.shown
            if at not in self._weights:
                self._weights[at] = _surroundings(sighting)
            weights, words = self._weights[at], said if shown.origin == "user" else asked | said
            likeness = sum(weights[word] * words[word] for word in weights.keys() & words.keys())
            has_unit = _has_same_unit(claim, sighting)
            is_related = not claim.value.is_short or likeness > 0 or has_unit or shown.is_pointed or not words
            score = likeness + _PREFERRED[shown.origin] + 0.3 * has_unit + 0.5 * shown.is_pointed
            score += 0.2 * (hit.shown.written == claim.value.written)
            # A small number is on most pages by chance, beside the very things that were counted.
            is_count = claim.value.is_short and claim.counts and shown.is_pointed
            score += _COUNTED if is_count and shown.origin == "computation" else 0
            ranked.append((is_related and hit.fit != "sign", _FITS[hit.fit], round(score, 6), -at))
        if not ranked:
            return None
        is_same, *_, last = max(ranked)
        return is_same, self._sightings[-last]

    def _shortlist(self, words: Mapping[str, float]) -> Sequence[int]:
        """Those that share the rarest words."""
        if len(self._sightings) <= _MOST_COMPARED:
            return range(len(self._sightings))
        chosen = [0, len(self._sightings) - 1]
        for places in sorted(
            (self._by_word[word] for word in sorted(words) if word in self._by_word), key=len
        ):
            chosen += places[: max(0, _MOST_COMPARED - len(chosen))]
        return [*chosen, *self._pointed]


class _Lookup:
    def __init__(self, result: str, sightings: Sightings, logs: Sequence[Log]) -> None:
        self._result, self._sightings, self._task = result, sightings, stems(sightings.task[:1000])
        self._logs = {log.session_id: log for log in logs}
        self._is_replay = not sightings.has_model(logs[0].session_id)
        self._candidates: dict[Value, _Candidates] = {}
        self._pictured: dict[object, list[int]] = {}

    def sources(self, claim: Claim) -> Iterator[Source]:
        found = self._found(claim)
        if claim.parts and "origin" not in found:
            yield from (source for part in claim.parts for source in self.sources(part))
        else:
            written = self._result[claim.start : claim.end]
            yield Source(value=written, kind=claim.value.kind, start=claim.start, end=claim.end, **found)

    def _found(self, claim: Claim) -> dict[str, Any]:
        sightings, value = self._sightings, claim.value
        if value not in self._candidates:
            self._candidates[value] = _Candidates([*sightings.seen[value].values()])
        is_same, best = self._candidates[value].best(claim, self._task) or (False, None)
        if best and is_same:
            return {"origin": best.shown.origin, "match": best.hit.fit, **self._seen(best)}
        if self._is_replay:  # no model had a say, so the routine's own text holds it
            return {"origin": "routine", "match": "whole"}
        return self._doubt(value, best)

    def _doubt(self, value: Value, nearest: Sighting | None) -> dict[str, Any]:
        if nearest and nearest.hit.fit == "sign":
            return {"doubt": "sign", **self._seen(nearest)}
        echo, supplied = self._sightings.echoes.get(value), self._sightings.supplies.picture_before
        is_own = value in supplied and bool(echo or not value.is_short)
        if picture := supplied[value] if is_own else self._sightings.picture:
            return {"doubt": "picture", **self._step(picture)}
        if is_own:
            return {"doubt": "own_words", **(self._seen(echo) if echo else {})}
        return {"doubt": "unrelated", **self._seen(nearest)} if nearest else {"doubt": "not_shown"}

    def _seen(self, sighting: Sighting) -> dict[str, Any]:
        return {**self._step(sighting.place), "excerpt": _excerpt(sighting)}

    def _step(self, place: Place) -> dict[str, Any]:
        event, visit = place.event, place.visit
        found = {
            "session_id": event.session_id,
            "seq": event.seq,
            "call_id": place.call_id,
            "step": place.step,
        }
        if visit:
            found |= {"url": without_logins(visit.url), "title": visit.title}
        log = self._logs[event.session_id]
        seq = event.seq if place.images else self._nearest_picture(place, log)
        if seq is not None:
            name = PurePath(place.images[0] if place.images else log.pictures[seq]).name
            found |= {"picture": str(PurePath(log.folder, name)), "picture_seq": seq}
        return found

    def _nearest_picture(self, place: Place, log: Log) -> int | None:
        """Not every step has one. Another step's will do if the tab was on the same page."""
        if not place.visit:
            return None
        if place.visit not in self._pictured:
            self._pictured[place.visit] = [seq for seq in place.visit.steps if seq in log.pictures]
        taken = self._pictured[place.visit]
        return taken[min(bisect_left(taken, place.event.seq), len(taken) - 1)] if taken else None


def _has_same_unit(claim: Claim, sighting: Sighting) -> bool:
    """A currency on both, or `11 hours` and `11h`."""
    hit, lines = sighting.hit, sighting.shown.lines
    after = "" if sighting.link else lines[hit.line][hit.end : hit.end + 30]
    is_abbreviated = (
        after[:1].isalpha() and bool(short := counted_in(after)) and claim.counts.startswith(short)
    )
    return is_abbreviated or bool(claim.value.unit and hit.shown.unit)


def _surroundings(sighting: Sighting) -> dict[str, float]:
    """The stems around a value, each weighted by how near it stands."""
    hit, shown = sighting.hit, sighting.shown
    if not shown.lines:
        return {}
    line = shown.lines[hit.line]
    before, after = (line, "") if sighting.link else (line[: hit.start], line[hit.end :])
    texts = [(f"{before[-_FAR:]} {after[:_FAR]}", 0.8), (f"{before[-_NEAR:]} {after[:_NEAR]}", 1.0)]
    texts.append((shown.headings[hit.line][:_FAR], 1.0 if shown.is_pointed else 0.4))
    if columns := shown.columns.get(hit.line):
        texts += [(name, 1.0) for name in columns.split(SEPARATOR)[before.count(SEPARATOR) :][:1]]
    for step, weight in _LINE_WEIGHTS:
        if 0 <= hit.line + step < len(shown.lines):
            other = shown.lines[hit.line + step]
            texts.append((other[-_FAR:] if step < 0 else other[:_FAR], weight))
    return {word: weight for text, weight in sorted(texts, key=lambda each: each[1]) for word in stems(text)}


def _excerpt(sighting: Sighting) -> str:
    hit, lines = sighting.hit, sighting.shown.lines
    if sighting.link:
        words = [one_line(each, _EXCERPT) for each in lines[hit.line : hit.line + 1]]
        return " · ".join([*words, one_line(without_logins(sighting.link), 300)])
    line = lines[hit.line]
    before, after = line[: hit.start], line[hit.start :]
    if (len(line) < _EXCERPT or hit.end > len(line)) and hit.line not in sighting.shown.columns:
        before = " · ".join([*lines[max(0, hit.line - 2) : hit.line], before])
        after = " · ".join([after, *lines[hit.line + 1 : hit.line + 3]])
    length = hit.end - hit.start + _EXCERPT
    before = before if len(before) <= _EXCERPT else "…" + before[-_EXCERPT:].split(" ", 1)[-1].lstrip("· ")
    after = after if len(after) <= length else after[:length].rsplit(" ", 1)[0].rstrip("· ") + "…"
    return one_line(before + after, 500)
