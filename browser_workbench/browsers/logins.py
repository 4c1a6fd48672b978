"""Carrying logins from one context to another, without a request to any site."""

from collections.abc import Collection, Iterable

from ..cdp import Json
from ..protocol.logins import Logins
from ..util.urls import host_of, site_of, within
from .browser import Browser
from .storage import read_storage, write_storage

MOST_ORIGINS = 50
_LONG_AGO = {"session": False, "expires": 1, "value": ""}


async def read_logins(browser: Browser, context_id: str, origins: Iterable[str]) -> Logins:
    """All cookies, and the storage of the last of these origins."""
    latest = list(dict.fromkeys(origins))[-MOST_ORIGINS:]
    storage = await read_storage(browser, context_id, latest) if latest else {}
    return Logins(await browser.read_cookies(context_id), storage)  # last, as a live page may renew them


async def add_logins(browser: Browser, context_id: str, logins: Logins, *, replace: bool = True) -> None:
    """Without `replace`, a cookie or an origin that the context has already is left as it is."""
    if not replace:
        present = await read_logins(browser, context_id, logins.storage)
        names = set(map(_identity, present.cookies))
        logins = Logins(
            [each for each in logins.cookies if _identity(each) not in names],
            {origin: each for origin, each in logins.storage.items() if origin not in present.storage},
        )
    await browser.write_cookies(context_id, logins.cookies)
    await write_storage(browser, context_id, logins.storage)
    browser.note_origins(logins.storage)


def changes(before: Logins, after: Logins, *, with_removals: bool = False) -> Logins:
    """A cookie that was removed comes as one that has expired."""
    earlier = {_identity(each): each for each in before.cookies}
    later = {_identity(each): each for each in after.cookies}
    cookies = [each for name, each in later.items() if each["value"] != earlier.get(name, {}).get("value")]
    if with_removals:
        cookies += [each | _LONG_AGO for name, each in earlier.items() if name not in later]
    storage = {origin: each for origin, each in after.storage.items() if each != before.storage.get(origin)}
    return Logins(cookies, storage)


def split_by_hosts(before: Logins, after: Logins, hosts: Collection[str]) -> tuple[Logins, Logins]:
    """What belongs to a sign-in at these hosts, and what else has changed.

    A site may sign in a cookie that it had set earlier, so the first part holds unchanged ones too.
    """
    changed, sites = changes(before, after), set(map(site_of, hosts))

    def is_own(cookie: Json) -> bool:
        domain = cookie["domain"].lstrip(".")
        is_sent = domain in hosts or (cookie["domain"] != domain and any(within(h, domain) for h in hosts))
        return is_sent or (cookie in changed.cookies and site_of(domain) in sites)

    own = Logins(
        list(filter(is_own, after.cookies)),
        {origin: each for origin, each in after.storage.items() if host_of(origin) in hosts},
    )
    others = Logins(
        [each for each in changed.cookies if not is_own(each)],
        {origin: each for origin, each in changed.storage.items() if origin not in own.storage},
    )
    return own, others


def _identity(cookie: Json) -> tuple[str, ...]:
    return cookie["domain"], cookie["path"], cookie["name"], str(cookie.get("partitionKey"))
