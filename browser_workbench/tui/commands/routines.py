"""`/routine`: save this session, and run, read or delete saved ones."""

import time

from ...protocol.events.routine import RoutineChecked, RoutineMended
from ...protocol.routines import RoutineInfo
from ...protocol.sessions import SessionRecord
from ...protocol.tasks import RoutineTask
from ...util.errors import UsageError
from ...util.text import one_line
from ...views.notices import without_secrets
from ...views.routines import check_text, check_verdict, routine_text
from ..app import Command, Prompt, Workbench
from ..menu import Row
from ..review import review_and_save
from ..surfaces import Action, Field, Form, Panel, Picker
from .recording import save_recording

_ACTIONS = [
    Action("ctrl+k", "check"),
    Action("ctrl+r", "run and heal"),
    Action("ctrl+o", "show"),
    Action("ctrl+d", "delete"),
]
_OFFER = "Save this task as a routine?"
_SAVE = Row("save", "Review and save it", "then it runs with no model")
_NEVER = Row("never", "No", "and do not ask again for this task")
_RECENT_MS = 3_600_000


async def routine(app: Workbench, argument: str) -> None:
    routines = app.client.routines
    verb, _, rest = argument.strip().partition(" ")
    if verb == "save":
        return await _save(app, rest.strip())
    if verb == "check" and rest:
        return await _run(app, rest.strip(), check=True)
    if verb:
        return await _run(app, rest.strip() if verb == "run" and rest else argument.strip())
    while True:
        rows = [Row("", "Save this session", "to replay it with no model")] if app.session else []
        saved = [*map(_row, await routines.all())]
        empty = "No routines yet. Finish a task, then type /routine save."
        picked = await app.show(
            Picker(
                "Routines",
                rows + saved,
                empty=empty,
                actions=_ACTIONS if saved else (),
                enter="run" if saved else "choose",
            )
        )
        if picked is None or picked.value is None:
            return None
        if picked.value == "":
            return await _save(app, "")
        if picked.action == "show":
            chosen = await routines.get(picked.value, app.caller())
            await app.show(Panel(chosen.name, f"{routine_text(chosen)}\n\nIts file:\n{chosen.text}"))
        elif picked.action != "delete":
            return await _run(
                app, picked.value, heal=picked.action == "run and heal", check=picked.action == "check"
            )
        elif await app.confirm("Delete this routine?", picked.value, yes="Delete"):
            await routines.remove(picked.value, app.caller())


def _row(saved: RoutineInfo) -> Row:
    if saved.mistake:
        return Row(saved.name, saved.name, "its file has a mistake: Enter says where", mark="✗", tone="error")
    return Row(saved.name, saved.name, saved.description)


async def _save(app: Workbench, name: str) -> None:
    if app.session is None:
        raise UsageError("There is no session to save. Finish a task first, or open one from history.")
    await (save_recording if app.session.kind == "recording" else review_and_save)(app, app.session.id, name)


async def _run(app: Workbench, name: str, *, heal: bool = False, check: bool = False) -> None:
    chosen = await app.client.routines.get(name, app.caller())

    async def check_values(answers: dict[str, str]) -> None:
        await app.client.routines.check_values(name, answers, app.caller())

    fields = [
        Field(key, key, each.get("default") or each.get("example", ""), required="default" not in each)
        for key, each in chosen.parameters.items()
    ]
    values = (
        await app.show(Form(chosen.name, fields, intro=chosen.description, check=check_values))
        if fields
        else {}
    )
    if values is not None:
        # The workbench's browser is a preference, and the routine's is a need.
        spec = RoutineTask(
            caller=app.caller(**chosen.options), routine=name, values=values, heal=heal, check=check
        )
        await app.client.tasks.wait(session_id := await app.submit(spec))
        is_on_show = app.session and app.session.id == session_id
        if heal and is_on_show and await app.client.history.read(session_id, types=(RoutineMended,)):
            await _save(app, "")
        for event in await app.client.history.read(session_id, types=(RoutineChecked,)) if is_on_show else ():
            report = event.payload
            assert isinstance(report, RoutineChecked)
            await app.show(
                Panel(f"Check of {chosen.name}", f"{check_verdict(report)}\n\n{check_text(report)}")
            )


def _has_just_succeeded(app: Workbench) -> bool:
    """An old task that is opened from history is left in peace."""
    state = app.state
    is_recent = time.time_ns() // 10**6 - state.ended_ms < _RECENT_MS
    return bool(app.session and app.session.kind == "agent" and state.status == "done" and is_recent)


async def _offer_to_save(app: Workbench, session: SessionRecord) -> None:
    """It holds nothing up, and what is typed goes to the task as ever."""
    routines = app.client.routines
    suggestion = await routines.suggestion(session.id)
    if not suggestion or not _has_just_succeeded(app) or any(ask.title == _OFFER for ask in app.asker.open):
        return
    lines = [f"It is much like “{one_line(without_secrets(suggestion.earlier_task), 120)}”."]
    if names := ", ".join(suggestion.choices.parameters):
        lines.append(f"What differs becomes a parameter: {names}.")
    match await app.asker.ask(session.id, _OFFER, "\n".join(lines), [_SAVE, _NEVER], "", offer=True):
        case str(typed):
            app.withdraw_offers()
            await app.send(typed)
        case Row(value="save"):
            await review_and_save(app, session.id, choices=suggestion.choices)
        case Row():
            await routines.decline(session.id)


COMMANDS = [
    Command(
        "routine",
        "Save this session, or replay one with no model",
        routine,
        prompt=Prompt(_has_just_succeeded, _offer_to_save),
    )
]
