"""The agent's replay of one of the user's routines: in its own tabs, and with no more rights than it has itself."""

from contextvars import ContextVar

from ..protocol import effects as fx
from ..protocol.browsers import BACKENDS
from ..protocol.options import RunOptions
from ..protocol.refusals import Refusal
from ..protocol.replies import Reply
from ..protocol.sequences import RunRoutine
from ..tools.dispatcher import Dispatcher
from ..tools.net_change import NetChange
from ..tools.tool import ToolContext
from ..util.attempts import current_attempt
from ..util.errors import UsageError
from ..util.text import one_line, shortened
from ..views.replies import for_model, refusal_for
from .healing import steps_left
from .library import Library
from .needs import check_needs
from .replay.runner import Replay, ReplayStopped
from .routine import Routine

_LISTED = 900
"""Characters of every request."""
_LONGEST_RESULT = 6000
_LONGEST_STEPS = 2500
_LONGEST_FILES = 1000
_running: ContextVar[tuple[str, ...]] = ContextVar("running_routines", default=())


class _Interrupted(Exception):
    """Says why the next step is not taken."""


def listing(context: ToolContext) -> str:
    """The routines that can run here, with as much of each as leaves room for all."""
    routines = _usable(context)
    for room in (160, 60, 0):
        if len(text := "\n".join(_entry(each, room) for each in routines)) <= _LISTED:
            return text
    names = shortened(", ".join(each.name for each in routines), _LISTED)
    return f"{names}\nThe name `?` lists them all, with their parameters."


def _entry(routine: Routine, room: int) -> str:
    parameters = ", ".join(name + "?" * (not each.required) for name, each in routine.parameters.items())
    about = one_line(routine.description.replace("${", "{"), room) if room else ""
    return f"- {routine.name}({parameters})" + f": {about}" * bool(about)


def _objection(routine: Routine, options: RunOptions) -> str | None:
    """With other logins than its own, it could act in the wrong account."""
    backend = BACKENDS[routine.browser or options.browser]
    is_same = options.browser in (backend.name, backend.with_window, backend.without_window)
    if routine.profile and not (is_same and routine.profile == options.profile):
        return f"the profile {routine.profile}"
    has_logins = backend.capabilities.has_user_logins or "cdp" in backend.options
    return f"the browser {backend.name}" if has_logins and not is_same else None


def _usable(context: ToolContext) -> list[Routine]:
    return [each for each in Library(context.store.folder).all() if not _objection(each, context.options)]


async def _ready(context: ToolContext, wanted: RunRoutine) -> tuple[Routine, dict[str, str]]:
    library = Library(context.store.folder)
    if wanted.name not in library.names():  # and so no path, which could be that of a page's file
        usable = [_entry(each, 160) for each in _usable(context)]
        raise Refusal(
            "not_found", "\n".join(["no routine has that name. The user has:", *(usable or ["none"])])
        )
    if wanted.name in _running.get():
        raise Refusal("invalid_arguments", f"the routine {wanted.name} calls itself.")
    try:
        routine = library.load(wanted.name)
        values = routine.bind(
            wanted.parameters, scheduled.today if (scheduled := context.caller.scheduled) else None, flag=""
        )
    except UsageError as error:
        raise Refusal("invalid_arguments", str(error)) from None
    if needed := _objection(routine, context.options):
        raise Refusal(
            "unavailable", f"{routine.name} runs in {needed}, and this task does not. Tell the user."
        )
    try:
        vault, can_ask = context.guard.vault, context.caller.can_ask
        await check_needs(routine, values, context.options, vault, context.store, can_ask=can_ask)
    except UsageError as error:
        raise Refusal("not_ready", f"no step was taken. Tell the user: {error}") from None
    return routine, values


async def run(dispatcher: Dispatcher, context: ToolContext, wanted: RunRoutine) -> Reply:
    async def before_step() -> None:
        if context.steered.is_set() or context.paused.is_set():
            raise _Interrupted(
                "the user sent a message." if context.steered.is_set() else "the user paused the run."
            )

    routine, values = await _ready(context, wanted)
    replay, net = Replay(routine, values, dispatcher, before_step), NetChange(context, outline=False)
    token = _running.set((*_running.get(), routine.name))
    try:
        result = shortened(await replay.run(), _LONGEST_RESULT)
        told: list[fx.Effect] = [
            fx.Output(text=result, summary=f"Ran the routine {routine.name}", is_printed=True, origin="tool")
        ]
    except _Interrupted as interrupted:
        told = _stopped(replay, Refusal("skipped", str(interrupted)))
    except ReplayStopped as stopped:
        told = _stopped(replay, stopped.refusal, stopped)
    finally:
        _running.reset(token)
    if replay.unverified:
        told.append(
            fx.Mismatch(
                problem="unverified", subject=one_line("; ".join(dict.fromkeys(replay.unverified)), 500)
            )
        )
    shown = for_model(told)
    if unnamed := [f"saved: {path}" for path in replay.executor.files if str(path) not in shown]:
        told.append(fx.Output(text=shortened("\n".join(unnamed), _LONGEST_FILES)))
    await net.add_unseen(Reply(files=tuple(replay.executor.files), new_document=bool(replay.done)))
    return await net.reply(tuple(told), quiet=not fx.has(told, fx.Stopped))


def _stopped(replay: Replay, cause: Refusal, stopped: ReplayStopped | None = None) -> list[fx.Effect]:
    """Raises if nothing was sent, or if it is unknown what was."""
    is_unknown = bool(stopped and stopped.may_have_committed)
    has_acted = " That step did act, so check its effect before doing it again." * replay.executor.acted
    stop = fx.Stopped(
        done=len(replay.done),
        steps=0,
        step=one_line(replay.at[1], 200) if stopped and replay.at else "",
        code="outcome_unknown" if is_unknown else cause.code,
        reason=cause.message + (has_acted if stopped else ""),
        actions=fx.Stopped.abridged([one_line(each, 90) for each in replay.done]),
    )
    left = (
        "its steps from there, to finish by hand:\n" + shortened(steps_left(replay, stopped), _LONGEST_STEPS)
        if stopped
        else ""
    )
    attempt = current_attempt.get()  # its own, whatever the code that called it has sent before
    if is_unknown or not (attempt and attempt.has_sent_input):
        raise refusal_for(stop, left)
    return [stop, fx.Output(text=left, summary=f"Ran part of the routine {replay.routine.name}")]
