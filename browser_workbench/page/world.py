"""Our isolated world in one document, where the scripts of `js/world/` run."""

import asyncio
from contextlib import suppress
from typing import Any

from ..cdp import CdpError, CdpTimeout, Disconnected, Json
from ..protocol.refusals import Refusal
from .frames import Frame
from .refs import frame_prefix
from .scripts import WORLD, world_script
from .signals import DocumentChanged
from .tab import HANG_S, Tab

_CALL = "function (...given) { return workbench.call(...given); }"
_START = """function (prefix) {
  if (typeof loadWorkbench !== "function") return;
  // An element with the id `workbench` is a property of the window too, but not its own.
  if (!Object.hasOwn(globalThis, "workbench")) globalThis.workbench = loadWorkbench();
  return workbench.call("start", [prefix], 1);
}"""
_MOST_LATE_LISTENERS = 2000
_PROBE_S = 600


class World:
    def __init__(self, tab: Tab, frame: Frame, context_id: int) -> None:
        self.tab, self.frame, self.session = tab, frame, frame.session
        self.prefix = tab.refs.prefix if frame is tab.main else tab.refs.new_frame_prefix()
        self.has_been_read = False
        self.settled: Json = {}
        """What its last wait ended with, which spares asking again."""
        self._used_changes = False
        self._context_id = context_id
        self._children: dict[str, str] = {}

    @classmethod
    async def of(cls, tab: Tab, frame: Frame | None = None, *, deadline: float = HANG_S) -> "World":
        frame = frame or tab.main
        if frame.world is None:
            params = {"frameId": frame.id, "worldName": WORLD}
            created = await _send(tab, frame, "Page.createIsolatedWorld", params, deadline)
            world = cls(tab, frame, created["executionContextId"])
            if not await world._start(deadline):  # only the tab's own process has the script beforehand
                script = {"expression": world_script(), "contextId": world._context_id}
                world.session.send("Runtime.evaluate", script)
                await world._start(deadline)
            if tab.attached_late or frame.session in tab.late_sessions:
                await world._learn_listeners()
            frame.world = frame.world or world
        return frame.world

    @classmethod
    async def holding(cls, tab: Tab, ref: str) -> "World":
        prefix = frame_prefix(ref)
        if prefix is None:
            return await cls.of(tab)
        for frame in tab.frames.values():
            if frame.world and frame.world.prefix == prefix:
                return frame.world
        raise Refusal(
            "stale_ref", f"the frame of {ref} has gone or changed. Call `observe` and choose again."
        )

    async def call(self, name: str, *args: Any, deadline: float = HANG_S) -> Any:
        """Run a function that the world's scripts expose."""
        counted = self.frame is self.tab.main
        first_free = self.tab.refs.next_number if counted else 1
        used, self._used_changes, self.settled = self._used_changes, False, {}
        answer = (await self._run(_CALL, [name, args, first_free, used], by_value=True, deadline=deadline))[
            "value"
        ]
        if counted:
            self.tab.refs.next_number = max(self.tab.refs.next_number, answer["nextRef"])
        if "refusal" in answer:
            raise Refusal(*answer["refusal"])
        return answer.get("value")

    def tell(self, name: str, *args: Any) -> None:
        """`call`, for what needs no answer and must be sent even if the page is stuck or the step is stopped."""
        used, self._used_changes, self.settled = self._used_changes, False, {}
        arguments = [{"value": value} for value in (name, args, 1, used)]
        params = {"functionDeclaration": _CALL, "executionContextId": self._context_id}
        self.session.send("Runtime.callFunctionOn", params | {"arguments": arguments})

    def take_changes(self) -> Json | None:
        """Those that came with the last wait, if nothing has been asked since."""
        changes: Json | None = self.settled.pop("changes", None)
        self._used_changes |= changes is not None
        return changes

    async def send(self, method: str, params: Json, deadline: float = HANG_S) -> Json:
        return await _send(self.tab, self.frame, method, params, deadline)

    async def handle(self, ref: str) -> Json:
        """The element as CDP's DOM methods take it."""
        element = await self._run("function (ref) { return workbench.elementOf(ref); }", [ref])
        return {"objectId": element["objectId"]}

    async def child(self, ref: str) -> Frame | None:
        """The frame inside an iframe element."""
        if ref not in self._children:
            node = (await self.send("DOM.describeNode", await self.handle(ref)))["node"]
            self._children[ref] = node.get("frameId", "")
        frame = self.tab.frames.get(self._children[ref])
        if frame:
            frame.owner = (self, ref)
        return frame

    async def find_closed_roots(self) -> bool:
        """Look inside the elements that the last walk suspected. True if any held a closed shadow root."""
        hosts = await self._run("function () { return workbench.takeSuspectedHosts(); }", [])
        items = await self.send(
            "Runtime.getProperties", {"objectId": hosts["objectId"], "ownProperties": True}
        )
        handles = [item["value"]["objectId"] for item in items["result"] if item["name"].isdigit()]
        nodes = await asyncio.gather(*(self.send("DOM.describeNode", {"objectId": each}) for each in handles))
        roots = [root for node in nodes for root in node["node"].get("shadowRoots", ())]
        closed = [root["backendNodeId"] for root in roots if root["shadowRootType"] == "closed"]
        await asyncio.gather(*(self._on_node(each, "workbench.noteRoot(this)") for each in closed))
        return bool(closed)

    async def _start(self, deadline: float) -> bool:
        return "value" in await self._run(_START, [self.prefix], by_value=True, deadline=deadline)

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
            "DOM.resolveNode", {"backendNodeId": backend_id, "executionContextId": self._context_id}
        )
        function = f"function () {{ {statement}; }}"
        await self.send(
            "Runtime.callFunctionOn",
            {"objectId": node["object"]["objectId"], "functionDeclaration": function},
        )

    async def _run(
        self, function: str, args: list[Any], *, by_value: bool = False, deadline: float = HANG_S
    ) -> Json:
        params = {
            "functionDeclaration": function,
            "executionContextId": self._context_id,
            "arguments": [{"value": value} for value in args],
            "returnByValue": by_value,
            "awaitPromise": True,
        }
        answer = await self.send("Runtime.callFunctionOn", params, deadline)
        if problem := answer.get("exceptionDetails"):
            raise CdpError(problem.get("exception", {}).get("description", problem["text"]))
        result: Json = answer["result"]
        return result


async def _send(tab: Tab, frame: Frame, method: str, params: Json, deadline: float) -> Json:
    if frame.probe and not frame.probe.done():
        raise CdpTimeout(f"{method}: the frame is still stuck")
    try:
        return await tab.race(frame.session.send(method, params, deadline=deadline), frame)
    except CdpTimeout:
        if frame is not tab.main:
            frame.probe = frame.session.send("Runtime.evaluate", {"expression": "0"}, deadline=_PROBE_S)
        raise
    except Disconnected:
        raise
    except CdpError as error:  # the context, the node or the frame is no more
        if "context" in str(error).lower():
            frame.world = None
        raise DocumentChanged from error


def worlds_read(tab: Tab) -> list[World]:
    """The worlds of the documents that the model has seen, top first."""
    return [frame.world for frame in tab.frames.values() if frame.world and frame.world.has_been_read]
