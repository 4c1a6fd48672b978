"""From `provider:name` to a model."""

import asyncio
import os
from typing import TYPE_CHECKING

from ..protocol.errors import UsageError
from ..protocol.options import RunOptions
from .model import Model

if TYPE_CHECKING:
    from pydantic_ai.models import Model as LibraryModel

_KEY_VARIABLES = {
    "openai": "OPENAI_API_KEY",
    "anthropic": "ANTHROPIC_API_KEY",
    "compatible": "BROWSER_WORKBENCH_API_KEY",
}


def check_choice(options: RunOptions) -> None:
    """Refuses a model that cannot work, without loading the library."""
    if not options.model:
        raise UsageError("No model is set up. Pass --model provider:name, or set BROWSER_WORKBENCH_MODEL.")
    provider, _, name = options.model.partition(":")
    if provider not in _KEY_VARIABLES or not name:
        raise UsageError(
            f"{options.model!r} is not provider:name. The providers are {', '.join(_KEY_VARIABLES)}."
        )
    if provider == "compatible" and not options.base_url:
        raise UsageError("A compatible model needs its server: set BROWSER_WORKBENCH_BASE_URL.")
    if provider != "compatible" and not os.environ.get(_KEY_VARIABLES[provider]):
        raise UsageError(f"There is no key for {provider}. Set {_KEY_VARIABLES[provider]}.")


async def open_model(options: RunOptions) -> Model:
    """Importing the library takes seconds, so it happens off the event loop."""
    check_choice(options)
    return await asyncio.to_thread(_open, options.model or "", options.base_url)


def _open(choice: str, base_url: str | None) -> Model:
    from .library import StreamingModel

    provider, _, name = choice.partition(":")
    return StreamingModel(
        choice, _library_model(provider, name, base_url, os.environ.get(_KEY_VARIABLES[provider]))
    )


def _library_model(provider: str, name: str, base_url: str | None, key: str | None) -> "LibraryModel":
    if provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(name, provider=AnthropicProvider(api_key=key, base_url=base_url))

    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    server = OpenAIProvider(base_url=base_url, api_key=key or "none")
    if provider == "openai":
        return OpenAIResponsesModel(name, provider=server)
    return OpenAIChatModel(
        name, provider=server, profile=OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
    )
