"""Browsers held for scripts and coding agents. These commands print JSON, for failures too."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any

import typer

from ...protocol.errors import UsageError, WorkbenchError
from ...servers import sockets
from ..action import failed, succeeded
from ..shared import Given, command

app = typer.Typer()
sessions = typer.Typer(help="Hold a browser for `browser action`.", no_args_is_help=True)
app.add_typer(sessions, name="session")

HeldId = Annotated[
    str, typer.Option("--session-id", metavar="ID", help="A held session's id, a prefix, or `last`.")
]


@contextmanager
def envelope(name: str) -> Iterator[dict[str, Any]]:
    fields: dict[str, Any] = {}
    try:
        yield fields
    except WorkbenchError as error:
        raise typer.Exit(failed(name, error)) from None
    succeeded(name, fields)


@sessions.command("create")
@command
async def create_session(
    given: Given,
    close_after: Annotated[
        int, typer.Option(min=1, metavar="SECONDS", help="Close after this long unused.")
    ] = 1800,
) -> None:
    """Start a browser, and hold it in the background."""
    from ...servers.held import create

    with envelope("session.create") as fields:
        fields["session"] = await create(given, close_after)


@sessions.command("list")
def list_sessions() -> None:
    """List the held sessions, newest first."""
    with envelope("session.list") as fields:
        found = []
        for session_id in sockets.held():
            with suppress(sockets.HeldError):
                found.append(sockets.ask(session_id, "get", {}))
        fields |= {"count": len(found), "sessions": found}


@sessions.command("get")
def get_session(reference: HeldId) -> None:
    """Say where a held session is."""
    with envelope("session.get") as fields:
        fields["session"] = sockets.ask(sockets.find(reference), "get", {})


@sessions.command("close")
def close_session(reference: HeldId) -> None:
    """Close a held session and its browser."""
    with envelope("session.close") as fields:
        fields["session"] = sockets.ask(sockets.find(reference), "close", {})


@app.command(add_help_option=False, context_settings={"ignore_unknown_options": True})
def action(words: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Do one page action in a held session."""
    # Only requests for help come this far: `main` hands the rest straight to the session.
    from ...page.actions import HANDLERS
    from ...protocol.bundled import prompt
    from ...protocol.messages import ToolDefinition
    from ...servers.action_words import ALIASES, ActionParser
    from ...tools.schemas import compact_schema

    actions = {each.tool: each for each in HANDLERS}
    name = next((ALIASES.get(word, word) for word in words or () if not word.startswith("-")), None)
    if name is None:
        print("usage: browser action NAME --session-id ID [--plain] [ARGUMENTS]\n")
        for each in sorted(actions):
            print(f"  {each:12}{prompt(f'tools/{each}').split('. ')[0].rstrip('.')}")
        print(*(f"  {alias:12}The same as {each}" for alias, each in ALIASES.items()), sep="\n")
        print(
            "\n`browser action NAME --help` lists the arguments. --plain prints the reply alone, without JSON."
        )
    elif name in actions:
        schema = compact_schema(actions[name])
        ActionParser(
            ToolDefinition(name=name, description=prompt(f"tools/{name}"), parameters=schema)
        ).print_help()
    else:
        raise UsageError(f"There is no action {name!r}. `browser action --help` lists them.")
