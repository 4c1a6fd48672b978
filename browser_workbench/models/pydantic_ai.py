"""Hosted providers, through pydantic-ai's direct API."""

import warnings
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from pydantic_ai import exceptions
from pydantic_ai import messages as theirs
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model as TheirModel
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from ..protocol.events.model import ModelDelta
from ..protocol.messages import AssistantMessage, Thinking, Usage
from ..util.errors import WorkbenchError
from . import http
from .errors import cut_short, fault, filtered, retry_after, unreachable, without_key
from .library_messages import delta_in, our_message, their_history
from .model import ModelError, OnDelta, Overflow, Request, Response, ThinkingRejected, Traits
from .prices import cost_of
from .providers import Endpoint, key_hint
from .thinking import Prefix, binds_thinking

# The library's advice is for programmers, and would be printed over the screen.
warnings.filterwarnings("ignore", module="pydantic_ai|genai_prices|google|browser_workbench.models")

_STATUS_OF = (
    (exceptions.ModelQuotaExceededError, 402),
    (exceptions.ModelNotFoundError, 404),
    (exceptions.ModelRateLimitError, 429),
)


class LibraryModel:
    def __init__(self, endpoint: Endpoint) -> None:
        self.name, self._endpoint = endpoint.choice, endpoint
        try:
            self._model = _their_model(endpoint)
        except exceptions.UserError as error:
            raise ModelError(f"{self.name} cannot be used: {without_key(endpoint, str(error))}") from error
        self.traits = Traits(
            self._model.context_window,
            self._model.profile.get("supports_image_input", True),
            billed=endpoint.provider.name != "chatgpt",
        )
        self._settings = ModelSettings(max_retries=0, cache=True, timeout=http.SILENCE_S)
        self._entered = False
        self._binds_thinking = binds_thinking(endpoint.model)
        self._rejected_signatures: set[str | None] = set()

    async def respond(self, request: Request, on_delta: OnDelta) -> Response:
        try:
            if not self._binds_thinking:
                return await self._answer(request, on_delta)
            prefix = Prefix(request)
            response = await self._answer(prefix.without_stale(request, self._rejected_signatures), on_delta)
            return replace(response, message=prefix.bound(response.message))
        except ThinkingRejected:  # a gateway changed the request, or knows Claude by another name
            self._binds_thinking = True
            said = (message for message in request.messages if isinstance(message, AssistantMessage))
            self._rejected_signatures |= {
                p.signature for m in said for p in m.parts if isinstance(p, Thinking)
            }
            raise

    async def close(self) -> None:
        if self._entered:
            await self._model.__aexit__(None, None, None)

    async def _answer(self, request: Request, on_delta: OnDelta) -> Response:
        async with aclosing(self._stream(request)) as pieces:
            async for piece in pieces:
                if isinstance(piece, Response):
                    return piece
                await on_delta(piece)
        raise cut_short(self._endpoint)

    async def _stream(self, request: Request) -> AsyncGenerator[ModelDelta | Response]:
        """A generator, so that an error of whoever takes the deltas is not blamed on the provider."""
        tools = [
            ToolDefinition(
                name=t.name, description=t.description, parameters_json_schema=t.parameters, strict=False
            )
            for t in request.tools
        ]
        if not self._entered:
            await self._model.__aenter__()
            self._entered = True
        try:
            async with model_request_stream(
                self._model,
                their_history(request),
                model_settings=self._settings,
                model_request_parameters=ModelRequestParameters(function_tools=tools),
            ) as stream:
                async for event in stream:
                    if delta := delta_in(event):
                        yield delta
                response = stream.get()
        except WorkbenchError:
            raise
        except Exception as error:
            raise self._fault(error) from error
        if response.finish_reason == "content_filter":
            raise filtered(self._endpoint)
        if response.state == "complete" and response.finish_reason not in (None, "error"):
            yield Response(our_message(response), self._usage(response), response.finish_reason == "length")

    def _usage(self, response: theirs.ModelResponse) -> Usage:
        used = response.usage
        cost = (response.provider_details or {}).get("cost")  # OpenRouter says what it charged
        if cost is None:
            cost = cost_of(
                self._endpoint,
                input_tokens=used.input_tokens,
                output_tokens=used.output_tokens,
                cache_read_tokens=used.cache_read_tokens,
                cache_write_tokens=used.cache_write_tokens,
            )
        return Usage(
            input_tokens=used.input_tokens,
            output_tokens=used.output_tokens,
            cached_tokens=used.cache_read_tokens,
            cost=cost,
        )

    def _fault(self, error: Exception) -> ModelError:
        endpoint = self._endpoint
        said = without_key(endpoint, str(error))
        if isinstance(error, exceptions.ContentFilterError):
            return filtered(endpoint)
        if isinstance(error, exceptions.UserError):
            return ModelError(f"{self.name} cannot be used: {said}")
        if not isinstance(error, exceptions.ModelAPIError) or isinstance(
            error, exceptions.ModelConnectionError
        ):
            return unreachable(endpoint, error)
        if "rerun the authorization flow" in error.message:
            return ModelError(
                f"The sign-in to {endpoint.provider.label} has expired. {key_hint(endpoint.provider)}"
            )
        rejected = 400 if isinstance(error, exceptions.ModelRequestRejectedError) else None
        status = next(
            (s for kind, s in _STATUS_OF if isinstance(error, kind)), getattr(error, "status_code", None)
        )
        wait_s = retry_after((getattr(error, "headers", None) or {}).get("retry-after")) or error.retry_after
        found = fault(
            endpoint,
            status if status and status >= 400 else rejected,
            error.body or error.message,
            wait_s,
        )
        if isinstance(error, exceptions.ModelContextWindowExceededError) and not isinstance(found, Overflow):
            return Overflow(f"The request was too long for {self.name} ({said}).")
        return found


def _their_model(endpoint: Endpoint) -> TheirModel[Any]:
    name, url, key = endpoint.model, endpoint.url, endpoint.key or ""
    match endpoint.provider.name:
        case "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.profiles.anthropic import AnthropicModelProfile
            from pydantic_ai.providers.anthropic import AnthropicProvider

            return AnthropicModel(
                name,
                provider=AnthropicProvider(api_key=key, base_url=url),
                # Or else the library would hide a rejected thinking block by sending every later turn twice.
                profile=AnthropicModelProfile(anthropic_binds_thinking_blocks=False),
            )
        case "gemini":
            from pydantic_ai.models.google import GoogleModel
            from pydantic_ai.providers.google import GoogleProvider

            return GoogleModel(name, provider=GoogleProvider(api_key=key, base_url=url))
        case "openrouter":
            from pydantic_ai.models.openrouter import OpenRouterModel, OpenRouterModelSettings
            from pydantic_ai.profiles.openai import OpenAIModelProfile
            from pydantic_ai.providers.openrouter import OpenRouterProvider

            router = OpenRouterProvider(api_key=key, base_url=url, app_title="Browser Workbench")
            return OpenRouterModel(
                name,
                provider=router,
                # Or else a stream that was cut would pass for a whole one.
                profile=OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True),
                settings=OpenRouterModelSettings(openrouter_usage={"include": True}),
            )

    from pydantic_ai.models.openai import OpenAIResponsesModel, OpenAIResponsesModelSettings
    from pydantic_ai.providers.openai import OpenAIProvider

    from .chatgpt import SignedInProvider

    # The log is the only history: nothing that the user browses is left with the provider to keep.
    unstored = OpenAIResponsesModelSettings(openai_store=False)
    provider = SignedInProvider(url) if endpoint.provider.name == "chatgpt" else OpenAIProvider(url, key)
    return OpenAIResponsesModel(name, provider=provider, settings=unstored)
