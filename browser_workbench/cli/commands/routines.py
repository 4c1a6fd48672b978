"""`browser routine` and `browser case`."""

import io
import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from ...util.errors import UsageError
from ...util.text import one_line, printable
from ..options import AsJson, Detach, Given, SessionId, caller, command, has_terminal, open_client

app = typer.Typer()


routine = typer.Typer(
    no_args_is_help=True, help="Record a task or save a session, and replay it with no model."
)
app.add_typer(routine, name="routine")

Reference = Annotated[
    str, typer.Argument(metavar="NAME", help="A routine's name, or the path of a .yaml file.")
]
Review = Annotated[bool, typer.Option(help="On a terminal, show the steps and the parameters before saving.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A parameter's value.")
]


def pairs(written: list[str] | None) -> dict[str, str]:
    found: dict[str, str] = {}
    for each in written or ():
        key, equals, value = each.partition("=")
        if not equals or key.strip() in found:
            raise UsageError(f"Cannot use {one_line(each)!r}. Give each parameter once, as KEY=VALUE.")
        found[key.strip()] = value
    return found


@routine.command()
@command
async def save(
    session: SessionId,
    name: Reference,
    param: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="Make a value that the session used a parameter."),
    ] = None,
    for_each: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT", help="Repeat the steps done in a row for each row that says TEXT, or * for all."
        ),
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace a routine of that name.")] = False,
    review: Review = True,
) -> None:
    """Make a routine from a session."""
    from ..review import review_and_save

    async with open_client() as client:
        session_id = (await client.history.find(session)).id
        await review_and_save(
            client,
            session_id,
            name,
            parameters=pairs(param),
            for_each=for_each,
            replace=replace,
            review=review,
        )


@routine.command()
@command
async def record(
    name: Reference,
    given: Given,
    url: Annotated[str | None, typer.Argument(metavar="[URL]", help="Where the task begins.")] = None,
    tab: Annotated[
        str | None,
        typer.Option(
            metavar="WORDS", help="Record in the tab of yours that has these in its title or address."
        ),
    ] = None,
    param: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Make a value that you use a parameter.")
    ] = None,
    description: Annotated[
        str, typer.Option(metavar="TEXT", help="What the task is. Its words become conditions of the steps.")
    ] = "",
    replace: Annotated[bool, typer.Option("--replace", help="Replace a routine of that name.")] = False,
    review: Review = True,
) -> None:
    """Make a routine by doing the task yourself, in a window. It needs no model."""
    from ...protocol.tasks import RecordTask
    from .. import recording

    parameters = pairs(param)
    async with open_client() as client:
        spec = RecordTask(
            caller=caller(given, asking=False), name=name, description=description, url=url, replace=replace
        )
        if tab:
            found = await recording.tab_called(client, spec, tab)
            spec = spec.model_copy(update={"tab": found.id, "is_picked": has_terminal()})
        session_id = await recording.record(client, spec)
        await recording.save(client, session_id, spec, parameters, review=review)


@routine.command("list")
@command
async def list_routines(as_json: AsJson = False) -> None:
    """List the saved routines."""
    async with open_client() as client:
        found = await client.routines.all()
    for each in found:
        if each.mistake:
            print(f"warning: {printable(each.mistake)}", file=sys.stderr)
        elif not as_json:
            print(f"{each.name}({', '.join(each.parameters)})  {one_line(each.description, 80)}")
    rows = [
        each.model_dump(include={"name", "description", "parameters"}) for each in found if not each.mistake
    ]
    if as_json:
        print(json.dumps(rows))
    elif not rows:
        print("No routines yet. `browser routine record NAME URL` makes one.", file=sys.stderr)


@routine.command()
@command
async def show(
    name: Reference,
    plain: Annotated[bool, typer.Option("--plain", help="Give its steps and checks in plain words.")] = False,
) -> None:
    """Print a routine's file."""
    from ...views.routines import routine_text

    async with open_client() as client:
        found = await client.routines.get(name, caller({}))
    print(f"# {found.path}", file=sys.stderr)
    print(printable(f"{routine_text(found)}\n" if plain else found.text), end="")


@routine.command()
@command
async def export(
    name: Reference,
    playwright: Annotated[
        bool, typer.Option("--playwright", help="Write a Python test for pytest and Playwright.")
    ] = False,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The test's file, or a folder for test_NAME.py.")
    ] = Path(),
    settings: Settings = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace a file of that name.")] = False,
) -> None:
    """Write a routine as a test for another tool."""
    if not playwright:
        raise UsageError("Say which kind of test to write. Add --playwright.")
    async with open_client() as client:
        exported = await client.routines.export(name, pairs(settings), output, caller({}), replace=replace)
    for warning in exported.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    print(*exported.files, sep="\n")


@routine.command()
@command
async def remove(name: Reference) -> None:
    """Delete a routine."""
    async with open_client() as client:
        await client.routines.remove(name, caller({}))


@routine.command()
@command
async def run(
    name: Reference,
    given: Given,
    settings: Settings = None,
    heal: Annotated[
        bool, typer.Option("--heal", help="Let the model take over from a step that fails.")
    ] = False,
    as_json: AsJson = False,
    detach: Detach = False,
) -> None:
    """Replay a routine."""
    from ...protocol.events.routine import RoutineMended
    from ...protocol.tasks import RoutineTask
    from ..following import follow

    async with open_client(detach=detach) as client:
        spec = RoutineTask(
            caller=caller(given, detach=detach), routine=name, values=pairs(settings), heal=heal
        )
        started = await client.tasks.submit(spec)
        try:
            await follow(client, started, as_json=as_json, detach=detach)
        finally:
            if await client.history.read(started, types=(RoutineMended,)):
                print(f"To keep the repair: browser routine save {started} {name}", file=sys.stderr)


@routine.command()
@command
async def check(name: Reference, given: Given, settings: Settings = None, as_json: AsJson = False) -> None:
    """Try a routine as far as its first step that would change the site, and report what is not found."""
    from ...protocol.events.routine import RoutineChecked
    from ...protocol.tasks import RoutineTask
    from ...views.routines import check_text
    from ..following import follow

    async with open_client() as client:
        spec = RoutineTask(caller=caller(given), routine=name, values=pairs(settings), check=True)
        started = await client.tasks.submit(spec)
        try:
            with redirect_stdout(io.StringIO()):
                await follow(client, started, as_json=False)
        finally:
            events = await client.history.read(started, types=(RoutineChecked,))
            report = next((each.payload for each in events if isinstance(each.payload, RoutineChecked)), None)
            summary = await client.history.summary(started, with_sources=as_json)
            if as_json:
                found = (
                    report.model_dump(include={"steps", "stopped_at"})
                    if report
                    else {"steps": [], "stopped_at": ""}
                )
                print(json.dumps(summary.model_dump(mode="json") | found))
            elif report:
                print(printable("\n\n".join(filter(None, [check_text(report), summary.result]))))


case = typer.Typer(no_args_is_help=True, help="Run routines, and Lexmount case files, as tests.")
app.add_typer(case, name="case")

File = Annotated[Path, typer.Option("--file", "-f", help="The case, in YAML or JSON.")]


@case.command()
def validate(file: File) -> None:
    """Check a case file. No browser starts."""
    from ...setup.library import count_case_steps

    steps = count_case_steps(file)
    print(
        json.dumps(
            {"ok": True, "command": "case.validate", "file": str(file), "valid": True, "step_count": steps}
        )
    )


@case.command("run")
@command
async def run_case(
    file: File,
    given: Given,
    settings: Settings = None,
    stop_on_error: Annotated[
        bool, typer.Option("--stop-on-error", help="Run no step after a failed one.")
    ] = False,
    artifacts_dir: Annotated[Path | None, typer.Option(help="Write the reports and pictures here.")] = None,
    run_id: Annotated[str | None, typer.Option(help="What the summary calls this run.")] = None,
) -> None:
    """Run a case, and print its summary as JSON."""
    from ...protocol.tasks import CaseTask
    from ..following import follow

    async with open_client() as client:
        spec = CaseTask(
            caller=caller(given),
            file=file,
            values=pairs(settings),
            stop_on_error=stop_on_error,
            artifacts_dir=artifacts_dir,
            run_id=run_id,
        )
        session_id = await client.tasks.submit(spec)
        try:
            with redirect_stdout(sys.stderr):
                await follow(client, session_id, as_json=False)
        finally:
            print(await client.tasks.case_report(session_id))
