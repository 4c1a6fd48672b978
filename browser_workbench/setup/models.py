"""The user's accounts with model providers: their keys, their models, and trying one out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

from ..models import catalog, factory, keys
from ..models.providers import PROVIDERS, Provider, provider_named, split_choice, url_of
from ..protocol.environment import Environment
from ..protocol.options import RunOptions


@dataclass(frozen=True, slots=True)
class Account:
    """One provider, as a caller has set it up. A `server` is a base URL other than the provider's own."""

    provider: Provider
    environment: Environment = field(compare=False, repr=False)

    @property
    def key_source(self) -> Literal["environment", "saved"] | None:
        return keys.key_source(self.provider.name)

    def save_key(self, key: str, server: str | None) -> None:
        """It may wait for the keyring, as `forget_key` may."""
        keys.save_key(self.provider.name, key, server)

    def forget_key(self) -> bool:
        """False if none was saved."""
        return keys.forget_key(self.provider.name)

    async def sign_in(self, show_url: Callable[[str], object], server: str | None) -> None:
        """For the provider that takes no key."""
        await factory.sign_in_to_chatgpt(show_url, server)

    def host(self, server: str | None) -> str | None:
        """Where page content would go."""
        return urlsplit(url_of(self.provider, server)).hostname

    async def models(self, server: str | None) -> tuple[list[catalog.Listed], str | None]:
        """Those that it lists, and the likeliest choice."""
        listed = await catalog.list_models(self.provider.name, server)
        return listed, catalog.preselect(listed)


class Accounts:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment

    def all(self) -> list[Account]:
        return [Account(provider, self._environment) for provider in PROVIDERS.values()]

    def named(self, name: str) -> Account:
        return Account(provider_named(name), self._environment)

    def of_model(self, choice: str | None) -> tuple[Account, str]:
        """Splits `provider:name`."""
        provider, name = split_choice(choice)
        return Account(provider, self._environment), name

    async def count_ollama_models(self) -> int | None:
        """None if no Ollama is running."""
        listed = await catalog.running_ollama()
        return None if listed is None else len(listed)

    async def try_model(self, options: RunOptions) -> None:
        """Sends it one small request."""
        await factory.try_choice(options)

    async def preload(self, choice: str | None) -> None:
        """Imports its provider's library, so that the first task need not."""
        await factory.preload(choice)
