"""Providers' keys, each for one server. The caller's variable beats the keyring."""

import hashlib
import re
from pathlib import Path
from typing import Literal

from ..policy.credentials import Credentials, OtherEndpoint
from ..protocol.environment import Environment
from ..protocol.options import RunOptions
from ..util.errors import UsageError
from .providers import PROVIDERS, WITHOUT_A_KEY, Endpoint, Provider, key_hint, split_choice, url_of


class ProviderKey:
    """A caller's key for one provider. The methods may wait for the keyring, so call them off the event loop."""

    def __init__(self, provider: Provider, environment: Environment) -> None:
        self._provider, self._environment = provider, environment
        self._credentials, self._name = (
            Credentials(environment.state_folder, environment.variables),
            f"model:{provider.name}",
        )
        self._given = environment.get(provider.key_variable)

    @property
    def marker(self) -> Path:
        """An empty file that says a key was saved: asking a keyring is slow, and may prompt."""
        return self._environment.state_folder / "providers" / self._provider.name

    @property
    def source(self) -> Literal["environment", "saved"] | None:
        return "environment" if self._given else "saved" if self.marker.exists() else None

    def save(self, key: str, base_url: str | None = None) -> None:
        """Without an address, here or in the provider's variable, it is for the first server that it is used with."""
        if self._provider.key_variable is None:
            raise UsageError(f"{self._provider.label} takes a sign-in, not a key. {key_hint(self._provider)}")
        self.store(_cleaned(key, "That key"), base_url)

    def store(self, value: str, base_url: str | None = None, *, renewal: bool = False) -> None:
        """A key, or the tokens of a sign-in."""
        from ..store.store import make_private  # a key is checked before the store has loaded

        make_private(self._environment.state_folder)
        is_bound = base_url or self._environment.get(self._provider.url_variable)
        url = url_of(self._provider, base_url, self._environment) if is_bound else None
        self._credentials.set(self._name, value, endpoint=url, renewal=renewal)
        self.marker.parent.mkdir(exist_ok=True)
        self.marker.touch()

    def stored(self, url: str | None = None) -> str | None:
        if not self.marker.exists():
            return None
        variable = self._provider.key_variable
        return self._credentials.get(self._name, endpoint=url, saved=True, variable=variable)

    def forget(self) -> bool:
        """False if none was saved."""
        if not self.marker.exists():
            return False
        self._credentials.delete(self._name)
        self.marker.unlink(missing_ok=True)
        return True

    def endpoint(self, base_url: str | None, model: str = "") -> Endpoint:
        provider = self._provider
        url = url_of(provider, base_url, self._environment)
        try:
            key = _cleaned(self._given, str(provider.key_variable)) if self._given else self.stored(url)
        except OtherEndpoint as error:
            if provider.needs_key:
                raise UsageError(f"{error} {key_hint(provider, url)}") from None
            key = None  # this server may need none, and says so if it does
        if provider.needs_key and not key:
            raise _no_key(provider)
        return Endpoint(provider, url, key, self._environment, model)


def check_choice(options: RunOptions, environment: Environment) -> None:
    """Refuses a model that cannot work, without touching the library, the keyring or the network."""
    provider, _ = split_choice(options.model)
    url_of(provider, options.base_url, environment)
    if provider.needs_key and not ProviderKey(provider, environment).source:
        raise _no_key(provider)


def key_checks(environment: Environment) -> dict[str, str]:
    """By provider, 16 bits of a hash of each key in the environment: enough to notice another, not to find it."""
    keys = {name: environment.get(provider.key_variable) for name, provider in PROVIDERS.items()}
    return {
        name: hashlib.sha256(key.encode(errors="replace")).hexdigest()[:4]
        for name, key in keys.items()
        if key
    }


def _no_key(provider: Provider) -> UsageError:
    return UsageError(f"There is no key for {provider.name}. {key_hint(provider)} {WITHOUT_A_KEY}")


def _cleaned(key: str, what: str) -> str:
    """An HTTP client would quote a malformed key in its error."""
    key = key.lstrip("\ufeff").strip().strip("\"'")
    if not re.fullmatch(r"[!-~]{1,8000}", key):
        raise UsageError(f"{what} is empty, or holds spaces or characters that no key has. Copy it again.")
    return key
