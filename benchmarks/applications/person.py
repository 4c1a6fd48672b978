"""Takes a task's steps as a person would, with a real pointer and real keys.

The browser's debugging port is only looked through, to see where an element stands and whether the page is at work.
"""

import asyncio
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from browser_workbench.cdp import CdpError, Json
from browser_workbench.page.injected import world_script
from browser_workbench.protocol.target_words import parse_target
from browser_workbench.service.action_words import page_models
from browser_workbench.service.step_words import Step
from tests.support.desk import Desk
from tests.support.waiting import until

from .application import PASSWORD
from .workbench import NotRecorded

_LOOK_S = 40
_WAIT_S = 15
_PAUSE_S = 0.4
_AIMED = ("click", "check", "hover", "type", "select")
# Gives where the one match stands, or else a row that shows it on hover, once that has come to rest.
_FIND = """async (wanted, places, use) => {
  const { count, listed, rowsToHover } = (await workbench.call("findTarget", [wanted, places, use], 1, false)).value;
  const ref = count === 1 ? listed[0].node.ref : rowsToHover[0];
  if (!ref) return null;
  const wantedElement = workbench.elementOf(ref);
  // A row may keep its actions off the screen until the pointer is on it.
  let element = wantedElement;
  while (element.getBoundingClientRect().right < 0) element = element.parentElement;
  const middle = () => {
    const { x, y, width, height } = element.getClientRects()[0];
    return [x + width / 2, y + height / 2];
  };
  const box = element.getBoundingClientRect();
  if (box.top < 60 || box.bottom > innerHeight - 100 || box.right > innerWidth) {
    element.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  }
  const before = String(middle());
  await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  let [x, y] = middle();
  if (before !== String([x, y])) return null;
  for (let view = window; view.frameElement; view = view.parent) {
    const frame = view.frameElement.getBoundingClientRect();
    [x, y] = [x + frame.x, y + frame.y];
  }
  return [[x, y], count === 1 && element === wantedElement, element.localName === "select", !!element.checked];
}"""


class Sighting(NamedTuple):
    point: tuple[float, float]
    is_target: bool
    is_native_list: bool
    is_checked: bool


class Person:
    def __init__(self, desk: Any) -> None:
        self._desk = desk
        self._requests: set[str] = set()

    @classmethod
    async def at_window(cls, address: Callable[[], str | None], screen: str) -> "Person":
        person = cls(desk := await Desk.at(await until(address, _LOOK_S), screen))
        await desk.look_at("http://")
        desk.session.on("Network.requestWillBeSent", lambda event: person._requests.add(event["requestId"]))
        for ending in ("Network.responseReceived", "Network.loadingFailed"):
            desk.session.on(ending, lambda event: person._requests.discard(event["requestId"]))
        await desk.session.send("Network.enable")
        return person

    async def take(self, step: Step) -> None:
        desk, tool = self._desk, step["tool"]
        await self._wait_for_page()
        if tool == "press":
            await desk.press(step["keys"])
            return
        if tool not in _AIMED:
            raise NotRecorded(f"`{tool}` cannot be taught by this script.")
        seen = await self._point_at(step["ref"], page_models()[tool].target_use)
        if tool == "hover" or (tool == "check" and seen.is_checked == step.get("checked", True)):
            return
        await desk.xdotool("click", "--repeat", step.get("count", 1), "--delay", 60, 1)
        if tool == "type":
            await desk.press("Control+a")
            text = step["text"].replace("<secret>password</secret>", PASSWORD)
            await desk.type(text + "\n" * step.get("submit", False))
        elif tool == "select" and seen.is_native_list:
            await until(lambda: desk.run("!!document.querySelector('select:open')"), _LOOK_S)
            await self._wait_for_page()
            await desk.type(step["values"][0] + "\n")
        elif tool == "select":
            await self.take({"tool": "click", "ref": f"option {json.dumps(step['values'][0])}"})

    async def finish(self) -> None:
        await self._wait_for_page()
        await self._desk.bar("Finish")

    async def leave(self) -> None:
        await self._desk.close()

    async def _wait_for_page(self) -> None:
        """A request that is still open after a long wait is one that the page keeps open."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_WAIT_S):
                await asyncio.sleep(_PAUSE_S)
                while self._requests:
                    await until(lambda: not self._requests)
                    await asyncio.sleep(_PAUSE_S)
        self._requests.clear()

    async def _point_at(self, words: str, use: str) -> Sighting:
        """The pointer's coming may move things, so it looks again."""
        pointed = None

        async def reached() -> Sighting | None:
            nonlocal pointed
            if not (seen := await self._look_for(words, use)) or seen.point == pointed:
                return seen if seen and seen.is_target else None
            await self._desk.move(pointed := seen.point)
            await asyncio.sleep(_PAUSE_S / 2)
            return None

        try:
            found: Sighting = await until(reached, _LOOK_S)
        except TimeoutError:
            raise NotRecorded(f"The window never showed one {words}.") from None
        return found

    async def _look_for(self, words: str, use: str) -> Sighting | None:
        send, target = self._desk.session.send, parse_target(words)
        arguments = json.dumps([target.element, target.within, use])
        with suppress(CdpError):  # the page is being replaced
            for frame in _frames((await send("Page.getFrameTree"))["frameTree"]):
                world = await send("Page.createIsolatedWorld", {"frameId": frame, "worldName": "person"})
                call = {"contextId": world["executionContextId"], "awaitPromise": True, "returnByValue": True}
                loaded = await send("Runtime.evaluate", call | {"expression": "!!globalThis.loadWorkbench"})
                if not loaded["result"]["value"]:
                    loading = f"{world_script()}; globalThis.workbench = loadWorkbench(); 0"
                    await send("Runtime.evaluate", call | {"expression": loading})
                answer = await send("Runtime.evaluate", call | {"expression": f"({_FIND})(...{arguments})"})
                if seen := answer["result"].get("value"):
                    return Sighting(*seen)
        return None


def _frames(tree: Json) -> Iterator[str]:
    yield tree["frame"]["id"]
    for child in tree.get("childFrames", ()):
        yield from _frames(child)
