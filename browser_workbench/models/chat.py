"""Chat Completions, spoken directly: for Ollama and compatible servers.

The library takes over a second to import and re-encodes the whole history for each request. Next to a
model on the same machine that shows, and this one wire format is small.
"""

import base64
import json
from collections.abc import AsyncIterator, Iterator, Sequence
from itertools import groupby
from typing import Any

from ..protocol.messages import AssistantMessage, Message, Thinking, ToolCall, ToolResult, UserMessage
from .chat_answer import REASONING_FIELDS, Answer
from .errors import cut_short, unreachable
from .http import check, httpx
from .model import ModelError, OnDelta, Request, Response, Traits
from .providers import Endpoint


class ChatModel:
    def __init__(self, endpoint: Endpoint, client: httpx.AsyncClient, traits: Traits) -> None:
        self.name, self.traits = endpoint.choice, traits
        self._endpoint, self._client = endpoint, client
        version = "/v1" if endpoint.provider.name == "ollama" else ""
        self._url = httpx.URL(f"{endpoint.url}{version}/chat/completions")
        self._encoded: dict[int, tuple[Message, bytes]] = {}
        """The last request's messages by identity. Holding each keeps its id from being reused."""

    async def respond(self, request: Request, on_delta: OnDelta) -> Response:
        answer = Answer(self._endpoint)
        headers = {"Content-Type": "application/json"}
        try:
            async with self._client.stream(
                "POST", self._url, content=self._body(request), headers=headers
            ) as response:
                await check(self._endpoint, response)
                async for chunk in self._chunks(response):
                    for delta in answer.take(chunk):
                        await on_delta(delta)
        except httpx.HTTPError as error:
            if not answer.finish_reason:
                raise unreachable(self._endpoint, error) from error
        except (ValueError, TypeError, AttributeError) as error:  # half a chunk, or one of another shape
            raise cut_short(self._endpoint) from error
        return answer.whole()

    async def close(self) -> None:
        await self._client.aclose()

    async def _chunks(self, response: httpx.Response) -> AsyncIterator[dict[str, Any]]:
        kind = response.headers.get("content-type", "")
        if "text/html" in kind:
            raise ModelError(
                f"{self._url} is a web page, not a model server. The base URL often ends in /v1."
            )
        if "application/json" in kind:  # a server that does not stream
            yield json.loads(await response.aread())
            return
        # httpx's own line reader also breaks at U+2028, which JSON leaves unescaped.
        rest = b""
        async for data in response.aiter_bytes():
            *lines, rest = (rest + data).split(b"\n")
            for line in lines:
                field, _, value = line.partition(b":")
                if field in (b"data", b"error") and value.strip() not in (b"", b"[DONE]"):
                    yield json.loads(value) if field == b"data" else {"error": json.loads(value)}

    def _body(self, request: Request) -> bytes:
        head: dict[str, Any] = {
            "model": self._endpoint.model,
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        if request.tools:
            head["tools"] = [{"type": "function", "function": vars(tool)} for tool in request.tools]
        messages = [_json({"role": "system", "content": request.system}), *self._messages(request.messages)]
        return b'%b,"messages":[%b]}' % (_json(head)[:-1], b",".join(messages))

    def _messages(self, messages: Sequence[Message]) -> Iterator[bytes]:
        known, self._encoded = self._encoded, {}
        # Only a user message may hold pictures, and many chat templates refuse two of those in a row.
        for is_models, run in groupby(messages, lambda message: type(message) is AssistantMessage):
            texts, pictured = [], []
            for message in run:
                if isinstance(message, UserMessage):
                    texts.append(message.text)
                    continue
                entry = self._encoded[id(message)] = known.get(id(message)) or (
                    message,
                    _json(_wire(message)),
                )
                yield entry[1]
                if not is_models and isinstance(message, ToolResult) and message.images:
                    pictured.append(message)
            if texts or pictured:
                yield _json({"role": "user", "content": _user_content("\n\n".join(texts), pictured)})


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def _wire(message: AssistantMessage | ToolResult) -> dict[str, Any]:
    if isinstance(message, ToolResult):
        return {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
    wire: dict[str, Any] = {"role": "assistant", "content": message.text or None}
    if calls := message.calls:
        wire["tool_calls"] = [_wire_call(call) for call in calls]
        # Reasoning models want their thoughts back while they work through tools.
        wire |= {p.id: p.text for p in message.parts if isinstance(p, Thinking) and p.id in REASONING_FIELDS}
    return wire


def _wire_call(call: ToolCall) -> dict[str, Any]:
    arguments = _json(call.arguments if isinstance(call.arguments, dict) else {}).decode()
    function = {"name": call.name, "arguments": arguments}
    return {"id": call.id, "type": "function", "function": function} | (call.details or {})


def _user_content(text: str, pictured: list[ToolResult]) -> str | list[dict[str, Any]]:
    if not pictured:
        return text
    content: list[dict[str, Any]] = []
    for result in pictured:
        content.append({"type": "text", "text": f"From `{result.name}`, not from the user:"})
        for image in result.images:
            url = f"data:{image.media_type};base64,{base64.b64encode(image.data).decode()}"
            content.append({"type": "image_url", "image_url": {"url": url}})
    return [*content, {"type": "text", "text": text}] if text else content
