"""`browser` with no command."""

from typing import Annotated

import typer

from .. import __version__


def workbench(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """An agent does your task in a real browser."""
    if version:
        print(f"browser {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())
