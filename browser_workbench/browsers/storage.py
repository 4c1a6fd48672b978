"""What sites have stored in a context, read and written without a request to them.

`StorageState` is Playwright's file of cookies and local storage. `read_storage` takes IndexedDB as well.
"""

import base64
import json
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path
from typing import Literal, Self

from pydantic import ConfigDict, Field, ValidationError, field_validator
from pydantic.alias_generators import to_camel

from ..cdp import CdpError, CdpSession, Disconnected
from ..protocol.base import Record
from ..util.background import logged
from ..util.errors import UsageError
from ..util.files import write_atomically
from ..util.text import one_line
from ..util.urls import host_of, is_web, origin_of
from ..util.validation import explained
from .browser import Browser, evaluate

MAX_BYTES = 64 * 1024 * 1024
_TIMEOUT_S = 10
# It must ask for nothing, not even an icon: a request that is paused when its tab closes goes out.
_SILENT_PAGE = {
    "responseCode": 200,
    "responseHeaders": [
        {"name": "Content-Type", "value": "text/html"},
        {"name": "Content-Security-Policy", "value": "default-src 'none'"},
    ],
    "body": base64.b64encode(b'<link rel="icon" href="data:,">').decode(),
}


class _Part(Record):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, allow_inf_nan=False)


class Cookie(_Part):
    name: str
    value: str = Field(repr=False)
    domain: str = Field(min_length=1)
    path: str = "/"
    expires: float = -1
    http_only: bool = False
    secure: bool = False
    same_site: Literal["Strict", "Lax", "None"] = "Lax"
    partition_key: str | None = None
    """The top-level site of a partitioned cookie."""


class Item(_Part):
    name: str
    value: str = Field(repr=False)


class Origin(_Part):
    origin: str
    local_storage: tuple[Item, ...] = ()
    indexed_db: tuple[object, ...] = Field((), alias="indexedDB", exclude=True, repr=False)
    """Read only to say that it is left out."""

    @field_validator("origin")
    @classmethod
    def _is_on_the_web(cls, origin: str) -> str:
        if not (is_web(origin_of(origin)) and host_of(origin)):
            raise ValueError("an origin begins http:// or https://")
        return origin_of(origin)


class StorageState(_Part):
    cookies: tuple[Cookie, ...]
    origins: tuple[Origin, ...] = ()

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
            if len(data) > MAX_BYTES:
                raise ValueError(f"it is over {MAX_BYTES >> 20} MiB")
            return cls.model_validate(json.loads(data))
        except OSError as error:
            raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
        except (ValueError, RecursionError) as error:
            why = one_line(explained(error) if isinstance(error, ValidationError) else str(error), 300)
            raise UsageError(
                f"{path} is not a storage state: {why}. Give the JSON file that Playwright's "
                "`storage_state()` or `browser profile export` writes."
            ) from None

    def write(self, path: Path) -> None:
        """It holds logins, so only the user may read it."""
        text = json.dumps(self.model_dump(by_alias=True, exclude_none=True), indent=2)
        try:
            write_atomically(path, text, private=True)
        except OSError as error:
            raise UsageError(f"Cannot write {path}: {error.strerror}. Choose another path.") from None

    @classmethod
    async def capture(cls, browser: Browser, context_id: str, origins: Iterable[str]) -> Self:
        stored = []
        async with _offline_tab(browser, context_id) as tab:
            cookies = await _read_cookies(tab)
            for origin in sorted(set(origins)):
                await tab.send("Page.navigate", {"url": origin})
                pairs = (await evaluate(tab, "origin === 'null' ? [] : Object.entries(localStorage)"))[
                    "value"
                ]
                if items := tuple(Item(name=name, value=value) for name, value in sorted(pairs)):
                    stored.append(Origin(origin=origin, local_storage=items))
        return cls(cookies=tuple(cookies), origins=tuple(stored))

    async def load(self, browser: Browser, context_id: str) -> None:
        filled = [each for each in self.origins if each.local_storage]
        if not (self.cookies or filled):
            return
        try:
            async with _offline_tab(browser, context_id) as tab:
                await tab.send("Network.setCookies", {"cookies": [_for_chromium(c) for c in self.cookies]})
                for each in filled:
                    await tab.send("Page.navigate", {"url": each.origin})
                    pairs = json.dumps([(item.name, item.value) for item in each.local_storage])
                    await evaluate(
                        tab, f"for (const [name, value] of {pairs}) localStorage.setItem(name, value)"
                    )
        except Disconnected:
            raise
        except CdpError as error:
            raise UsageError(f"Chromium refused the storage state ({error}). Export it again.") from None


async def _read_cookies(session: CdpSession) -> list[Cookie]:
    """Those of the tab's context. The Storage domain would give the default context's, whichever tab asks."""
    found = (await session.send("Network.getAllCookies"))["cookies"]
    return [
        Cookie.model_validate(each | {"partitionKey": (each.get("partitionKey") or {}).get("topLevelSite")})
        for each in found
    ]


async def cookie_summary(browser: Browser, context_id: str) -> dict[str, int]:
    """How many cookies each domain has. No name or value leaves this function."""
    async with browser.helper_tab(context_id) as tab:
        return dict(Counter(cookie.domain.lstrip(".") for cookie in await _read_cookies(tab)).most_common())


def _for_chromium(cookie: Cookie) -> dict[str, object]:
    params = cookie.model_dump(by_alias=True, exclude={"partition_key"})
    if cookie.expires < 0:
        del params["expires"]
    if (
        cookie.same_site == "None" and not cookie.secure
    ):  # Firefox's word for unset, which Chromium would drop
        del params["sameSite"]
    if cookie.partition_key:
        params["partitionKey"] = {"topLevelSite": cookie.partition_key, "hasCrossSiteAncestor": True}
    return params


async def read_storage(browser: Browser, context_id: str, origins: Iterable[str]) -> dict[str, str]:
    """The local storage and IndexedDB of each origin that has any, as JSON."""
    stored = {}
    async with _offline_tab(browser, context_id) as tab:
        for origin in origins:
            with logged(f"Reading the storage of {origin}", CdpError):
                await tab.send("Page.navigate", {"url": origin}, deadline=_TIMEOUT_S)
                if found := (await evaluate(tab, f"{_script()}.read()", deadline=_TIMEOUT_S))["value"]:
                    stored[origin] = found
    return stored


async def write_storage(browser: Browser, context_id: str, stored: Mapping[str, str]) -> None:
    if stored:
        async with _offline_tab(browser, context_id) as tab:
            for origin, found in stored.items():
                with logged(f"Restoring the storage of {origin}", CdpError):
                    await tab.send("Page.navigate", {"url": origin})
                    await evaluate(tab, f"{_script()}.write({found})")


async def read_session_storage(tab: CdpSession, origin: str, *, deadline: float) -> list[list[str]]:
    storage = {"storageId": {"securityOrigin": origin, "isLocalStorage": False}}
    return list((await tab.send("DOMStorage.getDOMStorageItems", storage, deadline=deadline))["entries"])


async def write_session_storage(
    browser: Browser, target_id: str, origin: str, items: Sequence[Sequence[str]]
) -> None:
    """Into a blank tab, which is left blank."""
    tab = await browser.attach(target_id)
    try:
        await _go_offline(tab)
        await tab.send("Page.navigate", {"url": origin})
        await evaluate(tab, f"for (const item of {json.dumps(items)}) sessionStorage.setItem(...item)")
        await tab.send("Page.navigate", {"url": "about:blank"})
        await evaluate(tab, "0")
        await tab.send("Page.resetNavigationHistory")
    finally:
        await browser.detach(tab)


@cache
def _script() -> str:
    return Path(__file__).with_suffix(".js").read_text(encoding="utf-8").rstrip().removesuffix(";")


@asynccontextmanager
async def _offline_tab(browser: Browser, context_id: str) -> AsyncIterator[CdpSession]:
    async with browser.helper_tab(context_id) as tab:
        await _go_offline(tab)
        yield tab


async def _go_offline(tab: CdpSession) -> None:
    """Every address gives it an empty page, so an origin's storage is reached without a request."""
    tab.on(
        "Fetch.requestPaused",
        lambda e: tab.send("Fetch.fulfillRequest", {"requestId": e["requestId"]} | _SILENT_PAGE),
    )
    tab.send("Network.enable")
    tab.send("Network.setBypassServiceWorker", {"bypass": True})
    await tab.send("Fetch.enable")
