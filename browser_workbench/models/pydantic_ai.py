"""Every provider, through pydantic-ai's direct API."""

import math
import warnings
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from dataclasses import replace
from typing import Any

import genai_prices
import httpx2
from pydantic_ai import exceptions
from pydantic_ai import messages as theirs
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model as TheirModel
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.providers import Provider as TheirProvider
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.usage import RequestUsage

from ..protocol.events.model import ModelDelta
from ..protocol.messages import AssistantMessage, Thinking, Usage
from ..util.errors import WorkbenchError
from .errors import cut_short, fault, filtered, retry_after, unreachable, without_key
from .http import SILENCE_S, ProviderClient
from .messages import ChatHistory, History, delta_in, our_message
from .model import ModelError, OnDelta, Overflow, Request, Response, ThinkingRejected, Traits
from .providers import Endpoint, key_hint
from .thinking import Prefix, binds_thinking

# The library's advice is for programmers, and would be printed over the screen.
warnings.filterwarnings("ignore", module="pydantic_ai|genai_prices|google|browser_workbench.models")

_PRICE_LISTS = {"openai": "openai", "anthropic": "anthropic", "openrouter": "openrouter", "gemini": "google"}
_MISSHAPEN = (
    exceptions.ModelEmptyResponseError,
    exceptions.ModelInvalidResponseError,
    ValueError,
    TypeError,
    AttributeError,
)
"""What half a chunk raises, or one of another shape."""
_STATUS_OF = (
    (exceptions.ModelQuotaExceededError, 402),
    (exceptions.ModelNotFoundError, 404),
    (exceptions.ModelRateLimitError, 429),
)


class PydanticAIModel:
    def __init__(self, endpoint: Endpoint, traits: Traits | None = None) -> None:
        """Without `traits` from the server, they are what the library knows of the model."""
        self.name, self._endpoint = endpoint.choice, endpoint
        try:
            self._model, self._client = _their_model(endpoint)
        except exceptions.UserError as error:
            raise ModelError(f"{self.name} cannot be used: {without_key(endpoint, str(error))}") from error
        self.traits = traits or Traits(
            self._model.context_window,
            self._model.profile.get("supports_image_input", True),
            billed=endpoint.provider.name != "chatgpt",
        )
        is_chat = endpoint.provider.is_compatible
        self._history = ChatHistory(endpoint.provider.name) if is_chat else History()
        self._settings = None if is_chat else ModelSettings(max_retries=0, cache=True)
        self._binds_thinking = not is_chat and binds_thinking(endpoint.model)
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
        await self._client.aclose()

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
        try:
            async with model_request_stream(
                self._model,
                self._history.of(request),
                model_settings=self._settings,
                model_request_parameters=ModelRequestParameters(function_tools=tools),
            ) as stream:
                async for event in stream:
                    if delta := delta_in(event):
                        yield delta
                response = stream.get()
        except Exception as error:
            raise self._fault(error) from None
        if response.finish_reason == "content_filter":
            raise filtered(self._endpoint)
        if response.state == "complete" and response.finish_reason not in (None, "error"):
            yield Response(our_message(response), self._usage(response), response.finish_reason == "length")

    def _usage(self, response: theirs.ModelResponse) -> Usage:
        used = response.usage
        cost = (response.provider_details or {}).get("cost")  # some servers say what they charged
        if not (isinstance(cost, int | float) and 0 <= cost < math.inf):
            cost = _price(self._endpoint, used)
        return Usage(
            input_tokens=used.input_tokens,
            output_tokens=used.output_tokens,
            cached_tokens=used.cache_read_tokens,
            cost=cost,
        )

    def _fault(self, error: Exception) -> WorkbenchError:
        endpoint = self._endpoint
        for cause in _causes(error):
            if isinstance(cause, WorkbenchError):
                return cause
            if isinstance(cause, httpx2.TransportError):  # the SDKs say only "Connection error"
                return unreachable(endpoint, cause)
        if isinstance(error, _MISSHAPEN):
            return cut_short(endpoint)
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


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _price(endpoint: Endpoint, used: RequestUsage) -> float | None:
    """None for an unknown model. A ChatGPT plan and a local server charge nothing by the token."""
    price_list = _PRICE_LISTS.get(endpoint.provider.name)
    if not price_list and (endpoint.provider.name != "compatible" or endpoint.is_local):
        return None
    if not (used.input_tokens or used.output_tokens):  # the server did not count them
        return None
    usage = genai_prices.Usage(
        input_tokens=used.input_tokens,
        output_tokens=used.output_tokens,
        cache_read_tokens=used.cache_read_tokens,
        cache_write_tokens=used.cache_write_tokens,
    )
    try:
        if price_list:
            return float(genai_prices.calc_price(usage, endpoint.model, provider_id=price_list).total_price)
        return float(
            genai_prices.calc_price(usage, endpoint.model, provider_api_url=endpoint.url).total_price
        )
    except (LookupError, ValueError):
        return None


def _their_model(endpoint: Endpoint) -> tuple[TheirModel[Any], ProviderClient]:
    """With the client that it sends through. Only this provider's SDK is imported."""
    if endpoint.provider.is_compatible:
        from .compatible import CompatibleClient, CompatibleModel

        return CompatibleModel(compatible := CompatibleClient(endpoint)), compatible
    if endpoint.provider.name == "chatgpt":
        from .chatgpt import SignedInClient

        signed_in = SignedInClient(endpoint)
        return _responses_model(endpoint, signed_in.provider()), signed_in
    client = ProviderClient(endpoint)
    return _keyed_model(endpoint, client), client


def _keyed_model(endpoint: Endpoint, client: ProviderClient) -> TheirModel[Any]:
    name, url, key = endpoint.model, endpoint.url, endpoint.key or ""
    match endpoint.provider.name:
        case "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.profiles.anthropic import AnthropicModelProfile
            from pydantic_ai.providers.anthropic import AnthropicProvider

            return AnthropicModel(
                name,
                provider=AnthropicProvider(api_key=key, base_url=url, http_client=client),
                # Or else the library would hide a rejected thinking block by sending every later turn twice.
                profile=AnthropicModelProfile(anthropic_binds_thinking_blocks=False),
            )
        case "gemini":
            from pydantic_ai.models.google import GoogleModel
            from pydantic_ai.providers.google import GoogleProvider

            google = GoogleProvider(api_key=key, base_url=url, http_client=client)
            return GoogleModel(name, provider=google, settings=ModelSettings(timeout=SILENCE_S))
        case "openrouter":
            from pydantic_ai.models.openrouter import OpenRouterModel, OpenRouterModelSettings
            from pydantic_ai.profiles.openai import OpenAIModelProfile
            from pydantic_ai.providers.openrouter import OpenRouterProvider

            return OpenRouterModel(
                name,
                provider=OpenRouterProvider(
                    api_key=key, base_url=url, app_title="Browser Workbench", http_client=client
                ),
                # Or else a stream that was cut would pass for a whole one.
                profile=OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True),
                settings=OpenRouterModelSettings(openrouter_usage={"include": True}),
            )

    from pydantic_ai.providers.openai import OpenAIProvider

    return _responses_model(endpoint, OpenAIProvider(url, key, http_client=client))


def _responses_model(endpoint: Endpoint, provider: TheirProvider[Any]) -> TheirModel[Any]:
    from pydantic_ai.models.openai import OpenAIResponsesModel, OpenAIResponsesModelSettings

    # The log is the only history: nothing that the user browses is left with the provider to keep.
    unstored = OpenAIResponsesModelSettings(openai_store=False)
    return OpenAIResponsesModel(endpoint.model, provider=provider, settings=unstored)
