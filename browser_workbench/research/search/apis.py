"""One query to Brave, Tavily or SearXNG, and its answer as results."""

import asyncio
import html
import json
import re
from dataclasses import dataclass
from typing import Any

import httpx

from ...protocol.effects import SearchResult
from ...protocol.environment import Environment
from ...protocol.refusals import Refusal
from ...util.redaction import redact
from ...util.text import one_line
from ...util.urls import host_of, is_loopback, is_web, origin_of
from .choice import Choice

TIMEOUT_S = 30
_MOST_RESULTS = 20
"""Brave and Tavily give no more, and charge the same for fewer."""
_MOST_BYTES = 4_000_000
_LONGEST_URL = 1000
_TRIES = 3
_LONGEST_PAUSE_S = 2
_OUT_OF_CREDIT = ("QUOTA_LIMITED", "USAGE_LIMIT_EXCEEDED")


@dataclass(frozen=True, slots=True)
class _Answer:
    status: int
    headers: httpx.Headers
    body: Any
    """None if it is not JSON."""

    def at(self, *keys: str) -> Any:
        found = self.body
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found

    @property
    def is_out_of_credit(self) -> bool:
        return self.status in (402, 432, 433) or self.at("error", "code") in _OUT_OF_CREDIT

    @property
    def pause_s(self) -> int | None:
        """Brave states the seconds until each of its limits resets, the shortest first."""
        stated = self.headers.get("retry-after") or self.headers.get("x-ratelimit-reset", "")
        return int(found[1]) if (found := re.match(r"(\d{1,9})(,|$)", stated)) else None


async def ask(
    choice: Choice, key: str, query: str, environment: Environment, proxy: str | None
) -> list[SearchResult]:
    """`proxy` is the task's own, which beats the one in the caller's variables."""
    proxy = None if is_loopback(choice.host) else proxy or environment.proxy_for(choice.endpoint)
    where = f"{choice.provider.label} at {origin_of(choice.url)}"
    try:
        client = await asyncio.to_thread(  # it reads the certificates
            lambda: httpx.AsyncClient(
                proxy=proxy, verify=environment.certificates(), trust_env=False, timeout=None
            )
        )
        async with asyncio.timeout(TIMEOUT_S), client:
            answer = await _patiently(client, _request(client, choice, key, query))
    except TimeoutError:
        raise Refusal(
            "search_failed", f"{where} did not answer in {TIMEOUT_S:g} s. Try again later."
        ) from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, ImportError) as error:
        through = " through the proxy" * bool(proxy)
        why = one_line(redact(str(error).replace(proxy or "\0", "the proxy"))) or type(error).__name__
        raise Refusal(
            "search_failed", f"{where} cannot be reached{through} ({why}). Check the address and the network."
        ) from None
    if answer.status != 200:
        raise _refusal(choice, answer)
    return _results(choice, answer)


def _request(client: httpx.AsyncClient, choice: Choice, key: str, query: str) -> httpx.Request:
    url, headers = choice.endpoint, {"Accept": "application/json"}
    match choice.provider.name:
        case "brave":
            asked = {
                "q": query,
                "count": str(_MOST_RESULTS),
                "result_filter": "web",
                "text_decorations": "false",
            }
            return client.build_request(
                "GET", url, params=asked, headers=headers | {"X-Subscription-Token": key}
            )
        case "tavily":
            body = {"query": query, "max_results": _MOST_RESULTS, "search_depth": "basic"}
            return client.build_request(
                "POST", url, json=body, headers=headers | {"Authorization": f"Bearer {key}"}
            )
    # A word that begins with `!!` asks SearXNG for a redirect to another site.
    words = re.sub(r"(?<!\S)!!+", "", query).strip() or f'"{query}"'
    return client.build_request("GET", url, params={"q": words, "format": "json"}, headers=headers)


async def _patiently(client: httpx.AsyncClient, request: httpx.Request) -> _Answer:
    """A plan may allow one query a second, and a model sends several at once."""
    answer = await _send(client, request)
    for _ in range(_TRIES - 1):
        pause_s = answer.pause_s
        if answer.status != 429 or answer.is_out_of_credit or pause_s is None or pause_s > _LONGEST_PAUSE_S:
            break
        await asyncio.sleep(pause_s)
        answer = await _send(client, request)
    return answer


async def _send(client: httpx.AsyncClient, request: httpx.Request) -> _Answer:
    response, content = await client.send(request, stream=True, follow_redirects=False), bytearray()
    try:
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > _MOST_BYTES:
                raise Refusal("search_failed", "the answer is over 4 MB. Check the search API's address.")
    finally:
        await response.aclose()
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        body = None
    return _Answer(response.status_code, response.headers, body)


def _refusal(choice: Choice, answer: _Answer) -> Refusal:
    provider, status = choice.provider, answer.status
    label, again = provider.label, f"`browser search set {provider.name}"
    is_turned_away = status in (401, 403) or answer.at("error", "code") == "SUBSCRIPTION_TOKEN_INVALID"
    if answer.is_out_of_credit:
        return Refusal(
            "rate_limited", f"the {label} plan is used up. Raise its limit at {provider.key_page}."
        )
    if status == 429 and not provider.key_variable:
        return Refusal(
            "rate_limited",
            f"{label}'s limiter turned the query away. Add this machine to `pass_ip` in its limiter.toml, "
            "or set `server.limiter` to false in its settings.yml.",
        )
    if status == 429:
        when = f"in {answer.pause_s} s" if answer.pause_s else "in a minute"
        return Refusal("rate_limited", f"{label} has had too many queries. Try again {when}.")
    if 300 <= status < 400:
        to = one_line(redact(origin_of(answer.headers.get("location", ""))), 100).strip(":") or "another page"
        why = f"{label} redirects to {to}, which is not followed. Give its final address with {again} --url URL`."
    elif is_turned_away and provider.key_variable:
        why = (
            f"{label} turned the key down. Get one at {provider.key_page}, and run {again}`. "
            f"{provider.key_variable}, if it is set, beats the saved one."
        )
    elif status == 403:
        why = f"this {label} has JSON turned off. Add `json` to `search.formats` in its settings.yml, and restart it."
    else:
        said = answer.at("error", "detail") or answer.at("detail", "error") or answer.at("error")
        detail = f" ({one_line(redact(said))})" if isinstance(said, str) else ""
        step = "Try again later." if status >= 500 else "Check the query, the plan and the address."
        why = f"{label} answered {status}{detail}. {step}"
    return Refusal("search_failed", why)


def _results(choice: Choice, answer: _Answer) -> list[SearchResult]:
    is_brave, label = choice.provider.name == "brave", choice.provider.label
    rows = answer.at("web", "results") if is_brave else answer.at("results")
    if is_brave and rows is None and answer.at("type") == "search":
        rows = []  # it leaves out a section that would be empty
    if not isinstance(rows, list):
        raise Refusal(
            "search_failed",
            f"the server at {origin_of(choice.url)} does not answer as {label} does. Check the address.",
        )
    if not rows and (silent := answer.at("unresponsive_engines")):
        engines = one_line(redact(json.dumps(silent, ensure_ascii=False)))
        raise Refusal(
            "search_failed",
            f"{label} found nothing, and these of its engines failed: {engines}. Try again later.",
        )

    def text(row: dict[str, Any], name: str, limit: int) -> str:
        written = row.get(name) if isinstance(row.get(name), str) else ""
        # Redacted first, so that the cut cannot fall inside a secret.
        return one_line(redact(html.unescape(str(written)) if is_brave else str(written)), limit)

    found: dict[str, SearchResult] = {}
    for row in rows:
        if (
            isinstance(row, dict)
            and isinstance(url := row.get("url"), str)
            and _is_page(url := url.replace(" ", "%20"))
        ):
            snippet = text(row, "description" if is_brave else "content", 400)
            found.setdefault(url, SearchResult(title=text(row, "title", 150), url=url, snippet=snippet))
    return [*found.values()]


def _is_page(url: str) -> bool:
    """An address is given whole or not at all."""
    return is_web(url) and len(url) <= _LONGEST_URL and url.isprintable() and bool(host_of(url))
