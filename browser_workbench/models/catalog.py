"""What a provider offers, asked over plain HTTP."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..protocol.environment import Environment
from ..util.imports import import_in_thread
from .errors import MISSHAPEN
from .keys import ProviderKey
from .model import ModelError, Traits
from .providers import Endpoint, provider_named

if TYPE_CHECKING:
    from .http import ProviderClient

_NOT_FOR_CHAT = re.compile(
    r"embed|tts|whisper|dall-e|image|audio|realtime|moderation|transcribe|search|sora|davinci|babbage|-instruct$"
)
_WORKHORSE = re.compile(r"(^|anthropic/)claude-sonnet[\d.-]*$|^gpt-[\d.]+(-sol)?$|^gemini-[\d.]+-flash$")


@dataclass(frozen=True, slots=True)
class Listed:
    name: str
    tools: bool | None = None
    """Whether it can call tools, where the provider says."""
    context_window: int | None = None


@dataclass(frozen=True, slots=True)
class Server:
    traits: Traits
    is_llama_cpp: bool = False


async def list_models(provider: str, base_url: str | None, environment: Environment) -> list[Listed]:
    """The likeliest choice comes first."""
    from .http import ProviderClient

    endpoint = await asyncio.to_thread(ProviderKey(provider_named(provider), environment).endpoint, base_url)
    try:
        if provider == "chatgpt":
            await import_in_thread(".chatgpt", __package__)
            from .chatgpt import plan_models

            return [Listed(each["slug"], True, _window(each)) for each in await plan_models(endpoint)]
        async with ProviderClient(endpoint) as client:
            return sorted(await _listing(client, endpoint), key=_promise, reverse=True)
    except MISSHAPEN:
        raise ModelError(f"{endpoint.url} gave no list of models. Check the base URL.") from None


def preselect(listed: list[Listed]) -> str | None:
    return next((model.name for model in listed if model.tools is not False), None)


async def running_ollama(environment: Environment) -> list[Listed] | None:
    """Its models, or None if it does not answer."""
    with suppress(ModelError, TimeoutError):
        return await asyncio.wait_for(list_models("ollama", None, environment), 5)
    return None


async def describe_server(endpoint: Endpoint) -> Server:
    """What a compatible server says of itself and its model. Many say nothing, which is no fault."""
    from .http import ProviderClient

    with suppress(ModelError, *MISSHAPEN):
        async with ProviderClient(endpoint) as client:
            entries = (await client.fetch(f"{endpoint.url}/models", seconds=3))["data"]
            if not entries or entries[0].get("owned_by") != "llamacpp":
                windows = (_window(entry) for entry in entries if entry["id"] == endpoint.model)
                return Server(Traits(next(windows, None)))
            served = await client.fetch(f"{endpoint.url.removesuffix('/v1')}/props", seconds=3)
            vision = served.get("modalities", {}).get("vision", True)
            window = int(served["default_generation_settings"]["n_ctx"]) or None
            return Server(Traits(window, vision), is_llama_cpp=True)
    return Server(Traits())


async def _listing(client: "ProviderClient", endpoint: Endpoint) -> list[Listed]:
    async def get(path: str, posted: object = None) -> dict[str, Any]:
        return await client.fetch(endpoint.url + path, posted)

    match endpoint.provider.name:
        case "ollama":
            names = [each["name"] for each in (await get("/api/tags"))["models"]]
            shown = await asyncio.gather(*(get("/api/show", {"model": name}) for name in names))
            return [Listed(n, _has_tools(s.get("capabilities"))) for n, s in zip(names, shown, strict=True)]
        case "anthropic":
            return [
                Listed(each["id"], True, _window(each))
                for each in (await get("/v1/models?limit=1000"))["data"]
            ]
        case "gemini":
            return [
                Listed(each["name"].removeprefix("models/"), None, _window(each))
                for each in (await get("/v1beta/models?pageSize=1000"))["models"]
                if "generateContent" in each.get("supportedGenerationMethods", ())
                and not _NOT_FOR_CHAT.search(each["name"])
            ]
    return [
        Listed(each["id"], _has_tools(each.get("supported_parameters")), _window(each))
        for each in (await get("/models"))["data"]
        if endpoint.provider.name != "openai" or not _NOT_FOR_CHAT.search(each["id"])
    ]


def _has_tools(abilities: list[str] | None) -> bool | None:
    return None if abilities is None else "tools" in abilities


def _window(entry: dict[str, Any]) -> int | None:
    names = ("context_length", "context_window", "max_model_len", "max_input_tokens", "inputTokenLimit")
    return next((int(entry[name]) for name in names if entry.get(name)), None)


def _promise(model: Listed) -> tuple[bool, bool, list[int]]:
    """A provider's newest mid-priced model first; the rest stay in the provider's order."""
    workhorse = bool(_WORKHORSE.search(model.name))
    version = [int(number) for number in re.findall(r"\b\d{1,2}\b", model.name)] if workhorse else []
    return model.tools is not False, workhorse, version
