"""URLs, hosts and sites. Hosts are read as a browser reads them, so that no spelling gets past a rule."""

import re
from contextlib import suppress
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from .text import well_formed

HISTORY_MOVES = ("back", "forward", "reload")

_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_LOCAL = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])([:/?#]|$)", re.IGNORECASE)
_NAME = re.compile(r"[\w-]+(\.[\w-]+)*", re.ASCII)
_USUAL_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443}
_BLANKS = "".join(map(chr, range(0x21)))


def full_url(written: str) -> str:
    """`example.com` gains a scheme. A move in history stays a word."""
    url = written.strip()
    if url.lower() in HISTORY_MOVES:
        return url.lower()
    if _HAS_SCHEME.match(url):
        return url
    return f"{'http' if _LOCAL.match(url) else 'https'}://{url.removeprefix('//')}"


def scheme_of(url: str) -> str:
    """Also of an address that is otherwise invalid. Browsers skip tabs and line breaks in it."""
    return re.sub(r"[\t\r\n]", "", url.lstrip(_BLANKS).partition(":")[0]).lower()


def is_web(url: str) -> bool:
    return ":" in url and scheme_of(url) in ("http", "https")


def origin_of(url: str) -> str:
    """As it was written, without the path, the query and any password."""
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
    """For showing an address whose path or query may hold a token."""
    parts = urlsplit(url)
    query = "&".join(f"{name}=***" for name, _ in parse_qsl(parts.query))
    return origin_of(url) + ("/***" if parts.path.strip("/") else "") + (f"?{query}" if query else "")


def host_and_port(url: str) -> tuple[str, int]:
    """The host in its one spelling: ASCII, lower case, and with no final dot. Empty if there is no usable one."""
    from ada_url import URL  # here, so that a light command can redact its errors without it

    try:
        parsed = URL(well_formed(url))
        host, scheme = parsed.hostname, parsed.protocol.removesuffix(":")
        if host and scheme not in _USUAL_PORTS:  # under an unknown scheme it is left as written
            host = URL(f"http://{host}").hostname
    except ValueError:
        return "", 0
    if host.startswith("["):
        host = str(IPv6Address(host[1:-1]).ipv4_mapped or host)
    elif not _NAME.fullmatch(host := host.rstrip(".")):
        return "", 0
    return host, int(parsed.port or _USUAL_PORTS.get(scheme, 0))


def host_of(url: str) -> str:
    return host_and_port(url)[0]


def endpoint_of(url: str) -> tuple[str, int]:
    """The host and port as a socket takes them."""
    host, port = host_and_port(url)
    return host.strip("[]"), port


def domain_named(written: str) -> str:
    """A domain as a person types or pastes it. Raises ValueError."""
    bare = re.sub(r"(^|(?<=//))\*?\.", "", written.strip().strip("\"'<>"))
    with suppress(ValueError):
        bare = f"[{IPv6Address(bare)}]"
    bare = re.sub(r":\*(?=/|$)", "", bare)  # a domain covers every port anyway
    if host := host_of(full_url(bare if "://" in bare else f"//{bare}")):
        return host
    raise ValueError(
        f"{written!r} is not a domain; write one such as example.com, which covers its subdomains"
    )


def within(host: str, domain: str) -> bool:
    return host == domain or (host.endswith(f".{domain}") and not _address(host))


def is_loopback(host: str) -> bool:
    if address := _address(host):
        return address.is_loopback or address.is_unspecified
    return within(host, "localhost")


def site_of(host: str) -> str:
    """`mail.example.co.uk` belongs to the site `example.co.uk`."""
    return host if _address(host) else _suffixes().privatesuffix(host) or host


def same_site(url: str, other: str) -> bool:
    return site_of(host_of(url)) == site_of(host_of(other))


def is_public_suffix(domain: str) -> bool:
    """Such as `com` or `co.uk`, under which anyone can have a site."""
    return bool(_suffixes(only_icann=True).is_public(domain))


def _address(host: str) -> IPv4Address | IPv6Address | None:
    with suppress(ValueError):
        return ip_address(host.strip("[]"))
    return None


@cache
def _suffixes(only_icann: bool = False) -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(only_icann=only_icann, accept_unknown=not only_icann)


def query_of(url: str) -> dict[str, str]:
    """With that of a route in the fragment."""
    parts = urlsplit(url)
    return dict(parse_qsl(f"{parts.query}&{parts.fragment.partition('?')[2]}"))
