"""Signing in to a proxy. Chromium ignores a password in the proxy's address."""

from contextlib import suppress
from urllib.parse import unquote, urlsplit

from ..cdp import CdpTimeout, Json
from ..util.errors import UsageError
from ..util.urls import origin_of
from .browser import Browser

_NOWHERE = "http://proxy-sign-in.invalid/"


def login_of(proxy: str) -> dict[str, str]:
    parts = urlsplit(proxy)
    if not parts.username:
        return {}
    return {"username": unquote(parts.username), "password": unquote(parts.password or "")}


async def sign_in(browser: Browser, context_id: str, proxy: str) -> None:
    """Answer one challenge, which the context remembers for all its tabs."""
    if not (login := login_of(proxy)):
        return
    challenges: list[Json] = []
    async with browser.helper_tab(context_id) as tab:

        def answer(event: Json) -> None:
            challenges.append(event)
            is_due = event["authChallenge"].get("source") == "Proxy" and len(challenges) == 1
            response = {"response": "ProvideCredentials", **login} if is_due else {"response": "CancelAuth"}
            tab.send(
                "Fetch.continueWithAuth", {"requestId": event["requestId"], "authChallengeResponse": response}
            )

        tab.on("Fetch.authRequired", answer)
        tab.on(
            "Fetch.requestPaused", lambda e: tab.send("Fetch.continueRequest", {"requestId": e["requestId"]})
        )
        await tab.send("Fetch.enable", {"handleAuthRequests": True, "patterns": [{"urlPattern": _NOWHERE}]})
        with suppress(CdpTimeout):
            await tab.send("Page.navigate", {"url": _NOWHERE})
    if len(challenges) > 1:
        raise UsageError(f"The proxy {origin_of(proxy)} refused the name and password. Correct --proxy.")
