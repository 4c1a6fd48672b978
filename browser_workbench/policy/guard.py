"""One run's rules. Every tool checks its addresses and paths here."""

import os
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

from ..protocol.events.permission import SignInAnswered
from ..protocol.refusals import Refusal
from ..util.text import one_line
from ..util.urls import full_url, host_and_port, host_of, is_loopback, is_web, scheme_of, site_of
from .file_access import FileAccess, is_hidden
from .naming import names_path, sites_named
from .private_network import Exposure, PrivateNetwork, address_of
from .restrictions import Restrictions, covering
from .secrets import Vault


class Approver(Protocol):
    @property
    def can_ask(self) -> bool:
        """Someone will answer, if only later through the inbox."""

    def may_get(self, kind: str) -> bool:
        """Whether the permission is held, or could be asked for."""

    def holds(self, kind: str, subject: str = "") -> bool:
        """Whether `approve` would return without asking."""

    async def approve(self, kind: str, detail: str, subject: str = "") -> None:
        """Returns if the permission is held or granted, and refuses otherwise."""

    async def ask(self, question: str, choices: tuple[str, ...] = ()) -> str | None:
        """The user's answer, or None where no one can be asked."""


@dataclass
class Grants:
    """What a session shares with its follow-ups and helpers. It is never stored."""

    permissions: set[tuple[str, str]] = field(default_factory=set)
    """Kind and subject."""
    sites: set[str] = field(default_factory=set)
    """Sites past their first visit, and private addresses that may be visited."""
    exposures: dict[str, Exposure] = field(default_factory=dict)
    """By the id of each task: a batch has one for each row."""
    opened_files: set[Path] = field(default_factory=set)
    typed_a_secret: bool = False
    sign_ins: dict[str, SignInAnswered] = field(default_factory=dict)
    """By site, the latest answer to a request that the user sign in."""

    def allow_visits(self, url: str) -> None:
        if is_web(url):
            self.sites |= {site_of(host_of(url)), address_of(url)}


@dataclass
class Guard:
    restrictions: Restrictions
    file_access: FileAccess
    vault: Vault
    approver: Approver
    users_words: Callable[[], Awaitable[str]]
    grants: Grants
    private_network: PrivateNetwork
    in_users_browser: bool = False
    named_domains: set[str] = field(default_factory=set)
    """Allowed by this run's own options. A list from the log restricts, but grants nothing."""
    endpoints: set[tuple[str, int]] = field(default_factory=set)
    """Hosts and ports at which a browser is debugged."""
    scripted: bool = False
    """The calls come from a routine or the user's own program, and not from our agent."""
    named_files: set[Path] = field(default_factory=set)
    """Named by the user otherwise than in words."""
    standing_sites: Callable[[], Awaitable[set[str]]] | None = None
    """Those that the user's instructions name, for as long as nothing from outside can have steered the task."""

    def hand_to_agent(self, files: Iterable[Path] = (), urls: Iterable[str] = ()) -> None:
        """Our agent takes over from a script, and keeps the files and addresses that the script named."""
        self.scripted = False
        self.named_files.update(path for path in files if path.is_relative_to(self.file_access.working))
        self.private_network.allowed.update(address_of(full_url(url)) for url in urls)

    def add_endpoint(self, url: str) -> None:
        self.endpoints.add(host_and_port(full_url(url)))

    async def check_url(self, written: str, *, web_only: bool = False) -> str:
        """The full URL, once it may be visited. Asks if need be. Check each hop of a redirect."""
        url = full_url(written)
        scheme = scheme_of(url)
        if is_web(url):
            if objection := self.objection(url):
                raise blocked(objection)
            await self.check_site(url)
            await self.private_network.note_shown(url)
        elif web_only:
            raise blocked("only http and https addresses can be fetched")
        elif scheme == "file":
            path = self._unprotected(_file_of(url))
            await self.approver.approve("files", f"Open {path} in the browser", f"read {path}")
            self.grants.opened_files.add(path)
        elif scheme == "data":
            await self.approver.approve("script", f"Open a page that the agent wrote:\n{url}")
        elif url != "about:blank":
            raise blocked(f"{one_line(scheme, 30)}: addresses are never opened")
        return url

    def objection(self, url: str) -> str | None:
        """Why a document from here may not be shown, short of the `site` permission. Never asks."""
        scheme = scheme_of(url)
        if is_web(url):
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
            if path in self.grants.opened_files or self.approver.holds("files", f"read {path}"):
                return None
            return f"{one_line(str(path))} is a local file, which only `navigate` can ask for"
        if scheme in ("blob", "filesystem") and is_web(inner := url.partition(":")[2]):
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

    async def check_site(self, url: str, *, framed: bool = False) -> None:
        if site := await self.unapproved_site(url, framed=framed):
            why = "\nThis is on your own machine or network, and the agent has read a public page."
            await self.approver.approve("site", f"Open {url}{why * (site == address_of(url))}", site)
            self.grants.allow_visits(url)

    async def unapproved_site(self, url: str, *, framed: bool = False) -> str | None:
        """What the `site` permission must cover before this is shown, in a tab or `framed` in a page."""
        if not is_web(url) or covering(self.named_domains, host_of(url)):
            return None
        if not self.scripted and await self.private_network.needs_approval(url):
            return address_of(url)
        if framed or not self.in_users_browser:
            return None
        site = site_of(host_of(url))
        if site not in self.grants.sites:
            self.grants.sites |= sites_named(await self.users_words())
        if site not in self.grants.sites and self.standing_sites:
            self.grants.sites |= {site} & await self.standing_sites()
        return None if site in self.grants.sites else site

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
            if not self.file_access.is_free(path, write=write) and (
                write or not await self._is_named(written, path)
            ):
                folder = path if path.is_dir() else path.parent
                extent = path if is_hidden(path) or self.file_access.is_too_wide(folder) else folder
                wanted.setdefault(f"{'write' if write else 'read'} {extent}", []).append(str(path))
        for subject, names in wanted.items():
            what = f"{'Write' if write else 'Read'} {', '.join(names)}"
            await self.approver.approve("files", f"{what}\n{detail}".strip(), subject)
        return [path for _, path in real]

    def _unprotected(self, written: str | Path, *, write: bool = False) -> Path:
        try:
            path = self.file_access.locate(str(written), write=write)
            protected = self.file_access.is_protected(path, write=write)
        except (OSError, ValueError, RuntimeError):
            raise Refusal("invalid_arguments", f"{one_line(str(written))!r} is not a usable path.") from None
        if protected:
            raise Refusal("protected", "that is the workbench's own state, which no permission opens.")
        return path

    async def _is_named(self, written: str | Path, path: Path) -> bool:
        files = self.file_access
        working = files.working
        is_inside = path.is_relative_to(working)
        if is_hidden(path.relative_to(working) if is_inside else path):
            return False
        if path in self.named_files or (self.scripted and is_inside and not files.is_too_wide(working)):
            return True
        words, as_written = await self.users_words(), files.expanded(written)
        return any(
            names_path(words, each, working, files.home) and not files.is_too_wide((working / each).resolve())
            for each in (
                working / as_written,
                *([as_written] * (os.pardir in as_written.parts)),
                path,
                *path.parents,
            )
        )


def blocked(objection: str) -> Refusal:
    return Refusal("domain_blocked", f"{objection}.", "Do without it, or tell the user.")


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
