"""The client's `notices` part, as far as it needs only the state folder. `client.py` describes its methods."""

import asyncio
import subprocess

from ...protocol.environment import Environment
from ...protocol.notices import Channel, NoticeSettings, SentNotice
from ...store import Store
from ...util.errors import UsageError
from ...util.text import one_line, well_formed
from ...util.urls import origin_of

_KEY = "notices:"
_LONGEST_COMMAND = 4000


class LocalNotices:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def settings(self) -> NoticeSettings:
        stored = await self._store.settings.all()
        parts = [part for key, part in stored.items() if key.startswith(_KEY)]
        return NoticeSettings(**{name: value for part in parts for name, value in part.items()})

    async def recent(self) -> list[SentNotice]:
        from .history import NoticeHistory

        return NoticeHistory(self._store.folder).read()[::-1]

    async def test(self, environment: Environment) -> dict[Channel, str]:
        raise UsageError("Only the background service sends notices. Run `browser notify test`.")

    async def set_desktop(self, is_on: bool, environment: Environment) -> None:
        _require_user(environment)
        await self._store.settings.set(f"{_KEY}desktop", {"desktop": is_on})

    async def set_webhook(self, url: str | None, environment: Environment) -> None:
        from ...policy.credentials import Credentials
        from .webhook import CREDENTIAL, Webhook

        _require_user(environment)
        credentials = Credentials(self._store.folder)
        if url is None:
            await self._store.settings.unset(f"{_KEY}webhook")
            await asyncio.to_thread(credentials.delete, CREDENTIAL)
            return
        webhook = Webhook.checked(url, environment)
        await asyncio.to_thread(credentials.set, CREDENTIAL, webhook.model_dump_json())
        await self._store.settings.set(f"{_KEY}webhook", {"webhook": origin_of(webhook.url)})

    async def set_command(self, command: str | None, environment: Environment) -> None:
        _require_user(environment)
        if command is None:
            await self._store.settings.unset(f"{_KEY}command")
            return
        await asyncio.to_thread(_check_command, command)
        chosen = {
            "command": command,
            "folder": str(environment.folder),
            "search_path": environment.get("PATH"),
        }
        await self._store.settings.set(f"{_KEY}command", chosen)


def _require_user(environment: Environment) -> None:
    if not environment.is_users:
        raise UsageError("A task cannot choose where notices go. Run this in a terminal of your own.")


def _check_command(command: str) -> None:
    if not command.strip() or len(command) > _LONGEST_COMMAND or well_formed(command) != command:
        raise UsageError(f"Give a shell command of 1 to {_LONGEST_COMMAND:,} characters, in UTF-8.")
    parsed = subprocess.run(
        ["/bin/sh", "-n"], input=command, capture_output=True, encoding="utf-8", check=False
    )
    if parsed.returncode:
        raise UsageError(f"The shell cannot read that command: {one_line(parsed.stderr)}")
