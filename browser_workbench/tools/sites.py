"""What the user knows about sites: hint files and API adapters in the state folder's `sites/`, and remembered notes."""

import asyncio
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, model_validator

from ..policy.memory.files import MemoryFiles
from ..protocol.base import Record
from ..protocol.events.model import ContextCompacted, ModelWarning
from ..util.errors import UsageError
from ..util.redaction import redact
from ..util.text import one_line
from ..util.urls import domain_named, host_of, is_web, site_of, within
from ..util.yaml_files import read_yaml
from .secret_names import secrets_for
from .tool import ToolContext

FOLDER = "sites"
_LONGEST_NOTE = 600
_FIRST_NOTES = 650
"""What fits beside the largest snapshot. The rest follows with the first reply that has room."""
_ALL_NOTES = 6000

Domain = Annotated[str, AfterValidator(domain_named)]
Texts = Annotated[
    tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]


class _Entry(Record):
    @model_validator(mode="before")
    @classmethod
    def _leaves_out_blanks(cls, given: Any) -> Any:
        return {k: v for k, v in given.items() if v is not None} if isinstance(given, dict) else given


class StrategyAction(_Entry):
    description: str = ""
    url_template: str = ""


class Strategy(_Entry):
    name: str = ""
    trigger: str = ""
    actions: tuple[StrategyAction, ...] = ()
    notes: Texts = ()

    def __str__(self) -> str:
        steps = [f"{action.description} {action.url_template}" for action in self.actions]
        return " ".join([f"{self.trigger or self.name}:", *steps, *self.notes])


class SiteHints(_Entry):
    hints: Texts = ()
    strategies: tuple[Strategy | str, ...] = ()

    @model_validator(mode="after")
    def _says_something(self) -> "SiteHints":
        if not self.model_fields_set:
            raise ValueError("a site needs `hints` or `strategies` under it.")
        return self


class Endpoint(_Entry):
    url_pattern: str
    description: str
    example_url: str
    method: Annotated[str, AfterValidator(str.upper)] = "GET"
    requires_auth: bool = False
    fetch_mode: Literal["browser", "http", "auto"] = "browser"
    output_contract: Texts = ()

    def matches(self, url: str) -> bool:
        """A pattern that is no regular expression stands for its example alone."""
        try:
            return url == self.example_url or re.search(self.url_pattern, url) is not None
        except re.error:
            return False

    def __str__(self) -> str:
        gives = f" Gives: {', '.join(self.output_contract)}." if self.output_contract else ""
        login = " Sign in first." if self.requires_auth else ""
        return f"{self.method} {self.example_url} - {self.description}{gives}{login}"


class Adapter(_Entry):
    domain: Domain
    endpoints: tuple[Endpoint, ...]


@dataclass
class Knowledge:
    hints: list[tuple[str, SiteHints]] = field(default_factory=list)
    adapters: list[Adapter] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """One broken file does not hide the others."""

    @classmethod
    def read(cls, state: Path) -> "Knowledge":
        known = cls()
        for path in sorted((state / FOLDER).rglob("*")):
            if path.suffix.lower() in (".json", ".yaml", ".yml") and path.is_file() and path.name[0] != ".":
                match _read(path, path.stat().st_mtime_ns):
                    case Adapter() as adapter:
                        known.adapters.append(adapter)
                    case dict(hints):
                        known.hints += hints.items()
                    case str(fault):
                        known.faults.append(fault)
        return known

    def notes(self, url: str) -> Iterator[str]:
        """What to tell of a site, the most exact first."""
        host = host_of(url)
        sites = [
            hints for domain, hints in sorted(self.hints, key=lambda h: -len(h[0])) if _covers(domain, host)
        ]
        adapters = [adapter for adapter in self.adapters if _covers(adapter.domain, host)]
        lines = [
            *(f"site hint: {hint}" for site in sites for hint in site.hints),
            *(f"site API, for `fetch`: {endpoint}" for adapter in adapters for endpoint in adapter.endpoints),
            *(f"site strategy: {strategy}" for site in sites for strategy in site.strategies),
        ]
        return (one_line(line, _LONGEST_NOTE) for line in lines)

    def endpoint_for(self, method: str, url: str) -> Endpoint | None:
        """A pattern is searched for anywhere in the address, so the host has to be the adapter's as well."""
        host = host_of(url)
        for adapter in self.adapters:
            for endpoint in adapter.endpoints:
                is_own = within(host, adapter.domain) or host == host_of(endpoint.example_url)
                if is_own and endpoint.method == method and endpoint.matches(url):
                    return endpoint
        return None


class SiteNotes:
    """What one session is told of each site: on first reaching it, and again once a compaction has dropped that."""

    def __init__(self, context: ToolContext) -> None:
        self._context = context
        self._waiting: dict[str, list[str]] = {}
        """By each host that was reached."""
        self._told_under: dict[str, int] = {}
        """By host, the last compaction before its notes."""

    async def take(self, url: str, room: int) -> list[str]:
        """A note that does not fit in `room` characters waits for a shorter reply on the same site."""
        if not is_web(url):
            return []
        host = host_of(url)
        if host not in self._waiting or (host in self._told_under and await self._was_dropped(host)):
            self._waiting[host] = await self._notes_on(url)
        said, waiting = [], self._waiting[host]
        while waiting and (room := room - len(waiting[0]) - 1) >= 0:
            said.append(waiting.pop(0))
        if said:
            self._told_under[host] = await self._last_compaction()
        return said

    async def _was_dropped(self, host: str) -> bool:
        return await self._last_compaction() != self._told_under[host]

    async def _last_compaction(self) -> int:
        context = self._context
        last = await context.store.events.read(context.journal.session_id, types=(ContextCompacted,), last=1)
        return last[0].seq if last else 0

    async def _notes_on(self, url: str) -> list[str]:
        context, host = self._context, host_of(url)
        known = await asyncio.to_thread(Knowledge.read, context.store.folder)
        kept, problems = await asyncio.to_thread(_remembered, context.store.folder, host)
        if problems:
            await context.journal.record(ModelWarning(text=problems[0]))
        secrets = [] if context.guard.scripted else secrets_for(host, context.guard.vault.secrets.values())
        lines = [
            *(f"site secret: {each}" for each in secrets),
            *(f"site note, kept by the user: {each}" for each in kept),
            *known.notes(url),
            *(f"site file skipped: {one_line(each, 300)}" for each in known.faults[:1]),
        ]
        ends = list(accumulate(len(line) + 1 for line in lines))
        notes = (
            "\n".join(line for line, at in zip(lines, ends, strict=True) if start < at <= end)
            for start, end in ((0, _FIRST_NOTES), (_FIRST_NOTES, _ALL_NOTES))
        )
        return [redact(note) for note in notes if note]


def _remembered(state: Path, host: str) -> tuple[list[str], list[str]]:
    """The notes, the most exact site's first, and the problems of their files. None reaches past its own site."""
    files, own = MemoryFiles(state), site_of(host)
    readings = [
        files.read_notes(path)
        for path, site in sorted(files.notes().items(), key=lambda each: -len(each[1]))
        if site and _covers(site, host) and within(site, own)
    ]
    return [line for each in readings for line in each.lines], [
        why for each in readings for why in each.problems
    ]


def _covers(domain: str, host: str) -> bool:
    bare = domain.removeprefix("www.")
    return within(host, domain) or (host == bare and site_of(bare) == bare)


@lru_cache(maxsize=4096)
def _read(path: Path, _changed: int) -> Adapter | dict[str, SiteHints] | str:
    try:
        file = read_yaml(path)
        if isinstance(file.data, dict) and {"domain", "endpoints"} & file.data.keys():
            return file.checked(Adapter)
        return file.checked(dict[Domain, SiteHints])
    except UsageError as error:
        return str(error)
