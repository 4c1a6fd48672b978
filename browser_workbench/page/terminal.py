"""Connecting to an xterm.js terminal, which may draw its text on a canvas and keep none in the document.

Nothing leads from its element to its text. But its mouse listeners are bound to an object that has the buffer,
and CDP can tell what a function is bound to.
"""

from collections.abc import Awaitable, Callable

from ..cdp import Json

Send = Callable[[str, Json], Awaitable[Json]]

_GROUP = {"objectGroup": "terminal"}
# Runs in the page's own world, and answers `injected/painted.ts`.
_CONNECT = """function (...owners) {
  const screen = owners.map((owner) => owner._bufferService).find((each) => each?.buffer?.lines);
  if (!screen) return;
  this.addEventListener("terminal-read", ({ detail: wanted }) => {
    const { lines, ydisp } = screen.buffer;
    const [start, end] = wanted ? [lines.length - wanted, lines.length] : [ydisp, ydisp + screen.rows];
    let text = "";
    for (let y = Math.max(0, start); y < Math.min(end, lines.length); y++) {
      const goesOn = y + 1 < lines.length && lines.get(y + 1).isWrapped;
      text += lines.get(y).translateToString(!goesOn) + (goesOn ? "" : "\\n");
    }
    this.dispatchEvent(new CustomEvent("terminal-text", { detail: text }));
  });
}"""


def is_terminal(node: Json) -> bool:
    """For a node as `DOM.describeNode` gives it."""
    attributes = node.get("attributes", [])
    return "xterm" in dict(zip(attributes[::2], attributes[1::2], strict=True)).get("class", "").split()


async def connect_terminal(send: Send, backend_id: int) -> None:
    """Make the terminal in that element tell its text when it is asked."""
    # Listeners come with their functions only for an object that has a group.
    found = await send("DOM.resolveNode", {"backendNodeId": backend_id} | _GROUP)
    element = {"objectId": found["object"]["objectId"]}
    owners = []
    for listener in (await send("DOMDebugger.getEventListeners", element | {"depth": 3}))["listeners"]:
        if listener["type"] == "mousemove" and "originalHandler" in listener:
            handler = {"objectId": listener["originalHandler"]["objectId"], "ownProperties": True}
            members = (await send("Runtime.getProperties", handler)).get("internalProperties", ())
            owners += [each["value"] for each in members if each["name"] == "[[BoundThis]]"]
    arguments = [{"objectId": owner["objectId"]} for owner in owners if "objectId" in owner]
    await send("Runtime.callFunctionOn", element | {"functionDeclaration": _CONNECT, "arguments": arguments})
    await send("Runtime.releaseObjectGroup", _GROUP)
