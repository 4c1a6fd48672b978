"""A fold over the logs: every place where a wanted value was shown, and whether that was only an echo."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from ...protocol import effects as fx
from ...protocol.events import Event
from ...protocol.events.browser import BrowserState
from ...protocol.events.model import ContextNote, ModelConfig
from ...protocol.events.permission import PermissionAnswered, QuestionAnswered
from ...protocol.events.session import FileAttached, SessionFollowup, SessionInput
from ...protocol.events.tool import ToolFailed, ToolFinished, ToolStarted
from ...util.passwords import likely_passwords, without_guesses, without_logins
from ...util.text import one_line
from ...util.urls import full_url, is_web
from .echoes import OFF_THE_PAGE, Supplies
from .links import Link, link_of
from .matcher import Matcher
from .places import Place, Sighting, Visit
from .shown import Shown, passed_on_by, resolved, shown_by
from .supplied import address_in
from .values import Value

REPLAY = "routine"


@dataclass
class _Thread:
    """Where one session stands."""

    is_helper: bool
    has_model: bool
    sees_pictures: bool = True
    visit: Visit = field(default_factory=Visit)
    calls: dict[str, ToolStarted] = field(default_factory=dict)


class Sightings:
    def __init__(self, wanted: Iterable[Value], kinds: dict[str, str]) -> None:
        """`kinds` has the kind of each session, by its id."""
        self.seen: dict[Value, dict[object, Sighting]] = defaultdict(dict)
        """The first in each distinct surroundings."""
        self.echoes: dict[Value, Sighting] = {}
        self.picture: Place | None = None
        self.task = ""
        self._matcher = Matcher(wanted)
        self._threads = {id_: _Thread(kind == "helper", kind != REPLAY) for id_, kind in kinds.items()}
        self._failed: set[Link | None] = set()
        self._passwords: set[str] = set()
        self.supplies = Supplies(self._matcher)

    def has_model(self, session_id: str) -> bool:
        return self._threads[session_id].has_model

    def apply(self, event: Event) -> None:
        thread = self._threads[event.session_id]
        match payload := event.payload:
            case SessionInput(text=text) | SessionFollowup(text=text) if not thread.is_helper:
                self._hear(event, text, "The task" if isinstance(payload, SessionInput) else "A follow-up")
                self.task = text
            case QuestionAnswered(answer=text) | PermissionAnswered(reason=text):
                self._hear(event, text, "An answer")
            case FileAttached(path=path, text=text, images=images, wording=wording, is_table=is_table):
                name = one_line(re.split(r"[/\\]", path)[-1], 60)
                place = Place(event, f"Attached {name}", images=images)
                file = fx.Output(text=text, origin="file", wording=wording, is_table=is_table)
                self._see(passed_on_by(file), place)
                self._note_pictures(thread, place)
            case ContextNote(topic="memory", text=text):
                self._hear(event, text, "Standing instructions and accepted facts")
            case ContextNote(topic="time", text=text):
                self._see(Shown("clock", [text], [""]), Place(event, "The clock"))
            case ModelConfig(vision=vision):
                thread.has_model, thread.sees_pictures = True, vision
            case BrowserState(url=url, title=title):
                self._arrive(thread, url, title)
            case ToolStarted():
                thread.calls[payload.call_id] = payload
                if thread.has_model:
                    parent = thread.calls.get(payload.parent_call_id or "")
                    self.supplies.note(event.session_id, payload, parent.name if parent else "", self.picture)
            case ToolFinished():
                self._finish(thread, event, payload)
            case ToolFailed():
                self._fail(thread, event, payload)

    def _hear(self, event: Event, text: str, step: str) -> None:
        self._passwords |= likely_passwords(text)
        shown = Shown("user")
        shown.add(without_guesses(without_logins(text), self._passwords))
        self.supplies.given.update(word.strip("<>()\"'.,") for word in text.split())
        self._see(shown, Place(event, step))

    def _arrive(self, thread: _Thread, url: str, title: str) -> None:
        if url != thread.visit.url:
            thread.visit = Visit(url)
        thread.visit.title = title or thread.visit.title

    def _finish(self, thread: _Thread, event: Event, step: ToolFinished) -> None:
        call = thread.calls.pop(step.call_id, None)
        opened: list[str] = []
        failed = {
            each.url
            for each in step.effects
            if isinstance(each, fx.HttpError | fx.Fetched) and each.status >= 400
        }
        visit = None
        for effect in step.effects:
            match effect:
                case fx.Location(url=url, title=title) | fx.Navigated(url=url, title=title):
                    self._arrive(thread, url, title)
                    opened.append(url)
                case fx.Fetched(url=url):
                    visit = Visit(url)
                    opened.append(url)
                case fx.Searched() | fx.Output(origin="web"):  # the tab's page has no part in it
                    visit = Visit()
                case fx.Popup(url=url, state="loaded" | "loading"):
                    opened.append(url)
        thread.visit.steps.append(event.seq)
        place = Place(
            event, step.summary or f"Used {step.name}", step.call_id, visit or thread.visit, step.images
        )
        self._note_pictures(thread, place)
        asked_for = address_in(call) if call else ""
        for url in opened:
            link = (whole := link_of(url)) and whole._replace(fragment="")
            if any(
                url.startswith(each[:-1]) if each.endswith("…") else each == url.partition("#")[0]
                for each in failed
            ):
                self._failed.add(link)
            elif asked_for:
                self._failed.discard(link)
            if asked_for:
                self.supplies.note_arrival(asked_for, url)
            self._see_link(Shown("page"), 0, url, place, has_loaded=link not in self._failed)
        for shown in shown_by(step, (visit or thread.visit).url):
            is_elsewhere = shown.origin != "page" and not fx.has(step.effects, fx.Collected)
            self._see(shown, place._replace(visit=None) if is_elsewhere else place)

    def _fail(self, thread: _Thread, event: Event, failure: ToolFailed) -> None:
        call = thread.calls.pop(failure.call_id, None)
        thread.visit.steps.append(event.seq)
        if call and (url := address_in(call)) and (link := link_of(full_url(url))):
            self._failed.add(link._replace(fragment=""))
        if call and failure.printed:
            if thread.has_model and not failure.printed.is_printed:  # its error is mixed in
                self.supplies.note_quoted(call, self.picture)
            self._see(passed_on_by(failure.printed), Place(event, "Ran code that then failed", call.call_id))

    def _note_pictures(self, thread: _Thread, place: Place) -> None:
        if place.images and thread.has_model and thread.sees_pictures:
            self.picture = place

    def _see(self, shown: Shown, place: Place) -> None:
        is_data = shown.origin in OFF_THE_PAGE or bool(place.visit and not place.visit.steps)  # as a fetch's
        for hit in self._matcher.hits(shown.lines, is_data=is_data, is_table=shown.is_table):
            self._keep(Sighting(hit, shown, place))
        for line, link in shown.links:
            self.supplies.given.add(link)
            self._see_link(shown, line, link, place)

    def _see_link(
        self, shown: Shown, line: int, link: str, place: Place, *, has_loaded: bool = False
    ) -> None:
        if self._matcher.wants_addresses or link.startswith("tel:"):
            address = resolved(link, place.visit.url if place.visit else "")
            for hit in self._matcher.hits_in_address(address, line):
                self._keep(Sighting(hit, shown, place, address), is_proven=has_loaded and is_web(address))

    def _keep(self, sighting: Sighting, *, is_proven: bool = False) -> None:
        hit, shown = sighting.hit, sighting.shown
        if not is_proven and self.supplies.is_echo(sighting):
            self.echoes.setdefault(hit.wanted, sighting)
        else:
            lines = shown.lines[max(0, hit.line - 1) : hit.line + 2]
            self.seen[hit.wanted].setdefault(
                (hit.fit, hit.start, shown.origin, shown.is_pointed, *lines), sighting
            )
