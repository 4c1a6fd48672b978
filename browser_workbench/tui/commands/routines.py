"""`/routine`: save this session, and run, read or delete saved ones."""

from typing import TYPE_CHECKING

from ...protocol.events.routine import RoutineMended
from ...protocol.tasks import RoutineTask
from ...setup.library import routines
from ...util.errors import UsageError
from ..app import Command, Workbench
from ..menu import Row
from ..surfaces import Action, Field, Form, Panel, Picker

if TYPE_CHECKING:
    from ...setup.library import Library


_ACTIONS = [Action("ctrl+r", "run and heal"), Action("ctrl+o", "show"), Action("ctrl+d", "delete")]


async def routine(app: Workbench, argument: str) -> None:

    library = routines(app.client.state_folder)
    verb, _, rest = argument.strip().partition(" ")
    if verb == "save":
        return await _save(app, rest.strip())
    if verb:
        return await _run(app, library, rest.strip() if verb == "run" and rest else argument.strip())
    while True:
        rows = [Row("", "Save this session", "to replay it with no model")] if app.session else []
        saved = [_row(library, name) for name in library.names()]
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
            await app.show(Panel(picked.value, library.load(picked.value).text))
        elif picked.action != "delete":
            return await _run(app, library, picked.value, heal=bool(picked.action))
        elif await app.confirm("Delete this routine?", picked.value, yes="Delete"):
            library.remove(picked.value)


def _row(library: "Library", name: str) -> Row:
    try:
        return Row(name, name, library.load(name).description)
    except UsageError:
        return Row(name, name, "its file has a mistake: Enter says where", mark="✗", tone="error")


async def _save(app: Workbench, name: str) -> None:

    if app.session is None:
        raise UsageError("There is no session to save. Finish a task first, or open one from history.")
    history, session_id, saves = app.client.history, app.session.id, []
    events = await history.read(session_id, types=(RoutineMended,))
    if offer := next((e.payload for e in reversed(events) if isinstance(e.payload, RoutineMended)), None):
        if await app.confirm(f"Keep this repair of {offer.name}?", offer.diff, yes="Keep"):
            app.notify(
                f"Saved {(await history.save_routine(session_id, name or offer.name, {}, app.caller())).path}"
            )
        return
    typed = await history.typed_values(session_id)

    async def save(answers: dict[str, str]) -> None:
        names = [answers[f"value{index}"].strip() for index in range(len(typed))]
        parameters = {key: value for key, value in zip(names, typed, strict=True) if key}
        if len(parameters) < sum(map(bool, names)):
            raise UsageError("Give each parameter a name of its own.")
        saves.append(
            await history.save_routine(session_id, answers["name"].strip(), parameters, app.caller())
        )

    fields = [
        Field(f"value{index}", f"“{value}”", placeholder="always the same", required=False)
        for index, value in enumerate(typed)
    ]
    intro = "Name a value to make it a parameter." if typed else ""
    if await app.show(
        Form("Save as a routine", [Field("name", "Name", name), *fields], intro=intro, check=save)
    ):
        notes = [f"Note: {warning}" for warning in saves[-1].warnings]
        await app.show(Panel("Saved", "\n\n".join([*notes, saves[-1].text, str(saves[-1].path)])))


async def _run(app: Workbench, library: "Library", name: str, *, heal: bool = False) -> None:
    chosen = library.load(name)

    async def check(answers: dict[str, str]) -> None:
        chosen.bind(answers)

    fields = [
        Field(key, key, each.default or each.example or "", required=each.required)
        for key, each in chosen.parameters.items()
    ]
    values = (
        await app.show(Form(chosen.name, fields, intro=chosen.description, check=check)) if fields else {}
    )
    if values is not None:
        # The workbench's browser is a preference, and the routine's is a need.
        spec = RoutineTask(caller=app.caller(**chosen.options), routine=name, values=values, heal=heal)
        await app.client.tasks.wait(session_id := await app.submit(spec))
        is_on_show = app.session and app.session.id == session_id
        if heal and is_on_show and await app.client.history.read(session_id, types=(RoutineMended,)):
            await _save(app, "")


COMMANDS = [Command("routine", "Save this session, or replay one with no model", routine)]
