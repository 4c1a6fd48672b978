"""From a choice to a model. Imports take up to seconds, so they happen off the event loop."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from ..protocol.environment import Environment
from ..protocol.messages import ToolDefinition, UserMessage
from ..protocol.options import RunOptions
from ..util.errors import UsageError
from ..util.imports import import_in_thread
from .catalog import traits_of_server
from .keys import ProviderKey
from .model import Model, Request, ignore_delta
from .providers import split_choice

_SDKS = {
    "anthropic": ("anthropic", "pydantic_ai.models.anthropic"),
    "gemini": ("google.genai", "pydantic_ai.models.google"),
}
_COMMON = ("genai_prices", "httpx", "pydantic_ai")
_OPENAI_SDK = ("openai", "pydantic_ai.models.openai")


async def preload(choice: str | None) -> None:
    """Import what this model will need, so that its first task starts at once."""
    with suppress(UsageError):
        await _import_library(split_choice(choice)[0].name)


async def preload_common() -> None:
    """The part that every provider needs."""
    for module in _COMMON:
        await import_in_thread(module)


async def check_saved_key(options: RunOptions, environment: Environment) -> None:
    """Refuses a saved key that the keyring withholds, or that is for another server."""
    key = ProviderKey(split_choice(options.model)[0], environment)
    if key.source == "saved":
        await asyncio.to_thread(key.endpoint, options.base_url)


async def open_model(options: RunOptions, environment: Environment) -> Model:
    provider, name = split_choice(options.model)
    endpoint = await asyncio.to_thread(ProviderKey(provider, environment).endpoint, options.base_url, name)
    await _import_library(provider.name)
    from .pydantic_ai import PydanticAIModel

    traits = await traits_of_server(endpoint) if provider.is_compatible else None
    return await asyncio.to_thread(PydanticAIModel, endpoint, traits)


async def try_choice(options: RunOptions, environment: Environment) -> None:
    """One small request that offers a tool. Raises what a task would have run into."""
    tool = ToolDefinition(
        name="done", description="End the task.", parameters={"type": "object", "properties": {}}
    )
    model = await open_model(options, environment)
    try:
        await model.respond(
            Request("Answer in one word.", [UserMessage(text="Say ok.")], [tool]), ignore_delta
        )
    finally:
        await model.close()


async def sign_in_to_chatgpt(
    show_url: Callable[[str], object], base_url: str | None, environment: Environment
) -> None:
    """Returns once the user has signed in at the address given to `show_url`."""
    await _import_library("chatgpt")
    from .chatgpt import sign_in

    await sign_in(show_url, base_url, environment)


async def _import_library(provider: str) -> None:
    """In steps, since a thread cannot be cancelled and a process that is told to stop waits for its threads."""
    for module in (*_COMMON, *_SDKS.get(provider, _OPENAI_SDK), ".pydantic_ai"):
        await import_in_thread(module, __package__)
