"""The browser's own prompts in one tab. `injected/browserPrompts.ts` holds the calls that would raise them."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from ..cdp import CdpError, CdpSession, Json
from ..util.text import one_line
from ..util.urls import origin_of
from .injected import WORLD_NAME, command_script
from .notices import read_notice

Kind = Literal[
    "sign_in", "passkey", "location", "notifications", "clipboard", "permission", "chooser",
    "print", "app_link", "save_picker", "folder_picker", "beforeunload",
]  # fmt: skip
Verdict = Literal["accept", "dismiss", "real"]
"""`real` leaves the call to the browser."""
Place = tuple[float, float]

_BINDING = "tellWorkbench"
_MOST_WAITING = 20
_COMMAND_TIMEOUT_S = 2.0
_WISHES: dict[str, str] = {
    "sign_in": "asks for a name and password",
    "location": "wants to know your location",
    "notifications": "wants to show notifications",
    "clipboard": "wants to read the clipboard",
    "print": "wants to print",
    "app_link": "wants to open another program for",
    "save_picker": "wants to save a file as",
    "folder_picker": "asks for a folder",
    # By the names in a notice:
    "get": "asks for a passkey",
    "create": "wants to create a passkey",
    "account": "asks for an account that the browser knows",
    "camera": "wants to use your camera",
    "microphone": "wants to use your microphone",
    "midi": "wants to control your MIDI devices",
    "local-fonts": "wants to use your fonts",
    "window-management": "wants to manage windows on your displays",
    "idle-detection": "wants to know when you are using this device",
    "push": "wants to send push messages",
    "screen": "wants to see your screen",
    "device": "wants to connect to a device",
    "share": "wants to share something with another program",
    "payment": "wants to open the browser's payment sheet",
    "floating": "wants to open a floating window",
    "colour": "wants to pick a colour from your screen",
}


@dataclass
class TaskAnswers:
    """What all of a task's tabs share. None of it reaches the browser's profile."""

    location: Place | None = None
    """The user's, for any site that asks."""
    granted: dict[tuple[Kind, str], object] = field(default_factory=dict)
    """The value that a kind of prompt from an origin was accepted with."""
    clipboard: dict[str, str] = field(default_factory=dict)
    """What the task's pages copied last, by media type."""
    has_untold_copy: bool = False
    holds_password: bool = False
    """The clipboard has what a password field held, or a part of that."""
    passwords: set[str] = field(default_factory=set, repr=False)
    """What password fields held around the copy that is yet to be told."""


@dataclass(frozen=True, slots=True)
class Source:
    """A document that sends notices, by way of our isolated world in it."""

    session: CdpSession
    context_id: int
    url: str
    is_top: bool
    is_shown: Callable[[], bool]

    def command(self, name: str, *, as_gesture: bool = False, **details: object) -> "asyncio.Future[Json]":
        script = {"expression": command_script({"name": name, **details}), "userGesture": as_gesture}
        return self.session.send("Runtime.evaluate", script | {"contextId": self.context_id})


@dataclass(eq=False)
class Prompt:
    kind: Kind
    url: str
    """Of the page or the server that asks."""
    subject: str = ""
    """A realm, a title, an address or a file's name."""
    details: Json = field(default_factory=dict, repr=False)
    """The rest of its notice or event."""
    source: Source | None = None
    calls: list[int] = field(default_factory=list)
    """The page's calls that wait for the answer, by number."""
    was_told: bool = False

    @property
    def origin(self) -> str:
        return origin_of(self.url)

    @property
    def message(self) -> str:
        if self.kind == "beforeunload":
            return ""  # as Chrome's own
        wishes = " and ".join(_WISHES[name] for name in self.details.get("names") or [self.kind])
        return f"{self.origin} {wishes} {one_line(self.subject, 400)}".strip()

    @property
    def is_open(self) -> bool:
        """A print has a copy of its page, which may well move on at once."""
        return self.source is None or self.kind == "print" or self.source.is_shown()


class BrowserPrompts:
    def __init__(self, announce: Callable[[], None]) -> None:
        self.answers = TaskAnswers()
        self.is_with_person = False
        """Then nothing is held, and the browser shows its own prompts."""
        self.shows_passkey = False
        """The browser's own prompt has been put to the user."""
        self.on_popup: Callable[[], None] = lambda: None
        self.on_new_tab: Callable[[Json], None] = lambda notice: None
        self._announce = announce
        self._waiting: list[Prompt] = []
        self._sources: dict[tuple[CdpSession, int], Source] = {}
        self._sessions: set[CdpSession] = set()
        self._command: Json | None = None
        """For each new document."""
        self._scripts: dict[CdpSession, asyncio.Future[Json]] = {}

    @property
    def first(self) -> Prompt | None:
        """The one that `dialog` would answer."""
        self._waiting = [prompt for prompt in self._waiting if prompt.is_open]
        return next(iter(self._waiting), None)

    def watch(self, session: CdpSession) -> None:
        """The tab's, or a cross-site frame's, once it has the early script."""
        self._sessions.add(session)
        session.on("detached", lambda _: self._sessions.discard(session))
        session.on("Runtime.bindingCalled", partial(self._noticed, session))
        if self._command:
            self._scripts[session] = _run_in_documents(session, self._command)

    def connect(self, source: Source) -> None:
        """Before its isolated world starts. A binding reaches only the contexts that exist."""
        self._sources = {key: each for key, each in self._sources.items() if each.is_shown()}
        self._sources[source.session, source.context_id] = source
        source.session.send("Runtime.addBinding", {"name": _BINDING, "executionContextName": WORLD_NAME})

    def add(self, prompt: Prompt) -> None:
        """A page that asks again gets one answer for both calls."""
        same = (prompt.kind, prompt.message, prompt.source)
        if twin := next(
            (each for each in self._waiting if (each.kind, each.message, each.source) == same), None
        ):
            twin.calls += prompt.calls
            twin.details = prompt.details
        elif len(self._waiting) < _MOST_WAITING:
            self._waiting.append(prompt)
        else:
            self.answer(prompt, "dismiss")
        self._announce()

    def answer(self, prompt: Prompt, verdict: Verdict, value: object = None) -> None:
        if prompt in self._waiting:
            self._waiting.remove(prompt)
        for call in prompt.calls:
            if prompt.source and prompt.source.is_shown():
                # The click that allowed the call has long expired.
                as_gesture = verdict != "dismiss" and prompt.was_told
                prompt.source.command("answer", as_gesture=as_gesture, id=call, verdict=verdict, value=value)

    def take_told(self) -> list[Prompt]:
        """They are no longer open, but their pages still wait for `dismiss`."""
        told = [each for each in self._waiting if each.was_told]
        self._waiting = [each for each in self._waiting if not each.was_told]
        return told

    def dismiss(self, prompts: Iterable[Prompt]) -> None:
        for prompt in prompts:
            self.answer(prompt, "dismiss")

    def drop(self, kind: Kind) -> None:
        self._waiting = [prompt for prompt in self._waiting if prompt.kind != kind]

    def give_to_person(self, *, replay: bool = False) -> list[Prompt]:
        """Returns what was waiting. With `replay` the browser asks the person instead, where the page still waits."""
        waiting, self._waiting = self._waiting, []
        if not self.is_with_person:
            self.is_with_person = True
            self._send_to_all({"name": "person", "replay": replay})
        return waiting

    async def give_up(self) -> None:
        """Before detaching. The early script stays in its documents, and must hold nothing from then on."""
        self.give_to_person()
        await self._await_command()

    async def take_back(self) -> None:
        if self.is_with_person:
            await self.close_passkey_prompt()

    def hold_again(self) -> None:
        """For documents that were given up earlier."""
        if not self.is_with_person:
            self._send_to_all({"name": "agent"})
            self._withdraw_command()

    async def close_passkey_prompt(self) -> None:
        """The browser's own, which would take the task's clicks."""
        self.is_with_person = self.shows_passkey = False
        self._send_to_all({"name": "agent"})
        await self._await_command()
        self._withdraw_command()

    async def start_pasting(self) -> None:
        """Until `stop_pasting`, each document pastes the task's clipboard in place of the system's."""
        self._send_to_all({"name": "paste", "clip": self.answers.clipboard})
        await self._await_command()

    def stop_pasting(self) -> None:
        if not self.is_with_person:
            self._send_to_all({"name": "paste", "clip": None})
            self._withdraw_command()

    async def _await_command(self) -> None:
        """A document that is stuck or leaving is not waited for long."""
        if self._scripts:
            await asyncio.wait(self._scripts.values(), timeout=_COMMAND_TIMEOUT_S)

    def _send_to_all(self, command: Json) -> None:
        """To the tab's documents, and to each new one until it is withdrawn."""
        self._withdraw_command()
        self._command = command
        self._scripts = {session: _run_in_documents(session, command) for session in self._sessions}

    def _withdraw_command(self) -> None:
        for session, adding in self._scripts.items():
            adding.add_done_callback(partial(_remove_script, session))
        self._command, self._scripts = None, {}

    def _noticed(self, session: CdpSession, event: Json) -> None:
        source = self._sources.get((session, event["executionContextId"]))
        if source is None or event["name"] != _BINDING or self.is_with_person:
            return
        source.command("heard")
        if (notice := read_notice(event["payload"])) is None:
            return
        kind, call = notice["kind"], notice["id"]
        if kind == "copied":
            self.answers.clipboard, self.answers.has_untold_copy = notice["clip"], True
        elif kind == "popup":
            self.on_popup()
        elif kind == "new_tab":
            if source.is_top:
                self.on_new_tab(notice)
        elif kind in ("withdrawn", "outdated"):
            for prompt in _holding(self._waiting, source, call):
                self._update(prompt, kind, call)
        else:
            subject = notice.get("url") or notice.get("title", "")
            self._ask(
                Prompt(kind, source.url, subject, notice, None if kind == "app_link" else source, [call])
            )

    def _update(self, prompt: Prompt, kind: str, call: int) -> None:
        if kind == "outdated":
            prompt.details["isOutdated"] = True
            return
        prompt.calls.remove(call)
        if not prompt.calls:
            self._waiting.remove(prompt)

    def _ask(self, prompt: Prompt) -> None:
        """Unless the user's option, an earlier answer or the profile settles it."""
        answers, key = self.answers, (prompt.kind, prompt.origin)
        if key in answers.granted:
            self.answer(prompt, "accept", answers.granted[key])
        elif prompt.kind == "location" and answers.location:
            self.answer(prompt, "accept", answers.location)
        elif prompt.details.get("isGranted"):
            self.answer(prompt, "real")
        else:
            self.add(prompt)


def _holding(prompts: Iterable[Prompt], source: Source, call: int) -> list[Prompt]:
    return [prompt for prompt in prompts if prompt.source is source and call in prompt.calls]


def _run_in_documents(session: CdpSession, command: Json) -> "asyncio.Future[Json]":
    script = {"source": command_script(command), "worldName": WORLD_NAME, "runImmediately": True}
    return session.send("Page.addScriptToEvaluateOnNewDocument", script)


def _remove_script(session: CdpSession, adding: "asyncio.Future[Json]") -> None:
    with suppress(CdpError, asyncio.CancelledError):
        session.send("Page.removeScriptToEvaluateOnNewDocument", adding.result())
