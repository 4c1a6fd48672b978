"""Reading items for one caller, with its own session or else the one that the user has saved."""

import asyncio
import re
import time
from collections.abc import Hashable
from dataclasses import dataclass, field

from ...protocol.environment import Environment
from ...util import scopes
from ...util.errors import UsageError
from ...util.redaction import conceal
from ..credentials import Credentials
from . import bitwarden, onepassword
from .items import LABELS, Item, ManagerError, Reference

_PROGRAMS = {"1password": onepassword.PROGRAM, "bitwarden": bitwarden.PROGRAM}
_READERS = {"1password": onepassword.read_item, "bitwarden": bitwarden.read_item}
_FRESH_S = 60
"""The check before a run, the run and a batch's next rows share one reading, and so one prompt."""
_RETRY_AFTER_S = 2


@dataclass
class _Reading:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    outcome: Item | str | None = None
    """The item, or why there was none."""
    at: float = 0


class _Readings(dict[Hashable, _Reading]):
    """One caller's."""


class ItemReader:
    def __init__(self, credentials: Credentials, environment: Environment) -> None:
        self._credentials, self._environment = credentials, environment
        self._since = time.monotonic() - _FRESH_S

    async def read(self, reference: Reference) -> Item:
        """As it was a minute before this reader was made, or later."""
        session = await self._session(reference.manager)
        key = (
            *(reference.manager, reference.item, id(asyncio.get_running_loop())),
            *(self._environment.home, self._environment.get("PATH"), *sorted(session.items())),
        )
        reading = scopes.current().own.part(_Readings).setdefault(key, _Reading())
        async with reading.lock:
            since = self._since if isinstance(reading.outcome, Item) else time.monotonic() - _RETRY_AFTER_S
            if reading.outcome is None or reading.at < since:
                try:
                    reading.outcome = await self._ask(reference, session)
                except ManagerError as error:
                    reading.outcome = str(error)
                reading.at = time.monotonic()
        if isinstance(reading.outcome, str):
            raise ManagerError(reading.outcome)
        return reading.outcome

    async def read_afresh(self, reference: Reference) -> Item:
        scopes.current().own.part(_Readings).clear()
        return await self._ask(reference, await self._session(reference.manager))

    async def save_session(self, manager: str, token: str) -> None:
        token = token.removeprefix("\ufeff").strip().strip("\"'")
        if not re.fullmatch(r"[!-~]{16,8000}", token):
            raise UsageError(
                f"That is no token of {LABELS[manager]}'s. Give the value of {session_variable(manager)} alone."
            )
        await asyncio.to_thread(self._credentials.set, _credential(manager), token)

    async def forget_session(self, manager: str) -> None:
        if not self._credentials.has(_credential(manager)):
            raise UsageError(f"No session is saved for {LABELS[manager]}.")
        await asyncio.to_thread(self._credentials.delete, _credential(manager))

    async def _ask(self, reference: Reference, session: dict[str, str]) -> Item:
        try:
            return await _READERS[reference.manager](reference, self._environment, session)
        except (KeyError, TypeError, AttributeError):
            raise _PROGRAMS[reference.manager].unreadable() from None

    async def _session(self, manager: str) -> dict[str, str]:
        program, variables = _PROGRAMS[manager], self._environment.variables
        session = {
            name: value
            for name, value in variables.items()
            if value and name.startswith(program.session_prefixes)
        }
        if not session and self._credentials.has(name := _credential(manager)):
            saved = await asyncio.to_thread(
                self._credentials.get, name, saved=True, variable=program.session_variable
            )
            session = {program.session_variable: saved or ""}
        for token in session.values():
            conceal(token)
        return session


def session_variable(manager: str) -> str:
    return _PROGRAMS[manager].session_variable


def _credential(manager: str) -> str:
    return f"session:{manager}"
