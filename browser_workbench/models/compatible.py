"""Compatible servers: the library's Chat Completions model, with repairs for how they really answer."""

import json
from collections.abc import AsyncIterator, Iterable
from functools import cached_property
from typing import Any

import httpx2
from openai import APIConnectionError, AsyncOpenAI
from openai.resources.chat import AsyncChat, AsyncCompletions
from openai.types.chat import ChatCompletionChunk
from openai.types.chat.chat_completion_chunk import Choice, ChoiceDeltaToolCall
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIStreamedResponse
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

from .dialect import Dialect, reasoning_in_content, reasoning_in_every_turn
from .http import ProviderClient
from .model import ModelError

# One profile for every model name, so that tool schemas and text go through as they are.
_PROFILE = OpenAIModelProfile(
    thinking_tags=("\0<", "\0>"),  # the library has no other way to leave `<think>` in the text
    openai_chat_streaming_requires_finish_reason=True,
    openai_chat_streaming_repeats_usage_totals=True,
)
_FINISH_REASONS = (None, "", "stop", "length", "tool_calls", "content_filter", "error", "abort")


class CompatibleModel(OpenAIChatModel):
    def __init__(self, client: "CompatibleClient") -> None:
        endpoint = client.endpoint
        sdk = _Sdk(base_url=endpoint.url, api_key="set by the HTTP client", http_client=client, max_retries=0)
        provider = OpenAICompatibleProvider(
            endpoint.provider.name, openai_client=sdk, profile=lambda _: _PROFILE
        )
        super().__init__(endpoint.model, provider=provider)

    @property
    def streamed_response_cls(self) -> type[OpenAIStreamedResponse]:
        return _RepairedStream


class CompatibleClient(ProviderClient):
    """Gives the SDK a well-formed stream of events, or raises what was wrong with the answer."""

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        response = await super().send(request, **options)
        await self.check(response)
        if "text/html" in response.headers.get("content-type", ""):
            await response.aclose()
            raise ModelError(
                f"{request.url} is a web page, not a model server. The base URL often ends in /v1."
            )
        return httpx2.Response(200, stream=_Events(response, self.dialect), request=request)


class _Events(httpx2.AsyncByteStream):
    """Some servers do not stream, some leave out the blank lines, and llama.cpp has an `error:` field."""

    def __init__(self, response: httpx2.Response, dialect: Dialect) -> None:
        self._response, self._dialect = response, dialect

    async def __aiter__(self) -> AsyncIterator[bytes]:
        if "application/json" in self._response.headers.get("content-type", ""):
            yield self._event(json.loads(await self._response.aread()))
            return
        rest = b""
        async for data in self._response.aiter_bytes():
            *lines, rest = (rest + data).split(b"\n")
            for field, _, value in (line.strip().partition(b":") for line in lines):
                if field in (b"data", b"error") and value.strip() not in (b"", b"[DONE]"):
                    yield self._event(json.loads(value) if field == b"data" else {"error": json.loads(value)})

    async def aclose(self) -> None:
        await self._response.aclose()

    def _event(self, chunk: dict[str, Any]) -> bytes:
        """Only the fields that we use: the library would fail at an odd value in another, such as `created`."""
        for choice in (chunk.get("choices") or [])[:1]:
            # A server that does not stream sends a `message`.
            delta = choice["delta"] = choice.get("delta") or choice.pop("message", None) or {}
            if isinstance(delta.get("reasoning_content"), str):
                self._dialect.rules.add(reasoning_in_every_turn)
            if isinstance(parts := delta.get("content"), list):
                delta["content"] = _text_of(parts)
                if thought := "".join(_text_of(part.get("thinking") or ()) for part in parts):
                    delta["reasoning"] = thought
                    self._dialect.rules.add(reasoning_in_content)
        kept = {name: chunk[name] for name in ("choices", "usage", "error") if chunk.get(name)}
        return b"data: %b\n\n" % json.dumps(kept).encode()


def _text_of(parts: Iterable[dict[str, Any]]) -> str:
    return "".join(part.get("text") or "" for part in parts)


class _RepairedStream(OpenAIStreamedResponse):
    async def validate_chunks(self) -> AsyncIterator[ChatCompletionChunk]:
        calls, finished = _CallNumbers(), False
        try:
            async for chunk in super().validate_chunks():
                if usage := chunk.usage:
                    usage.prompt_tokens = usage.prompt_tokens or 0
                    usage.completion_tokens = usage.completion_tokens or 0
                    self.provider_details = (self.provider_details or {}) | {
                        "cost": getattr(usage, "cost", None)
                    }
                for choice in (chunk.choices or [])[:1]:
                    _repair(choice)
                    finished = finished or bool(choice.finish_reason)
                    for piece in choice.delta.tool_calls or ():
                        calls.repair(piece)
                yield chunk
        except APIConnectionError:
            if not finished:
                raise


def _repair(choice: Choice) -> None:
    delta = choice.delta
    delta.content, delta.refusal = delta.content or delta.refusal, None
    if choice.finish_reason not in _FINISH_REASONS:  # such as `eos`
        choice.finish_reason = "stop"


class _CallNumbers:
    """Gives each call an index of its own, and its id and name once. Some servers give all the index 0, or none."""

    def __init__(self) -> None:
        self._first_pieces: list[tuple[str | None, str | None]] = []
        """The id and name of each call."""
        self._open: dict[int | None, int] = {}
        """Our index by the server's."""

    def repair(self, piece: ChoiceDeltaToolCall) -> None:
        function, call_id = piece.function, str(piece.id) if piece.id else None
        name = function.name if function else None
        index = self._open.get(piece.index)
        known_id, known_name = (None, None) if index is None else self._first_pieces[index]
        if index is None or (
            name and known_name and (piece.index is None or call_id not in (None, known_id))
        ):
            index = self._open[piece.index] = len(self._first_pieces)
            self._first_pieces.append((call_id, name))
            piece.id = call_id
        else:
            self._first_pieces[index] = (known_id, known_name or name)
            piece.id, name = None, None if known_name else name
        piece.index = index
        if function:
            arguments = function.arguments or ""
            function.name = name or ""  # a call that never gets one would be dropped
            function.arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)


class _Sdk(AsyncOpenAI):
    """The SDK checks each message against its types for each request, which doubles a step of a long task.

    It leaves `extra_body` alone, so the messages and tools go there.
    """

    @cached_property
    def chat(self) -> AsyncChat:
        chat = AsyncChat(self)
        chat.completions = _Completions(self)  # type: ignore[misc]
        return chat


class _Completions(AsyncCompletions):
    async def create(self, **request: Any) -> Any:
        body = {name: value for name in ("messages", "tools") if (value := request[name])}
        body |= request["extra_body"] or {}
        return await super().create(
            model=request["model"],
            messages=(),
            stream=True,
            stream_options=request["stream_options"],
            extra_body=body,
        )
