"""What a session may not do. Restrictions add up, and nothing takes one away."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..util.errors import UsageError
from ..util.urls import domain_named, within

DOMAIN_OPTIONS = ("allow_domain", "block_domain", "read_only_domain", "ask_domain")


def domains_in(options: Mapping[str, Any], name: str) -> list[str]:
    """From a run's options, the log or the settings, where a list may also be one text with commas."""
    value = options.get(name) or ()
    try:
        parts = [value] if isinstance(value, str) else value
        return [domain_named(each) for part in parts for each in part.split(",") if each.strip()]
    except (ValueError, TypeError, AttributeError) as error:
        raise UsageError(f"{name}: {error}. Correct that setting.") from None


def parse_domains(written: str) -> tuple[str, ...]:
    try:
        return tuple(map(domain_named, written.replace(",", " ").split()))
    except ValueError as error:
        raise UsageError(f"{error}.") from None


@dataclass
class Restrictions:
    allow_lists: set[frozenset[str]] = field(default_factory=set)
    """A host must be on every one of them."""
    blocked: set[str] = field(default_factory=set)
    read_only: set[str] = field(default_factory=set)
    asking: set[str] = field(default_factory=set)
    bounded: bool = False

    def tighten(self, options: Mapping[str, Any]) -> None:
        if allowed := domains_in(options, "allow_domain"):
            self.allow_lists.add(frozenset(allowed))
        self.blocked.update(domains_in(options, "block_domain"))
        self.read_only.update(domains_in(options, "read_only_domain"))
        self.asking.update(domains_in(options, "ask_domain"))
        self.bounded |= options.get("mode") == "bounded"

    def add_domains(self, other: "Restrictions") -> None:
        self.allow_lists |= other.allow_lists
        self.blocked |= other.blocked
        self.read_only |= other.read_only
        self.asking |= other.asking

    def objection(self, host: str) -> str | None:
        """Why this host may not be visited."""
        if covering(self.blocked, host):
            return f"the user has blocked {host}"
        for allowed in self.allow_lists:
            if not covering(allowed, host):
                return f"{host} is not among the sites allowed for this session ({', '.join(sorted(allowed)[:20])})"
        return None


def covering(domains: set[str] | frozenset[str], host: str) -> str | None:
    """The domain among these that the host lies within."""
    labels = host.split(".")
    suffixes = (".".join(labels[start:]) for start in range(len(labels)))
    return next((each for each in suffixes if each in domains and within(host, each)), None)
