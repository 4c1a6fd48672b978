"""`browser schedule`."""

import asyncio
import json
import sys
from contextlib import aclosing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...protocol.schedules import DAILY_COST, KEPT_RUNS, PAUSE_AFTER, Need, Proposal, Review, Schedule, Work
from ...protocol.timing import Timing, cron, every, zone_named
from ...protocol.watches import WATCH_HELP, parse_watch
from ...util.errors import UsageError, WorkbenchError
from ...util.text import one_line, printable
from ...views.schedules import (
    difference_lines,
    due_time_lines,
    schedule_facts,
    time_words,
    timing_words,
    work_words,
)
from ..options import AsJson, Detach, Given, caller, command, has_terminal, open_client, state_folder
from .batch import Encoding, Pace, Sheet
from .routines import Settings, pairs

if TYPE_CHECKING:
    from ...service.client import Client

app = typer.Typer()
schedule = typer.Typer(help="Run a routine, a task or a batch at set times.", no_args_is_help=True)
app.add_typer(schedule, name="schedule")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The schedule's name.")]
_SHOWN_DUE_TIMES = 15


@dataclass
class When:
    every: Annotated[str | None, typer.Option(metavar="DURATION", help="Such as 30s, 10m, 2h or 1d.")] = None
    cron: Annotated[str | None, typer.Option(metavar="SPEC", help="Such as '0 9 * * MON-FRI'.")] = None
    at: Annotated[str | None, typer.Option(metavar="WORDS", help="Such as 'every Monday at 9'.")] = None
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="Such as Europe/Berlin.  [default: yours]")
    ] = None

    def timing(self) -> Timing:
        from ...protocol.timing_words import find_timing, timing_in_words
        from ...service.local_zone import local_zone

        zone = local_zone() if self.timezone is None else zone_named(self.timezone)
        match self.every, self.cron, self.at:
            case str(duration), None, None:
                try:
                    return every(duration, zone)
                except UsageError:
                    if not (
                        (phrase := find_timing(f"every {duration}", zone))
                        and phrase.timing
                        and not phrase.rest
                    ):
                        raise
                    return phrase.timing
            case None, str(expression), None:
                return cron(expression, zone)
            case None, None, str(words):
                return timing_in_words(words, zone)
            case str(duration), None, str(moment):
                return timing_in_words(f"every {duration} at {moment.strip().removeprefix('at ')}", zone)
        raise UsageError(
            "Say when it runs, with one of --every 10m, --cron '0 9 * * *' and --at 'daily at 9'."
        )


@schedule.command()
@command
async def add(
    name: Name,
    given: Given,
    when: When,
    routine: Annotated[str | None, typer.Option(metavar="NAME", help="The routine to replay.")] = None,
    settings: Settings = None,
    heal: Annotated[
        bool, typer.Option("--heal", help="Let the model finish where the routine stops.")
    ] = False,
    task: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The agent's task. In a batch, with {column} in it.")
    ] = None,
    batch: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Run once for each row of this file.")
    ] = None,
    *,
    pace: Pace,
    sheet: Sheet = None,
    encoding: Encoding = None,
    notify: Annotated[str, typer.Option(metavar="WHEN", help=WATCH_HELP)] = "always",
    max_daily_cost: Annotated[
        float | None,
        typer.Option(metavar="USD", help=f"Pause on spending this in 24 hours.  [default: {DAILY_COST}]"),
    ] = None,
    pause_after: Annotated[
        int, typer.Option(metavar="N", help="Pause after N failures in a row.")
    ] = PAUSE_AFTER,
    keep: Annotated[int, typer.Option(metavar="N", help="Keep the last N runs in history.")] = KEPT_RUNS,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace a schedule of that name, and keep its history.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check a schedule, store it, and start the service that runs it."""
    from ...service import autostart

    work = Work(
        task=task,
        routine=routine,
        values=pairs(settings),
        heal=heal,
        rows=batch,
        sheet=sheet,
        encoding=encoding,
        settings=pace.settings(),
    )
    proposal = Proposal(
        name=name,
        timing=when.timing(),
        work=work,
        watch=parse_watch(notify),
        max_daily_cost=max_daily_cost,
        pause_after=pause_after,
        keep=keep,
    )
    async with open_client() as client:
        review = await client.schedules.check(proposal, caller(given), replace=replace)
        confirmed = await _confirm(review, routine)
        added = await client.schedules.add(proposal, caller(given), confirmed, replace=replace)
    _print(added, as_json=as_json)
    for note in review.notes:
        _say(note)
    if not autostart.is_installed(state_folder()):
        _say("After a restart it waits for the service. `browser service install` starts that at each login.")


async def _confirm(review: Review, routine: str | None) -> tuple[Need, ...]:
    """With no terminal nothing is confirmed, and the service then says which --allow would do."""
    from ..following import TerminalAsker

    if not (review.needs and has_terminal()):
        return ()
    listed = "".join(f"  {one_line(need.words)}\n" for need in review.needs)
    typed = await TerminalAsker().line(
        f"The routine {routine} needs:\n{listed}Grant that to every run of this schedule? [y/N] "
    )
    if (typed or "").lower() not in ("y", "yes"):
        raise WorkbenchError("Nothing was granted, and nothing has changed.")
    return review.needs


@schedule.command("list")
@command
async def list_(as_json: AsJson = False) -> None:
    """List the schedules, and when each is next due."""
    async with open_client() as client:
        schedules = await client.schedules.all()
    if as_json:
        print(json.dumps([each.model_dump(mode="json", exclude={"due_times"}) for each in schedules]))
    elif not schedules:
        _say("No schedules yet. `browser schedule add --help` shows how to add one.")
    for each in () if as_json else schedules:
        state = f"next {time_words(each.timing, each.next_due_ms[0])}" if each.next_due_ms else "paused"
        last = "running now" if each.running else f"last run {each.last_outcome}" if each.last_outcome else ""
        print(f"{each.name}  {', '.join(filter(None, (timing_words(each.timing), state, last)))}")
        for line in filter(None, (work_words(each.work), each.paused_because)):
            print(f"  {one_line(line, 300)}")
    await _warn_if_stopped(schedules)


@schedule.command()
@command
async def show(name: Name, as_json: AsJson = False) -> None:
    """Show a schedule, and what became of each due time."""
    async with open_client() as client:
        found = await client.schedules.get(name)
    _print(found, as_json=as_json)
    if (changes := difference_lines(found)) and not as_json:
        print("", *changes, sep="\n")
    if found.due_times and not as_json:
        print("", *due_time_lines(found.timing, found.due_times[-_SHOWN_DUE_TIMES:]), sep="\n")
    await _warn_if_stopped([found])


@schedule.command()
@command
async def run(name: Name, as_json: AsJson = False, detach: Detach = False) -> None:
    """Run it now, even if it is paused. Ctrl+C leaves it running."""
    from ..attaching import attach_to
    from ..following import follow

    async with open_client() as client:
        session = await client.history.find(await client.schedules.run(name, caller({})))
        if detach:
            await follow(client, session.id, as_json=as_json, detach=True)
        try:
            await attach_to(client, session, as_json=as_json)
        except typer.Exit as ended:
            if ended.exit_code != 130:
                await _wait_until_accounted_for(client, session.id)
            raise


async def _wait_until_accounted_for(client: "Client", session_id: str) -> None:
    """So that the next command finds the run over, and not under way."""
    with suppress(TimeoutError):
        async with asyncio.timeout(30), aclosing(client.history.changes(session_id)) as changes:
            async for _ in changes:
                if all(each.running != session_id for each in await client.schedules.all()):
                    return


@schedule.command()
@command
async def pause(name: Name) -> None:
    """Begin no further run. One that is under way goes on."""
    async with open_client() as client:
        paused = await client.schedules.pause(name)
    print(f"{paused.name} is paused. `browser schedule resume {paused.name}` goes on.")
    _tell_of_run(paused)


@schedule.command()
@command
async def resume(
    name: Name,
    allow: Annotated[
        list[str] | None, typer.Option(metavar="KIND", help="Grant these, in place of the earlier grants.")
    ] = None,
) -> None:
    """Check it again, and go on from its next due time."""
    async with open_client() as client:
        asking = caller({"allow": allow} if allow else {})
        review, before = await client.schedules.check_resume(name, asking), await client.schedules.get(name)
        confirmed = await _confirm(review, before.work.routine) if review else ()
        resumed = await client.schedules.resume(name, asking, confirmed)
    print(f"{resumed.name} is next due {time_words(resumed.timing, resumed.next_due_ms[0])}.")
    if resumed.grants != before.grants:
        print(
            f"It is now granted {one_line(', '.join(each.words for each in resumed.grants), 1000) or 'nothing'}."
        )


@schedule.command()
@command
async def remove(name: Name) -> None:
    """Remove a schedule, with its grants. Its runs stay in history."""
    async with open_client() as client:
        removed = await client.schedules.remove(name)
    print(f"Removed {removed.name}. `browser show {removed.session_id}` still lists its runs.")
    _tell_of_run(removed)


def _print(found: Schedule, *, as_json: bool) -> None:
    if as_json:
        print(found.model_dump_json())
        return
    print(f"Schedule {found.name}, {found.status}")
    for label, text in schedule_facts(found):
        print(f"  {label + ':':9}{one_line(text, 1000)}")


def _tell_of_run(found: Schedule) -> None:
    if found.running:
        _say(f"The run under way goes on to its end. `browser cancel {found.running}` stops it.")


async def _warn_if_stopped(schedules: list[Schedule]) -> None:
    from ...service import lifecycle

    if (
        any(each.status == "active" for each in schedules)
        and not (await lifecycle.status(state_folder())).running
    ):
        _say("The service is not running, so no schedule runs. `browser service start` starts it.")


def _say(text: str) -> None:
    sys.stdout.flush()
    print(printable(text), file=sys.stderr)
