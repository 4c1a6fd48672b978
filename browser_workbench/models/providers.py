"""The providers, their addresses, and what a choice of `provider:name` means."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..protocol.environment import Environment
from ..util.errors import UsageError
from ..util.text import one_line
from ..util.urls import host_of, is_loopback


@dataclass(frozen=True, slots=True)
class Provider:
    name: str
    label: str
    base_url: str | None
    key_variable: str | None
    needs_key: bool = True
    """For `chatgpt`, a sign-in stands in for the key."""
    key_page: str | None = None
    url_variable: str | None = None
    """The provider's own variable for its base URL."""


PROVIDERS = {
    provider.name: provider
    for provider in (
        Provider(
            "openai",
            "OpenAI",
            "https://api.openai.com/v1",
            "OPENAI_API_KEY",
            key_page="https://platform.openai.com/api-keys",
            url_variable="OPENAI_BASE_URL",
        ),
        Provider(
            "anthropic",
            "Anthropic",
            "https://api.anthropic.com",
            "ANTHROPIC_API_KEY",
            key_page="https://console.anthropic.com/settings/keys",
            url_variable="ANTHROPIC_BASE_URL",
        ),
        Provider(
            "openrouter",
            "OpenRouter",
            "https://openrouter.ai/api/v1",
            "OPENROUTER_API_KEY",
            key_page="https://openrouter.ai/keys",
        ),
        Provider(
            "gemini",
            "Gemini",
            "https://generativelanguage.googleapis.com",
            "GEMINI_API_KEY",
            key_page="https://aistudio.google.com/apikey",
        ),
        Provider("chatgpt", "ChatGPT", "https://api.openai.com/v1", None),
        Provider(
            "ollama",
            "Ollama",
            "http://127.0.0.1:11434",
            "OLLAMA_API_KEY",
            needs_key=False,
            url_variable="OLLAMA_HOST",
        ),
        Provider("compatible", "Compatible server", None, "BROWSER_WORKBENCH_API_KEY", needs_key=False),
    )
}


@dataclass(frozen=True, slots=True)
class Endpoint:
    """Where requests go, and as whom."""

    provider: Provider
    url: str
    key: str | None = field(repr=False)
    environment: Environment = field(repr=False)
    """The caller's, for its proxy, certificates and saved tokens."""
    model: str = ""

    @property
    def choice(self) -> str:
        return f"{self.provider.name}:{self.model}"

    @property
    def is_local(self) -> bool:
        return is_loopback(host_of(self.url))


def with_choice(options: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """Merges two sets of options. A base URL stays behind if `over` chooses another provider than its own."""
    providers = {str(each["model"]).partition(":")[0] for each in (options, over) if each.get("model")}
    return {**{k: v for k, v in options.items() if k != "base_url" or len(providers) < 2}, **over}


def provider_named(name: str) -> Provider:
    if name not in PROVIDERS:
        raise UsageError(f"There is no provider {one_line(name, 40)!r}. Use one of: {', '.join(PROVIDERS)}.")
    return PROVIDERS[name]


WITHOUT_A_KEY = "With no key, `browser routine record NAME URL` learns a task by watching you do it."


def split_choice(choice: str | None) -> tuple[Provider, str]:
    if not choice:
        raise UsageError(
            "No model is set up. Run `browser` to choose one, or pass --model provider:name, "
            f"or set BROWSER_WORKBENCH_MODEL. {WITHOUT_A_KEY}"
        )
    provider, _, name = (part.strip() for part in choice.partition(":"))
    if provider not in PROVIDERS or not name:
        raise UsageError(
            f"{one_line(choice)!r} is not provider:name. The providers are {', '.join(PROVIDERS)}."
        )
    return PROVIDERS[provider], name


def url_of(provider: Provider, base_url: str | None, environment: Environment) -> str:
    url = base_url or environment.get(provider.url_variable) or provider.base_url
    if not url:
        raise UsageError(
            "A compatible model needs its server: pass --base-url, or set BROWSER_WORKBENCH_BASE_URL."
        )
    if provider.name == "ollama" and "://" not in url:  # OLLAMA_HOST is often a bare host
        url = f"http://{url}" if ":" in url else f"http://{url}:11434"
    # These clients add the version themselves.
    version = {"ollama": "/v1", "anthropic": "/v1", "gemini": "/v1beta"}.get(provider.name, "")
    return url.rstrip("/").removesuffix(version)


def key_hint(provider: Provider, url: str | None = None) -> str:
    flag = f" --base-url {url}" if url and url != provider.base_url else ""
    instead = f", or set {provider.key_variable}" if provider.key_variable else ""
    return f"Run `browser auth login {provider.name}{flag}`{instead}."


def window_hint(choice: str) -> str:
    """How to get a larger context window. Only Ollama's is ours to set."""
    if choice.startswith("ollama:"):
        return "Raise --context-window or, if this is all that the model has, choose another --model."
    return "Give the server a larger window, correct --context-window, or choose another --model."
