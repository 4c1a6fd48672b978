"""What one Chat Completions server wants that others do not.

No address or name says which software runs a model, so each rule is learnt from the server: from how it answers, or
from its first refusal. A rule then holds for every later request, which keeps the server's cache.
"""

import hashlib
import re
from collections.abc import Callable
from typing import Any

from .schemas import unbounded

Body = dict[str, Any]
Rule = Callable[[Body], None]
_REFUSED = "is unsupported|extra_forbidden|not permitted|unknown (field|parameter)|unrecognized"


def _said_by_model(body: Body) -> list[Body]:
    return [message for message in body["messages"] if message["role"] == "assistant"]


def reasoning_in_every_turn(body: Body) -> None:
    """DeepSeek: also where the model did not reason, or where another model spoke."""
    for message in _said_by_model(body):
        message.setdefault("reasoning_content", "")


def reasoning_in_content(body: Body) -> None:
    """Mistral: a thought is a part of the content."""
    for message in _said_by_model(body):
        if thought := message.pop("reasoning", None):
            said = [{"type": "text", "text": message["content"]}] if message.get("content") else []
            message["content"] = [
                {"type": "thinking", "thinking": [{"type": "text", "text": thought}]},
                *said,
            ]


def no_bounds_in_schemas(body: Body) -> None:
    """llama.cpp, and what is built on it, such as LM Studio."""
    for tool in body.get("tools", ()):
        tool["function"]["parameters"] = unbounded(tool["function"]["parameters"])


def _no_reasoning(body: Body) -> None:
    for message in _said_by_model(body):
        message.pop("reasoning", None)
        message.pop("reasoning_content", None)


def _no_stream_options(body: Body) -> None:
    body.pop("stream_options", None)


def _no_user_after_tool(body: Body) -> None:
    """Mistral. A picture or a note cannot go in the tool's reply, where a page could forge one."""
    messages: list[Body] = []
    for message in body["messages"]:
        if message["role"] == "user" and messages and messages[-1]["role"] == "tool":
            messages.append({"role": "assistant", "content": "OK."})
        messages.append(message)
    body["messages"] = messages


def _short_call_ids(body: Body) -> None:
    """Mistral: nine letters or digits, which the ids of another model's calls are not."""

    def short(call_id: str) -> str:
        is_fit = re.fullmatch(r"[A-Za-z0-9]{9}", call_id)
        return call_id if is_fit else hashlib.sha256(call_id.encode()).hexdigest()[:9]

    for message in body["messages"]:
        if "tool_call_id" in message:
            message["tool_call_id"] = short(message["tool_call_id"])
        for call in message.get("tool_calls", ()):
            call["id"] = short(call["id"])


_RULES: dict[Rule, tuple[str, ...] | None] = {
    _no_user_after_tool: ("role .?user.? after role .?tool|roles must alternate",),
    reasoning_in_every_turn: ("reasoning_content", "passed back|missing"),
    reasoning_in_content: None,
    _no_reasoning: (r"\breasoning(_content)?\b", _REFUSED),
    no_bounds_in_schemas: ("schema conversion failed|failed to parse grammar",),
    _no_stream_options: ("stream_options",),
    _short_call_ids: ("tool call id", "length (of )?9"),
}
"""In the order in which they are applied, each with the patterns that a refusal for its lack holds."""


class Dialect:
    def __init__(self) -> None:
        self.rules: set[Rule] = set()

    def learn(self, refusal: str) -> bool:
        """True if the refusal taught a new rule."""
        taught = {
            rule
            for rule, patterns in _RULES.items()
            if patterns and all(re.search(pattern, refusal, re.IGNORECASE) for pattern in patterns)
        } - self.rules
        self.rules |= taught
        return bool(taught)

    def apply(self, body: Body) -> None:
        for rule in _RULES:
            if rule in self.rules:
                rule(body)
