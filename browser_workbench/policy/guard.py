"""One run's rules. Every tool checks its addresses and paths here."""

import os
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

from ..protocol.addresses import full_url
from ..protocol.hosts import host_and_port, host_of, is_loopback, scheme_of
from ..protocol.paths import expanded
from ..protocol.refusals import Refusal
from ..protocol.text import one_line
from .naming import names_path, sites_named
from .places import Places, is_hidden, is_too_wide
from .restrictions import Restrictions, covering, site_of
from .secrets import Vault

WEB = ("http", "https")


class Approver(Protocol):
    def holds(self, kind: str, subject: str = "") -> bool:
        """Whether `approve` would return without asking."""

    async def approve(self, kind: str, detail: str, subject: str = "") -> None:
        """Returns if the permission is held or granted, and refuses otherwise."""


@dataclass
class Memory:
    """What a session shares with its follow-ups and helpers. It is never stored."""

    grants: set[tuple[str, str]] = field(default_factory=set)
    """Kind and subject."""
    sites: set[str] = field(default_factory=set)
    """Those past their first visit."""
    opened_files: set[Path] = field(default_factory=set)
    typed_a_secret: bool = False


@dataclass
class Guard:
    restrictions: Restrictions
    places: Places
    vault: Vault
    approver: Approver
    users_words: Callable[[], Awaitable[str]]
    memory: Memory
    in_users_browser: bool = False
    named_domains: set[str] = field(default_factory=set)
    """Allowed by this run's own options. A list from the log restricts, but grants nothing."""
    endpoints: set[tuple[str, int]] = field(default_factory=set)
    """Hosts and ports at which a browser is debugged."""
    on_change: Callable[[], object] = lambda: None
    """Told when the rules tighten during a run."""

    def add_endpoint(self, url: str) -> None:
        self.endpoints.add(host_and_port(full_url(url)))

    async def check_url(self, written: str, *, web_only: bool = False) -> str:
        """The full URL, once it may be visited. Asks if need be. Check each hop of a redirect."""
        url = full_url(written)
        scheme = scheme_of(url)
        if scheme in WEB:
            if objection := self.objection(url):
                raise blocked(objection)
            if await self.is_new_site(url):
                site = site_of(host_of(url))
                await self.approver.approve("site", f"Open {url}", site)
                self.memory.sites.add(site)
        elif web_only:
            raise blocked("only http and https addresses can be fetched")
        elif scheme == "file":
            path = self._unprotected(_file_of(url))
            await self.approver.approve("files", f"Open {path} in the browser", f"read {path}")
            self.memory.opened_files.add(path)
        elif scheme == "data":
            await self.approver.approve("script", f"Open a page that the agent wrote:\n{url}")
        elif url != "about:blank":
            raise blocked(f"{one_line(scheme, 30)}: addresses are never opened")
        return url

    def objection(self, url: str) -> str | None:
        """Why a document from here may not be shown, short of the `site` permission. Never asks."""
        scheme = scheme_of(url)
        if scheme in WEB:
            host, port = host_and_port(url)
            if not host:
                return f"{one_line(url)!r} has no valid host"
            if self.is_endpoint(host, port):
                return "that is the browser's own debugging address"
            return self.restrictions.objection(host)
        if scheme == "file":
            try:
                path = self._unprotected(_file_of(url))
            except Refusal as refusal:
                return refusal.message.rstrip(".")
            if path in self.memory.opened_files or self.approver.holds("files", f"read {path}"):
                return None
            return f"{one_line(str(path))} is a local file, which only `navigate` can ask for"
        if scheme in ("blob", "filesystem") and scheme_of(inner := url.partition(":")[2]) in WEB:
            return self.objection(inner)
        if scheme in ("", "about", "data", "blob", "chrome-error"):
            return None
        return f"{one_line(scheme, 30)}: pages are never shown"

    def is_protected_file(self, url: str) -> bool:
        try:
            self._unprotected(_file_of(url))
        except Refusal:
            return True
        return False

    def is_endpoint(self, host: str, port: int) -> bool:
        return any(
            port == own_port and (host == own or (is_loopback(host) and is_loopback(own)))
            for own, own_port in self.endpoints
        )

    async def is_new_site(self, url: str) -> bool:
        """Whether going there needs the user's word first."""
        if (
            not self.in_users_browser
            or scheme_of(url) not in WEB
            or covering(self.named_domains, host_of(url))
        ):
            return False
        site = site_of(host_of(url))
        if site not in self.memory.sites:
            self.memory.sites |= sites_named(await self.users_words())
        return site not in self.memory.sites

    async def check_path(self, written: str | Path, *, write: bool = False, detail: str = "") -> Path:
        """The real path, once it may be read or written. Asks if need be, showing `detail`."""
        (path,) = await self.check_paths([written], write=write, detail=detail)
        return path

    async def check_paths(
        self, paths: Iterable[str | Path], *, write: bool = False, detail: str = ""
    ) -> list[Path]:
        """Asks once for each folder."""
        real = [(written, self._unprotected(written, write=write)) for written in paths]
        wanted: dict[str, list[str]] = {}
        for written, path in real:
            if not self.places.is_free(path, write=write) and (
                write or not await self._is_named(written, path)
            ):
                folder = path if path.is_dir() else path.parent
                extent = path if is_hidden(path) or is_too_wide(folder) else folder
                wanted.setdefault(f"{'write' if write else 'read'} {extent}", []).append(str(path))
        for subject, names in wanted.items():
            what = f"{'Write' if write else 'Read'} {', '.join(names)}"
            await self.approver.approve("files", f"{what}\n{detail}".strip(), subject)
        return [path for _, path in real]

    def _unprotected(self, written: str | Path, *, write: bool = False) -> Path:
        try:
            path = self.places.locate(str(written), write=write)
            protected = self.places.is_protected(path, write=write)
        except (OSError, ValueError, RuntimeError):
            raise Refusal("invalid_arguments", f"{one_line(str(written))!r} is not a usable path.") from None
        if protected:
            raise Refusal("protected", "that is the workbench's own state, which no permission opens.")
        return path

    async def _is_named(self, written: str | Path, path: Path) -> bool:
        if is_hidden(path):
            return False
        words = await self.users_words()
        as_written = expanded(written)
        spelled = [as_written] if as_written.is_absolute() or os.pardir in as_written.parts else []
        return any(
            names_path(words, each) and not is_too_wide(each.resolve())
            for each in (*spelled, path, *path.parents)
        )


def blocked(objection: str) -> Refusal:
    return Refusal("domain_blocked", f"{objection}. Do without it, or tell the user.")


def _file_of(url: str) -> str:
    from urllib.request import url2pathname

    try:
        parts = urlsplit(url.replace("\\", "/"))
    except ValueError:
        raise blocked("that is not a valid file: address") from None
    if parts.netloc not in ("", "localhost"):
        raise blocked("files on other machines are never opened")
    # The browser drops `..` before the system follows any link, so the same must happen here.
    return os.path.normpath(url2pathname("/" + parts.path.lstrip("/")))
