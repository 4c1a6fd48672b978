"""Closing domains to a task's WebSockets, which request interception never sees."""

from collections.abc import Set

from ..cdp import CdpSession

_OFFLINE = {"offline": True, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1}


class WebSockets:
    def __init__(self) -> None:
        self.blocked: Set[str] = frozenset()
        self._sessions: set[CdpSession] = set()

    def watch(self, session: CdpSession) -> None:
        """A tab's, a frame's or a worker's, with its Network domain enabled."""
        self._sessions.add(session)
        session.on("detached", lambda _: self._sessions.discard(session))
        if self.blocked:
            self._apply(session)

    def block(self, domains: Set[str]) -> None:
        if domains != self.blocked:
            self.blocked = frozenset(domains)
            for session in self._sessions:
                self._apply(session)

    def _apply(self, session: CdpSession) -> None:
        rules = [_OFFLINE | {"urlPattern": _pattern(domain)} for domain in self.blocked]
        session.send("Network.emulateNetworkConditionsByRule", {"matchedNetworkConditions": rules})


def _pattern(domain: str) -> str:
    """In URLPattern's syntax: subdomains and a trailing dot included, on any port."""
    host = domain.replace(":", "\\:") if domain.startswith("[") else "{*.}?" + domain + "{.}?"
    return "ws{s}?://" + host + ":*/*"
