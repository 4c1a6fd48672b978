"""From a choice to a model. Imports take up to seconds, so they happen off the event loop."""

import asyncio
import gc
import importlib
import threading
from collections.abc import Callable
from contextlib import suppress

from ..protocol.messages import ToolDefinition, UserMessage
from ..protocol.options import RunOptions
from ..util.errors import UsageError
from .catalog import traits_of_server
from .keys import endpoint_of, key_source
from .model import Model, Request, ignore_delta
from .providers import Endpoint, split_choice

_LIBRARY_MODULES = {
    "openai": "pydantic_ai.models.openai",
    "chatgpt": "pydantic_ai.models.openai",
    "anthropic": "pydantic_ai.models.anthropic",
    "openrouter": "pydantic_ai.models.openrouter",
    "gemini": "pydantic_ai.models.google",
}
_importing = threading.Lock()


async def preload(choice: str | None) -> None:
    """Import what this model will need, so that its first task starts at once."""
    with suppress(UsageError):
        await asyncio.to_thread(_import_for, split_choice(choice)[0].name)


async def check_saved_key(options: RunOptions) -> None:
    """Refuses a saved key that the keyring withholds, or that is for another server."""
    provider, _ = split_choice(options.model)
    if key_source(provider.name) == "saved":
        await asyncio.to_thread(endpoint_of, provider, options.base_url)


async def open_model(options: RunOptions) -> Model:
    provider, name = split_choice(options.model)
    endpoint = await asyncio.to_thread(endpoint_of, provider, options.base_url, name)
    await preload(options.model)
    if provider.name in _LIBRARY_MODULES:
        from .pydantic_ai import LibraryModel

        return await asyncio.to_thread(LibraryModel, endpoint)
    return await _open_chat(endpoint)


async def try_choice(options: RunOptions) -> None:
    """One small request that offers a tool. Raises what a task would have run into."""
    tool = ToolDefinition(
        name="done", description="End the task.", parameters={"type": "object", "properties": {}}
    )
    model = await open_model(options)
    try:
        await model.respond(
            Request("Answer in one word.", [UserMessage(text="Say ok.")], [tool]), ignore_delta
        )
    finally:
        await model.close()


async def sign_in_to_chatgpt(show_url: Callable[[str], object], base_url: str | None = None) -> None:
    """Returns once the user has signed in at the address given to `show_url`."""
    await asyncio.to_thread(_import_for, "chatgpt")
    from .chatgpt import sign_in

    await sign_in(show_url, base_url)


async def _open_chat(endpoint: Endpoint) -> Model:
    from .chat import ChatModel
    from .http import client_for

    client = client_for(endpoint)
    try:
        return ChatModel(endpoint, client, await traits_of_server(client, endpoint))
    except BaseException:
        await client.aclose()
        raise


def _import_for(provider: str) -> None:
    library = _LIBRARY_MODULES.get(provider)
    with _importing:
        # The collector would walk the growing heap again and again, for a third of the import's time.
        collecting = gc.isenabled()
        gc.disable()
        try:
            for module in (".http", library, ".pydantic_ai") if library else (".chat", "httpcore"):
                importlib.import_module(module, __package__)
        finally:
            if collecting:
                gc.enable()
