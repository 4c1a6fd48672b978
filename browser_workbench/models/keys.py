"""Providers' keys, each for one server. The environment beats the keyring."""

import hashlib
import re
from pathlib import Path
from typing import Literal

from ..policy.credentials import Credentials, OtherEndpoint
from ..store.folder import default_state_folder, make_private
from ..util.errors import UsageError
from .providers import PROVIDERS, Endpoint, Provider, key_hint, provider_named, url_of, variable


def key_source(name: str) -> Literal["environment", "saved"] | None:
    if _from_environment(provider_named(name)):
        return "environment"
    return "saved" if marker(name).exists() else None


def marker(name: str) -> Path:
    """An empty file that says a key was saved: asking a keyring is slow, and may prompt."""
    return default_state_folder() / "providers" / name


def save_key(name: str, key: str, base_url: str | None = None) -> None:
    """Without an address, here or in the provider's variable, it is for the first server that it is used with."""
    provider = provider_named(name)
    if provider.key_variable is None:
        raise UsageError(f"{provider.label} takes a sign-in, not a key. {key_hint(provider)}")
    save_credential(name, _cleaned(key, "That key"), base_url)


def save_credential(name: str, value: str, base_url: str | None = None, *, renewal: bool = False) -> None:
    make_private(default_state_folder())
    provider = provider_named(name)
    url = url_of(provider, base_url) if base_url or variable(provider.url_variable) else None
    Credentials(default_state_folder()).set(f"model:{name}", value, endpoint=url, renewal=renewal)
    marker(name).parent.mkdir(exist_ok=True)
    marker(name).touch()


def saved_credential(name: str, url: str | None = None) -> str | None:
    if not marker(name).exists():
        return None
    credentials, instead = Credentials(default_state_folder()), provider_named(name).key_variable
    return credentials.get(f"model:{name}", endpoint=url, saved=True, variable=instead)


def forget_key(name: str) -> bool:
    """False if none was saved."""
    if not marker(provider_named(name).name).exists():
        return False
    Credentials(default_state_folder()).delete(f"model:{name}")
    marker(name).unlink(missing_ok=True)
    return True


def endpoint_of(provider: Provider, base_url: str | None, model: str = "") -> Endpoint:
    """May ask the keyring, so call it off the event loop."""
    url, given = url_of(provider, base_url), _from_environment(provider)
    try:
        key = _cleaned(given, str(provider.key_variable)) if given else saved_credential(provider.name, url)
    except OtherEndpoint as error:
        if provider.needs_key:
            raise UsageError(f"{error} {key_hint(provider, url)}") from None
        key = None  # this server may need none, and says so if it does
    if provider.needs_key and not key:
        raise UsageError(f"There is no key for {provider.name}. {key_hint(provider)}")
    return Endpoint(provider, url, key, model)


def key_checks() -> dict[str, str]:
    """By provider, 16 bits of a hash of each key in the environment: enough to notice another, not to find it."""
    keys = {name: _from_environment(provider) for name, provider in PROVIDERS.items()}
    return {
        name: hashlib.sha256(key.encode(errors="replace")).hexdigest()[:4]
        for name, key in keys.items()
        if key
    }


def _from_environment(provider: Provider) -> str:
    return variable(provider.key_variable)


def _cleaned(key: str, what: str) -> str:
    """An HTTP client would quote a malformed key in its error."""
    key = key.lstrip("\ufeff").strip().strip("\"'")
    if not re.fullmatch(r"[!-~]{1,8000}", key):
        raise UsageError(f"{what} is empty, or holds spaces or characters that no key has. Copy it again.")
    return key
