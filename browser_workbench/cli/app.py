"""The `browser` command. Each module of `commands/` has a Typer `app`, whose commands join it."""

import importlib
import logging
import os
import pkgutil
import sys

import typer

from ..protocol.errors import WorkbenchError
from ..protocol.redaction import RedactingFormatter
from ..protocol.text import printable
from . import commands, root


def build() -> typer.Typer:
    app = typer.Typer(
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(invoke_without_command=True)(root.workbench)
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)
    return app


def run_command_line() -> None:
    debugging = os.environ.get("BROWSER_WORKBENCH_DEBUG")
    handler = logging.StreamHandler() if debugging else logging.NullHandler()
    handler.setFormatter(RedactingFormatter())
    logging.getLogger().addHandler(handler)
    try:
        build()(prog_name="browser")
    except WorkbenchError as error:
        print(f"browser: {printable(str(error))}", file=sys.stderr)
        sys.exit(error.exit_status)
