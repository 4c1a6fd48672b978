"""Plain HTTP to a provider."""

import json
import sys
from typing import Any

# httpx imports its own command line, and with it rich and pygments, unless that import fails.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]

import httpx  # noqa: E402

from .errors import fault, retry_after, unreachable  # noqa: E402
from .model import ModelError  # noqa: E402
from .providers import Endpoint  # noqa: E402

__all__ = ["SILENCE_S", "check", "client_for", "fetch", "httpx"]

SILENCE_S = 600.0
"""How long a model may say nothing. A local one can take minutes to read a long prompt."""


def client_for(endpoint: Endpoint) -> httpx.AsyncClient:
    key = endpoint.key or ""
    headers = {
        "anthropic": {"Authorization": f"Bearer {key}", "anthropic-version": "2023-06-01"},
        "gemini": {"x-goog-api-key": key},
    }.get(endpoint.provider.name, {"Authorization": f"Bearer {key}"} if key else {})
    plain_and_local = endpoint.is_local and endpoint.url.startswith("http:")
    return httpx.AsyncClient(
        headers=headers,
        timeout=httpx.Timeout(SILENCE_S, connect=10),
        # No proxy stands before this machine, and loading certificates that are never used takes 40 ms.
        trust_env=not plain_and_local,
        verify=not plain_and_local,
        limits=httpx.Limits(keepalive_expiry=3),
    )


async def check(endpoint: Endpoint, response: httpx.Response) -> None:
    if not response.is_success:
        text = (await response.aread()).decode(errors="replace")
        try:
            body = json.loads(text)
        except ValueError:
            body = text
        raise fault(endpoint, response.status_code, body, retry_after(response.headers.get("retry-after")))


async def fetch(
    client: httpx.AsyncClient, endpoint: Endpoint, url: str, posted: object = None, *, seconds: float = 15
) -> dict[str, Any]:
    try:
        response = await client.request("POST" if posted else "GET", url, json=posted, timeout=seconds)
    except httpx.HTTPError as error:
        raise unreachable(endpoint, error) from error
    await check(endpoint, response)
    try:
        return dict(response.json())
    except (ValueError, TypeError):
        raise ModelError(f"{url} did not answer as a model server does. Check the base URL.") from None
