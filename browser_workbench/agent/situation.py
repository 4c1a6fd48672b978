"""What the agent is told of where it is, and of its user.

It goes in notes after the task, so that the system prompt and the tools stay the same for providers' caches.
"""

import asyncio
import json
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from ..policy.memory.files import MemoryFiles
from ..protocol.environment import Environment
from ..protocol.events.model import ContextNote, ModelWarning
from ..protocol.options import RunOptions
from ..tools.secret_names import first_secrets
from ..tools.tool import ToolContext
from ..util.scopes import local_time
from ..util.text import one_line

_STALE_TIME_S = 600
_MOST_WARNINGS = 3
_FORGOTTEN = "The user has deleted their standing instructions and facts."

_REPLACING = "This replaces all of the user's earlier standing instructions and facts.\n"


class Situation:
    """One run's standing notes. A note is said again only if it has changed."""

    def __init__(self, context: ToolContext) -> None:
        self._context = context
        self._told_at: datetime | None = None

    async def tell(self, told: Mapping[str, str]) -> None:
        """Before each turn. `told` is the notes that stand, by topic."""
        context, now = self._context, _now()
        notes = {"time": _time(now, context.caller.environment)}
        if self._told_at is None:
            standing = {
                "situation": await self._surroundings(),
                "memory": _in_place_of(told.get("memory", ""), await self._memory()),
                "schema": _schema(context.options),
            }
            notes = standing | notes
        elif abs((now - self._told_at).total_seconds()) < _STALE_TIME_S and now.day == self._told_at.day:
            return
        self._told_at = now
        if news := [
            ContextNote(text=text, topic=key)
            for key, text in notes.items()
            if text != told.get(key, "") and text
        ]:
            await context.journal.record(*news)

    async def _memory(self) -> str:
        """The user is warned of whatever is left out."""
        files = MemoryFiles(self._context.store.folder)
        instructions, facts = await asyncio.to_thread(lambda: (files.instructions(), files.facts()))
        if problems := [*instructions.problems, *facts.problems]:
            await self._context.journal.record(
                *(ModelWarning(text=each) for each in problems[:_MOST_WARNINGS])
            )
        parts = [
            instructions.text
            and f"The user's standing instructions. The task wins where they differ.\n{instructions.text}",
            "(Some of the user's instructions could not be given to you.)" * bool(instructions.problems),
            facts.text and f"Facts that the user has kept, one a line:\n{facts.text}",
        ]
        return "\n\n".join(filter(None, parts))

    async def _surroundings(self) -> str:
        context = self._context
        guard = context.guard
        lines = [
            f"Browser: {_browser(context.options)}.",
            f"Results and downloads go to {_shown(context.output.path)}",
            f"The working folder is {_shown(guard.file_access.working)}",
            _audience(context),
            first_secrets(guard.vault.secrets.values(), await guard.users_words()),
        ]
        return "\n".join(filter(None, lines))


def _in_place_of(told: str, memory: str) -> str:
    """The earlier note stays in the conversation, with whatever the user has deleted since."""
    if not told:
        return memory
    if memory == told.removeprefix(_REPLACING):
        return told
    return _REPLACING + memory if memory else _FORGOTTEN


def _now() -> datetime:
    now = local_time()
    return now if now.tzinfo else now.astimezone()


def _time(now: datetime, environment: Environment) -> str:
    source = environment.get("TZ").removeprefix(":") or str(Path("/etc/localtime").resolve())
    name = source.rpartition("zoneinfo/")[2]
    zone = name if "/" in name and name[0].isalpha() else now.tzname()
    offset = f"{now:%z}"
    return f"Today is {now:%A, %Y-%m-%d}. The user's time is {now:%H:%M} ({zone}, UTC{offset[:3]}:{offset[3:5]})."


def _browser(options: RunOptions) -> str:
    profile = f", profile {json.dumps(one_line(options.profile, 60), ensure_ascii=False)}" * bool(
        options.profile
    )
    if options.capabilities.has_user_logins:
        return f"the user's own{profile}, with their logins. You act as them"
    if options.profile:
        logins = "with the logins that were kept in it, not those of the user's own browser"
    elif options.storage_state:
        logins = "with only the logins of a file that the user gave"
    elif options.capabilities.owned:
        logins = "with no profile, so it starts without the user's logins"
    else:
        logins = "which may or may not hold the user's logins"
    return f"{options.browser}{profile}, {logins}"


def _audience(context: ToolContext) -> str:
    if not context.approver.can_ask:
        return "No one can be asked, for an answer, a permission or a sign-in."
    delay = " This is a scheduled run, so an answer may take hours." * bool(context.caller.scheduled)
    can_sign_in = context.sign_ins and context.sign_ins.can_ask
    return f"The user can be asked{'' if can_sign_in else ', but not to sign in'}.{delay}"


def _schema(options: RunOptions) -> str:
    if options.output_schema is None:
        return ""
    wanted = json.dumps(options.output_schema, ensure_ascii=False, separators=(",", ":"))
    return f"On success, the `result` of `done` must be JSON that matches: {wanted}"


def _shown(folder: Path) -> str:
    return json.dumps(str(folder), ensure_ascii=False)
