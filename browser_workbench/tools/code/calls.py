"""One piece of code's calls. Each is a call of its own through the dispatcher, under the same guards as the model's."""

import asyncio
import time
from collections.abc import Awaitable, Sequence
from pathlib import PurePath
from typing import Any, NoReturn

import pydantic_monty as monty

from ...page.actions import HANDLERS
from ...protocol import effects as fx
from ...protocol.actions import Wait
from ...protocol.refusals import Refusal
from ...protocol.sequences import FieldValue, RunRoutine
from ...util.attempts import current_attempt
from ...util.redaction import redact, redacted
from ...util.text import one_line
from ...views.replies import for_model
from ..dispatcher import Dispatcher, Outcome
from ..groups.sequences import casts_doubt, setting_of
from ..tool import AnyTool
from .output_files import CHANGING, LOOKING, OutputFiles
from .readers import READERS
from .report import Report
from .sandbox import Paused, Raised
from .values import arguments_of, check_no_node, for_code, from_code, target_within

MOST_STEPS = 5000
_MOST_CALLS_ONCE_HALTED = 1000
_ACTIONS = {f"page.{action.tool}": action.tool for action in HANDLERS}
PAGE_METHODS = [
    name.removeprefix("page.")
    for name in (*_ACTIONS, "page.fill", *READERS)
    if name.startswith("page.") and name != "page.find"
]
_HALTING = ("outcome_unknown", "approval_denied", "lease_expired", "unavailable")
"""Code that caught one of these could send a thing twice, or ask the user again and again."""
_LOOKING = ("observe", "screenshot", "wait")


class Unstoppable(Exception):
    """The code goes on catching its halt."""


class Calls:
    def __init__(self, dispatcher: Dispatcher, files: OutputFiles, report: Report, seconds: float) -> None:
        self._dispatcher, self._context = dispatcher, dispatcher.context
        self._files, self._report, self._seconds = files, report, seconds
        self._began, self._steps, self._calls_once_halted = time.monotonic(), 0, 0
        self._in_doubt: list[tuple[str, dict[str, Any]]] = []
        """The calls that failed after they had sent something. Code that catches that may not try them again."""
        self.knows_a_secret = False
        """Some variable may hold a password that has been taken out of the log since."""

    def print(self, text: str) -> None:
        self._report.print(text)

    async def call(self, name: str, args: Sequence[Any], keywords: dict[str, Any]) -> Any:
        args, keywords = from_code(name, args, keywords)
        is_exact = bool(keywords.pop("exact", True))
        if name == "page.fill":
            return await self._fill(args, keywords, is_exact=is_exact)
        tool = READERS.get(name) or self._dispatcher.tools.get(_ACTIONS.get(name, name))
        if tool is None or name not in (*READERS, *_ACTIONS, RunRoutine.tool):
            raise Raised(NameError(f"there is no {one_line(name)} here"))
        arguments = arguments_of(name, tool, args, keywords)
        seconds = arguments.get("seconds")
        if is_cut := isinstance(seconds, int | float) and seconds > self._seconds_left:
            arguments["seconds"] = max(0, self._seconds_left)
        outcome = await self._step(name, tool, arguments, is_exact=is_exact)
        if is_cut and not (arguments.get("text") or arguments.get("gone")):
            self._time_out()
        return await asyncio.to_thread(for_code, outcome.reply.value) if name in READERS else outcome.body

    async def system_call(self, paused: Paused) -> Awaitable[monty.AsyncSnapshot]:
        value: Any = None
        match paused.function_name, paused.args:
            case "time.sleep", (float(seconds),):
                await self.call(f"page.{Wait.tool}", (), {"seconds": seconds})
            case "Path.read_text", (PurePath() as path,):
                value = await self.call("open", (self._files.named(path),), {})
            case "open", (PurePath() as path, "r"):
                self._check_time()
                value = monty.MontyFileHandle(path.as_posix(), "r")  # it is checked when it is read
            case ("open", (_, "rb")) | ("Path.read_bytes", _):
                raise Raised(PermissionError("code reads a file only as text, or with read_rows"))
            case name, _ if name in CHANGING | LOOKING:
                self._check_time()
                if name in CHANGING:
                    self._files.admit(paused)
                return paused.resume_auto()
            case _:  # an import too, which must not find a file that a page has sent
                self._check_time()
                return paused.resume_not_handled()
        return paused.resume({"return_value": value})

    async def _fill(self, args: Sequence[Any], keywords: dict[str, Any], *, is_exact: bool) -> str:
        within = keywords.pop("within", None)
        if len(args) != 1 or not isinstance(args[0], dict) or keywords:
            raise Raised(TypeError('page.fill takes one dict, such as {"Name": "Ann", "Agree": True}'))
        replies = []
        for target, value in args[0].items():
            self._check_go_on()
            check_no_node(target, value)
            try:
                ref = target_within(str(target), within)
                name, arguments = await setting_of(self._context, FieldValue(ref=ref, value=value))
            except ValueError:
                raise Raised(TypeError(f"{target!r} takes a text, a list of texts, True or False")) from None
            except Refusal as refusal:
                self._refused(Refusal(refusal.code, redact(refusal.message)))
            tool = self._dispatcher.tools[name]
            replies.append((await self._step("page.fill", tool, arguments, is_exact=is_exact)).body)
        return "\n".join(replies)

    async def _step(self, name: str, tool: AnyTool, arguments: dict[str, Any], *, is_exact: bool) -> Outcome:
        self._check_go_on()
        if (tool.name, arguments) in self._in_doubt:
            self._halt("skipped", "this step failed before, and may have taken effect. Check that first.")
        self._steps += 1
        self._files.forget_absent()
        inputs = self._dispatcher.inputs
        outcome = await self._dispatcher.call(tool.name, arguments, tool)
        has_pressed_one = fx.Performed(verb="press_password") in outcome.reply.effects
        self.knows_a_secret |= has_pressed_one or redacted(arguments) != arguments
        if outcome.refusal:
            self._refused(outcome.refusal, name)
        has_acted = self._dispatcher.inputs > inputs or not (name in READERS or tool.name in _LOOKING)
        await self._report.add(name, outcome.reply, has_acted=has_acted)
        if any(_leaves_doubt(each, is_exact=is_exact) for each in outcome.reply.effects):
            self._in_doubt.append((tool.name, arguments))
        for effect in outcome.reply.effects:
            match effect:
                case fx.AnswerLost():
                    self._halt("outcome_unknown", _said(effect))
                case fx.Stopped(code=code):
                    self._refused(Refusal(code or "stopped", _said(effect)))
                case fx.Mismatch(problem="interrupted"):
                    self._check_go_on()
                case fx.Fetched(status=status) if status >= 400 and is_exact:
                    self._refused(Refusal("http_error", _said(effect)))
                case _ if is_exact and name not in READERS and _differs(effect):
                    advice = "The step was taken. Pass exact=False where that is no matter."
                    self._refused(Refusal("differs", f"{_said(effect)}. {advice}"))
        return outcome

    def _refused(self, refusal: Refusal, name: str = "") -> NoReturn:
        if refusal.code in _HALTING:
            self._halt(refusal.code, refusal.message)
        kind = FileNotFoundError if refusal.code == "no_such_file" and name == "open" else RuntimeError
        raise Raised(kind(self._report.note_refusal(refusal)))

    def _check_go_on(self) -> None:
        """Only between steps, so that no action is cut off."""
        self._check_time()
        if self._report.halt:
            raise Raised(SystemExit("the code was halted"))
        if self._context.steered.is_set():
            self._halt("skipped", "the user sent a message.")
        if self._context.paused.is_set():
            self._halt("skipped", "the user paused the run, and may change the page.")
        if self._steps >= MOST_STEPS:
            self._halt("limit", f"one call takes at most {MOST_STEPS:,} steps. Go on in another.")

    def _check_time(self) -> None:
        """Halted code may still write down what it has."""
        if self._report.halt:
            self._calls_once_halted += 1
            if self._calls_once_halted > _MOST_CALLS_ONCE_HALTED:
                raise Unstoppable
        elif self._seconds_left < 0:
            self._time_out()

    @property
    def _seconds_left(self) -> float:
        attempt = current_attempt.get()
        return self._seconds - (time.monotonic() - self._began) + (attempt.waited_s if attempt else 0)

    def _time_out(self) -> NoReturn:
        self._halt("timeout", f"its {self._seconds:g} s had passed. Go on in another call.")

    def _halt(self, code: str, reason: str) -> NoReturn:
        """No later step is taken, even if the code catches this."""
        self._report.halt = Refusal(code, reason)
        raise Raised(SystemExit(f"{code}: {reason}"))


def _leaves_doubt(effect: fx.Effect, *, is_exact: bool) -> bool:
    match effect:
        case fx.HttpError(method=method, status=status):
            return is_exact and method != "GET" and status >= 500
        case fx.Mismatch(problem="unverified"):
            return is_exact
    return isinstance(effect, fx.Stopped)


def _differs(effect: fx.Effect) -> bool:
    return casts_doubt(effect) and not (
        isinstance(effect, fx.Mismatch) and effect.problem == "text_reformatted"
    )


def _said(effect: fx.Effect) -> str:
    return for_model([effect]).removeprefix("note: ")
