"""The listeners in each document of a task's tabs: putting them there, hearing them, and taking them away."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from ...cdp import CdpError, CdpSession, Json
from ...protocol.refusals import Refusal
from ...util.background import in_background
from ...util.text import one_line
from ...util.urls import origin_of
from ..injected import WORLD_NAME, world_script
from ..tab import DialogOpened, DocumentChanged, Frame, Tab
from ..world import FRAME_DEADLINE_S, World
from .notices import NOTICES, Mode, Notice

UNREACHABLE = (CdpError, DocumentChanged, DialogOpened, Refusal)
"""A person may leave, close or block a page at any moment."""
_BINDING = "tellRecorder"
_LOAD = 'if (!Object.hasOwn(globalThis, "workbench")) globalThis.workbench = loadWorkbench();'


@dataclass(frozen=True, slots=True)
class Document:
    """Our isolated world in a frame, for as long as it shows one document."""

    tab: Tab
    frame: Frame
    session: CdpSession
    context_id: int

    def send(self, name: str, *arguments: object, by_value: bool = True) -> "asyncio.Future[Json]":
        """Calls a function of `teaching` in `listeners.ts`. The call leaves at once."""
        call = {
            "expression": _call(name, *arguments),
            "contextId": self.context_id,
            "returnByValue": by_value,
        }
        return self.session.send("Runtime.evaluate", call, deadline=FRAME_DEADLINE_S)

    async def paths(self, gesture_id: int) -> list[str]:
        """Of the files that the person chose or dropped. A page learns only their names."""
        files = (await self.send("filesOf", gesture_id, by_value=False))["result"]
        items = await self.session.send(
            "Runtime.getProperties", {"objectId": files["objectId"], "ownProperties": True}
        )
        handles = [item["value"]["objectId"] for item in items["result"] if item["name"].isdigit()]
        found = await asyncio.gather(
            *(self.session.send("DOM.getFileInfo", {"objectId": h}) for h in handles)
        )
        return [each["path"] for each in found]

    async def note_chooser(self, backend_node_id: int) -> None:
        wanted = {"backendNodeId": backend_node_id, "executionContextId": self.context_id}
        field = (await self.session.send("DOM.resolveNode", wanted))["object"]
        function = "function () { workbench.teaching.noteChooser(this); }"
        await self.session.send(
            "Runtime.callFunctionOn", {"objectId": field["objectId"], "functionDeclaration": function}
        )


def _call(name: str, *arguments: object) -> str:
    return f"workbench.teaching.{name}({', '.join(map(json.dumps, arguments))})"


class Documents:
    def __init__(self, hear: Callable[[Document, Notice], None], *, has_bar: bool) -> None:
        self._hear, self._has_bar = hear, has_bar
        self.mode: Mode = "record"
        self._news: dict[str, str] = {}
        self._known: dict[tuple[CdpSession, int], Document] = {}
        self._scripts: dict[CdpSession, asyncio.Future[Json]] = {}
        self._stop_listening: list[Callable[[], None]] = []

    def watch(self, tab: Tab, session: CdpSession) -> None:
        """The tab's own session, or that of a cross-site frame."""

        def connect(frame_id: str) -> None:
            in_background("Watching a document", self._connect(tab, session, frame_id))

        self._stop_listening += [
            session.on("Runtime.bindingCalled", partial(self._noticed, tab, session)),
            session.on("Runtime.executionContextCreated", partial(self._created, tab, session)),
            session.on("Page.frameNavigated", lambda event: connect(event["frame"]["id"])),
            session.on("Page.frameAttached", lambda event: connect(event["frameId"])),
        ]
        first = _call("obey", {"mode": "record", "hasBar": self._has_bar, "news": ""})
        script = {
            "source": f"{world_script()};{_LOAD}{first}",
            "worldName": WORLD_NAME,
            "runImmediately": True,
        }
        self._scripts[session] = session.send("Page.addScriptToEvaluateOnNewDocument", script)
        session.send("Page.enable", {"enableFileChooserOpenedEvent": True})
        if self._has_bar:
            # With this a document can speak from its first moment. A pause does without, since CAPTCHAs look for it.
            session.send("Runtime.enable")
        for frame in tab.frames.values():
            if frame.session is session:
                connect(frame.id)

    def set_mode(self, mode: Mode) -> list["asyncio.Future[Json]"]:
        self.mode = mode
        return [*map(self._instruct, self._known.values())]

    def show(self, news: str, url: str) -> None:
        """On the bar of that address's site. A page can search what is drawn over it, so no other gets it."""
        self._news = {origin_of(url): one_line(news, 120)}
        self.set_mode(self.mode)

    def _instruct(self, document: Document) -> "asyncio.Future[Json]":
        news = self._news.get(origin_of(document.frame.url), "")
        return document.send("obey", {"mode": self.mode, "hasBar": self._has_bar, "news": news})

    def of_frame(self, frame_id: str) -> Document | None:
        shown = (each for each in self._known.values() if each.session is each.frame.session)
        return next((each for each in shown if each.frame.id == frame_id), None)

    async def close(self) -> None:
        while self._stop_listening:
            self._stop_listening.pop()()
        calls = self.set_mode("off")
        for session, adding in self._scripts.items():
            with suppress(CdpError):
                calls.append(session.send("Page.removeScriptToEvaluateOnNewDocument", await adding))
            session.send("Page.enable", {"enableFileChooserOpenedEvent": False})
        if calls:
            await asyncio.wait(calls, timeout=FRAME_DEADLINE_S)

    async def _connect(self, tab: Tab, session: CdpSession, frame_id: str) -> None:
        """A binding reaches only the contexts that exist. Until it comes, a document keeps its notices."""
        with suppress(*UNREACHABLE):
            world = await session.send(
                "Page.createIsolatedWorld", {"frameId": frame_id, "worldName": WORLD_NAME}
            )
            if document := self._note(tab, session, frame_id, world["executionContextId"]):
                session.send("Runtime.addBinding", {"name": _BINDING, "executionContextName": WORLD_NAME})
                self._instruct(document)
                if document.frame is tab.main:
                    await World.of(tab)

    def _created(self, tab: Tab, session: CdpSession, event: Json) -> None:
        if (context := event["context"])["name"] == WORLD_NAME:
            self._note(tab, session, context["auxData"]["frameId"], context["id"])

    def _note(self, tab: Tab, session: CdpSession, frame_id: str, context_id: int) -> Document | None:
        if (frame := tab.frames.get(frame_id)) is None:
            return None
        # The process that a frame has left may answer later than the one that it has moved to.
        self._known = {
            key: each
            for key, each in self._known.items()
            if not (each.frame is frame and each.session is session)
            and each.tab.frames.get(each.frame.id) is each.frame
            and not each.tab.closed
        }
        document = self._known[session, context_id] = Document(tab, frame, session, context_id)
        return document

    def _noticed(self, tab: Tab, session: CdpSession, event: Json) -> None:
        if event["name"] != _BINDING:
            return
        notice, context_id = NOTICES.validate_json(event["payload"]), event["executionContextId"]
        top = Document(tab, tab.main, session, context_id) if notice.is_top else None
        if document := self._known.get((session, context_id), top):
            self._hear(document, notice)
