"""Piecing an answer together from Chat Completions chunks."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..protocol.events.model import ModelDelta
from ..protocol.messages import AssistantMessage, Part, Text, Thinking, ToolCall, Usage
from .calls import arguments_in, tool_name
from .errors import cut_short, fault, filtered
from .model import Response
from .prices import cost_of
from .providers import Endpoint

REASONING_FIELDS = ("reasoning_content", "reasoning")


@dataclass
class _Call:
    id: str
    name: str = ""
    arguments: str = ""
    details: dict[str, Any] | None = None


class Answer:
    def __init__(self, endpoint: Endpoint) -> None:
        self.finish_reason: str | None = None
        self._endpoint = endpoint
        self._text = self._thought = ""
        self._thought_field: str | None = None
        self._calls: list[_Call] = []
        self._open_calls: dict[int | None, _Call] = {}
        self._usage: dict[str, Any] = {}

    def take(self, chunk: dict[str, Any]) -> Iterator[ModelDelta]:
        if error := chunk.get("error"):
            code = error.get("code") if isinstance(error, dict) else None
            raise fault(self._endpoint, code if isinstance(code, int) else None, error)
        self._usage = chunk.get("usage") or self._usage
        for choice in (chunk.get("choices") or [])[:1]:
            self.finish_reason = choice.get("finish_reason") or self.finish_reason
            delta = choice.get("delta") or choice.get("message") or {}
            if field := next((field for field in REASONING_FIELDS if delta.get(field)), None):
                self._thought_field = field
                self._thought += delta[field]
                yield ModelDelta(text=delta[field], thinking=True)
            if text := delta.get("content") or delta.get("refusal"):
                self._text += text
                yield ModelDelta(text=text)
            for piece in delta.get("tool_calls") or ():
                self._take_call(piece)

    def whole(self) -> Response:
        if self.finish_reason in (None, "error", "abort"):
            raise cut_short(self._endpoint)
        if self.finish_reason == "content_filter":
            raise filtered(self._endpoint)
        parts: list[Part] = [Thinking(text=self._thought, id=self._thought_field)] if self._thought else []
        parts += [Text(text=self._text)] if self._text else []
        parts += [
            ToolCall(id=c.id, name=tool_name(c.name), arguments=arguments_in(c.arguments), details=c.details)
            for c in self._calls
        ]
        return Response(AssistantMessage(parts=tuple(parts)), self._used(), self.finish_reason == "length")

    def _take_call(self, piece: dict[str, Any]) -> None:
        index, call_id, function = piece.get("index"), piece.get("id"), piece.get("function") or {}
        call = self._open_calls.get(index)
        # Some servers give every call the index 0, or none.
        if call is None or (
            function.get("name") and call.name and (index is None or call_id not in (None, "", call.id))
        ):
            call = self._open_calls[index] = _Call(str(call_id or ""))
            self._calls.append(call)
        call.name = call.name or function.get("name") or ""
        arguments = function.get("arguments") or ""
        call.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments)
        if "extra_content" in piece:  # Gemini's thought signature
            call.details = {"extra_content": piece["extra_content"]}

    def _used(self) -> Usage:
        read, written = self._usage.get("prompt_tokens") or 0, self._usage.get("completion_tokens") or 0
        cached = (self._usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
        cost = self._usage.get("cost")
        if not (isinstance(cost, int | float) and 0 <= cost < math.inf):
            cost = cost_of(self._endpoint, input_tokens=read, output_tokens=written, cache_read_tokens=cached)
        return Usage(input_tokens=read, output_tokens=written, cached_tokens=cached, cost=cost)
