"""Every provider, through pydantic-ai's direct API."""

import math
import re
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
from ..protocol.options import Effort
from ..util.errors import WorkbenchError
from .catalog import Server
from .dialect import no_bounds_in_schemas
from .errors import cut_short, fault, filtered, malformed, retry_after, unreachable, without_key
from .http import SILENCE_S, ProviderClient
from .messages import ChatHistory, History, delta_in, our_message
from .model import MalformedCall, ModelError, OnDelta, Overflow, Request, Response, ThinkingRejected, Traits
from .providers import Endpoint, key_hint
from .reasoning import COMMON_LEVEL, Reasoning
from .schemas import portable
from .thinking import Prefix, binds_thinking

# The library's advice is for programmers, and would be printed over the screen.
warnings.filterwarnings("ignore", module="pydantic_ai|genai_prices|google|browser_workbench.models")

_PRICE_LISTS = {"openai": "openai", "anthropic": "anthropic", "openrouter": "openrouter", "gemini": "google"}
_LATER_GPT = re.compile(r"gpt-([6-9]|[12]\d)\b")
"""These reason, though the library may not have heard of them."""
_MISSHAPEN = (
    exceptions.ModelEmptyResponseError,
    exceptions.ModelInvalidResponseError,
    ValueError,
    TypeError,
    AttributeError,
)
"""What half a chunk raises, or one of another shape."""
_UNREAD_CALLS = ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS")
"""Gemini's reasons for an answer that it ends without its calls."""
_STATUS_OF = (
    (exceptions.ModelQuotaExceededError, 402),
    (exceptions.ModelNotFoundError, 404),
    (exceptions.ModelRateLimitError, 429),
)


class PydanticAIModel:
    def __init__(self, endpoint: Endpoint, effort: Effort, server: Server | None = None) -> None:
        """Without a compatible `server` to say them, its traits are what the library knows of the model."""
        self.name, self._endpoint, self._server = endpoint.choice, endpoint, server
        try:
            self._model, self._client = _their_model(endpoint)
        except exceptions.UserError as error:
            raise ModelError(f"{self.name} cannot be used: {without_key(endpoint, str(error))}") from error
        known = Traits(
            self._model.context_window,
            self._model.profile.get("supports_image_input", True),
            billed=endpoint.provider.name != "chatgpt",
        )
        self.traits = server.traits if server else known
        if server and server.is_llama_cpp:  # some versions would not refuse, but go on without a grammar
            self._client.dialect.rules.add(no_bounds_in_schemas)
        self._history = ChatHistory(endpoint.provider.name) if server else History()
        self._speaks_chat = endpoint.provider.name in ("compatible", "openrouter")
        self._reasoning = Reasoning(endpoint.model, effort, summaries=not self._speaks_chat)
        self._binds_thinking = not server and binds_thinking(endpoint.model)
        self._rejected_signatures: set[str | None] = set()

    async def respond(self, request: Request, on_delta: OnDelta) -> Response:
        while True:
            try:
                return await self._with_valid_thinking(request, on_delta)
            except MalformedCall:
                raise
            except ModelError as error:
                has_learnt = self._speaks_chat and self._client.dialect.learn(error.reason)
                if not (has_learnt or self._reasoning.give_way(error)):
                    raise

    async def close(self) -> None:
        await self._client.aclose()

    async def _with_valid_thinking(self, request: Request, on_delta: OnDelta) -> Response:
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
            for t in map(portable, request.tools)
        ]
        try:
            async with model_request_stream(
                self._model,
                self._history.of(request),
                model_settings=self._settings(),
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
        details = response.provider_details or {}
        if (why := details.get("finish_reason")) in _UNREAD_CALLS:
            raise malformed(self._endpoint, why, self._usage(response))
        if response.state == "complete" and response.finish_reason not in (None, "error"):
            is_cut, warning = response.finish_reason == "length", self._reasoning.take_warning()
            yield Response(our_message(response), self._usage(response), is_cut, warning)

    def _settings(self) -> ModelSettings | None:
        effort = self._reasoning.effort
        if self._server:
            return (
                None
                if effort == "default"
                else ModelSettings(extra_body=_effort_fields(effort, self._server))
            )
        settings = ModelSettings(max_retries=0, cache=True)
        if self._reasoning.summaries:
            settings["thinking_summary"] = True
        if effort != "default":
            settings["thinking"] = False if effort == "off" else effort
        return settings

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
            _fullest_body(error),
            wait_s,
        )
        if isinstance(error, exceptions.ModelContextWindowExceededError) and not isinstance(found, Overflow):
            return Overflow(f"The request was too long for {self.name} ({said}).")
        return found


def _effort_fields(effort: Effort, server: Server) -> dict[str, Any]:
    if not server.is_llama_cpp:
        return {"reasoning_effort": "none" if effort == "off" else effort}
    # It leaves the matter to the model's template, which reads one of these or neither.
    level = COMMON_LEVEL.get(effort, effort)
    return {"chat_template_kwargs": {"enable_thinking": effort != "off", "reasoning_effort": level}}


def _fullest_body(error: exceptions.ModelAPIError) -> object:
    """Of an error inside a stream, the library may keep only the message."""
    bodies = (getattr(cause, "body", None) for cause in _causes(error))
    return next((body for body in bodies if isinstance(body, dict)), error.body or error.message)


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
    if endpoint.provider.name == "compatible":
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

            # Or else the library would hide a rejected thinking block by sending every later turn twice.
            profile = AnthropicModelProfile(anthropic_binds_thinking_blocks=False)
            known = AnthropicProvider.model_profile(name) or {}
            if binds_thinking(name) and not known.get("anthropic_supports_adaptive_thinking"):
                profile |= AnthropicModelProfile(  # it is newer than the library
                    thinking_enabled_by_default=True,
                    anthropic_supports_adaptive_thinking=True,
                    anthropic_supports_effort=True,
                )
            anthropic = AnthropicProvider(api_key=key, base_url=url, http_client=client)
            return AnthropicModel(name, provider=anthropic, profile=profile)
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
    from pydantic_ai.profiles.openai import OpenAIModelProfile

    reasons = OpenAIModelProfile(
        supports_thinking=True,
        thinking_enabled_by_default=True,
        openai_supports_reasoning=True,
        openai_supports_encrypted_reasoning_content=True,
    )
    known = provider.model_profile(endpoint.model) or {}
    is_newer = _LATER_GPT.match(endpoint.model) and not known.get("supports_thinking")
    # The log is the only history: nothing that the user browses is left with the provider to keep.
    unstored = OpenAIResponsesModelSettings(openai_store=False)
    return OpenAIResponsesModel(
        endpoint.model, provider=provider, settings=unstored, profile=reasons if is_newer else None
    )
