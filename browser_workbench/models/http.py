"""HTTP to a provider, for our own look-ups and for the providers' SDKs."""

import json
from collections.abc import Callable
from typing import Any

import httpx2

from ..util.urls import scheme_of
from .dialect import Body, Dialect
from .errors import fault, retry_after, unreachable
from .model import ModelError
from .providers import Endpoint

SILENCE_S = 600.0
"""How long a model may say nothing. A local one can take minutes to read a long prompt."""

_PROTOCOL_HEADERS = (
    *("host", "accept", "connection", "content-", "user-agent"),
    *("anthropic-version", "anthropic-beta", "x-stainless-", "x-title"),
)
"""How the names of the headers that an SDK may set begin."""


class ProviderClient(httpx2.AsyncClient):
    """Sends the endpoint's key and no other. The SDKs would add keys and headers from this process's environment."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint, self.dialect = endpoint, Dialect()
        # No proxy stands before this machine, and loading certificates that are never used takes 40 ms.
        plain_and_local = endpoint.is_local and scheme_of(endpoint.url) == "http"
        super().__init__(
            timeout=httpx2.Timeout(SILENCE_S, connect=10),
            trust_env=False,
            proxy=None if plain_and_local else endpoint.environment.proxy_for(endpoint.url),
            verify=False if plain_and_local else endpoint.environment.certificates(),
            limits=httpx2.Limits(keepalive_expiry=3),
        )

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        for name in [name for name in request.headers if not name.startswith(_PROTOCOL_HEADERS)]:
            del request.headers[name]
        request.headers.update(_key_headers(self.endpoint))
        if self.dialect.rules:
            request = rewritten(request, self.dialect.apply)
        return await super().send(request, **options)

    async def fetch(self, url: str, posted: object = None, *, seconds: float | None = 15) -> dict[str, Any]:
        """A JSON object. With None for `seconds`, it waits as long as for a model's answer."""
        try:
            response = await self.request(
                "POST" if posted else "GET", url, json=posted, timeout=seconds or self.timeout
            )
        except httpx2.HTTPError as error:
            raise unreachable(self.endpoint, error) from error
        await self.check(response)
        try:
            return dict(response.json())
        except (ValueError, TypeError):
            raise ModelError(f"{url} did not answer as a model server does. Check the base URL.") from None

    async def check(self, response: httpx2.Response) -> None:
        if not response.is_success:
            text = (await response.aread()).decode(errors="replace")
            try:
                body = json.loads(text)
            except ValueError:
                body = text
            wait_s = retry_after(response.headers.get("retry-after"))
            raise fault(self.endpoint, response.status_code, body, wait_s)


def rewritten(request: httpx2.Request, change: Callable[[Body], None]) -> httpx2.Request:
    """The same request, with a change to its JSON that the SDK has no way to make."""
    change(body := json.loads(request.content))
    headers = {name: value for name, value in request.headers.items() if name != "content-length"}
    return httpx2.Request(
        request.method, request.url, headers=headers, json=body, extensions=request.extensions
    )


def _key_headers(endpoint: Endpoint) -> dict[str, str]:
    if not endpoint.key or not endpoint.provider.key_variable:  # a sign-in brings its own token
        return {}
    if endpoint.provider.name == "gemini":
        return {"x-goog-api-key": endpoint.key}
    version = {"anthropic-version": "2023-06-01"} if endpoint.provider.name == "anthropic" else {}
    return {"Authorization": f"Bearer {endpoint.key}", **version}
