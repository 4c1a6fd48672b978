"""Looking into a session: `/replay`, `/context` and `/events`."""

import json
from collections.abc import Iterable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from ...protocol.events import Event
from ...protocol.events.browser import BrowserState
from ...protocol.events.tool import ToolFailed, ToolFinished, ToolStarted
from ...protocol.sessions import SessionRecord
from ...util.background import in_background
from ...util.errors import UsageError
from ...util.text import one_line
from ...views.plain import call_text
from ...views.wording import dollars, failure_words, step_words, tokens
from ..app import Command, Workbench
from ..menu import Row
from ..page import PageView
from ..surfaces import Panel, Picker, Surface
from ..theme import MUTED, literal

_TRACK = 20
_NEARBY = 50


class Replay(Surface[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "step(-1)", priority=True),
        Binding("right", "step(1)", priority=True),
        Binding("home", "step(-1000000000)", priority=True),
        Binding("end", "step(1000000000)", priority=True),
        Binding("tab", "switch", priority=True),
    ]

    def __init__(
        self, bench: Workbench, title: str, calls: list[tuple[Event, ToolStarted]], at: int = 0
    ) -> None:
        super().__init__(f"Replay · {title}", whole=True)
        self._history, self._calls = bench.client.history, calls
        self._at, self._whole_request = at, False
        self._headline, self._page, self._text = Static(classes="headline"), PageView(), Static()
        self._scroller = VerticalScroll(self._text)

    def body(self) -> ComposeResult:
        yield self._headline
        yield Horizontal(self._page, self._scroller)

    def keys(self) -> Iterable[tuple[str, str]]:
        return [("← →", "step"), ("↑↓", "scroll"), ("Tab", "this step, or the whole request")]

    def on_mount(self) -> None:
        self.action_step(0)

    def action_step(self, by: int) -> None:
        self._at = max(0, min(self._at + by, len(self._calls) - 1))
        self.run_worker(in_background("Showing a step", self._show()), exclusive=True, exit_on_error=False)

    def action_switch(self) -> None:
        self._whole_request = not self._whole_request
        self.action_step(0)

    async def _show(self) -> None:
        event, call = self._calls[self._at]
        answers = await self._history.read(
            event.session_id, event.seq, types=(ToolFinished, ToolFailed), first=_NEARBY
        )
        seq, answer = next(
            (
                (each.seq, each.payload)
                for each in answers
                if isinstance(each.payload, ToolFinished | ToolFailed)
                and each.payload.call_id == call.call_id
            ),
            (event.seq, None),
        )
        pages = await self._history.read(event.session_id, before=seq, types=(BrowserState,), last=1)
        self._page.label(
            next((e.payload for e in pages if isinstance(e.payload, BrowserState)), BrowserState())
        )
        taken, data = await self._history.step_picture(event.session_id, seq) or (seq, None)
        self._page.show(data)
        self._page.say(Content.styled("Picture from an earlier step" if taken < event.seq else "", MUTED))

        doing, goal = step_words(call.name, call.arguments, ())
        failure = failure_words(goal, answer.code if isinstance(answer, ToolFailed) else "")
        words = answer.summary or doing if isinstance(answer, ToolFinished) else failure
        filled = round(_TRACK * (self._at + 1) / len(self._calls))
        self._headline.update(
            Content.assemble(
                ("━" * filled, "$primary"),
                ("━" * (_TRACK - filled), "$foreground 20%"),
                (f"  {self._at + 1} of {len(self._calls)}  ", MUTED),
                (one_line(words), "bold"),
            )
        )
        parts = [
            ("The call", call_text(call.name, call.arguments)),
            ("What the model saw", answer.text if answer else ""),
        ]
        if self._whole_request:
            parts = await self._history.model_request(event.session_id, event.seq) or [
                ("No request", "No model took part in this session.")
            ]
        self._text.update(
            Content("\n\n").join(
                Content.assemble((f"{one_line(h)}\n", "bold $primary"), literal(text)) for h, text in parts
            )
        )
        self._scroller.scroll_home(animate=False)


async def replay(app: Workbench, argument: str) -> None:
    if app.session:
        await show_replay(app, app.session)


async def show_replay(app: Workbench, session: SessionRecord, call_id: str = "", before: int = 0) -> None:
    """From the first step, or from the last call with that id `before` an event. Models use an id more than once."""
    events = await app.client.history.read(session.id, types=(ToolStarted,))
    if not (calls := [(event, event.payload) for event in events if isinstance(event.payload, ToolStarted)]):
        raise UsageError("This session has no steps to replay.")
    meant = [at for at, (event, call) in enumerate(calls) if call.call_id == call_id and event.seq < before]
    await app.show(Replay(app, session.task[:200], calls, max(meant, default=0)))


def _has_steps(app: Workbench) -> object:
    return app.session and app.session.kind not in ("batch", "worker")


_BAR = 32
_EVENTS = 2000


async def context(app: Workbench, argument: str) -> None:

    if not app.session:
        return
    shares, state = await app.client.history.context_tokens(app.session.id), app.state
    total, usage = max(1, sum(shares.values())), state.usage
    window = f" of {tokens(state.context_window)}" if state.context_window else ""
    lines = [Content.styled(f"The next request: about {tokens(total)}{window} tokens", "bold"), Content()]
    for share, count in shares.items():
        filled = round(_BAR * count / total)
        bar = (("━" * filled, "$primary"), ("━" * (_BAR - filled), "$foreground 15%"))
        lines.append(Content.assemble(f"{share:20}", *bar, (f"{tokens(count):>8}", MUTED)))
    spent = f"{tokens(usage.input_tokens)} in ({tokens(usage.cached_tokens)} cached), {tokens(usage.output_tokens)} out"
    cost = "price unknown" if usage.cost is None else dollars(usage.cost)
    lines += [Content(), Content.assemble(f"{'Spent so far':20}", (f"{spent} · {cost}", MUTED))]
    await app.show(Panel("Context", Content("\n").join(lines)))


async def events(app: Workbench, argument: str) -> None:
    if not app.session:
        return
    log = await app.client.history.read(app.session.id, last=_EVENTS)
    rows = [
        Row(event, event.type, event.payload.model_dump_json(exclude_defaults=True)[:300], str(event.seq))
        for event in reversed(log)
    ]
    event = None
    while picked := await app.show(Picker(f"Events of {app.session.id}", rows, enter="read", current=event)):
        event = picked.value
        await app.show(Panel(event.type, json.dumps(event.as_json(), indent=2, ensure_ascii=False)))


COMMANDS = [
    Command(
        "context", "What fills the model's context, and the cost", context, None, lambda app: app.session, 40
    ),
    Command("events", "The session's raw events", events, "f12", lambda app: app.session, 86),
    Command("replay", "Step through this session", replay, "f4", _has_steps, 25),
]
