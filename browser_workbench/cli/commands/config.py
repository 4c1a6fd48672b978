"""Stored settings."""

import json
import sys
from typing import Annotated

import typer

from ...util.text import one_line
from ..shared import AsJson, command, open_store

app = typer.Typer()
config = typer.Typer(help="Show and change the stored settings.", no_args_is_help=True)
app.add_typer(config, name="config")

Name = Annotated[str, typer.Argument(metavar="NAME", help="An option of `browser run`, such as max-turns.")]


@config.command()
@command
async def show(as_json: AsJson = False) -> None:
    """Show the value that each option would have in a new task, and where it comes from."""
    from ...setup.settings import in_force

    async with open_store() as store:
        settings = await in_force(store)
    if as_json:
        print(json.dumps({each.name: {"value": each.value, "source": each.source} for each in settings}))
        return
    width = max(len(each.name) for each in settings)
    for each in settings:
        text = ",".join(map(str, each.value)) if isinstance(each.value, list) else each.value
        shown = one_line(text if isinstance(text, str) else "" if text is None else json.dumps(text))
        print(f"{each.name.replace('_', '-'):{width}} {each.source:12} {shown}".rstrip())


@config.command("set")
@command
async def set_setting(name: Name, value: Annotated[str, typer.Argument(metavar="VALUE")]) -> None:
    """Store a value for new tasks. A flag or a variable still beats it."""
    from ...setup.settings import store_setting

    async with open_store() as store:
        for remark in await store_setting(store, name, value):
            print(remark, file=sys.stderr)


@config.command()
@command
async def unset(name: Name) -> None:
    """Go back to an option's default."""
    from ...setup.settings import setting_named

    async with open_store() as store:
        await store.settings.unset(setting_named(name))
