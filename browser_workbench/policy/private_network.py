"""Keeps an agent that has read a public page away from the user's own machine and network."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from ..util.urls import host_and_port, host_of, is_loopback, is_web, site_of
from .naming import addresses_named
from .networks import is_private, resolves_privately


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
    applies: bool = True
    """Not to a routine, or to a caller that drives the page tools itself."""
    _resolved: dict[str, bool] = field(default_factory=dict)

    async def note_shown(self, page: str, frames: Sequence[str] = ()) -> None:
        """It counts also where the rule does not apply yet, since the agent may take over."""
        public = None if self.exposure.is_exposed else next(filter(is_public, (page, *frames)), None)
        if public:
            self.allowed.add(address_of(page))  # a page is not shut out by what it embeds
            self.exposure.is_exposed = True
            await self.exposure.record(host_of(public))

    async def needs_approval(self, url: str) -> bool:
        if not (self.applies and self.exposure.is_exposed) or address_of(url) in self.allowed:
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
