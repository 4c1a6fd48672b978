"""A person's gestures in a task's tabs, in order, each passed on once it is known what came of it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from ...browsers.browser import DownloadStart, TargetInfo
from ...cdp import CdpSession, Json
from ...protocol import effects as fx
from ...protocol.replies import Reply
from ...util.background import in_background, logged
from ...util.urls import is_web
from ..actionability import frame_names, in_frames
from ..driver import PageDriver
from ..locator import every_world
from ..tab import Frame, Tab
from ..world import World, worlds_read
from .documents import UNREACHABLE, Document, Documents
from .gestures import Gesture
from .moves import Moves
from .notices import Action, Amended, Began, ModeChosen, Notice
from .stills import still_of

_AMENDING_S = 0.7
"""A click may yet turn out to be the first of two."""
_MOST_WAITS = 12
"""For a page that is still at work, each a few seconds long."""
_OPENING_S = 1.0
"""A tab that comes this soon after a page asked for one is that page's popup."""
_UNTOLD = ("hover", "scroll", "select_text", "read_value", "collect")

Write = Callable[[Gesture, Reply], Awaitable[None]]


class Watcher:
    def __init__(self, page: PageDriver, write: Write, *, has_bar: bool) -> None:
        """With `has_bar`, each page shows the controls of a recording."""
        self.documents = Documents(self._hear, has_bar=has_bar)
        self.is_over = asyncio.Event()
        """The person has pressed Finish, or closed the last tab."""
        self._page, self._write = page, write
        self._moves = Moves(self._add_move)
        self._queue: asyncio.Queue[Gesture | None] = asyncio.Queue()
        self._recent: list[Gesture] = []
        self._frame_names: dict[Frame, asyncio.Task[list[str] | None]] = {}
        self._unrecorded_tabs: set[str] = set()
        """Those that the person opened, and has done nothing in yet."""
        self._popup_asked_at = 0.0
        self._is_stopping = False
        browser = page.context.browser
        self._stop_listening = [
            browser.download_began.listen(self._download_began),
            browser.tab_opened.listen(self._tab_opened),
        ]
        for tab in page.tabs.values():
            self._watch_tab(tab)
        page.on_attach = self._watch_tab
        self._working = in_background("Recording a person's steps", self._work())

    async def stop(self) -> None:
        """Returns once all that the person did has been passed on."""
        if not self._is_stopping:
            self._moves.flush()
            self._is_stopping = True
            self._page.on_attach = lambda tab: None
            if (last := self._last) and last.action.is_open:
                self._cut(last, still_of(last.tab), None)
            self._queue.put_nowait(None)
        await asyncio.shield(self._working)

    def start_at(self, tab: Tab) -> None:
        """For a page that is open already, which a replay must open."""
        gesture = Gesture(Action(tool="navigate", arguments={"url": tab.main.url}), tab)
        gesture.before.main.url = "about:blank"
        self._add(gesture)

    @property
    def _last(self) -> Gesture | None:
        return self._recent[-1] if self._recent else None

    def _watch_tab(self, tab: Tab) -> None:
        tab.intercept_choosers(False)
        tab.resubmission.is_guarding = False
        for session in tab.sessions | {tab.session}:
            self._watch(tab, session)

    def _watch(self, tab: Tab, session: CdpSession) -> None:
        def watch_child(event: Json) -> None:
            if event["targetInfo"]["type"] == "iframe":
                self._watch(tab, session.child(event["sessionId"]))

        self.documents.watch(tab, session)
        self._stop_listening += [
            *self._moves.watch(tab, session),
            session.on("Target.attachedToTarget", watch_child),
            session.on("Page.frameNavigated", partial(self._committed, tab)),
            session.on("Page.javascriptDialogOpening", lambda _: self._blocked(tab)),
            session.on("Page.fileChooserOpened", self._chooser_opened),
            session.on("Page.windowOpen", lambda _: self._expect_popup()),
            session.on("Page.frameRequestedNavigation", self._navigation_requested),
            session.on("detached", lambda _: self._check_tabs()),
        ]

    # What the pages and the browser tell

    def _hear(self, document: Document, notice: Notice) -> None:
        if isinstance(notice, Amended):
            self._amend(document, notice)
        elif isinstance(notice, Began) and not self._is_stopping:
            self._begin(document, notice)
        elif isinstance(notice, ModeChosen):
            self.documents.set_mode(notice.mode)
        elif notice.kind == "entered":
            self._name_frame(document)
        elif notice.kind == "traversing":
            self._moves.note_traversing()
        elif notice.kind == "finish":
            self.is_over.set()

    def _begin(self, document: Document, began: Began) -> None:
        self._moves.flush()
        tab = document.tab
        if began.is_top:
            tab.title = (began.seen.get("read") or began.seen["changes"])["title"]
        for action in began.lead_ins:
            self._add(Gesture(action, tab, document), began)
        self._add(Gesture(began.action, tab, document, began.id, was_busy=began.was_busy), began)
        self._name_frame(document)
        others = [world for world in worlds_read(tab) if world.frame is not document.frame]
        in_background("Beginning a step", _begin_in(others))

    def _amend(self, document: Document, amended: Amended) -> None:
        known = (each for each in self._recent if (each.document, each.id) == (document, amended.id))
        if (gesture := next((each for each in known if not each.is_written), None)) is None:
            if self._is_stopping:
                return
            self._add(gesture := Gesture(amended.action, document.tab, document, amended.id))
        gesture.amend(**dict(amended.action))
        if amended.action.tool == "upload":
            gesture.paths = asyncio.ensure_future(document.paths(amended.id))

    def _add_move(self, gesture: Gesture) -> None:
        tab, last = gesture.tab, self._last
        is_popups_first = (
            tab.attached_late and not gesture.before.main.has_loaded and tab is not self._page.current
        )
        if self._is_stopping or self.documents.mode == "busy":
            return
        if gesture.action.tool == "dialog":
            gesture.document = last.document if last and last.tab is tab else None
        elif is_popups_first and tab.target_id not in self._unrecorded_tabs:
            return
        self._add(gesture)

    def _add(self, gesture: Gesture, began: Began | None = None) -> None:
        tab, last = gesture.tab, self._last
        if last and not last.after:
            is_here = began and last.tab is tab
            tells_of_it = is_here and (
                last.document == gesture.document
                or (began and began.is_top and "read" in began.seen and last.has_left_page)
            )
            after = still_of(gesture.before if last.tab is tab else last.tab)
            self._cut(last, after, began.seen if began and tells_of_it else None)
        if tab is not self._page.current:
            self._page.current = tab
            if self._enter(tab, gesture):
                return
        self._enqueue(gesture)

    def _enter(self, tab: Tab, first: Gesture) -> bool:
        """Records how the person came to another tab. True if that was all of their `first` gesture there."""
        given = {"action": "switch", "tab": self._page.name_of(tab.target_id)}
        is_opening = tab.target_id in self._unrecorded_tabs and is_web(str(first.action.arguments.get("url")))
        if tab.target_id in self._unrecorded_tabs:
            self._unrecorded_tabs.remove(tab.target_id)
            given = {"action": "new", "url": first.action.arguments["url"] if is_opening else tab.main.url}
        gesture = Gesture(Action(tool="tabs", arguments=given), tab)
        gesture.after = None if is_opening else still_of(tab)
        self._enqueue(gesture)
        return is_opening

    def _enqueue(self, gesture: Gesture) -> None:
        self._recent = [*(each for each in self._recent if not each.is_written), gesture]
        self._queue.put_nowait(gesture)

    def _cut(self, gesture: Gesture, after: Tab, seen: Json | None) -> None:
        """Without `seen`, its own document is asked, which also ends the gesture there."""

        async def ask(answer: "asyncio.Future[Json]") -> Json:
            with suppress(*UNREACHABLE):
                return (await answer)["result"].get("value") or {}
            return {}

        if seen is not None:
            gesture.seen = asyncio.get_running_loop().create_future()
            gesture.seen.set_result(seen)
        elif gesture.document and not (after.dialog or gesture.has_left_page):
            gesture.seen = asyncio.ensure_future(ask(gesture.document.send("cut", gesture.id)))
        gesture.after = after
        gesture.interrupted.set()

    def _committed(self, tab: Tab, event: Json) -> None:
        """The page has moved on: nothing more is to come of an open gesture, and a told one had more effect."""
        self._take_back(event["frame"]["loaderId"])
        last, frame_id = self._last, event["frame"]["id"]
        frames = (tab.main.id, last and last.document and last.document.frame.id)
        if (
            last
            and last.tab is tab
            and frame_id in frames
            and not last.after
            and (last.action.is_open or last.reply)
        ):
            last.amend(is_open=False)

    def _take_back(self, loader: str) -> None:
        """What a person does on a page that is already being left comes to nothing, unless it sends something."""
        is_taken_back = False
        while (last := self._last) and last.id and last.loader == loader and not last.is_written:
            if last.tab.traffic.writes_since(last.started):
                break
            last.amend(is_void=True)
            self._cut(self._recent.pop(), still_of(last.tab), {})
            is_taken_back = True
        if is_taken_back and last and last.after and not last.is_written:
            last.after = last.seen = None
            last.interrupted.clear()
            last.changed.set()

    def _blocked(self, tab: Tab) -> None:
        if (last := self._last) and not last.after:
            last.changed.set()
            after = still_of(last.tab)
            after.dialog = tab.dialog
            self._cut(last, after, {})

    def _chooser_opened(self, event: Json) -> None:
        if (last := self._last) and last.action.tool in ("click", "press"):
            last.amend(is_open=True, needs_effect=True)
        if (document := self.documents.of_frame(event["frameId"])) and "backendNodeId" in event:
            in_background("Watching a file chooser", document.note_chooser(event["backendNodeId"]))

    def _tab_opened(self, tab: TargetInfo) -> None:
        if not tab.opener_id and time.monotonic() - self._popup_asked_at > _OPENING_S:
            self._unrecorded_tabs.add(tab.id)

    def _expect_popup(self) -> None:
        self._popup_asked_at = time.monotonic()

    def _navigation_requested(self, event: Json) -> None:
        if event["disposition"] in ("newTab", "newWindow"):
            self._expect_popup()

    def _download_began(self, start: DownloadStart) -> None:
        page, last = self._page, self._last
        if not (last and (page.owns_frame(start.frame_id) or page.context.has_held(start.frame_id))):
            return
        if not page.context.browser.capabilities.owned:
            page.intercepted_at = (
                time.monotonic()
            )  # it goes where the user's downloads go, so no step waits for it
        asking = (each for each in self._recent if not each.is_written and each.asked_for(start.url))
        cause = next(asking, last)
        if cause.is_written:  # the recorder gives a wait's download to the step before it
            self._add(cause := Gesture(Action(tool="wait", arguments={"seconds": 0}), last.tab))
        cause.downloads.append(start.name)
        if cause.reply:
            cause.changed.set()

    def _check_tabs(self) -> None:
        if all(tab.closed for tab in self._page.tabs.values()):
            self.is_over.set()

    def _name_frame(self, document: Document) -> None:
        """As early as can be, since a gesture may take its frame away."""
        frame, asked = document.frame, self._frame_names.get(document.frame)
        if frame is not document.tab.main and (asked is None or (asked.done() and asked.result() is None)):
            self._frame_names[frame] = asyncio.create_task(_names_around(document))

    # Passing gestures on

    async def _work(self) -> None:
        try:
            while gesture := await self._queue.get():
                with logged("Recording a step"):
                    await self._pass_on(gesture)
        finally:
            while self._stop_listening:
                self._stop_listening.pop()()
            await self.documents.close()

    async def _pass_on(self, gesture: Gesture) -> None:
        if gesture.action.tool not in _UNTOLD:
            await self._follow(gesture)
        gesture.is_written = True
        reply = gesture.own_part_of(gesture.reply or Reply())
        if gesture.came_to_nothing(reply):
            return
        if gesture.document and (asked := self._frame_names.get(gesture.document.frame)):
            names = await asked or [""]
            gesture.amend(targets=tuple(in_frames(each, names) for each in gesture.action.targets))
        await self._write(gesture, reply)

    async def _follow(self, gesture: Gesture) -> None:
        """Until its `reply` is final."""
        waits = 0
        while True:
            if gesture.changed.is_set():
                gesture.changed.clear()
                gesture.reply = None
            if gesture.after:
                gesture.reply = gesture.reply or await gesture.tell(self._page)
                await gesture.until_page_stays()
                if not gesture.changed.is_set():
                    return
            elif gesture.action.is_open and self._is_stopping:  # no next gesture will come to end it
                self._cut(gesture, still_of(gesture.tab), None)
            elif gesture.action.is_open:
                await gesture.until_disturbed()
            elif gesture.reply is None:
                gesture.reply = await gesture.until_disturbed(gesture.tell(self._page))
                is_at_work = gesture.reply and fx.has(gesture.reply.effects, fx.Pending)
                if is_at_work and not self._is_stopping and (waits := waits + 1) < _MOST_WAITS:
                    await gesture.until_disturbed(asyncio.sleep(_AMENDING_S))
                    gesture.changed.set()
            else:
                await gesture.until_disturbed(asyncio.sleep(0 if self._is_stopping else _AMENDING_S))
                if not gesture.changed.is_set():
                    return


async def _begin_in(worlds: list[World]) -> None:
    for world in worlds:
        await world.unanswered.begin_action()


async def _names_around(document: Document) -> list[str] | None:
    with suppress(*UNREACHABLE):
        for world in await every_world(document.tab):
            if world.frame is document.frame:
                return await frame_names(world)
    return None
