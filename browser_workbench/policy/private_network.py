"""Keeps an agent that has read a public page away from the user's own machine and network."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from ..util.urls import host_and_port, host_of, is_loopback, is_web, site_of
from .naming import addresses_named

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


def address_of(url: str) -> str:
    """One service, as `host:port`: another port of the same machine is another program."""
    return "{}:{}".format(*host_and_port(url))


def is_public(url: str) -> bool:
    return is_web(url) and not is_private(host_of(url))


@dataclass
class Exposure:
    """Whether a task, or any of its helpers, has read a public page."""

    record: Callable[[str], Awaitable[object]]
    """Logs the page's host, so that the rule outlives the process."""
    is_exposed: bool = False


@dataclass
class PrivateNetwork:
    exposure: Exposure
    users_words: Callable[[], Awaitable[str]]
    allowed: set[str]
    """Addresses that the user has approved."""
    looks_up_names: bool = True
    """Not behind a proxy, where names mean something else and a look-up would give them away."""
    _resolved: dict[str, bool] = field(default_factory=dict)

    async def note_shown(self, page: str, frames: Sequence[str] = ()) -> None:
        """It counts also where the rule does not apply yet, since the agent may take over."""
        public = None if self.exposure.is_exposed else next(filter(is_public, (page, *frames)), None)
        if public:
            self.allowed.add(address_of(page))  # a page is not shut out by what it embeds
            await self.note_read(host_of(public))

    async def note_read(self, host: str) -> None:
        """The task has read text of the public web's, which came through this host."""
        if not self.exposure.is_exposed:
            self.exposure.is_exposed = True
            await self.exposure.record(host)

    async def needs_approval(self, url: str) -> bool:
        if not self.exposure.is_exposed or address_of(url) in self.allowed:
            return False
        host, port = host_and_port(url)
        if not await self._is_private(host):
            return False
        for named, named_port in addresses_named(await self.users_words()):
            if named_port in (None, port) and await self._covers(named, host):
                self.allowed.add(address_of(url))
                return False
        return True

    async def _covers(self, named: str, host: str) -> bool:
        if named == host or (is_loopback(named) and is_loopback(host)):
            return True
        # One name of an intranet stands for the others. A public site's must not: its owner can add any.
        return not is_private(host) and site_of(named) == site_of(host) and await self._is_private(named)

    async def _is_private(self, host: str) -> bool:
        if host not in self._resolved:
            self._resolved[host] = is_private(host) or (
                self.looks_up_names and await resolves_privately(host)
            )
        return self._resolved[host]
