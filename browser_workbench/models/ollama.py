"""Ollama's own chat API. Its Chat Completions API cannot set the window, and overrides the model's sampling."""

import base64
import json
import re
import secrets
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing, suppress
from typing import Any

import httpx2

from ..protocol.events.model import ModelDelta
from ..protocol.messages import (
    AssistantMessage,
    Message,
    Part,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    Usage,
    UserMessage,
    images_in,
)
from ..protocol.options import DEFAULT, RunOptions
from ..util.urls import host_of
from .calls import call_arguments, call_name
from .errors import MISSHAPEN, cut_short, fault, malformed, unreachable
from .http import ProviderClient
from .model import ModelError, OnDelta, Overflow, Request, Response, Traits
from .providers import Endpoint
from .reasoning import Reasoning
from .schemas import portable

WINDOW = 32_768
"""Room for the prompt and a few pages, in a few gigabytes. Ollama's own 4,096 cannot hold the prompt."""
_BLANK_TOKENS = 10
"""An empty answer that took more was a call that Ollama dropped, which it does without a word."""
_LEVELS = {"minimal": "low", "xhigh": "high"}


class OllamaModel:
    def __init__(self, endpoint: Endpoint, options: RunOptions) -> None:
        self.name, self._endpoint = endpoint.choice, endpoint
        self._client, self._chosen_window = ProviderClient(endpoint), options.context_window
        self._reasoning = Reasoning(endpoint.model, options.reasoning_effort, summaries=False)
        self.traits = Traits(options.context_window or WINDOW)
        self._thinks, self._always_thinks = True, False

    async def read_traits(self) -> None:
        """If Ollama does not answer, the first request will say why."""
        with suppress(ModelError, *MISSHAPEN):
            shown = await self._client.fetch(
                f"{self._endpoint.url}/api/show", {"model": self._endpoint.model}
            )
            abilities = shown.get("capabilities", ["vision", "thinking"])
            self._thinks = "thinking" in abilities
            self._always_thinks = shown.get("details", {}).get("family") == "gptoss"
            self.traits = Traits(await self._window(shown), "vision" in abilities)

    async def respond(self, request: Request, on_delta: OnDelta) -> Response:
        while True:
            try:
                return await self._answer(request, on_delta)
            except Overflow as error:
                raise Overflow(str(error), self.traits.context_window) from None
            except ModelError as error:
                if not self._reasoning.give_way(error):
                    raise

    async def close(self) -> None:
        await self._client.aclose()

    async def _window(self, shown: dict[str, Any]) -> int:
        facts = shown.get("model_info") or {}
        most = int(facts.get(f"{facts.get('general.architecture')}.context_length") or 0)
        if self._chosen_window or 0 < most <= WINDOW:
            wanted = self._chosen_window or most
        elif shown.get("remote_host") or host_of(self._endpoint.url) == "ollama.com":
            wanted = most or WINDOW
        else:
            own = re.search(r"^num_ctx\s+(\d+)", shown.get("parameters", ""), re.MULTILINE)
            wanted = max(WINDOW, int(own[1]) if own else await self._servers_window())
        return min(wanted, most or wanted)

    async def _servers_window(self) -> int:
        """It is known only once the model is loaded, which a request without a prompt does."""
        with suppress(ModelError, *MISSHAPEN):
            if not (window := await self._loaded_window()):
                load = {"model": self._endpoint.model, "stream": False}
                await self._client.fetch(f"{self._endpoint.url}/api/generate", load, seconds=None)
            return window or await self._loaded_window()
        return 0

    async def _loaded_window(self) -> int:
        names = (self._endpoint.model, f"{self._endpoint.model}:latest")
        loaded = (await self._client.fetch(f"{self._endpoint.url}/api/ps"))["models"]
        return next((int(each["context_length"]) for each in loaded if each["name"] in names), 0)

    async def _answer(self, request: Request, on_delta: OnDelta) -> Response:
        thought = text = ""
        calls: list[Part] = []
        async with aclosing(self._stream(self._body(request))) as pieces:
            async for piece in pieces:
                if isinstance(piece, ModelDelta):
                    thought, text = (
                        (thought + piece.text, text) if piece.thinking else (thought, text + piece.text)
                    )
                    await on_delta(piece)
                elif isinstance(piece, ToolCall):
                    calls.append(piece)
                else:
                    said = (part for part in (Thinking(text=thought), Text(text=text)) if part.text)
                    message = AssistantMessage(parts=(*said, *calls))
                    used, is_cut = piece
                    if not (message.parts or is_cut) and used.output_tokens > _BLANK_TOKENS:
                        raise malformed(self._endpoint, "it may have named no known tool", used)
                    return Response(message, used, is_cut, self._reasoning.take_warning())
        raise cut_short(self._endpoint)

    def _body(self, request: Request) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self._endpoint.model,
            "messages": [{"role": "system", "content": request.system}, *_messages(request.messages)],
            "options": {"num_ctx": self.traits.context_window},
            # Or else it drops the oldest messages of a long request, the task among them, and says nothing.
            "truncate": False,
            "shift": False,
        }
        if request.tools:
            body["tools"] = [{"type": "function", "function": vars(portable(t))} for t in request.tools]
        if self._thinks and (effort := self._reasoning.effort) != DEFAULT:
            off = "low" if self._always_thinks else False
            body["think"] = off if effort == "off" else _LEVELS.get(effort, effort)
        return body

    async def _stream(
        self, body: dict[str, Any]
    ) -> AsyncGenerator[ModelDelta | ToolCall | tuple[Usage, bool]]:
        """A whole answer ends with its usage, and whether it ran out of room."""
        try:
            async with self._client.stream("POST", f"{self._endpoint.url}/api/chat", json=body) as response:
                await self._client.check(response)
                rest = b""
                async for data in response.aiter_bytes():
                    *lines, rest = (rest + data).split(b"\n")
                    for line in filter(bytes.strip, lines):
                        for piece in self._pieces(json.loads(line)):
                            yield piece
                for piece in self._pieces(json.loads(rest or b"{}")):
                    yield piece
        except httpx2.HTTPError as error:
            raise unreachable(self._endpoint, error) from None
        except MISSHAPEN:
            raise cut_short(self._endpoint) from None

    def _pieces(self, chunk: dict[str, Any]) -> Iterator[ModelDelta | ToolCall | tuple[Usage, bool]]:
        if chunk.get("error"):
            raise fault(self._endpoint, None, chunk)
        message = chunk.get("message") or {}
        for field in ("thinking", "content"):
            if message.get(field):
                yield ModelDelta(text=message[field], thinking=field == "thinking")
        for call in message.get("tool_calls") or ():
            yield ToolCall(
                id=call.get("id") or f"call_{secrets.token_hex(8)}",
                name=call_name(call["function"]["name"]),
                arguments=call_arguments(json.dumps(call["function"].get("arguments") or {})),
            )
        if chunk.get("done"):
            used = Usage(
                input_tokens=chunk.get("prompt_eval_count", 0), output_tokens=chunk.get("eval_count", 0)
            )
            yield used, chunk.get("done_reason") == "length"


def _messages(messages: Sequence[Message]) -> Iterator[dict[str, Any]]:
    """Templates show pictures in a user's message only, so a tool's follow the last of the replies."""
    pictured: list[dict[str, Any]] = []
    for message in messages:
        if isinstance(message, ToolResult):
            yield {
                "role": "tool",
                "content": message.text,
                "tool_name": message.name,
                "tool_call_id": message.call_id,
            }
            if message.images:
                pictured.append(_from_user(f"From `{message.name}`, not from the user:", message))
            continue
        yield from pictured
        pictured.clear()
        yield _from_user(message.text, message) if isinstance(message, UserMessage) else _from_model(message)
    yield from pictured


def _from_user(text: str, pictured: Message) -> dict[str, Any]:
    images = [base64.b64encode(image.data).decode() for image in images_in(pictured)]
    return {"role": "user", "content": text} | ({"images": images} if images else {})


def _from_model(message: AssistantMessage) -> dict[str, Any]:
    calls = [
        {
            "id": c.id,
            "function": {"name": c.name, "arguments": c.arguments if isinstance(c.arguments, dict) else {}},
        }
        for c in message.calls
    ]
    thought = "".join(part.text for part in message.parts if isinstance(part, Thinking))
    working = {"thinking": thought, "tool_calls": calls} if calls else {}
    return {"role": "assistant", "content": message.text, **working}
