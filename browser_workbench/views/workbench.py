"""A session as the workbench shows it: a fold over its events."""

from collections import deque
from collections.abc import Iterable
from enum import StrEnum
from typing import TypeVar

from ..protocol import effects as fx
from ..protocol.effects import Effects
from ..protocol.events import Event
from ..protocol.events.browser import (
    BrowserConnected,
    BrowserDownload,
    BrowserLiveUrl,
    BrowserNotice,
    BrowserReconnected,
    BrowserState,
    LoginDropped,
    LoginKept,
    LoginNoticed,
)
from ..protocol.events.fanout import BatchProgress, HelperEnded, HelperSpawned
from ..protocol.events.inbox import RequestUnattended
from ..protocol.events.model import (
    EffortChosen,
    ModelChosen,
    ModelConfig,
    ModelDelta,
    ModelMessage,
    ModelRetry,
    ModelUsage,
    ModelWarning,
)
from ..protocol.events.permission import (
    PermissionAnswered,
    PermissionRequested,
    QuestionAnswered,
    QuestionAsked,
    RequestWithdrawn,
)
from ..protocol.events.session import (
    STATUS_AFTER,
    Ending,
    FileAttached,
    SessionCancelled,
    SessionDone,
    SessionFailed,
    SessionFollowup,
    SessionInput,
    SessionPaused,
    SessionStarted,
    SessionUnpaused,
    Status,
)
from ..protocol.events.tool import PlanUpdated, ToolFailed, ToolFinished, ToolOutput, ToolStarted
from ..protocol.messages import AssistantMessage, Usage
from .blocks import (
    Block,
    Child,
    Exchange,
    Failure,
    Note,
    Plan,
    Progress,
    Prose,
    Result,
    Said,
    Step,
    Steps,
    Stopped,
    Thought,
)
from .plain import plain_line
from .wording import failure_words, step_words, why_refused

B = TypeVar("B", bound=Block)
STANDING = (
    *(SessionStarted, SessionPaused, SessionUnpaused, ModelConfig, PlanUpdated),
    *(BrowserConnected, BrowserState, BrowserLiveUrl),
)
"""The latest of each still holds, however old. A fold that starts mid-session needs them."""

_SHOWN_OTHERWISE = ("done", "ask_user", "update_plan", "spawn_agent")
_ANSWERS = {
    "once": "Allowed once",
    "session": "Allowed for this session",
    "always": "Always allowed",
    "no": "Refused",
}
_IDLE_TOOLS = ("wait", "ask_user", "wait_agent", "exec_command")
_OUTPUT_KEPT = 4000


class Phase(StrEnum):
    SETUP = "set-up needed"
    READY = "ready"
    RUNNING = "running"
    WAITING = "waiting for you"
    RESULT = "result"
    FAILED = "failed"
    CANCELLED = "cancelled"


class SessionState:
    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.blocks: list[Block] = []
        self.status: Status = "created"
        self.ending: Ending | None = None
        self.model = self.effort = self.browser = self.live_url = ""
        self.page: BrowserState | None = None
        self.context_window: int | None = None
        self.context_used = 0
        self.usage = Usage()
        self.files: list[str] = []
        self.started_ms = self.ended_ms = 0
        self.is_paused = False
        self.has_login = False
        """The user has signed in by hand, and has neither kept nor dropped the login."""
        self.asking: dict[str, str] = {}
        """What the user has yet to answer, by request id."""
        self.children: dict[str, Child] = {}
        self._event: Event | None = None
        self._streaming: list[Block] = []
        self._running: dict[str, tuple[Steps | None, Step]] = {}
        self._replies: deque[Effects] = deque(maxlen=8)
        self._files_before = 0
        self._latest: dict[type[Block], Block] = {}
        for event in events:
            self.apply(event)

    @property
    def phase(self) -> Phase:
        if self.status == "running":
            return Phase.WAITING if self.asking else Phase.RUNNING
        ended = {"done": Phase.RESULT, "failed": Phase.FAILED, "cancelled": Phase.CANCELLED}
        return ended.get(self.status, Phase.READY)

    @property
    def acting(self) -> bool:
        """Whether a tool is at work, rather than the model."""
        return bool(self._running)

    @property
    def on_page(self) -> bool:
        """Whether a step is under way that a picture of the page could hold up."""
        return any(step.tool not in _IDLE_TOOLS for _, step in self._running.values())

    @property
    def result(self) -> str:
        return next((block.text for block in reversed(self.blocks) if isinstance(block, Result)), "")

    def elapsed_ms(self, now_ms: int) -> int:
        """Of the latest run."""
        return (now_ms if self.status == "running" else self.ended_ms) - self.started_ms

    def place_child(self, child: Child) -> None:
        """Children are sessions of their own, so they take their place by time."""
        at = len(self.blocks)
        while at and self.blocks[at - 1].ts_ms > child.ts_ms:
            at -= 1
        self.blocks.insert(at, child)
        self.children[child.session_id] = child

    def apply(self, event: Event) -> None:
        self._event, self.status = event, STATUS_AFTER.get(event.type, self.status)
        match payload := event.payload:
            case SessionInput(text=text) | SessionFollowup(text=text):
                self._add(Said(text))
            case FileAttached(error=error):
                self._add(Note((plain_line(event) or "").strip(), warning=bool(error)))
            case SessionStarted():
                self.ending, self.started_ms, self._files_before = None, event.ts_ms, len(self.files)
                self.is_paused = False
            case SessionDone() | SessionFailed() | SessionCancelled():
                self._end(payload, event.ts_ms)
            case ModelConfig():
                self.model, self.context_window = payload.model, payload.context_window
                self.effort = payload.reasoning_effort
            case EffortChosen(effort=effort):
                self.effort = effort
                self._add(Note(f"Reasoning effort: {effort}"))
            case ModelChosen(model=model):
                self.model = model
                self._add(Note(f"Switched to {model}"))
            case BatchProgress():
                self._replace(Progress(payload))
            case ModelDelta():
                self._stream(payload)
            case ModelMessage(parts=parts):
                self._drop_streamed()
                if text := AssistantMessage(parts=parts).text.strip():
                    self._add(Prose(text))
            case ModelUsage(usage=usage):
                self.usage += usage
                if not payload.helper:
                    self.context_used = usage.input_tokens + usage.output_tokens
            case ToolStarted():
                self._begin_step(payload)
            case ToolOutput() | ToolFinished() | ToolFailed():
                self._advance_step(payload)
            case PlanUpdated(steps=steps):
                self._replace(Plan(steps))
            case BrowserConnected(browser=label):
                self.browser = label
            case BrowserReconnected(browser=label):
                self.browser = label
                self._add(Note(f"Connected to {label} again"))
            case BrowserNotice(state=condition, text=text):
                self.live_url = "" if condition == "stopped" else self.live_url
                self._add(Note(text, warning=condition not in ("handed_over", "stopped", "starting")))
            case BrowserDownload(state=state, files=files):
                self.files += [file for file in files if file not in self.files]
                self._add(Note((plain_line(event) or "").strip(), warning=state in ("asking", "lost")))
            case BrowserState():
                self.page = payload
            case HelperSpawned() | HelperEnded():
                self._follow_helper(payload)
            case PermissionRequested(kind=kind, detail=detail):
                self.asking[payload.request_id] = f"Allow {kind}? {' '.join(detail.split())}"
            case QuestionAsked(question=asked):
                self.asking[payload.request_id] = asked
            case PermissionAnswered():
                answer = ": ".join(filter(None, (_ANSWERS.get(payload.answer, "Allowed"), payload.reason)))
                self._add(Exchange(self.asking.pop(payload.request_id, payload.kind), answer))
            case QuestionAnswered():
                self._add(Exchange(self.asking.pop(payload.request_id, ""), payload.answer or "No answer"))
            case RequestWithdrawn():
                self.asking.pop(payload.request_id, None)
            case RequestUnattended():
                pass  # whoever reads this attends the task
            case SessionPaused() | SessionUnpaused():
                self.is_paused = isinstance(payload, SessionPaused)
            case _:
                if isinstance(payload, BrowserLiveUrl):
                    self.live_url = payload.live_url
                if isinstance(payload, LoginNoticed | LoginKept | LoginDropped):
                    self.has_login = isinstance(payload, LoginNoticed)
                if isinstance(payload, ModelRetry):
                    self._drop_streamed()
                if line := plain_line(event):
                    self._add(Note(line.strip(), warning=isinstance(payload, ModelRetry | ModelWarning)))

    def _add(self, block: B) -> B:
        if self._event:
            block.seq, block.ts_ms = self._event.seq, self._event.ts_ms
        self.blocks.append(block)
        return block

    def _replace(self, block: Block) -> None:
        """For what matters only in its latest form."""
        earlier = self._latest.get(type(block))
        self.blocks = [each for each in self.blocks if each is not earlier]
        self._latest[type(block)] = self._add(block)

    def _follow_helper(self, news: HelperSpawned | HelperEnded) -> None:
        if isinstance(news, HelperSpawned) and news.helper_id not in self.children:
            self.children[news.helper_id] = self._add(Child(news.helper_id, "helper", news.task, "running"))
        if child := self.children.get(news.helper_id):
            child.name, child.version = news.name, child.version + 1
            child.status = news.status if isinstance(news, HelperEnded) else "running"

    def _stream(self, delta: ModelDelta) -> None:
        kind = Thought if delta.thinking else Prose
        last = self._streaming[-1] if self._streaming else None
        if isinstance(last, Thought | Prose) and isinstance(last, kind):
            last.text += delta.text
            last.version += 1
        else:
            self._drop_streamed(Thought)
            self._streaming.append(self._add(kind(delta.text)))

    def _drop_streamed(self, kind: type[Block] = Block) -> None:
        for block in [each for each in self._streaming if isinstance(each, kind)]:
            self._streaming.remove(block)
            del self.blocks[next(at for at in reversed(range(len(self.blocks))) if self.blocks[at] is block)]

    def _begin_step(self, call: ToolStarted) -> None:
        words, goal = step_words(call.name, call.arguments, reversed(self._replies))
        step = Step(call.call_id, words, goal=goal, tool=call.name)
        self._running[call.call_id] = (None if call.name in _SHOWN_OTHERWISE else self._grouped(step), step)

    def _grouped(self, step: Step) -> Steps:
        last = self.blocks[-1] if self.blocks else None
        group = last if isinstance(last, Steps) else self._add(Steps([]))
        group.steps.append(step)
        group.version += 1
        return group

    def _advance_step(self, news: ToolOutput | ToolFinished | ToolFailed) -> None:
        if isinstance(news, ToolFinished):
            self._replies.append(news.effects)
            self.files += [file for file in news.files if file not in self.files]
        if news.call_id not in self._running:
            return
        group, step = self._running[news.call_id]
        if isinstance(news, ToolOutput):
            step.detail = (step.detail + news.text)[-_OUTPUT_KEPT:]
        elif isinstance(news, ToolFinished):
            step.status, step.words = "done", news.summary or f"Used {news.name.replace('_', ' ')}"
            if stop := fx.find(news.effects, fx.Stopped):
                step.status = "failed"
                step.detail = stop.reason * (
                    stop.code == "code_error"
                )  # a step that was refused says why itself
        else:
            step.status, step.words = "failed", failure_words(step.goal, news.code)
            step.detail = why_refused(news.code, news.reason)
            group = group or self._grouped(step)
        if step.status != "running":
            del self._running[news.call_id]
        if group:
            group.version += 1

    def _end(self, ending: Ending, ts_ms: int) -> None:
        self.ending, self.ended_ms, self.is_paused = ending, ts_ms, False
        self._drop_streamed(Thought)
        for group, step in self._running.values():
            step.status, step.detail = "failed", "Cut short. Its effect is unknown."
            if group:
                group.version += 1
        self._streaming, self._running, self.asking = [], {}, {}
        if isinstance(ending, SessionDone) and ending.result_file and ending.result_file not in self.files:
            self.files.append(ending.result_file)
        files = tuple(self.files[self._files_before :])
        if isinstance(ending, SessionDone):
            # A final answer arrives twice: as the model's message, and as the result.
            if self.blocks and self.blocks[-1] == Prose(ending.result.strip()):
                self.blocks.pop()
            self._add(Result(ending.result, files, ts_ms - self.started_ms, ending.unverified))
        elif isinstance(ending, SessionFailed):
            self._add(Failure(ending.error, ending.reason, files))
        else:
            self._add(Stopped(files))
