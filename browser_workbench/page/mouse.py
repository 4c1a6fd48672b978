"""Real mouse events. Those of one gesture leave together, which spares a frame's wait for each."""

from collections.abc import Iterable

from ..cdp import Json
from .tab import HANG_S, Tab

_BUTTON_BITS = {"left": 1, "right": 2, "middle": 4}


async def dispatch(tab: Tab, calls: Iterable[tuple[str, Json]]) -> None:
    calls = list(calls)
    tab.inputs += any(params.get("type") not in ("mouseMoved", "mouseWheel") for _, params in calls)
    sent = [tab.session.send(method, params, deadline=HANG_S) for method, params in calls]
    for answer in sent:
        await tab.race(answer)


def event(kind: str, x: float, y: float, **details: object) -> tuple[str, Json]:
    return "Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y, **details}


async def move(tab: Tab, x: float, y: float) -> None:
    await dispatch(tab, [event("mouseMoved", x, y)])


async def click(
    tab: Tab, x: float, y: float, button: str = "left", count: int = 1, modifiers: int = 0, hold: float = 0
) -> None:
    """With `hold`, the button stays down for that many seconds before it last comes up."""
    events = [event("mouseMoved", x, y, modifiers=modifiers)]
    for number in range(1, count + 1):
        details = {"button": button, "clickCount": number, "modifiers": modifiers}
        events.append(event("mousePressed", x, y, buttons=_BUTTON_BITS[button], force=0.5, **details))
        events.append(event("mouseReleased", x, y, buttons=0, **details))
    if hold:
        try:
            await dispatch(tab, events[:-1])
            await tab.until(lambda: False, hold)
        finally:  # also if a dialog opened, or the task was stopped
            released = tab.session.send(*events[-1], deadline=HANG_S)
        await tab.race(released)
    else:
        await dispatch(tab, events)


async def drop(tab: Tab, x: float, y: float, data: Json) -> None:
    for kind in ("dragEnter", "dragOver", "drop"):
        await dispatch(tab, [("Input.dispatchDragEvent", {"type": kind, "x": x, "y": y, "data": data})])
