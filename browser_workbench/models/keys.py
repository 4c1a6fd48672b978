"""Providers' keys. The environment beats the keyring."""

import os
import re
from pathlib import Path
from typing import Literal

from ..policy.credentials import Credentials
from ..protocol.errors import UsageError
from ..store.folder import default_state_folder, make_private
from .providers import Endpoint, Provider, key_cure, provider_named, url_of


def key_source(name: str) -> Literal["environment", "saved"] | None:
    if _from_environment(provider_named(name)):
        return "environment"
    return "saved" if marker(name).exists() else None


def marker(name: str) -> Path:
    """An empty file that says a key was saved: asking a keyring is slow, and may prompt."""
    return default_state_folder() / "providers" / name


def save_key(name: str, key: str) -> None:
    provider = provider_named(name)
    if provider.key_variable is None:
        raise UsageError(f"{provider.label} takes a sign-in, not a key. {key_cure(provider)}")
    save_credential(name, _cleaned(key, "That key"))


def save_credential(name: str, value: str) -> None:
    make_private(default_state_folder())
    Credentials(default_state_folder()).set(f"model:{name}", value)
    marker(name).parent.mkdir(exist_ok=True)
    marker(name).touch()


def saved_credential(name: str) -> str | None:
    return Credentials(default_state_folder()).get(f"model:{name}") if marker(name).exists() else None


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
    key = _cleaned(given, str(provider.key_variable)) if given else saved_credential(provider.name)
    if provider.needs_key and not key:
        raise UsageError(f"There is no key for {provider.name}. {key_cure(provider)}")
    return Endpoint(provider, url, key, model)


def _from_environment(provider: Provider) -> str:
    return os.environ.get(provider.key_variable or "", "").strip()


def _cleaned(key: str, what: str) -> str:
    """An HTTP client would quote a malformed key in its error."""
    key = key.lstrip("\ufeff").strip().strip("\"'")
    if not re.fullmatch(r"[!-~]{1,8000}", key):
        raise UsageError(f"{what} is empty, or holds spaces or characters that no key has. Copy it again.")
    return key
