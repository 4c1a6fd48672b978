"""Connecting to an xterm.js terminal, which may draw its text on a canvas and keep none in the document.

Its element does not lead to the terminal's object. Its mouse listeners hold that object in their closures,
which CDP can open.
"""

from collections.abc import AsyncIterator, Awaitable, Callable

from ..cdp import Json

Send = Callable[[str, Json], Awaitable[Json]]

# Runs in the page's own world, and answers `injected/painted.ts`.
_CONNECT = """function (...variables) {
  const terminal = variables.find((each) => each?.element === this && each.buffer?.lines);
  if (!terminal) return false;
  this.addEventListener("terminal-read", ({ detail: wanted }) => {
    const { lines, ydisp } = terminal.buffer;
    const [start, end] = wanted ? [lines.length - wanted, lines.length] : [ydisp, ydisp + terminal.rows];
    let text = "";
    for (let y = Math.max(0, start); y < Math.min(end, lines.length); y++) {
      const goesOn = y + 1 < lines.length && lines.get(y + 1).isWrapped;
      text += lines.get(y).translateToString(!goesOn) + (goesOn ? "" : "\\n");
    }
    this.dispatchEvent(new CustomEvent("terminal-text", { detail: text }));
  });
  return true;
}"""


def is_terminal(node: Json) -> bool:
    """For a node as `DOM.describeNode` gives it."""
    attributes = node.get("attributes", [])
    return "xterm" in dict(zip(attributes[::2], attributes[1::2], strict=True)).get("class", "").split()


async def connect_terminal(send: Send, backend_id: int) -> bool:
    """Whether the terminal in that element will now tell its text."""
    # Listeners come with their functions only for an object that has a group.
    found = await send("DOM.resolveNode", {"backendNodeId": backend_id, "objectGroup": "terminal"})
    element = {"objectId": found["object"]["objectId"]}
    try:
        async for variables in _closures(send, element):
            call = element | {"functionDeclaration": _CONNECT, "arguments": variables}
            if (await send("Runtime.callFunctionOn", call))["result"].get("value"):
                return True
        return False
    finally:
        await send("Runtime.releaseObjectGroup", {"objectGroup": "terminal"})


async def _closures(send: Send, element: Json) -> AsyncIterator[list[Json]]:
    """The objects that each of the element's mouse listeners closes over."""

    async def members(of: Json, kind: str = "result") -> dict[str, Json]:
        answer = await send("Runtime.getProperties", {"objectId": of["objectId"], "ownProperties": True})
        return {each["name"]: each["value"] for each in answer.get(kind, ()) if "value" in each}

    for listener in (await send("DOMDebugger.getEventListeners", element))["listeners"]:
        if listener["type"] not in ("mousedown", "wheel") or "handler" not in listener:
            continue
        if scopes := (await members(listener["handler"], "internalProperties")).get("[[Scopes]]"):
            variables = (await members((await members(scopes))["0"])).values()
            yield [
                {"objectId": each["objectId"]}
                for each in variables
                if each["type"] == "object" and "objectId" in each
            ]
