"""`/schedule`: list, show, add, run, pause, resume and remove."""

from contextlib import suppress

from ...protocol.schedules import DueTime, Schedule
from ...util.errors import UsageError, WorkbenchError
from ...util.text import one_line
from ...views.schedules import SKIPPED, schedule_facts, time_words, timing_words, work_words
from ...views.wording import counted, headline
from ..app import Command, Workbench
from ..facts import FactsPicker
from ..menu import Row, matching
from ..proposing import Wish, phrase_in, propose, propose_if_asked, wish_from
from ..surfaces import Action, LivePicker, Picker
from ..theme import STATUS_MARKS
from .history import browse_children

_VERBS = ("show", "run", "pause", "resume", "remove")
_RUN, _REMOVE = Action("ctrl+r", "run"), Action("ctrl+d", "remove")
_SWITCH = Action("ctrl+o", "pause/resume")
_ADD = Row("", "Add a schedule...", "for a task or a routine")
_SHOWN_DUE_TIMES = 200


async def schedule(app: Workbench, argument: str) -> None:
    try:
        is_used = await _obey(app, argument.strip())
    except WorkbenchError:
        app.main.composer.restore(f"/schedule {argument}" * bool(argument))
        raise
    if not is_used:
        app.main.composer.restore(f"/schedule {argument}")


async def _obey(app: Workbench, argument: str) -> bool:
    """False if the user left a proposal that they had typed."""
    schedules = await app.client.schedules.all()
    match argument.split():
        case [] | ["list"]:
            await _list(app)
        case ["add"]:
            await _add(app)
        case [verb] if verb in _VERBS:
            raise UsageError(f"Write /schedule {verb} NAME. /schedule alone lists them.")
        case [verb, name] if verb in _VERBS:
            await _do(app, verb, await app.client.schedules.get(name))
        case ["runs", reference]:
            found = next((each for each in schedules if reference in (each.name, each.session_id)), None)
            await (
                _show(app, found.name)
                if found
                else browse_children(app, await app.client.history.find(reference))
            )
        case [name] if any(each.name.lower() == name.lower() for each in schedules) or not await phrase_in(
            name
        ):
            await _show(app, name)
        case _:
            words = argument.removeprefix("add ").strip()
            phrase = await phrase_in(words)
            return bool(await propose(app, await wish_from(app, phrase) if phrase else Wish(task=words)))
    return True


async def _list(app: Workbench) -> None:
    async def rows(words: str) -> list[Row]:
        return matching([*map(_row, await app.client.schedules.all()), _ADD], words)

    name: str | None = None
    while picked := await app.show(
        LivePicker(
            "Schedules", rows, identity=str, enter="show", actions=[_RUN, _SWITCH, _REMOVE], current=name
        )
    ):
        name = str(picked.value or "")
        try:
            if name:
                if await _do(app, picked.action or "show", await app.client.schedules.get(name)):
                    return
            elif not picked.action and await _add(app):
                return
        except WorkbenchError as error:
            app.notify(str(error), severity="error", timeout=15)


def _row(each: Schedule) -> Row:
    state = (
        "running" if each.running else "paused" if each.status == "paused" else each.last_outcome or "created"
    )
    note = f"next {time_words(each.timing, each.next_due_ms[0])}" if each.next_due_ms else "paused"
    detail = f"{timing_words(each.timing).removesuffix(f' ({each.timing.timezone})')}: {headline(work_words(each.work))}"
    return Row(each.name, each.name, detail, "running" if each.running else note, *STATUS_MARKS[state])


async def _add(app: Workbench) -> bool:
    routines = [each for each in await app.client.routines.all() if not each.mistake]
    rows = [Row(Wish(), "A new task", "the agent does it each time")]
    if app.session and app.session.kind == "agent":
        rows.insert(0, Row(Wish(task=app.session.task), "This task", headline(app.session.task)))
    rows += [Row(Wish(routine=each), each.name, each.description, "routine") for each in routines]
    if len(rows) == 1:
        return bool(await propose(app, Wish()))
    picked = await app.show(Picker("What should it run?", rows))
    return bool(picked and await propose(app, picked.value))


async def _do(app: Workbench, verb: str, chosen: Schedule) -> bool:
    """True once a run is on show."""
    schedules, name = app.client.schedules, chosen.name
    if verb == _SWITCH.name:
        verb = "pause" if chosen.status == "active" else "resume"
    goes_on = " The run under way goes on." * bool(chosen.running)
    match verb:
        case "show":
            return await _show(app, name)
        case "run":
            app.require_current_build()
            await app.open_session(await schedules.run(name, app.caller()))
            return True
        case "pause":
            await schedules.pause(name)
            app.notify(f"{name} is paused.{goes_on}")
        case "resume":
            await _resume(app, chosen)
        case "remove":
            text = f"{name}: {one_line(work_words(chosen.work), 150)}\n\nIts grants go too. Its runs stay in history."
            if await app.confirm("Remove this schedule?", text, yes="Remove"):
                await schedules.remove(name)
                app.notify(f"Removed {name}.{goes_on}")
    return False


async def _resume(app: Workbench, paused: Schedule) -> None:
    # This workbench's own `allow` would take the place of the schedule's grants.
    schedules, caller = app.client.schedules, app.caller().with_options({})
    review = await schedules.check_resume(paused.name, caller)
    needs = review.needs if review else ()
    if needs:
        facts = [("Does", work_words(paused.work)), ("Needs", ", ".join(each.words for each in needs))]
        rows = [Row(True, "Grant that, and resume"), Row(False, "Leave it paused")]
        picked = await app.show(FactsPicker("Its routine has changed", facts, rows))
        if not (picked and picked.value):
            return
    resumed = await schedules.resume(paused.name, caller, needs)
    app.notify(f"{resumed.name} is next due {time_words(resumed.timing, resumed.next_due_ms[0])}.")


class _Details(FactsPicker):
    def __init__(self, bench: Workbench, shown: Schedule) -> None:
        super().__init__(
            f"Schedule {shown.name}",
            _facts(shown),
            _runs(shown),
            empty="No runs yet.",
            enter="open the run",
            actions=[_RUN, _SWITCH, _REMOVE],
        )
        self._schedules, self._shown_name = bench.client.schedules, shown.name

    async def on_log_changed(self) -> None:
        with suppress(WorkbenchError):  # it has been removed, which the next key says
            shown = await self._schedules.get(self._shown_name)
            self._rows, was = _runs(shown), self.menu.index and self.menu.chosen and self.menu.chosen.value
            at = next((at for at, row in enumerate(self._rows) if was and row.value == was), 0)
            self.menu.replace(self._rows, at)
            await self.restate(_facts(shown))
            self._fit()


def _facts(shown: Schedule) -> list[tuple[str, str]]:
    """What is new comes before what was set."""
    news = [("Paused", "until you resume it")] * (shown.status == "paused" and not shown.paused_because)
    if (status := shown.watch_status).difference_ms is not None:
        news.append(("Changed", f"{time_words(shown.timing, status.difference_ms)}\n{status.difference}"))
    return [*news, *schedule_facts(shown)]


def _runs(shown: Schedule) -> list[Row]:
    return [_run_row(shown, each) for each in reversed(shown.due_times[-_SHOWN_DUE_TIMES:])]


def _run_row(shown: Schedule, due: DueTime) -> Row:
    when = time_words(shown.timing, due.due_ms or due.began_ms or 0)
    if due.outcome in SKIPPED:
        return Row(
            None,
            when,
            f"{counted(due.count, 'due time')} {SKIPPED[due.outcome]}",
            mark="·",
            tone="muted",
            quiet=True,
        )
    how = "made up" if due.is_made_up else "by hand" if due.due_ms is None else ""
    return Row(due.session_id, when, headline(due.text) or due.outcome, how, *STATUS_MARKS[due.outcome])


async def _show(app: Workbench, name: str) -> bool:
    while True:
        shown = await app.client.schedules.get(name)
        await app.client.history.mark_seen([shown.session_id])
        if not (picked := await app.show(_Details(app, shown))):
            return False
        try:
            if picked.action:
                if await _do(app, picked.action, await app.client.schedules.get(name)):
                    return True
                if all(each.name != shown.name for each in await app.client.schedules.all()):
                    return False
            elif picked.value:
                await app.open_session(picked.value)
                return True
        except WorkbenchError as error:
            app.notify(str(error), severity="error", timeout=15)


COMMANDS = [
    Command("schedule", "Run a task or a routine at set times", schedule, rank=46, intercept=propose_if_asked)
]
