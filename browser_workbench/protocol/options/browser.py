"""Options that choose the browser."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, field_validator, model_validator
from pydantic_core import PydanticKnownError

from ...util.urls import full_url
from ..browsers import BACKENDS, BackendInfo, Capabilities, backend_names
from .base import Kept, Options

_HEADER = re.compile(r"[\w-]+\s*:")
_VIEWPORT_SIDES = range(200, 7681)


def _registered(name: object) -> object:
    if not (isinstance(name, str) and name in BACKENDS):
        *others, last = map(repr, BACKENDS)
        raise PydanticKnownError("literal_error", {"expected": f"{', '.join(others)} or {last}"})
    return name


BrowserKind = Annotated[str, BeforeValidator(_registered)]


class BrowserOptions(Options):
    browser: Annotated[BrowserKind, Kept.RESTORED] = Field(
        "headless", description=f"Which browser does the work: {backend_names()}."
    )
    profile: Annotated[str, Kept.RESTORED] = Field("", description="The profile whose logins the task uses.")
    cdp: str | None = Field(None, title="url", repr=False, description="A running browser's CDP address.")
    cdp_header: tuple[str, ...] = Field((), repr=False, description="'Name: value', sent to the CDP address.")
    chromium: str | None = Field(None, description="The executable of a managed browser.")
    proxy: str | None = Field(
        None, title="url", repr=False, description="A managed or cloud browser's proxy."
    )
    proxy_country: Annotated[str | None, Kept.FALLBACK] = Field(
        None, description="The country of Browser Use's own proxy, or `none`."
    )
    viewport: Annotated[str | None, Kept.RESTORED] = Field(None, description="The page's size, as 1280x720.")
    locale: Annotated[str | None, Kept.RESTORED] = Field(
        None, description="A managed browser's language, as de-DE."
    )
    storage_state: Annotated[Path | None, Kept.FALLBACK] = Field(
        None, title="file", description="Start with the cookies and storage of this Playwright file."
    )
    idle_timeout: float = Field(
        300, gt=0, le=86_400, title="seconds", description="When idle leases expire and cloud browsers stop."
    )

    @property
    def backend(self) -> BackendInfo:
        return BACKENDS[self.browser]

    @property
    def capabilities(self) -> Capabilities:
        """Of the chosen backend, with the chosen profile."""
        declared = self.backend.capabilities
        return replace(declared, shares_profile=True, can_prewarm=False) if self.profile else declared

    @model_validator(mode="before")
    @classmethod
    def _address_means_remote(cls, values: Any) -> Any:
        return values | {"browser": "remote"} if isinstance(values, dict) and values.get("cdp") else values

    @field_validator("cdp")
    @classmethod
    def _is_endpoint(cls, written: str | None) -> str | None:
        if not written:
            return None
        written = written.strip()
        url = full_url(f"127.0.0.1:{written}" if written.isdigit() else written)
        return _checked(url, ("http", "https", "ws", "wss"), "http://127.0.0.1:9222")

    @field_validator("proxy")
    @classmethod
    def _is_proxy(cls, written: str | None) -> str | None:
        if not written:
            return None
        url = written.strip() if "://" in written else f"http://{written.strip()}"
        if url.startswith("socks") and "@" in url:
            raise ValueError("Chromium cannot sign in to a SOCKS proxy; use an HTTP one")
        return _checked(url, ("http", "https", "socks4", "socks5"), "http://proxy.example:3128")

    @field_validator("cdp_header")
    @classmethod
    def _are_headers(cls, pieces: tuple[str, ...]) -> tuple[str, ...]:
        headers: list[str] = []
        for piece in pieces:
            if not (piece.isascii() and piece.isprintable() and (headers or _HEADER.match(piece))):
                raise ValueError("write a header on one line, in ASCII, as 'Name: value'")
            # List options are split at commas, which a header's value may hold.
            headers.append(piece if _HEADER.match(piece) else f"{headers.pop()}, {piece}")
        return tuple(headers)

    @field_validator("viewport")
    @classmethod
    def _is_size(cls, written: str | None) -> str | None:
        if not written:
            return None
        size = re.fullmatch(r"\s*(\d{1,5})\s*[xX×,]\s*(\d{1,5})\s*", written)
        if not size or any(int(side) not in _VIEWPORT_SIDES for side in size.groups()):
            raise ValueError("write it as 1280x720, with sides from 200 to 7680")
        return f"{size[1]}x{size[2]}"

    @field_validator("locale")
    @classmethod
    def _is_language(cls, written: str | None) -> str | None:
        if not written:
            return None
        tag = written.strip().partition(".")[0].replace("_", "-")
        if not re.fullmatch(r"[a-zA-Z]{2,3}(-[a-zA-Z0-9]{2,8})*", tag):
            raise ValueError("write it as a language tag, such as de-DE")
        return tag


def _checked(url: str, schemes: tuple[str, ...], example: str) -> str:
    # The address is left out of the message, since it may hold a token.
    wrong = ValueError(f"write an address such as {example}, beginning {' or '.join(schemes)}")
    try:
        parts = urlsplit(url)
        if parts.scheme in schemes and parts.hostname and parts.port != 0 and not re.search(r"\s", url):
            return url
    except ValueError:
        raise wrong from None
    raise wrong


def overlaid(below: Mapping[str, Any], layer: Mapping[str, Any]) -> dict[str, Any]:
    """One layer of options over others. A profile or an address belongs to the browser it was chosen for."""
    values = dict(below)
    before, after = values.get("browser", "headless"), "remote" if layer.get("cdp") else layer.get("browser")
    if after is None:
        return values | dict(layer)
    chosen = BACKENDS.get(str(after))
    if chosen and before not in (after, chosen.with_window or after, chosen.without_window or after):
        values.pop("cdp", None)
        if "locale" not in chosen.options:
            values.pop("locale", None)
        if "browser" in values:
            values.pop("profile", None)
    return values | dict(layer) | {"browser": after}


def kept_address(options: BrowserOptions) -> dict[str, str]:
    """The CDP address for a session's log, if it has no part that could be a token."""
    parts = urlsplit(options.cdp or "")
    is_bare = parts.hostname and not (
        parts.path.strip("/") or parts.query or parts.fragment or parts.username
    )
    return {"cdp": options.cdp} if options.cdp and is_bare else {}
