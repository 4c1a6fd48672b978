"""The `browser` command. Each module of `commands/` has a Typer `app`, and is loaded only when it is needed."""

import importlib
import io
import logging
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ..protocol.options import RunOptions
from ..util.error_log import logging_errors
from ..util.errors import UsageError, WorkbenchError
from ..util.redaction import RedactingFormatter
from ..util.text import printable
from ..util.version import __version__
from . import commands
from .options import Given, command, state_folder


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


SECTIONS = {
    "Tasks": {"tasks": "demo run attach resume followup cancel"},
    "In the background": {
        "inbox": "inbox approve deny answer",
        "schedules": "schedule",
        "notify": "notify",
        "service": "service",
    },
    "History": {"history": "history show events prune export import"},
    "Repeated work": {
        "routines": "routine case",
        "batch": "batch worker eval",
        "research": "research sites",
    },
    "Set-up": {
        "models": "auth models",
        "search": "search",
        "memory": "memory",
        "settings": "config secrets update",
    },
    "Browsers": {
        "browsers": "doctor status connect tabs logs recover",
        "extension": "extension",
        "profiles": "login profile cloud",
    },
    "For other programs": {
        "mcp": "mcp sdk-server",
        "shell": "do action session context direct-url skill",
    },
}
"""The help's headings, the modules under each, and their commands."""
HOME_OF = {
    name: module
    for modules in SECTIONS.values()
    for module, names in modules.items()
    for name in names.split()
}


class _Sectioned(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        for heading, modules in SECTIONS.items():
            names = " ".join(modules.values()).split()
            with formatter.section(heading):
                formatter.write_dl(
                    [(f"{name:10}", self.commands[name].get_short_help_str(120)) for name in names]
                )
        own = [each for each in self.get_params(ctx) if each.name not in RunOptions.model_fields]
        with formatter.section("Options"):
            formatter.write_dl([record for each in own if (record := each.get_help_record(ctx))])
            formatter.write_text("The workbench also takes the options that `browser run --help` lists.")


def build(wanted: str | None = "") -> typer.Typer:
    """With a command's name, only that command's module is loaded. With None, for the workbench, none is."""
    app = typer.Typer(
        cls=_Sectioned,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    # After a command's name the workbench's flags cannot come, and they are slow to make.
    app.callback(invoke_without_command=True)((lambda: None) if wanted in HOME_OF else workbench)
    if wanted is None:
        return app
    for module in [HOME_OF[wanted]] if wanted in HOME_OF else dict.fromkeys(HOME_OF.values()):
        app.add_typer(importlib.import_module(f"{commands.__name__}.{module}").app)
    return app


def run_command_line() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe's own code page may lack a result's letters
    debugging = os.environ.get("BROWSER_WORKBENCH_DEBUG")
    handler = logging.StreamHandler() if debugging else logging.NullHandler()
    handler.setFormatter(RedactingFormatter())
    logging.getLogger().addHandler(handler)
    with logging_errors(state_folder, whole_process=True):
        try:
            # A shell that asks for completions passes no words, but needs every command.
            is_bare = not sys.argv[1:] and "_BROWSER_COMPLETE" not in os.environ
            (build(None) if is_bare else build(*sys.argv[1:2]))(prog_name="browser")
        except WorkbenchError as error:
            print(f"browser: {printable(str(error))}", file=sys.stderr)
            sys.exit(error.exit_status)
