"""The user's accounts with model providers: their keys, their models, and trying one out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from ..models import catalog, factory
from ..models.keys import ProviderKey
from ..models.providers import PROVIDERS, Provider, provider_named, split_choice, url_of
from ..protocol.environment import Environment
from ..protocol.options import RunOptions
from ..util.urls import host_of


@dataclass(frozen=True, slots=True)
class Account:
    """One provider, as a caller has set it up. A `server` is a base URL other than the provider's own."""

    provider: Provider
    environment: Environment = field(compare=False, repr=False)

    @property
    def _key(self) -> ProviderKey:
        return ProviderKey(self.provider, self.environment)

    @property
    def key_source(self) -> Literal["environment", "saved"] | None:
        return self._key.source

    def save_key(self, key: str, server: str | None) -> None:
        """It may wait for the keyring, as `forget_key` may."""
        self._key.save(key, server)

    def forget_key(self) -> bool:
        """False if none was saved."""
        return self._key.forget()

    async def sign_in(self, show_url: Callable[[str], object], server: str | None) -> None:
        """For the provider that takes no key."""
        await factory.sign_in_to_chatgpt(show_url, server, self.environment)

    def host(self, server: str | None) -> str:
        """Where page content would go."""
        return host_of(url_of(self.provider, server, self.environment))

    async def models(self, server: str | None) -> tuple[list[catalog.Listed], str | None]:
        """Those that it lists, and the likeliest choice."""
        listed = await catalog.list_models(self.provider.name, server, self.environment)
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
        listed = await catalog.running_ollama(self._environment)
        return None if listed is None else len(listed)

    async def try_model(self, options: RunOptions) -> None:
        """Sends it one small request."""
        await factory.try_choice(options, self._environment)
