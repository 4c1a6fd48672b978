"""Sign-ins by hand that the user may yet keep in a profile. They are in memory alone, and outlast their tasks' pages."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Literal

from ..protocol.events import Payload
from ..protocol.events.browser import LoginDropped, LoginKept, LoginNoticed
from ..protocol.logins import HeldLogin
from ..protocol.sessions import LoginOffer
from ..store.database import now_ms
from ..store.events import Events
from ..util.background import logged
from ..util.errors import UsageError, WorkbenchError
from ..views.logins import WHY_DROPPED

OFFERED_S = 3600
"""After the task has ended, or after the sign-in if that came later."""
DropReason = Literal["declined", "expired", "service_stopped"]


class LoginOffers:
    def __init__(self, events: Events) -> None:
        self._events = events
        self._held: dict[str, HeldLogin] = {}
        self.on_news: Callable[[str, LoginNoticed | LoginDropped], object] = lambda session_id, news: None

    def __bool__(self) -> bool:
        return bool(self._held)

    def __contains__(self, session_id: str) -> bool:
        return session_id in self._held

    def all(self) -> list[LoginOffer]:
        return [LoginOffer(each.session_id, each.sites, each.expires_ms) for each in self._held.values()]

    async def offer(self, login: HeldLogin, *, is_running: bool) -> None:
        self._held[login.session_id] = login
        if not is_running:
            self.start_clock(login.session_id)
        await self._record(login.session_id, news := LoginNoticed(sites=login.sites))
        self.on_news(login.session_id, news)

    def update(self, login: HeldLogin) -> None:
        """A site may have renewed its cookies. An offer that was answered meanwhile stays so."""
        if held := self._held.get(login.session_id):
            self._held[login.session_id] = replace(login, expires_ms=held.expires_ms)

    def start_clock(self, session_id: str) -> None:
        if held := self._held.get(session_id):
            self._held[session_id] = replace(held, expires_ms=now_ms() + OFFERED_S * 1000)

    def stop_clock(self, session_id: str) -> None:
        if held := self._held.get(session_id):
            self._held[session_id] = replace(held, expires_ms=None)

    def take_all(self) -> list[HeldLogin]:
        """For a process that ends, and leaves them with the service."""
        taken, self._held = self._held, {}
        return list(taken.values())

    def adopt(self, logins: Iterable[HeldLogin]) -> None:
        for login in logins:
            self._held[login.session_id] = login
            self.start_clock(login.session_id)

    async def find(self, session_id: str) -> HeldLogin:
        if held := self._held.get(session_id):
            return held
        news = await self._events.read(session_id, types=(LoginNoticed, LoginKept, LoginDropped), last=1)
        match news[0].payload if news else None:
            case LoginKept(profile=profile):
                raise UsageError(f"That login is in the profile {profile} already. Use it with --profile.")
            case LoginDropped(reason=reason):
                why = f"That login is gone: {WHY_DROPPED[reason]}."
            case LoginNoticed():
                why = "That login is with the command that still runs its task, or went with a process that died."
            case _:
                why = f"No sign-in by hand was noticed in the session {session_id}."
        raise UsageError(f"{why} `browser login NAME URL` signs in to a profile.")

    async def note_kept(self, login: HeldLogin, profile: str) -> None:
        self._held.pop(login.session_id, None)
        await self._record(login.session_id, LoginKept(sites=login.sites, profile=profile))

    async def drop(self, session_id: str, reason: DropReason) -> None:
        if held := self._held.pop(session_id, None):
            await self._record(session_id, news := LoginDropped(sites=held.sites, reason=reason))
            self.on_news(session_id, news)

    async def drop_expired(self) -> None:
        for held in list(self._held.values()):
            if held.expires_ms and held.expires_ms <= now_ms():
                await self.drop(held.session_id, "expired")

    async def drop_all(self) -> None:
        for session_id in list(self._held):
            await self.drop(session_id, "service_stopped")

    async def _record(self, session_id: str, news: Payload) -> None:
        with logged("Recording news of a login", WorkbenchError):  # the session may have been deleted
            await self._events.append(session_id, news)
