"""`browser case`."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from ..shared import Given, command
from .routines import Settings, pairs

app = typer.Typer()
case = typer.Typer(no_args_is_help=True, help="Run routines, and Lexmount case files, as tests.")
app.add_typer(case, name="case")

File = Annotated[Path, typer.Option("--file", "-f", help="The case, in YAML or JSON.")]


@case.command()
def validate(file: File) -> None:
    """Check a case file. No browser starts."""
    from ...routines.cases import read_case

    steps = len(read_case(file).routine.steps)
    print(
        json.dumps(
            {"ok": True, "command": "case.validate", "file": str(file), "valid": True, "step_count": steps}
        )
    )


@case.command()
@command
async def run(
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
    from ...routines.cases import read_case
    from ...session.cases import start_case
    from ..following import follow, open_runtime

    chosen = read_case(file)
    async with open_runtime() as runtime:
        running = await start_case(
            runtime, chosen, pairs(settings), given, stop_on_error=stop_on_error, folder=artifacts_dir
        )
        try:
            with redirect_stdout(sys.stderr):
                await follow(runtime, running.run, as_json=False)
        finally:
            print(await running.report(run_id))
