"""Which search API a caller uses, and its key. The caller's variables beat what is saved."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from ...policy.credentials import Credentials, OtherEndpoint
from ...protocol.environment import Environment
from ...util.errors import UsageError
from ...util.files import write_atomically
from ...util.redaction import conceal
from ...util.text import one_line
from ...util.urls import full_url, host_and_port, host_of, is_loopback, is_web, scheme_of

VARIABLE = "BROWSER_WORKBENCH_SEARCH"


@dataclass(frozen=True, slots=True)
class Provider:
    name: str
    label: str
    path: str
    url_variable: str
    url: str = ""
    key_variable: str = ""
    key_page: str = ""


PROVIDERS = {
    each.name: each
    for each in (
        Provider(
            "brave",
            "Brave",
            "/res/v1/web/search",
            "BRAVE_BASE_URL",
            "https://api.search.brave.com",
            "BRAVE_API_KEY",
            "api-dashboard.search.brave.com",
        ),
        Provider(
            "tavily",
            "Tavily",
            "/search",
            "TAVILY_BASE_URL",
            "https://api.tavily.com",
            "TAVILY_API_KEY",
            "app.tavily.com",
        ),
        Provider("searxng", "SearXNG", "/search", "SEARXNG_URL"),
    )
}


@dataclass(frozen=True, slots=True)
class Choice:
    provider: Provider
    url: str

    @property
    def endpoint(self) -> str:
        return self.url + self.provider.path

    @property
    def host(self) -> str:
        return host_of(self.url)

    def key(self, environment: Environment) -> str:
        """Empty if it needs none. It may wait for the keyring, so call it off the event loop."""
        provider, credentials = self.provider, _credentials(environment)
        if not provider.key_variable:
            return ""
        if given := environment.get(provider.key_variable):
            return checked_key(given)
        hint = f"Run `browser search set {provider.name}`, or set {provider.key_variable}."
        if not credentials.has(name := _credential(provider)):
            raise UsageError(f"There is no key for {provider.label}. {hint}")
        try:
            return credentials.get(name, endpoint=self.url, saved=True, variable=provider.key_variable) or ""
        except OtherEndpoint as error:
            raise UsageError(f"{error} {hint}") from None


def provider_named(written: str) -> Provider:
    if provider := PROVIDERS.get(written.strip().lower()):
        return provider
    raise UsageError(f"There is no such search API. Choose from {', '.join(PROVIDERS)}.")


def chosen(environment: Environment) -> Choice | None:
    """Opens no keyring. A key that merely stands in the variables chooses nothing."""
    named = environment.get(VARIABLE).lower()
    if named == "off":
        return None
    if named and named not in PROVIDERS:
        raise UsageError(f"{VARIABLE} names no search API. Set it to {', '.join(PROVIDERS)} or off.")
    saved_name, saved_url = _saved(environment)
    if not (provider := PROVIDERS.get(named or saved_name)):
        return None
    return choice_of(
        provider, environment.get(provider.url_variable) or saved_url * (provider.name == saved_name)
    )


def choice_of(provider: Provider, written: str) -> Choice:
    """`written` may be the address of a page of results, as it is copied from a browser."""
    if not (text := written.strip().strip("\"'<>") or provider.url):
        raise UsageError(
            f"{provider.label} needs its address. Run `browser search set {provider.name} --url "
            f"http://localhost:8888`, or set {provider.url_variable}."
        )
    url = full_url(text)
    if not (is_web(url) and all(host_and_port(url))) or re.search(r"\s", url):
        raise UsageError(f"{provider.label}'s address is not valid. Write one such as http://localhost:8888.")
    parts = urlsplit(url)
    if "@" in parts.netloc:
        raise UsageError(f"{provider.label}'s address is shown and logged, so it may hold no password.")
    if provider.key_variable and scheme_of(url) != "https" and not is_loopback(host_of(url)):
        raise UsageError(f"The key for {provider.label} is sent only over HTTPS. Give an https:// address.")
    path = parts.path.rstrip("/").removesuffix(provider.path)
    return Choice(provider, f"{parts.scheme}://{parts.netloc}{path}")


def checked_key(written: str) -> str:
    """An HTTP client would quote a malformed key in its error."""
    key = written.removeprefix("\ufeff").strip().strip("\"'")
    if not re.fullmatch(r"[!-~]{8,1000}", key):
        raise UsageError("That search key is too short, or holds characters that no key has. Copy it again.")
    conceal(key)
    return key


def save(choice: Choice, key: str, environment: Environment) -> None:
    """The key is bound to this server. An empty one leaves the saved one as it is."""
    from ...store.store import make_private

    make_private(environment.state_folder)
    if key:
        _credentials(environment).set(_credential(choice.provider), key, endpoint=choice.url)
    write_atomically(_file(environment), json.dumps({"provider": choice.provider.name, "url": choice.url}))


def forget(environment: Environment) -> None:
    credentials = _credentials(environment)
    for name in filter(credentials.has, map(_credential, PROVIDERS.values())):
        credentials.delete(name)
    _file(environment).unlink(missing_ok=True)


def _saved(environment: Environment) -> tuple[str, str]:
    try:
        saved = json.loads(_file(environment).read_bytes())
        return PROVIDERS[saved["provider"]].name, str(saved["url"])
    except FileNotFoundError:
        return "", ""
    except (OSError, ValueError, KeyError, TypeError):
        raise UsageError(
            f"Cannot read {one_line(str(_file(environment)), 500)}. Run `browser search set` again."
        ) from None


def _file(environment: Environment) -> Path:
    return environment.state_folder / "search.json"


def _credentials(environment: Environment) -> Credentials:
    return Credentials(environment.state_folder, environment.variables)


def _credential(provider: Provider) -> str:
    return f"search:{provider.name}"
