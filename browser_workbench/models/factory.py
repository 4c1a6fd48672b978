"""From a choice to a model. Imports take up to seconds, so they happen off the event loop."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from ..protocol.environment import Environment
from ..protocol.messages import ToolDefinition, UserMessage
from ..protocol.options import RunOptions
from ..util.errors import UsageError
from ..util.imports import import_in_thread
from .catalog import describe_server
from .keys import ProviderKey
from .model import MalformedCall, Model, ModelError, Request, Traits, ignore_delta
from .providers import split_choice, window_hint

_SDKS = {
    "anthropic": ("anthropic", "pydantic_ai.models.anthropic"),
    "gemini": ("google.genai", "pydantic_ai.models.google"),
}
_COMMON = ("genai_prices", "httpx", "pydantic_ai")
_OPENAI_SDK = ("openai", "pydantic_ai.models.openai")

LEAST_WINDOW = 8000
"""The tokens that the prompt, the tools and one short turn take, with room for the answer."""


@dataclass(frozen=True, slots=True)
class Trial:
    """What one request showed of a model that answered it."""

    window: int | None
    warning: str | None = None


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
    if provider.name == "ollama":
        from .ollama import OllamaModel

        ollama = OllamaModel(endpoint, options)
        await ollama.read_traits()
        return ollama
    from .pydantic_ai import PydanticAIModel

    server = await describe_server(endpoint) if provider.name == "compatible" else None
    return await asyncio.to_thread(PydanticAIModel, endpoint, options.reasoning_effort, server)


async def try_choice(options: RunOptions, environment: Environment) -> Trial:
    """One small request that offers a tool. Raises what a task would have run into."""
    tool = ToolDefinition(
        name="done", description="End the task.", parameters={"type": "object", "properties": {}}
    )
    model = await open_model(options, environment)
    window = window_of(model, options)
    try:
        if window and window < LEAST_WINDOW:
            raise ModelError(
                f"The context window of {model.name} is {window:,} tokens, and a task needs at least "
                f"{LEAST_WINDOW:,}. {window_hint(model.name)}"
            )
        request = Request("Answer in one word.", [UserMessage(text="Say ok.")], [tool])
        return Trial(window, (await model.respond(request, ignore_delta)).warning)
    except MalformedCall:  # it answered, and a task would ask it again
        return Trial(window)
    finally:
        await model.close()


def window_of(model: Model, options: RunOptions) -> int | None:
    """The user's word beats the server's, but Ollama's traits already hold as much of it as the model has."""
    told = getattr(model, "traits", Traits()).context_window
    return told if model.name.startswith("ollama:") else options.context_window or told


async def sign_in_to_chatgpt(
    show_url: Callable[[str], object], base_url: str | None, environment: Environment
) -> None:
    """Returns once the user has signed in at the address given to `show_url`."""
    await _import_library("chatgpt")
    from .chatgpt import sign_in

    await sign_in(show_url, base_url, environment)


async def _import_library(provider: str) -> None:
    """In steps, since a thread cannot be cancelled and a process that is told to stop waits for its threads."""
    library = (*_COMMON, *_SDKS.get(provider, _OPENAI_SDK), ".pydantic_ai")
    for module in (".ollama",) if provider == "ollama" else library:
        await import_in_thread(module, __package__)
