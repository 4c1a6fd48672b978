"""Host names, reduced to the one spelling that a browser would connect to."""

import ipaddress
import re
import socket
from contextlib import suppress
from functools import lru_cache
from urllib.parse import unquote

from .addresses import full_url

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
