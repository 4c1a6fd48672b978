"""`browser` with no command."""

from typing import Annotated

import typer

from .. import __version__
from ..util.errors import UsageError
from .shared import Given, command


@command
def workbench(
    context: typer.Context,
    given: Given,
    resume: Annotated[
        str | None, typer.Option(metavar="ID", help="Open the workbench on this session.")
    ] = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """An agent does your task in a real browser. With no command, opens the workbench."""
    if version:
        print(f"browser {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        from ..tui.launch import launch

        launch(given, None if resume is None else lambda app: app.open_session(resume))
    elif given or resume:
        raise UsageError(f"Options go after the command: browser {context.invoked_subcommand} [OPTIONS].")
