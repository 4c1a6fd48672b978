"""What a person does in a session's tabs, written to its log as the calls that would do the same."""

import asyncio
import re
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import ConfigDict

from ..page.driver import PageDriver
from ..page.tab import Tab
from ..page.teaching.documents import UNREACHABLE
from ..page.teaching.gestures import Gesture
from ..page.teaching.notices import SecretField
from ..page.teaching.watcher import Watcher
from ..policy.restrictions import covering
from ..protocol.actions import Arguments
from ..protocol.events.browser import BrowserNotice
from ..protocol.events.recording import RecordingSecret, RecordingStarted
from ..protocol.replies import Reply
from ..tools.dispatcher import Dispatcher
from ..tools.interceptor import RequestInterceptor
from ..tools.passwords import note_shown
from ..tools.tool import Tool, ToolContext
from ..util.passwords import PLACEHOLDER, TYPED_NAME, placeholder
from ..util.redaction import conceal_password
from ..util.text import one_line
from ..util.urls import host_of
from ..views.replies import for_people
from .browser_session import BrowserSession

_SHORTEST_CODE = 6
"""A shorter one is masked only where it stands as a code, since it may as well be a year or an amount."""


class _Done(Arguments):
    """The arguments of a call that the person has made already."""

    model_config = ConfigDict(extra="allow")


@dataclass
class _PagesThen:
    """By the time that a step is written, the person may be on another page."""

    pages: BrowserSession
    tab: Tab | None = None

    @property
    def connected(self) -> PageDriver | None:
        return self.pages.connected

    async def driver(self, rules: RequestInterceptor, *, leaving: bool = False) -> PageDriver:
        return await self.pages.driver(rules, leaving=leaving)

    def scratch(self, rules: RequestInterceptor) -> AbstractAsyncContextManager[PageDriver]:
        return self.pages.scratch(rules)

    async def record_state(self) -> None:
        await self.pages.record_state(self.tab)


class Demonstration:
    def __init__(
        self, dispatcher: Dispatcher, pages: BrowserSession, page: PageDriver, *, has_bar: bool
    ) -> None:
        """It begins at once. With `has_bar`, each page shows the controls of a recording."""
        self.steps: list[str] = []
        """Those written so far, in people's words."""
        self._dispatcher, self._context, self._page = dispatcher, dispatcher.context, page
        self._then = _PagesThen(pages)
        self._scribe = Dispatcher(replace(self._context, pages=self._then), lambda _: ())
        self._secret_names: dict[str | tuple[str, str], str] = {}
        """A routine's name for a password, by its name in the log and by the site and field that it went into."""
        self._value_names: list[str] = []
        self.watcher = Watcher(page, self._write, has_bar=has_bar)

    @classmethod
    async def begin(
        cls, dispatcher: Dispatcher, pages: BrowserSession, page: PageDriver, *, has_bar: bool
    ) -> "Demonstration":
        shown = cls(dispatcher, pages, page, has_bar=has_bar)
        await dispatcher.context.journal.record(RecordingStarted())
        return shown

    async def _write(self, gesture: Gesture, reply: Reply) -> None:
        tool, arguments = gesture.action.tool, dict(gesture.action.arguments)
        if tool == "collect":
            await self._collect(arguments, gesture.before.main.url)
            return
        if (secret := gesture.action.secret) and arguments["text"]:
            label = next((target.name for target in gesture.action.targets), "")
            arguments["text"] = await self._concealed(arguments["text"], secret, label)
        elif tool == "upload":
            arguments["paths"] = await self._paths(gesture)
        elif tool == "read_value":
            arguments["name"] = self._name_for(arguments["name"])
        gesture.amend(arguments=arguments)
        reply = replace(reply, effects=(gesture.performed(), *reply.effects), targets=gesture.action.targets)

        async def done(_: ToolContext, __: _Done) -> Reply:
            self._then.tab = gesture.after
            return reply

        self._then.tab = gesture.before
        if gesture.before.main.has_loaded and tool != "tabs":
            await self._then.record_state()
        outcome = await self._scribe.call(tool, arguments, Tool(_Done, done))
        if tool != "wait":
            is_opening = tool in ("navigate", "tabs")
            about = (gesture.after or gesture.tab) if is_opening else gesture.before
            self._note(for_people(outcome.reply.effects, outcome.reply.targets), about.main.url)

    def _note(self, step: str, url: str) -> None:
        self.steps.append(step)
        self.watcher.documents.show(step, url)

    async def _concealed(self, text: str, field: SecretField, label: str) -> str:
        """What stands for it in the log."""
        vault = self._context.guard.vault
        host, stored = host_of(field.origin), await vault.list()
        taken = {secret.name for secret in stored}
        if field.kind == "password":
            self._then.pages.login_watch.password_typed(field.origin)
            await vault.conceal_items(each.name for each in stored if covering({*each.domains}, host))
            mask = await note_shown(self._context, text, field.origin)
            if TYPED_NAME.fullmatch(typed := PLACEHOLDER.sub(r"\1", mask)):
                # A second try in the same field takes the place of the first.
                names = self._secret_names
                name = (
                    names.get(typed)
                    or names.get((host, label))
                    or _free_name("password", taken | {*names.values()})
                )
                names[typed] = names[host, label] = name
                await self._context.journal.record(RecordingSecret(typed=typed, name=name, domain=host))
            return mask
        makers = [each for each in stored if each.kind == "totp" and covering(set(each.domains), host)]
        name = makers[0].name if makers else _free_name("one-time-code", taken)
        conceal_password(text, placeholder(name), is_common=len(text) < _SHORTEST_CODE)
        if not makers:
            await self._context.journal.record(
                RecordingSecret(typed=name, name=name, domain=host, kind="totp")
            )
        return placeholder(name)

    async def _paths(self, gesture: Gesture) -> list[str]:
        """A folder's files come one by one, each named from that folder down."""
        names: list[str] = gesture.action.arguments["paths"]
        paths: list[str] = []
        with suppress(*UNREACHABLE):
            paths = await gesture.paths if gesture.paths else []
        if len(paths) != len(names) or not all(paths):
            said = f"The browser did not say where {one_line(', '.join(names))} is. Give its path in the routine."
            await self._context.journal.record(BrowserNotice(state="connected", text=said))
            return names
        return [
            *dict.fromkeys(
                str(Path(path).parents[name.count("/") - 1] if "/" in name else path)
                for path, name in zip(paths, names, strict=True)
            )
        ]

    def _name_for(self, label: str) -> str:
        """After the words beside the value."""
        stem = "_".join(re.findall(r"[^\W\d_]+", label.lower())[-3:])[:30] or "value"
        stem = "value" if stem == "row" else stem
        self._value_names.append(stem)
        count = self._value_names.count(stem)
        return stem if count == 1 else f"{stem}_{count}"

    async def _collect(self, arguments: dict[str, Any], url: str) -> None:
        """The one step that the workbench takes itself, since it turns the list's pages."""
        documents = self.watcher.documents
        await asyncio.wait(documents.set_mode("busy"))
        try:
            outcome = await self._dispatcher.call("collect", arguments)
        finally:
            self._page.rest(handed_over=True)
            documents.set_mode("record")
        if outcome.refusal:
            documents.show(f"Not collected: {outcome.refusal.reason}", url)
        else:
            self._note(for_people(outcome.reply.effects), url)


def _free_name(stem: str, taken: set[str]) -> str:
    return next(
        name for name in (stem, *(f"{stem}-{n}" for n in range(2, len(taken) + 3))) if name not in taken
    )
