"""The script that stands in for a model. Like one, it knows the page only from the tools' replies."""

import asyncio
import re
import secrets
from collections.abc import Generator
from typing import Any

from ..models.model import ModelError, OnDelta, Request, Response
from ..protocol.events.model import ModelDelta
from ..protocol.messages import AssistantMessage, Text, ToolCall, ToolResult, Usage

TASK = "Order two of the cheapest desk lamp in stock, for Ada Lovelace, by express delivery"
Turn = tuple[str, str, dict[str, Any]]
"""What it says, the tool that it calls, and the arguments."""


def _found(pattern: str, reply: str) -> str:
    if match := re.search(pattern, reply):
        return match[1]
    raise ModelError("The demo's page was not as its script expects. Run `browser demo` again.")


def _ref(reply: str, node: str) -> str:
    return _found(rf"{re.escape(node)}.*?\[ref=(\w+)\]", reply)


def _errand(url: str) -> Generator[Turn, str, str]:
    opening = "This is a demo: **no model is involved**. A script drives a real Chromium, on a shop served from this computer."
    home = yield opening, "navigate", {"url": url}
    shelf = yield "", "type", {"ref": _ref(home, '"Search the shop"'), "text": "desk lamp", "submit": True}
    offers = re.findall(r'heading "([^"]+ lamp)"[^$]*\$(\d+), in stock', shelf)
    name, price = min(offers, key=lambda offer: int(offer[1]), default=("", ""))
    choice = f"Of the {len(offers)} in stock, the {name} is the cheapest, at ${price}."
    yield choice, "click", {"ref": _ref(shelf, f'button "Add {name}"')}
    basket = yield "", "click", {"ref": _ref(shelf, 'link "Basket"')}
    yield "", "type", {"ref": _ref(basket, 'textbox "Name"'), "text": "Ada Lovelace"}
    yield "", "type", {"ref": _ref(basket, 'spinbutton "Quantity"'), "text": "2"}
    yield "", "select", {"ref": _ref(basket, 'combobox "Delivery"'), "values": ["Express"]}
    receipt = yield "", "click", {"ref": _ref(basket, 'button "Place order"')}
    ordered, total = _found(r"(\d+ × [\w ]+)", receipt), _found(r"Total: (\$\d+)", receipt)
    yield "", "read_value", {"name": "total", "text": total}
    return f"Ordered {ordered}: **{total}** with express delivery.\n\nA script did this, with no model."


class ScriptedModel:
    name = "demo (no model)"

    def __init__(self, url: str, pace_s: float) -> None:
        """`pace_s` is a pause before each step, so that a person can follow."""
        self._url, self._pace_s = url, pace_s

    async def respond(self, request: Request, on_delta: OnDelta) -> Response:
        words, call = self._next([each.text for each in request.messages if isinstance(each, ToolResult)])
        for word in re.findall(r"\S+\s*", words) if self._pace_s else ():
            await on_delta(ModelDelta(text=word))
            await asyncio.sleep(self._pace_s / 20)
        await asyncio.sleep(self._pace_s)
        parts = [*([Text(text=words)] if words else []), *([call] if call else [])]
        return Response(AssistantMessage(parts=tuple(parts)), Usage())

    async def close(self) -> None:
        pass

    def _next(self, replies: list[str]) -> tuple[str, ToolCall | None]:
        """Plays the errand again over the replies so far, so a call that a steer skipped is simply made again."""
        errand = _errand(self._url)
        words, tool, arguments = next(errand)
        try:
            for reply in replies:
                if reply.startswith("ok"):
                    words, tool, arguments = errand.send(reply)
                elif not reply.startswith("refused: skipped"):
                    raise ModelError(f"A step of the demo was {reply}")
        except StopIteration as end:
            return end.value, None
        return words, ToolCall(id=f"call_{secrets.token_hex(6)}", name=tool, arguments=arguments)
