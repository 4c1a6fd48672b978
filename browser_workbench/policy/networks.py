"""Which network addresses a request made from this machine may go to."""

import asyncio
import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from ..util.urls import is_loopback

_TRANSLATED = ip_network("64:ff9b::/96")
_FAKE = ip_network("198.18.0.0/15")
"""Some VPN clients answer every look-up from this range."""
_LOOK_UP_S = 3.0


def address_objection(written: str, *, private_allowed: bool) -> str | None:
    """Why this IP address may not be contacted. Makes no connection."""
    address = _unwrapped(written)
    # Cloud machines hand out their credentials at link-local addresses.
    if address.is_link_local or address.is_multicast or address.is_unspecified:
        return "is a link-local or special address, which is never fetched"
    if not address.is_global and not private_allowed:
        return "is a private address, which is fetched only when --allow-domain names its host"
    return None


def is_private(host: str) -> bool:
    """Whether the host is itself a loopback, private or link-local address. No name is looked up."""
    with suppress(ValueError):
        address = _unwrapped(host.strip("[]"))
        return not address.is_global and address not in _FAKE
    return is_loopback(host)


async def resolves_privately(host: str) -> bool:
    """False for a name that this machine cannot look up."""
    with suppress(OSError, ValueError):
        async with asyncio.timeout(_LOOK_UP_S):
            found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
        return any(is_private(str(each[4][0])) for each in found)
    return False


def _unwrapped(written: str) -> IPv4Address | IPv6Address:
    """An IPv6 address that carries an IPv4 one stands for that."""
    address = ip_address(written)
    if isinstance(address, IPv6Address):
        carried = IPv4Address(int(address) & 0xFFFFFFFF) if address in _TRANSLATED else None
        return address.ipv4_mapped or address.sixtofour or carried or address
    return address
