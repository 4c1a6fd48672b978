"""The options of a run. A field here is a flag, an environment variable and a stored setting."""

import re
from collections.abc import Mapping
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, field_validator, model_validator
from pydantic_core import PydanticKnownError

from ..util.errors import UsageError
from ..util.urls import domain_named, full_url, is_web
from .base import Record
from .browsers import BACKENDS, BackendInfo, Capabilities, backend_names


class Kept(Enum):
    """Marks an option that is stored in the session's log. Grants and keys never are."""

    RESTORED = auto()
    """Only a flag overrides it."""
    FALLBACK = auto()
    """The environment overrides it too."""
    BINDING = auto()
    """A restriction: it holds in every later run, beside whatever that run is given."""


class Options(Record):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


DEFAULT = "default"
"""In place of a cost limit or a reasoning effort, it takes back one that was set before."""

Effort = Literal["default", "off", "minimal", "low", "medium", "high", "xhigh", "max"]


def _effort_named(written: object) -> object:
    """Some providers call `off` `none`."""
    name = written.strip().lower() if isinstance(written, str) else written
    return "off" if name == "none" or name is False else name  # YAML reads `off` as false


class AgentOptions(Options):
    model: Annotated[str | None, Kept.RESTORED] = Field(None, description="The model, as provider:name.")
    base_url: Annotated[str | None, Kept.FALLBACK] = Field(None, description="The provider's base URL.")
    max_turns: Annotated[int, Kept.RESTORED] = Field(
        200, ge=1, title="N", description="Stop after this many model turns."
    )
    max_cost: Annotated[float, Kept.RESTORED] = Field(
        10,
        gt=0,
        title="USD",
        description="Stop once the model has cost this many US dollars; `default` takes it back.",
    )
    max_minutes: Annotated[float, Kept.RESTORED] = Field(
        120, gt=0, description="Stop after working for this long."
    )
    context_window: Annotated[int | None, Kept.RESTORED] = Field(
        None, ge=1, title="TOKENS", description="The model's context window, if not the one it reports."
    )
    reasoning_effort: Annotated[Effort, BeforeValidator(_effort_named), Kept.RESTORED] = Field(
        "default",
        title="level",
        description="How hard the model thinks: off, minimal, low, medium, high, xhigh, max, or its default.",
    )
    vision: Annotated[bool, Kept.RESTORED] = Field(True, description="Show screenshots to the model.")
    output_schema: Annotated[dict[str, Any] | None, Kept.RESTORED] = Field(
        None,
        title="FILE",
        serialization_alias="schema",
        description="A JSON Schema that the result must match.",
    )

    @property
    def has_own_max_cost(self) -> bool:
        """The user set it, if only to the amount that is the default."""
        return "max_cost" in self.model_fields_set

    @property
    def has_own_max_minutes(self) -> bool:
        return "max_minutes" in self.model_fields_set

    @field_validator("base_url")
    @classmethod
    def _is_a_plain_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url := url.strip())
        if not is_web(url) or not parts.hostname or parts.port == 0:
            raise ValueError("give a full address, such as http://localhost:8080/v1")
        if parts.username or parts.password or parts.query:
            raise ValueError(
                "it is logged, so it may hold no password or query; `browser auth login` keeps keys"
            )
        return url.rstrip("/").removesuffix("/chat/completions")


_HEADER = re.compile(r"[\w-]+\s*:")
_VIEWPORT_SIDES = range(200, 7681)
_LONGEST_USER_AGENT = 1000
_DEGREES = r"([+-]?\d{1,3}(?:\.\d+)?)\s*°?\s*"
_PLACE = re.compile(rf"[\s(]*{_DEGREES}([NS]?)[\s,;]+{_DEGREES}([EW]?)[\s)]*", re.IGNORECASE | re.ASCII)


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
    user_agent: Annotated[str | None, Kept.RESTORED] = Field(
        None, title="text", description="What a managed browser calls itself."
    )
    location: Annotated[str | None, Kept.RESTORED] = Field(
        None, title="lat,lon", description="The place that pages get when they ask, as 48.8584,2.2945."
    )
    trust_certificate: Path | None = Field(
        None,
        title="file",
        description="An authority's or a self-signed certificate for a managed browser to trust.",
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

    @field_validator("user_agent")
    @classmethod
    def _is_header_value(cls, written: str | None) -> str | None:
        if not (text := (written or "").strip()):
            return None
        if not (text.isascii() and text.isprintable() and len(text) <= _LONGEST_USER_AGENT):
            raise ValueError(f"write it on one line of up to {_LONGEST_USER_AGENT} ASCII characters")
        return text

    @field_validator("location")
    @classmethod
    def _is_place(cls, written: str | None) -> str | None:
        return "{:.7f},{:.7f}".format(*place_named(written)) if written else None

    @field_validator("trust_certificate", mode="before")
    @classmethod
    def _empty_is_none(cls, written: object) -> object:
        return written or None


def place_named(written: str) -> tuple[float, float]:
    """Latitude and longitude in decimal degrees, as maps give them: `48.86, -2.29` or `48.86° N, 2.29° W`."""
    if found := _PLACE.fullmatch(written.replace("\N{MINUS SIGN}", "-")):
        latitude = float(found[1]) * (-1 if found[2].upper() == "S" else 1)
        longitude = float(found[3]) * (-1 if found[4].upper() == "W" else 1)
        if abs(latitude) <= 90 and abs(longitude) <= 180:
            return latitude, longitude
    raise ValueError("write latitude (-90 to 90) and longitude (-180 to 180) in degrees, as 48.8584,2.2945")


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
        for name in ("locale", "user_agent", "trust_certificate"):
            if name not in chosen.options:
                values.pop(name, None)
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


KINDS = {
    "script": "run Python, and JavaScript in the page",
    "shell": "run commands",
    "files": "use files that you did not name",
    "claim": "take over your tabs",
    "site": "visit sites that you did not name",
    "act": "act on sites that are set to ask first",
    "irreversible": "pay, send or delete in your browser",
    "device": "let a site use your devices or programs",
}
"""Each kind of permission, and what it lets the agent do. `mcp:SERVER` is one more for each server."""


def extent_of(kind: str, subject: str) -> str:
    """What a lasting answer would cover, in people's words."""
    if kind == "files":
        direction, _, place = subject.partition(" ")
        return f"{'writing' if direction == 'write' else 'reading'} {place}"
    return {
        "script": "any script",
        "shell": "any command",
        "claim": "taking over any tab",
        "site": f"visiting {subject}",
        "act": f"any action on {subject}",
        "irreversible": f"paying, sending and deleting on {subject}",
        "device": f"any device or program that {subject} asks for",
    }.get(kind, f"any tool of {kind.removeprefix('mcp:')}")


def permission_named(written: str) -> str:
    if written.lower() in KINDS:
        return written.lower()
    if written.startswith("mcp:") and written != "mcp:":
        return written
    raise ValueError(f"{written!r} is not a permission; choose from {', '.join(KINDS)} and mcp:SERVER")


Domains = tuple[Annotated[str, AfterValidator(domain_named)], ...]


class RuleOptions(Options):
    allow: tuple[Annotated[str, AfterValidator(permission_named)], ...] = Field(
        (), title="kind", description=f"Grant without asking: {', '.join(KINDS)}, mcp:SERVER."
    )
    allow_domain: Annotated[Domains, Kept.BINDING] = Field(
        (), description="Visit only this domain and its subdomains. Repeatable."
    )
    block_domain: Annotated[Domains, Kept.BINDING] = Field(
        (), description="Never contact this domain or its subdomains. Repeatable."
    )
    read_only_domain: Annotated[Domains, Kept.BINDING] = Field(
        (), description="Read this domain, but never click or type there. Repeatable."
    )
    ask_domain: Annotated[Domains, Kept.BINDING] = Field(
        (), description="Ask before each action on this domain. Repeatable."
    )
    mode: Annotated[Literal["bounded", "standard"], Kept.BINDING] = Field(
        "standard",
        description="`bounded` offers the page tools only; `standard` offers all, behind approval.",
    )
    dangerously_unrestricted: bool = Field(
        False, description="Grant every permission. A hostile page may then do whatever you can."
    )
    mcp_config: Path | None = Field(
        None, title="file", description="A JSON file of `mcpServers`. Default: mcp.json in the state folder."
    )

    @field_validator("mode", mode="before")
    @classmethod
    def _names_the_danger(cls, mode: object) -> object:
        if mode == "unrestricted":
            raise ValueError("that mode has a flag of its own, --dangerously-unrestricted")
        return mode


def _in_minutes(written: object) -> object:
    if not (isinstance(written, str) and any(map(str.isalpha, written))):
        return written
    from .timing import DAY_S, every

    try:
        timing = every(written, "UTC")
    except UsageError:
        raise ValueError("write a duration such as 30m, 12h or 2d, or a number of minutes") from None
    return ((timing.seconds or 0) + (timing.days or 0) * DAY_S) / 60


class RunOptions(RuleOptions, BrowserOptions, AgentOptions):
    output_dir: Annotated[Path | None, Kept.FALLBACK] = Field(
        None, description="Where each session's output folder is made."
    )
    pictures: Annotated[bool, Kept.FALLBACK] = Field(
        False, description="Keep pictures of the steps for replay and reports, as the workbench does."
    )
    max_wait: Annotated[float, BeforeValidator(_in_minutes), Kept.RESTORED] = Field(
        720,
        gt=0,
        le=525_600,
        title="duration",
        description="Give up a request that no one attends after this long: 2h, or minutes. Default: 12h.",
    )
    cwd: Annotated[Path, Kept.RESTORED] = Field(Path(), description="The working folder.")
