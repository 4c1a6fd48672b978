"""Host names, reduced to the one spelling that a browser would connect to."""

import ipaddress
import re
import socket
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

HISTORY_MOVES = ("back", "forward", "reload")

_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_LOCAL = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])([:/?#]|$)", re.IGNORECASE)


def full_url(written: str) -> str:
    """`example.com` gains a scheme. A move in history stays a word."""
    url = written.strip()
    if url.lower() in HISTORY_MOVES:
        return url.lower()
    if _HAS_SCHEME.match(url):
        return url
    return f"{'http' if _LOCAL.match(url) else 'https'}://{url.removeprefix('//')}"


_USUAL_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443}


def endpoint_of(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or _USUAL_PORTS.get(parts.scheme, 0)


def origin_of(url: str) -> str:
    """Without the path, the query and any password."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" if parts.netloc else f"{parts.scheme}:"


def login_of(url: str) -> dict[str, str]:
    """Its `username` and `password`, or nothing."""
    parts = urlsplit(url)
    if not parts.username:
        return {}
    return {"username": unquote(parts.username), "password": unquote(parts.password or "")}


def masked(url: str) -> str:
    """The address's shape, for showing."""
    parts = urlsplit(url)
    query = "&".join(f"{name}=***" for name, _ in parse_qsl(parts.query))
    return origin_of(url) + ("/***" if parts.path.strip("/") else "") + (f"?{query}" if query else "")


def is_web(url: str) -> bool:
    return _IGNORED.sub("", url[:200]).lower().startswith(("http:", "https:"))


def same_site(url: str, other: str) -> bool:
    return site_of(host_of(url)) == site_of(host_of(other))


# As browsers read it: any run of slashes of either kind, and the last `@` ends the login.
_AUTHORITY = re.compile(r"[a-z][a-z0-9+.-]*:[/\\]*(?:[^/\\?#]*@)?(\[[^\]]*\]|[^/\\?#:]*)(?::(\d*))?", re.I)
_NUMERIC = re.compile(r"(0x[\da-f]*|\d+)(\.(0x[\da-f]*|\d+)){0,3}")
_NAME = re.compile(r"[\w-]+(\.[\w-]+)*", re.ASCII)
_IGNORED = re.compile(r"[\t\r\n]|^[\x00-\x20]+|[\x00-\x20]+$")


def scheme_of(url: str) -> str:
    return _IGNORED.sub("", url[:200]).partition(":")[0].lower()


def host_and_port(url: str) -> tuple[str, int]:
    """The host is empty if the address has no usable one."""
    found = _AUTHORITY.match(_IGNORED.sub("", url))
    if not found:
        return "", 0
    port = (found[2] or "").lstrip("0")[:6]
    return _canonical(found[1]), int(port or (443 if scheme_of(url) in ("https", "wss") else 80))


def host_of(url: str) -> str:
    return host_and_port(url)[0]


def domain_named(written: str) -> str:
    """A domain as a person types or pastes it. Raises ValueError."""
    bare = re.sub(r"(^|(?<=//))\*?\.", "", written.strip().strip("\"'<>"))
    with suppress(ValueError):
        bare = f"[{ipaddress.IPv6Address(bare)}]"
    if host := host_of(full_url(bare if "://" in bare else f"//{bare}")):
        return host
    raise ValueError(
        f"{written!r} is not a domain; write one such as example.com, which covers its subdomains"
    )


def within(host: str, domain: str) -> bool:
    return host == domain or (host.endswith(f".{domain}") and not _NUMERIC.fullmatch(host))


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        address = ipaddress.ip_address(host.strip("[]"))
        return address.is_loopback or address.is_unspecified
    return within(host, "localhost")


@lru_cache(maxsize=1024)
def _canonical(written: str) -> str:
    try:
        if written.startswith("["):
            address = ipaddress.IPv6Address(written[1:-1])
            return str(address.ipv4_mapped or f"[{address}]")
        host = unquote(written)
        if not host.isascii():
            import idna

            labels = idna.uts46_remap(host, std3_rules=False).split(".")
            host = ".".join(x if x.isascii() else f"xn--{x.encode('punycode').decode()}" for x in labels)
        host = host.lower().rstrip(".")
        if _NUMERIC.fullmatch(host):
            return socket.inet_ntoa(socket.inet_aton(host))
    except (ValueError, OSError):
        return ""
    return host if _NAME.fullmatch(host) else ""


def site_of(host: str) -> str:
    """`mail.example.co.uk` belongs to the site `example.co.uk`."""
    is_address = host.startswith("[") or host.replace(".", "").isdigit()
    return host if is_address else _suffixes().privatesuffix(host) or host


def is_public_suffix(domain: str) -> bool:
    """Such as `com` or `co.uk`, under which anyone can have a site."""
    return bool(_suffixes(only_icann=True).is_public(domain))


@cache
def _suffixes(only_icann: bool = False) -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(only_icann=only_icann, accept_unknown=not only_icann)
