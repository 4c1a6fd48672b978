"""Our isolated world in one document, where the modules of `injected/` run."""

import asyncio
import itertools
import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from ..cdp import CdpError, CdpTimeout, Disconnected, Interrupted, Json
from ..protocol.refusals import Refusal
from .injected import WORLD_NAME, world_script
from .injected.api import Api, Changes
from .tab import HANG_S, DocumentChanged, ExecutionContext, Frame, FrameOwner, Tab, frame_prefix
from .terminal import connect_terminal, is_terminal

FRAME_DEADLINE_S = 2.0
"""A frame that is slower than this is passed over, so that it cannot hold up its page."""
# A call that is made again after an interruption gets its first answer, and so runs once.
_CALL = """function (serial, ...given) {
  const answers = (workbench.answers ??= new Map());
  if (!answers.has(serial)) answers.set(serial, workbench.call(...given));
  if (answers.size > 8) answers.delete(answers.keys().next().value);
  return answers.get(serial);
}"""
_START = """function (prefix) {
  if (typeof loadWorkbench !== "function") return false;
  // An element with the id `workbench` is a property of the window too, but not its own.
  if (!Object.hasOwn(globalThis, "workbench")) globalThis.workbench = loadWorkbench();
  return workbench.start(prefix);
}"""
_MOST_LATE_LISTENERS = 2000
_PROBE_S = 600
_MOST_INTERRUPTIONS = 5
_serials = itertools.count(secrets.randbits(48))
"""A document outlasts the process that worked in it."""


@dataclass(frozen=True, slots=True)
class World:
    """A handle on a frame's execution context, which keeps the state. Two handles on one context are equal."""

    tab: Tab
    frame: Frame
    context: ExecutionContext

    @classmethod
    async def of(cls, tab: Tab, frame: Frame | None = None, *, deadline: float = HANG_S) -> "World":
        """The first use in a document starts it."""
        frame = frame or tab.main
        if frame.context is None:
            params = {"frameId": frame.id, "worldName": WORLD_NAME}
            created = await _send(tab, frame, "Page.createIsolatedWorld", params, deadline)
            prefix = tab.refs.prefix if frame is tab.main else tab.refs.new_frame_prefix()
            world = cls(tab, frame, ExecutionContext(created["executionContextId"], frame.session, prefix))
            tab.prompts.connect(tab.source_in(frame, world.context))
            if not await world._start(deadline):  # only the tab's own process has the script beforehand
                script = {"expression": world_script(), "contextId": world.context.id}
                world.context.session.send("Runtime.evaluate", script)
                await world._start(deadline)
            if tab.attached_late or frame.session in tab.late_sessions:
                await world._learn_listeners()
            frame.context = frame.context or world.context
        return cls(tab, frame, frame.context)

    @classmethod
    async def holding(cls, tab: Tab, ref: str) -> "World":
        prefix = frame_prefix(ref)
        if prefix is None:
            return await cls.of(tab)
        for frame in tab.frames.values():
            if frame.context and frame.context.ref_prefix == prefix:
                return cls(tab, frame, frame.context)
        raise Refusal(
            "stale_ref", f"the frame of {ref} has gone or changed. Call `observe` and choose again."
        )

    @property
    def is_top(self) -> bool:
        return self.frame is self.tab.main

    @property
    def api(self) -> Api:
        return self.within(HANG_S)

    def within(self, deadline: float) -> Api:
        """`api`, with that many seconds for an answer."""
        return Api(partial(self._call, deadline))

    @property
    def unanswered(self) -> Api:
        """`api`, for what needs no answer and must be sent even if the page is stuck or the step is stopped."""
        return Api(self._post)

    def take_changes(self) -> Changes | None:
        """Those that came with the last wait, if nothing has been asked since."""
        context = self.context
        if not (context.settled and context.settled.changes) or context.used_changes:
            return None
        context.used_changes = True
        return context.settled.changes

    def owners(self) -> Iterator[tuple["World", str]]:
        """The iframe elements around this document, innermost first, each with the world that it is in."""
        frame = self.frame
        while frame.owner:
            frame, context, ref = frame.owner
            yield World(self.tab, frame, context), ref

    async def child(self, ref: str) -> Frame | None:
        """The frame inside an iframe element."""
        children = self.context.children
        if ref not in children:
            node = (await self.send("DOM.describeNode", await self.handle(ref)))["node"]
            children[ref] = node.get("frameId", "")
        frame = self.tab.frames.get(children[ref])
        if frame:
            frame.owner = FrameOwner(self.frame, self.context, ref)
        return frame

    async def send(self, method: str, params: Json, deadline: float = HANG_S) -> Json:
        return await _send(self.tab, self.frame, method, params, deadline)

    async def handle(self, ref: str) -> Json:
        """The element as CDP's DOM methods take it."""
        element = await self._run("function (ref) { return workbench.elementOf(ref); }", [ref])
        return {"objectId": element["objectId"]}

    async def probe_suspects(self) -> bool:
        """Look inside what the last walk suspected. True if any held a closed shadow root or a terminal."""
        hosts = await self._run("function () { return workbench.takeSuspectedHosts(); }", [])
        items = await self.send(
            "Runtime.getProperties", {"objectId": hosts["objectId"], "ownProperties": True}
        )
        handles = [item["value"]["objectId"] for item in items["result"] if item["name"].isdigit()]
        nodes = await asyncio.gather(*(self.send("DOM.describeNode", {"objectId": each}) for each in handles))
        roots = [root for node in nodes for root in node["node"].get("shadowRoots", ())]
        closed = [root["backendNodeId"] for root in roots if root["shadowRootType"] == "closed"]
        await asyncio.gather(*(self._on_node(each, "workbench.noteRoot(this)") for each in closed))
        terminals = [node["node"]["backendNodeId"] for node in nodes if is_terminal(node["node"])]
        for each in terminals:
            await connect_terminal(self.send, each)
        return bool(closed or terminals)

    async def _call(self, deadline: float, name: str, args: list[object]) -> object:
        result = await self._run(_CALL, self._begin_call(name, args), by_value=True, deadline=deadline)
        answer = result["value"]
        if self.is_top:
            self.tab.refs.next_number = max(self.tab.refs.next_number, answer["nextRef"])
        if "refusal" in answer:
            raise Refusal(*answer["refusal"])
        return answer.get("value")

    async def _post(self, name: str, args: list[object]) -> None:
        self.context.session.send("Runtime.callFunctionOn", self._params(_CALL, self._begin_call(name, args)))

    def _begin_call(self, name: str, args: list[object]) -> list[object]:
        """A serial number, and the arguments of `call` in `world.ts`. Any call outdates what the last wait brought."""
        context = self.context
        used, context.used_changes, context.settled = context.used_changes, False, None
        return [next(_serials), name, args, self.tab.refs.next_number if self.is_top else 1, used]

    async def _start(self, deadline: float) -> bool:
        started = await self._run(_START, [self.context.ref_prefix], by_value=True, deadline=deadline)
        return bool(started["value"])

    async def _learn_listeners(self) -> None:
        """Ask CDP for the listeners that were added before the early script ran."""
        with suppress(DocumentChanged):
            document = await self._run("function () { return document; }", [])
            # Listeners are reported for every world only when the search pierces.
            params = {"objectId": document["objectId"], "depth": -1, "pierce": True}
            found = (await self.send("DOMDebugger.getEventListeners", params))["listeners"]
            wanted = ("click", "dblclick", "mousedown", "pointerdown", "mouseenter", "drop")
            noted = {(each["backendNodeId"], each["type"]) for each in found if each["type"] in wanted}
            notes = [
                self._on_node(node, f"workbench.noteListener(this, '{kind}')")
                for node, kind in list(noted)[:_MOST_LATE_LISTENERS]
            ]
            await asyncio.gather(*notes, return_exceptions=True)

    async def _on_node(self, backend_id: int, statement: str) -> None:
        node = await self.send(
            "DOM.resolveNode", {"backendNodeId": backend_id, "executionContextId": self.context.id}
        )
        function = f"function () {{ {statement}; }}"
        await self.send(
            "Runtime.callFunctionOn",
            {"objectId": node["object"]["objectId"], "functionDeclaration": function},
        )

    def _params(self, function: str, args: list[object]) -> Json:
        arguments = [{"value": value} for value in args]
        return {
            "functionDeclaration": function,
            "executionContextId": self.context.id,
            "arguments": arguments,
        }

    async def _run(
        self, function: str, args: list[object], *, by_value: bool = False, deadline: float = HANG_S
    ) -> Json:
        params = self._params(function, args) | {"returnByValue": by_value, "awaitPromise": True}
        answer = await self.send("Runtime.callFunctionOn", params, deadline)
        if problem := answer.get("exceptionDetails"):
            raise CdpError(problem.get("exception", {}).get("description", problem["text"]))
        result: Json = answer["result"]
        return result


async def _send(tab: Tab, frame: Frame, method: str, params: Json, deadline: float) -> Json:
    if frame.probe and not frame.probe.done():
        raise CdpTimeout(f"{method}: the frame is still stuck")
    try:
        for _ in range(_MOST_INTERRUPTIONS):
            with suppress(Interrupted):
                return await tab.race(frame.session.send(method, params, deadline=deadline), frame)
        return await tab.race(frame.session.send(method, params, deadline=deadline), frame)
    except CdpTimeout:
        if frame is not tab.main:
            frame.probe = frame.session.send("Runtime.evaluate", {"expression": "0"}, deadline=_PROBE_S)
        raise
    except Disconnected:
        raise
    except CdpError as error:  # the context, the node or the frame is no more
        if "context" in str(error).lower():
            frame.context = None
        raise DocumentChanged from error


def worlds_read(tab: Tab) -> list[World]:
    """The worlds of the documents that the model has seen, top first."""
    frames = tab.frames.values()
    return [World(tab, each, each.context) for each in frames if each.context and each.context.has_been_read]
