"""One attached tab: its frames and sessions, kept current from the browser's events."""

import asyncio
import itertools
import re
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from string import ascii_lowercase
from typing import NamedTuple, TypeVar

from ..cdp import CdpError, CdpSession, Disconnected, Json
from ..protocol.elements import Target
from ..protocol.refusals import Refusal
from ..util.urls import host_of, is_web
from .app_links import AppLinks
from .browser_prompts import BrowserPrompts, Prompt, Source
from .injected import WORLD_NAME, early_script, world_script
from .injected.api import Reaction, Settled
from .interception import Interception
from .pdf_viewer import PDF_TYPES, VIEWER, KeptPdf, PdfAnswers
from .popups import HeldPopups
from .resubmission import Resubmission
from .sign_in import SignIn
from .traffic import Request, Traffic
from .websockets import WebSockets

T = TypeVar("T")
HANG_S = 8.0
"""A page that has not answered for this long is taken to be stuck."""
_TICK_S = 0.05
_REQUEST_GRACE_S = 0.25
"""A page can ask for a navigation that never starts, such as a `mailto:` link."""
_FRAME_PREFIX = re.compile(r"f\d+e[a-z]*")
_NO_BODIES = {"maxTotalBufferSize": 0, "maxResourceBufferSize": 0, "maxPostDataSize": 0}
_TINY_FILM = {"maxWidth": 16, "maxHeight": 16, "everyNthFrame": 1000}
_ATTACH_PAUSED = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True}


class DocumentChanged(Exception):
    """The document that a call was meant for is leaving, or has left."""


class DialogOpened(Exception):
    """A dialog blocks the page until it is answered."""


class RefSeries:
    """Ref numbers, which a task never uses twice.

    `e7` is in a tab's top document and `f2e7` in a frame. A later connection adds letters: `eb7`.
    """

    def __init__(self, epoch: int) -> None:
        self.prefix = "e" + "".join(ascii_lowercase[int(digit)] for digit in str(epoch or ""))
        self.next_number = 1
        self._frames = itertools.count(1)

    def new_frame_prefix(self) -> str:
        return f"f{next(self._frames)}{self.prefix}"


def frame_prefix(ref: str) -> str | None:
    match = _FRAME_PREFIX.match(ref)
    return match[0] if match else None


@dataclass(eq=False)
class ExecutionContext:
    """The state of our isolated world in one document. `World` works with it."""

    id: int
    session: CdpSession
    ref_prefix: str
    has_been_read: bool = False
    gets_input: bool = False
    settled: Settled | None = None
    """What its last wait ended with, until the next call. It spares asking again."""
    reaction: Reaction | None = None
    """What the page had said of the action by then."""
    used_changes: bool = False
    """The changes in `settled` have been told."""
    children: dict[str, str] = field(default_factory=dict)
    """The ids of its frames, by the refs of their elements."""


@dataclass(eq=False)
class Frame:
    id: str
    session: CdpSession
    url: str = "about:blank"
    parent_id: str | None = None
    went_public: bool = False
    """It has asked a public host for a document, which may have redirected it since."""
    documents: int = 0
    """How many documents it has committed."""
    committed_at: float = 0
    context: ExecutionContext | None = None
    owner: "FrameOwner | None" = None
    """Known once a snapshot has met it."""
    loader: str | None = None
    """The navigation in flight."""
    loaded_by: str = ""
    """The navigation that brought its document."""
    requested_at: float = 0
    unreachable: str | None = None
    """The address that its error page stands for."""
    media_type: str = ""
    attached_by: CdpSession | None = None
    """The session of the frame around it, if it runs in another process than that one."""
    pdf: KeptPdf | None = None
    """In the frame of the browser's viewer that reads one."""

    probe: "asyncio.Future[Json] | None" = None
    """Sent when it missed a deadline. Until this is answered, nothing waits for the frame again."""

    @property
    def navigating(self) -> bool:
        return self.loader is not None or time.monotonic() - self.requested_at < _REQUEST_GRACE_S

    @property
    def has_loaded(self) -> bool:
        return self.url not in ("", ":", "about:blank") and not self.unreachable

    @property
    def shows_pdf(self) -> bool:
        return self.media_type in PDF_TYPES

    def stop_navigating(self) -> None:
        self.loader, self.requested_at = None, 0

    def commit(self, session: CdpSession, url: str, unreachable: str | None) -> None:
        self.session, self.url, self.unreachable = session, unreachable or url, unreachable
        self.documents, self.committed_at = self.documents + 1, time.monotonic()
        self.context = self.probe = None
        self.stop_navigating()


class FrameOwner(NamedTuple):
    """A frame's iframe element."""

    frame: Frame
    context: ExecutionContext
    ref: str


class Tab:
    def __init__(self, target_id: str, session: CdpSession, refs: RefSeries, *, is_mac: bool) -> None:
        self.target_id, self.session, self.refs, self.is_mac = target_id, session, refs, is_mac
        self.main = Frame(target_id, session)
        self.frames = {target_id: self.main}
        self.traffic = Traffic()
        self.neighbours: dict[str, Tab] = {}
        self.websockets = WebSockets()
        self.request: Request | None = None
        """The one that brought its document."""
        self.title = ""
        self.dialog: Json | None = None
        self.resubmission = Resubmission(self.traffic, self.announce)
        self.prompts = BrowserPrompts(self.announce)
        self.sign_in = SignIn(self.prompts)
        self._app_links = AppLinks(self.prompts, lambda: self.main.url)
        self.interception = Interception()
        self.interception.document_requests.append(self.resubmission.check)
        self.interception.document_responses.append(self._app_links.check_redirect)
        self.inputs = 0
        """How often buttons, keys or drops have been sent to it."""
        self.worked: deque[Target] = deque(maxlen=3)
        """The latest controls to have had input. A question may stand between a row's button and its effect."""
        self.chooser: tuple[CdpSession, Json] | None = None
        self.popups_promised = 0
        self.held_popups: HeldPopups | None = None
        """None where a popup can disturb no one, and the browser holds it for us."""
        self.interruptions = 0
        """How often the browser has detached from it, and it has been attached again."""
        self.is_stand_in = False
        """It shows only the empty page from which `new_tabs.py` makes a request."""
        self.pdf_answers: PdfAnswers | None = None
        """Where the viewer is out of reach."""
        self.download_promised = False
        self.crashed = False
        self.closed = False
        self.withdrawal: Refusal | None = None
        """Says how the user took it back."""
        self.shown_documents = 0
        """`main.documents` when the model last got a snapshot."""
        self.attached_late = False
        """Its first document ran before our early script could."""
        self.late_sessions: set[CdpSession] = set()
        """The same, of frames that the browser does not hold back for us, such as sandboxed inline ones."""
        self.intercepts_choosers = True
        self.bypasses_workers = False
        self._painters, self.keeps_painting = 0, False
        self._news: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def prepare(self, viewport: tuple[int, int] | None) -> None:
        self.session.on("Inspector.targetCrashed", lambda _: self._note(crashed=True))
        self.session.on("detached", lambda _: self._note(closed=True))
        self.session.on("Page.javascriptDialogOpening", lambda event: self._note(dialog=event))
        self.session.on("Page.javascriptDialogClosed", lambda _: self._note(dialog=None))
        self.session.on("reattached", lambda _: self._catch_up())
        if self.held_popups:
            self.prompts.on_popup = self.held_popups.open_next
        if self.pdf_answers:
            self.interception.document_responses.append(self.pdf_answers.check)
        if viewport:
            metrics = {"width": viewport[0], "height": viewport[1], "deviceScaleFactor": 0, "mobile": False}
            self.session.send("Emulation.setDeviceMetricsOverride", metrics)
        # A background tab would otherwise throttle its timers and frames.
        self.session.send("Emulation.setFocusEmulationEnabled", {"enabled": True})
        # Sent once, the script is compiled once. Sent to each document, it costs 20 ms each time.
        self.session.send(
            "Page.addScriptToEvaluateOnNewDocument", {"source": world_script(), "worldName": WORLD_NAME}
        )
        watching = self._watch(self.session)
        if self.attached_late:  # a popup may have been held for us
            self.session.send("Runtime.runIfWaitingForDebugger")
        with suppress(DialogOpened):
            await self.race(watching)
        if self.attached_late:  # we may have left its document to the user before
            self.prompts.hold_again()

    @property
    def sessions(self) -> set[CdpSession]:
        return {frame.session for frame in self.frames.values()}

    def lineage(self, frame: Frame) -> list[Frame]:
        """The frame, and those around it."""
        parent = self.frames.get(frame.parent_id or "")
        return [frame, *(self.lineage(parent) if parent else ())]

    def source_in(self, frame: Frame, context: ExecutionContext) -> Source:
        """A frame that was written in place has no address, and belongs to the site around it."""
        url = next((each.url for each in self.lineage(frame) if is_web(each.url)), self.main.url)
        documents = frame.documents

        def is_shown() -> bool:
            return self.frames.get(frame.id) is frame and frame.documents == documents

        return Source(context.session, context.id, url, frame is self.main, is_shown)

    def intercept_choosers(self, enabled: bool) -> None:
        if enabled != self.intercepts_choosers:
            self.intercepts_choosers = enabled
            for session in self.sessions:
                session.send("Page.setInterceptFileChooserDialog", {"enabled": enabled})

    def bypass_workers(self, enabled: bool) -> None:
        if enabled != self.bypasses_workers:
            self.bypasses_workers = enabled
            for session in self.sessions:
                session.send("Network.setBypassServiceWorker", {"bypass": enabled})

    def keep_painting(self, enabled: bool) -> None:
        """Chrome slows a tab that no one sees to one frame a second, and each click and animation would wait for those."""
        if enabled != self.keeps_painting:
            self.keeps_painting = enabled
            self._count_painter(1 if enabled else -1)

    @contextmanager
    def painting(self) -> Iterator[None]:
        """A tab behind another draws no frames, and so gives no picture, unless it is being filmed."""
        self._count_painter(1)
        try:
            yield
        finally:
            self._count_painter(-1)

    def _count_painter(self, change: int) -> None:
        if not self._painters:
            self.session.send("Page.startScreencast", _TINY_FILM)
        self._painters += change
        if not self._painters:
            self.session.send("Page.stopScreencast")

    def check(self) -> None:
        """Raises if the page cannot be worked at all."""
        if not self.session.connected:
            raise Disconnected("the browser is gone")
        if self.withdrawal:
            raise self.withdrawal
        if self.closed:
            raise Refusal(
                "tab_closed", "the tab has been closed.", "Use `tabs list`, or `navigate` for a new one."
            )
        if self.crashed:
            raise Refusal(
                "page_crashed", "the page has crashed.", "Use `navigate` to load it or another again."
            )
        if self.blocker:
            raise DialogOpened

    @property
    def blocker(self) -> "Tab | None":
        """The tab whose dialog holds up this one. A popup of the same site shares its opener's thread."""
        if self.dialog:
            return self
        site = ("", host_of(self.main.url))
        asking = (tab for tab in self.neighbours.values() if tab.dialog)
        return next(
            (tab for tab in asking if tab.dialog and host_of(tab.dialog["url"]) in site),
            None,
        )

    @property
    def open_dialog(self) -> Json | None:
        """What the `dialog` tool would answer: a page's dialog, our question about a form, or a browser's prompt."""
        if prompt := self.open_prompt:
            return {"type": prompt.kind, "message": prompt.message, "url": prompt.url}
        return (self.blocker or self).dialog or self.resubmission.prompt

    @property
    def open_prompt(self) -> Prompt | None:
        """The browser's own, if no other dialog comes first."""
        return None if self.blocker or self.resubmission.prompt else self.prompts.first

    async def race(self, answer: "asyncio.Future[T]", frame: Frame | None = None) -> T:
        """Await a call, unless something blocks it first. A navigation holds back calls to its frame."""
        documents = frame.documents if frame else 0
        while not answer.done():
            self.check()
            if frame and (frame.loader or self.main.loader or frame.documents != documents):
                raise DocumentChanged
            await asyncio.wait((answer, self._news), return_when=asyncio.FIRST_COMPLETED)
        if answer.exception():
            self.check()
        return answer.result()

    async def until(self, condition: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition():
            self.check()
            if time.monotonic() > deadline:
                return False
            await asyncio.wait((self._news,), timeout=_TICK_S)
        return True

    def announce(self) -> None:
        """Wake whatever waits on this tab."""
        self._news.set_result(None)
        self._news = asyncio.get_running_loop().create_future()

    async def stop_loading(self) -> None:
        with suppress(CdpError):  # Chrome refuses between two pages, as when one hangs while it is being left
            await self.session.send("Page.stopLoading")
        self.main.stop_navigating()

    async def unstick(self) -> bool:
        """End the script that keeps the page from answering. False if Chrome refuses, as it does an extension."""
        sessions, has_ended = list(self.sessions), True
        probes = [session.send("Runtime.evaluate", {"expression": "0"}, deadline=0.5) for session in sessions]
        for session, probe in zip(
            sessions, await asyncio.gather(*probes, return_exceptions=True), strict=True
        ):
            if isinstance(probe, CdpError):
                try:
                    await session.send("Runtime.terminateExecution", deadline=2)
                except CdpError:
                    has_ended = False
        return has_ended

    def _note(self, **state: object) -> None:
        vars(self).update(state)
        for tab in {self, *self.neighbours.values()}:
            tab.announce()

    def _watch(self, session: CdpSession) -> "asyncio.Future[Json]":
        def on(event: str, handler: Callable[[CdpSession, Json], None]) -> None:
            session.on(event, partial(handler, session))
            session.on(event, lambda _: self.announce())

        self.traffic.watch(session)
        for watcher in (self.resubmission, self.sign_in, self._app_links, self.interception):
            watcher.watch(session)
        on("Page.frameAttached", self._frame_attached)
        on("Page.frameDetached", self._frame_detached)
        on("Page.frameRequestedNavigation", self._navigation_requested)
        on("Page.frameStartedNavigating", self._navigation_started)
        on("Page.frameNavigated", self._committed)
        on("Page.navigatedWithinDocument", self._moved_within)
        on("Page.frameStoppedLoading", lambda s, e: self._frame(s, e["frameId"]).stop_navigating())
        on("Network.loadingFailed", self._request_failed)
        on("Network.loadingFinished", lambda s, e: None)
        on("Page.fileChooserOpened", lambda s, e: setattr(self, "chooser", (s, e)))
        on("Page.windowOpen", lambda s, e: setattr(self, "popups_promised", self.popups_promised + 1))
        session.send("Page.enable")
        session.send(
            "Page.addScriptToEvaluateOnNewDocument", {"source": early_script(), "runImmediately": True}
        )
        self.prompts.watch(session)
        if self.held_popups:
            self.held_popups.watch(session)
        session.send("Page.setInterceptFileChooserDialog", {"enabled": self.intercepts_choosers})
        self._watch_network_and_children(session)
        return self._learn_frames(session)

    def _watch_network_and_children(self, session: CdpSession) -> None:
        session.send("Network.enable", _NO_BODIES)
        if self.bypasses_workers:
            session.send("Network.setBypassServiceWorker", {"bypass": True})
        self.websockets.watch(session)
        session.on("Target.attachedToTarget", partial(self._child_attached, session))
        session.send("Target.setAutoAttach", _ATTACH_PAUSED)

    def _learn_frames(self, session: CdpSession) -> "asyncio.Future[Json]":
        def learn(tree: "asyncio.Future[Json]") -> None:
            if not (tree.cancelled() or tree.exception()):
                self._learn(session, tree.result())

        tree = session.send("Page.getFrameTree", deadline=HANG_S)
        tree.add_done_callback(learn)
        return tree

    def _catch_up(self) -> None:
        """After a moment in which the browser told us nothing."""
        self.interruptions += 1
        if self._painters:
            self.session.send("Page.startScreencast", _TINY_FILM)
        self.traffic.end_with_document()
        self.frames = {name: each for name, each in self.frames.items() if each.session is self.session}
        self._learn_frames(self.session)

    def _learn(self, session: CdpSession, answer: Json) -> None:
        tree = answer.get("frameTree", answer)
        frame = self._frame(session, tree["frame"]["id"])
        told = tree["frame"]
        frame.parent_id, frame.media_type = told.get("parentId", frame.parent_id), told["mimeType"]
        was_missed = (
            self.interruptions and frame is self.main and frame.loaded_by not in ("", told["loaderId"])
        )
        if frame.loader == told["loaderId"] or was_missed:  # its document came while we were not listening
            self._committed(session, tree)
            self.announce()
        elif not frame.documents:
            frame.unreachable = told.get("unreachableUrl")
            frame.url = frame.unreachable or told["url"] + told.get("urlFragment", "")
        for child in tree.get("childFrames", ()):
            self._learn(session, child)

    def _frame(self, session: CdpSession, frame_id: str) -> Frame:
        return self.frames.setdefault(frame_id, Frame(frame_id, session))

    def _child_attached(self, parent: CdpSession, event: Json) -> None:
        child = parent.child(event["sessionId"])
        kind = event["targetInfo"]["type"]
        is_held_to_rules = kind == "worker" and self.websockets.blocked
        if kind == "iframe":
            frame = self._frame(child, event["targetInfo"]["targetId"])
            frame.session, frame.context, frame.attached_by = child, None, parent
            if not event["waitingForDebugger"]:
                self.late_sessions.add(child)
                child.on("detached", lambda _: self.late_sessions.discard(child))
            self._watch(child)
            outer = self.frames.get(frame.parent_id or "")
            if outer and outer.url.startswith(VIEWER) and event["waitingForDebugger"]:
                frame.pdf = KeptPdf(child)
            self.announce()
        elif is_held_to_rules:
            self._watch_network_and_children(child)
        resumed = child.send("Runtime.runIfWaitingForDebugger")
        if not (kind == "iframe" or is_held_to_rules):
            resumed.add_done_callback(
                lambda _: parent.send("Target.detachFromTarget", {"sessionId": child.id})
            )

    def _frame_attached(self, session: CdpSession, event: Json) -> None:
        frame = self._frame(session, event["frameId"])
        frame.session, frame.parent_id = session, event["parentFrameId"]

    def _frame_detached(self, _: CdpSession, event: Json) -> None:
        # A frame that swaps to another process is still there.
        if event.get("reason") != "swap" and (frame := self.frames.pop(event["frameId"], None)):
            frame.context = None
            frame.stop_navigating()

    def _navigation_requested(self, session: CdpSession, event: Json) -> None:
        if event["disposition"] == "currentTab":
            self._frame(session, event["frameId"]).requested_at = time.monotonic()

    def _navigation_started(self, session: CdpSession, event: Json) -> None:
        if "samedocument" not in event["navigationType"].lower():
            self._frame(session, event["frameId"]).loader = event["loaderId"]
            if event["frameId"] == self.main.id:
                self.prompts.drop("sign_in")

    def _committed(self, session: CdpSession, event: Json) -> None:
        told = event["frame"]
        frame = self._frame(session, told["id"])
        # The extension leaves a warning of Chrome's for a blank page, perhaps before a reply has told of it.
        is_untold = (
            frame is self.main and told["url"] == "about:blank" and self.shown_documents != frame.documents
        )
        unreachable = told.get("unreachableUrl") or (frame.unreachable if is_untold else None)
        frame.commit(session, told["url"] + told.get("urlFragment", ""), unreachable)
        frame.media_type, frame.loaded_by = told["mimeType"], told["loaderId"]
        if frame is self.main:
            self.request = self.traffic.requests.get(told["loaderId"])
            self.traffic.end_with_document()
            self.resubmission.answer(accept=False)
            self.frames, self.chooser, self.title = {frame.id: frame}, None, ""
            self.is_stand_in = False
            if event.get("type") == "BackForwardCacheRestore":
                self._learn_frames(session)

    def _moved_within(self, session: CdpSession, event: Json) -> None:
        frame = self._frame(session, event["frameId"])
        frame.url, frame.requested_at = event["url"], 0

    def _request_failed(self, _: CdpSession, event: Json) -> None:
        # A download or an empty answer aborts a navigation; any other failure commits an error page.
        for frame in self.frames.values():
            if frame.loader == event["requestId"] and event["errorText"] == "net::ERR_ABORTED":
                frame.stop_navigating()
