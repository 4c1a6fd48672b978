"""Proposing a schedule. Nothing is stored until the user has seen what it would be, and has said yes."""

import asyncio
import re
from dataclasses import dataclass, field, replace
from typing import Any

from ..protocol.routines import RoutineInfo
from ..protocol.schedules import Proposal, Review, Work
from ..protocol.tasks import Caller, RoutineTask
from ..protocol.timing import Timing, cron
from ..protocol.timing_words import TimingPhrase, find_timing, timing_in_words
from ..protocol.watches import parse_watch
from ..service.local_zone import local_zone
from ..util.errors import UsageError, WorkbenchError
from ..views.proposals import asks_for_schedule, name_for, proposal_facts
from ..views.schedules import time_words
from .app import Workbench
from .facts import FactsPicker
from .menu import Row
from .surfaces import Field, Form

_THIS_TASK = re.compile(
    r"(?:(?:do|run|repeat)\s+(?:this|that|it)(?:\s+task)?(?:\s+again)?)?[.!]?", re.IGNORECASE
)
_ROUTINE = re.compile(
    r"(?:(?:run|replay)\s+)?(?:the\s+|my\s+)?(?:routine\s+)?([\w-]+)(?:\s+routine)?\.?", re.IGNORECASE
)
_CRON = re.compile(r"[\d*@]")
_VALUE = "value of "
_YES, _CHANGE = (
    Row("yes", "Schedule it"),
    Row("change", "Change it", "its time, name, notices, grants or cost"),
)
_ONCE, _AS_TYPED = (
    Row("once", "Run it once instead", "now"),
    Row("typed", "It is no schedule", "send it as I typed it"),
)


@dataclass(frozen=True, slots=True)
class Wish:
    """A schedule in the user's words."""

    when: str = ""
    task: str = ""
    routine: RoutineInfo | None = None
    values: dict[str, str] = field(default_factory=dict)
    name: str = ""
    notify: str = "always"
    allow: str = ""
    max_cost: str = ""


async def phrase_in(text: str) -> TimingPhrase | None:
    return await asyncio.to_thread(find_timing, text, "UTC")  # its words are read again, in the user's zone


async def propose_if_asked(app: Workbench, text: str) -> bool:
    """False if the text is to be sent as a task. If the user leaves the proposal, it goes back to the composer."""
    if not ((phrase := await phrase_in(text)) and asks_for_schedule(text, phrase)):
        return False
    if not phrase.rest and app.session is None:
        raise UsageError("Say what to do as well, as in 'Every Monday at 9, check the price of the lamp'.")
    wish = await wish_from(app, phrase)
    answer = await propose(app, wish, as_typed=_AS_TYPED)
    if answer is None:
        app.main.composer.restore(text)
    return answer is not _AS_TYPED


async def wish_from(app: Workbench, phrase: TimingPhrase) -> Wish:
    if app.session and app.session.kind == "agent" and _THIS_TASK.fullmatch(phrase.rest):
        return Wish(phrase.words, app.session.task)
    named = _ROUTINE.fullmatch(phrase.rest)
    if named and any(each.name == named[1] for each in await app.client.routines.all()):
        return Wish(phrase.words, routine=await app.client.routines.get(named[1], app.caller()))
    return Wish(phrase.words, "" if _THIS_TASK.fullmatch(phrase.rest) else phrase.rest)


async def propose(app: Workbench, wish: Wish, *, as_typed: Row | None = None) -> Row | None:
    """The user's last choice, or None if they left. `as_typed` is one more, on which the caller acts."""
    app.require_current_build()
    if not (wish.routine or await app.sender.ensure_model()):
        return None
    taken = [each.name for each in await app.client.schedules.all()]
    wish = replace(wish, name=wish.name or name_for(wish.routine.name if wish.routine else wish.task, taken))
    is_whole = wish.when and (wish.task or (wish.routine and not wish.routine.parameters))
    if not is_whole:
        if not (filled := await _edited(app, wish, taken)):
            return None
        wish = filled
    while True:
        others = [_CHANGE, _ONCE, *filter(None, [as_typed])]
        try:
            proposal, caller, review = await _checked(app, wish)
        except WorkbenchError as error:
            facts = [("Why", str(error)), ("When", wish.when), ("Does", wish.task or _name_of(wish))]
            picker = FactsPicker("This cannot be scheduled", facts, others).add_class("troubled")
        else:
            title = f"Add the schedule {wish.name}?"
            picker = FactsPicker(title, proposal_facts(proposal, review), [_YES, *others])
        match picked := (chosen := await app.show(picker)) and chosen.value:
            case "change":
                wish = await _edited(app, wish, taken) or wish
                continue
            case "yes":
                added = await app.client.schedules.add(proposal, caller, review.needs)
                told = (
                    f"Its first run is {time_words(added.timing, added.next_due_ms[0])}. /schedule lists it."
                )
                app.notify(
                    f"{told} {_after_a_restart(app)}".strip(), title=f"Scheduled {added.name}", timeout=15
                )
            case "once":
                app.attempt(_run_once(app, wish))
        return next((row for row in (_YES, *others) if row.value == picked), None)


def _name_of(wish: Wish) -> str:
    return f"Routine {wish.routine.name}" if wish.routine else ""


def _after_a_restart(app: Workbench) -> str:
    from ..service import autostart

    is_installed = autostart.is_installed(app.client.state_folder)
    return "" if is_installed else "`browser service install` keeps it going after a restart."


async def _run_once(app: Workbench, wish: Wish) -> None:
    if wish.routine:
        caller = app.caller(**wish.routine.options)
        await app.submit(RoutineTask(caller=caller, routine=wish.routine.name, values=wish.values))
    else:
        await app.run_command("task", wish.task)


def _timing(words: str) -> Timing:
    is_cron = _CRON.match(words) and len(words.split()) in (1, 5) and not re.search("every|each", words)
    return (cron if is_cron else timing_in_words)(words, local_zone())


async def _checked(app: Workbench, wish: Wish) -> tuple[Proposal, Caller, Review]:
    work = Work(routine=wish.routine.name, values=wish.values) if wish.routine else Work(task=wish.task)
    timing = await asyncio.to_thread(_timing, wish.when)
    proposal = Proposal(name=wish.name, timing=timing, work=work, watch=parse_watch(wish.notify or "always"))
    chosen: dict[str, Any] = {
        "allow": wish.allow.replace(",", " ").split(),
        "max_cost": wish.max_cost.lstrip("$"),
    }
    options = (wish.routine.options if wish.routine else {}) | {
        name: each for name, each in chosen.items() if each
    }
    caller = app.caller(**options)
    return proposal, caller, await app.client.schedules.check(proposal, caller)


async def _edited(app: Workbench, wish: Wish, taken: list[str]) -> Wish | None:
    def read(answers: dict[str, str]) -> Wish:
        values = {
            key.removeprefix(_VALUE): each for key, each in answers.items() if key.startswith(_VALUE) and each
        }
        given: dict[str, Any] = {key: each for key, each in answers.items() if not key.startswith(_VALUE)}
        given["name"] = given["name"] or name_for(answers.get("task", "") or _name_of(wish), taken)
        return replace(wish, values=values, **given)

    async def check(answers: dict[str, str]) -> None:
        await _checked(app, read(answers))

    work = [Field("task", "Task", wish.task)]
    if wish.routine:
        work = [
            Field(
                _VALUE + key,
                key,
                wish.values.get(key) or each.get("default") or each.get("example", ""),
                required="default" not in each,
            )
            for key, each in wish.routine.parameters.items()
        ]
    fields = [
        Field("when", "When", wish.when, "every weekday at 8:30am, or a cron expression"),
        *work,
        Field(
            "name",
            "Name",
            wish.name if wish.task or wish.routine else "",
            "made from the task",
            required=False,
        ),
        Field(
            "notify",
            "Notify",
            wish.notify,
            "always, failure, change, new, below 100, contains TEXT",
            required=False,
        ),
        Field(
            "allow", "Grants", wish.allow, "such as script or files; else a run asks first", required=False
        ),
        *(
            []
            if wish.routine
            else [Field("max_cost", "Most $ a run", wish.max_cost, "as for any task", required=False)]
        ),
    ]
    title = f"Schedule {_name_of(wish).lower() or 'a task'}"
    answers = await app.show(Form(title, fields, check=check, compact=True))
    return read(answers) if answers else None
