"""The rows around the transcript, and what stands in its place before there is a task."""

import time
from collections import Counter

from textual.content import Content
from textual.timer import Timer
from textual.widget import Widget

from ..protocol.options import DEFAULT
from ..util.text import one_line
from ..views.blocks import Thought
from ..views.wording import dollars, duration, headline, tokens
from ..views.workbench import Phase
from .interface import View
from .theme import MUTED, hints, key_name, spread

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_ROOMY = 100
_HINTS = {"task": "new task", "parent": "back", "overview": "tasks"}
_DOT = Content.styled("  ·  ", "$foreground 30%")


def now_ms() -> int:
    return time.time_ns() // 1_000_000


class _Part(Widget):
    ALLOW_SELECT = False

    def __init__(self, bench: View) -> None:
        super().__init__()
        self.bench = bench


class TitleRow(_Part):
    def render(self) -> Content:
        bench = self.bench
        parts = [Content.assemble(("◉ ", "$primary"), ("Browser Workbench", "bold"))]
        if bench.session:
            parts.append(Content.styled(headline(bench.session.task), MUTED))
        shown = bench.session and bench.session.id
        states = Counter(each.state for each in bench.activity.entries if each.session.id != shown)
        counts = (
            ("◆ {} waiting for you", "$warning", states["waiting"]),
            ("‖ {} paused", "$warning", states["paused"]),
            ("● {} running", "$primary", states["running"]),
            ("! {} interrupted", "$warning", states["interrupted"]),
            ("✓ {} new", MUTED, states["finished"]),
        )
        told = [Content.styled(words.format(count), style) for words, style, count in counts if count]
        others = Content("  ").join(told[: 3 if self.size.width >= _ROOMY else 2] if shown else ())
        return spread(_DOT.join(parts), others, self.size.width)


class ActivityRow(_Part):
    """What is happening now, and the steers that wait. Nothing ticks unless a task runs."""

    _ticker: Timer | None = None

    def update(self) -> None:
        steers = self.bench.watching.steers if self.bench.watching else []
        busy = self.bench.phase is Phase.RUNNING
        self.display = busy or bool(steers)
        self.styles.height = busy + len(steers[-3:])
        if busy and not self._ticker:
            self._ticker = self.set_interval(0.125, self._tick)
        elif self._ticker and not busy:
            self._ticker.stop()
            self._ticker = None
        self.refresh()

    def _tick(self) -> None:
        if self.bench.is_typing:
            return
        self.refresh()
        if now_ms() % 1000 < 250:
            self.screen.query_one(StatusRow).refresh()

    def render(self) -> Content:
        bench, state, width = self.bench, self.bench.state, self.size.width
        lines = [
            spread(
                Content.assemble(("↳ ", "$primary"), one_line(steer)), Content.styled("pending", MUTED), width
            )
            for steer in (bench.watching.steers[-3:] if bench.watching else ())
        ]
        if bench.phase is Phase.RUNNING:
            thinking = state.blocks and isinstance(state.blocks[-1], Thought)
            doing = "Thinking" if thinking or (state.model and not state.acting) else "Working"
            if bench.session and bench.session.id in bench.paused:
                doing = "Pausing"
            frame = _SPINNER[now_ms() // 125 % len(_SPINNER)]
            lines.append(Content.assemble((f"{frame} ", "$primary"), (f"{doing}…", MUTED)))
        return Content("\n").join(lines)


class StatusRow(_Part):
    def render(self) -> Content:
        bench, state = self.bench, self.bench.state
        if bench.warning:
            return Content.styled(bench.warning, "$warning")
        facts = []
        if state.context_used:
            window = state.context_window
            facts.append(
                f"{state.context_used / window:.0%} context"
                if window
                else f"{tokens(state.context_used)} tokens"
            )
        if state.usage.cost is not None:
            facts.append(dollars(state.usage.cost))
        if state.started_ms:
            facts.append(duration(state.elapsed_ms(now_ms())))
        model = (
            state.model
            or ((bench.is_steerable or not bench.session) and bench.options and bench.options.model)
            or ""
        )
        if self.size.width < _ROOMY:
            model = model.partition(":")[2] or model
        model = one_line(model, max(16, self.size.width // 3))
        effort = state.effort or (bench.options.reasoning_effort if bench.options else DEFAULT)
        if model and effort != DEFAULT:
            facts.insert(0, f"effort {one_line(effort, 10)}")
        left = Content.styled(" · ".join(filter(None, (model, *facts))), MUTED)
        keys: list[tuple[str, str]] = []
        for key in self._keys():
            if left.cell_length + hints(*keys, key).cell_length + 3 <= self.size.width:
                keys.append(key)
        return spread(left, hints(*keys), self.size.width)

    def _keys(self) -> list[tuple[str, str]]:
        """The most useful first."""
        commands = self.bench.available_commands()

        def applying(*names: str) -> list[tuple[str, str]]:
            keys = ((name, commands[name].key) for name in names if name in commands)
            return [(key_name(key), _HINTS.get(name, name)) for name, key in keys if key]

        family, always = applying("parent", "rows", "helpers"), [("/", "commands"), ("Tab", "history")]
        shown = self.bench.session and self.bench.session.id
        others = {each.state for each in self.bench.activity.entries if each.session.id != shown}
        family += (
            applying("inbox") if "waiting" in others else applying("overview") if others and shown else []
        )
        match self.bench.phase:
            case Phase.RUNNING:
                return [("Esc Esc", "stop"), *family, *applying("page"), *always]
            case Phase.WAITING:
                return [("Enter", "answer"), ("Esc Esc", "stop"), *applying("page")]
            case Phase.RESULT | Phase.FAILED | Phase.CANCELLED:
                return [*family, *applying("copy", "task", "replay"), *always]
        return [*family, *always, ("F1", "help")]


class Welcome(_Part):
    def render(self) -> Content:
        frame = "$foreground 35%"
        window = [
            Content.styled("╭───────────────────╮", frame),
            Content.assemble(
                ("│ ", frame),
                ("● ", "$error"),
                ("● ", "$warning"),
                ("● ", "$success"),
                ("─────────── │", frame),
            ),
            Content.assemble(("│ ", frame), ("━━━━━━━━━━", MUTED), ("        │", frame)),
            Content.assemble(
                ("│ ────── ", frame),
                (" Go ", "bold $background on $primary"),
                (" ◀", "$primary"),
                ("     │", frame),
            ),
            Content.styled("╰───────────────────╯", frame),
        ]
        words = [
            Content(),
            Content.styled("Browser Workbench", "bold"),
            Content.styled("Say what you need done on the web.", MUTED),
            Content.styled("An agent does it in a real browser.", MUTED),
            Content(),
        ]
        lines = [Content.assemble(left, "   ", right) for left, right in zip(window, words, strict=True)]
        if self.size.width < 62 or self.size.height < 11:
            return Content("\n").join(words[1:4])
        if self.bench.phase is Phase.SETUP:
            tips = [
                ("Enter", "choose a model"),
                ("/record", "show it a task on your own site, with no key"),
                ("/demo", "watch a task first, with no key"),
            ]
        else:
            tips = [
                ("Try", "Find the three top stories on news.ycombinator.com"),
                ("", "List the travel books on books.toscrape.com as CSV"),
                ("", "Look up each company in @leads.csv on Wikipedia"),
            ]
        width = max(7, *(len(key) + 2 for key, _ in tips))
        lines += [
            Content(),
            *(
                Content.assemble((f" {key:{width}}", "$primary"), (tip, "$foreground 80%"))
                for key, tip in tips
            ),
        ]
        return Content("\n").join(lines)
