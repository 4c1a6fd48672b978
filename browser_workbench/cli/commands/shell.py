"""Browsers held for scripts and coding agents, and the skill that teaches them.

The session commands print JSON, for failures too.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ...service import sockets
from ...util.bundled import prompt
from ...util.errors import UsageError, WorkbenchError
from ...util.files import expanded
from ..action import failed, succeeded
from ..create import tell
from ..options import Given, Kind, browser_setup, chosen_browser, command

app = typer.Typer()
skills = typer.Typer(help="The skill that teaches coding agents these commands.", no_args_is_help=True)
app.add_typer(skills, name="skill")


class Target(StrEnum):
    CLAUDE = "claude"
    CODEX = "codex"
    BOTH = "both"


@skills.command()
def install(
    target: Annotated[Target, typer.Option(help="Whose skills it joins.")] = Target.BOTH,
    force: Annotated[bool, typer.Option("--force", help="Replace a copy that differs.")] = False,
) -> None:
    """Write the skill where Claude Code or Codex finds it."""
    homes = {
        Target.CLAUDE: Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"),
        Target.CODEX: Path("~/.agents"),
    }
    chosen = [home for name, home in homes.items() if target in (name, Target.BOTH)]
    paths = [expanded(home) / "skills/browser-workbench/SKILL.md" for home in chosen]
    skill = f"{prompt('skill')}\n".encode()
    try:
        for path in paths:
            if not force and path.exists() and path.read_bytes() != skill:
                raise UsageError(f"{path} differs from this version's skill. Pass --force to replace it.")
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(skill)
            print(path)
    except OSError as error:
        raise UsageError(f"Cannot write {error.filename}: {error.strerror}. Mend its permissions.") from error


sessions = typer.Typer(help="Hold a browser for `browser do` and `browser action`.", no_args_is_help=True)
app.add_typer(sessions, name="session")
contexts = typer.Typer(help="Lasting profiles, as JSON for scripts.", no_args_is_help=True)
app.add_typer(contexts, name="context")

HeldId = Annotated[
    str | None,
    typer.Option("--session-id", metavar="ID", help="An id, a prefix, or `last`. Default: this folder's."),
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
    ] = sockets.CLOSE_AFTER_S,
) -> None:
    """Start a browser, and hold it in the background."""
    from ...service.held import create

    with envelope("session.create") as fields:
        fields["session"] = await create(given, close_after, tell)


@sessions.command("list")
def list_sessions() -> None:
    """List the held sessions, newest first."""
    with envelope("session.list") as fields:
        found = []
        for session_id in sockets.held():
            with suppress(sockets.HeldError):
                found.append(sockets.ask(session_id, "browser.get"))
        fields |= {"count": len(found), "sessions": found}


@sessions.command("get")
def get_session(reference: HeldId = None) -> None:
    """Say where a held session is."""
    with envelope("session.get") as fields:
        fields["session"] = sockets.ask(sockets.find(reference), "browser.get")


@sessions.command("close")
def close_session(reference: HeldId = None) -> None:
    """Close a held session and its browser."""
    with envelope("session.close") as fields:
        closed = sockets.ask(session_id := sockets.find(reference), "browser.close")
        if closed["error"]:
            raise WorkbenchError(f"The session is closed. {closed['error']}")
        fields["session"] = {"session_id": session_id, "status": "closed", "files": closed["files"]}


@contexts.command("create")
@command
async def create_context(
    name: Annotated[str, typer.Argument(help="Use it with `session create --profile`.")], browser: Kind = None
) -> None:
    """Make an empty profile."""
    with envelope("context.create") as fields:
        made = await browser_setup().profiles(await chosen_browser(browser)).create(name)
        fields["context"] = _as_context(made.id, made.name, made.in_use)


@contexts.command("list")
@command
async def list_contexts(browser: Kind = None) -> None:
    """List the profiles of a browser."""
    with envelope("context.list") as fields:
        found = await browser_setup().profiles(await chosen_browser(browser)).list()
        fields |= {
            "count": len(found),
            "contexts": [_as_context(each.id, each.name, each.in_use) for each in found],
        }


def _as_context(profile_id: str, name: str, in_use: bool) -> dict[str, str]:
    return {"context_id": profile_id, "name": name, "status": "locked" if in_use else "available"}


@app.command()
@command
async def direct_url(
    reference: Annotated[
        str | None, typer.Option("--session-id", metavar="ID", help="Default: Lexmount's shared browser.")
    ] = None,
    reveal: Annotated[bool, typer.Option("--reveal-url", help="Print its keys too.")] = False,
) -> None:
    """Print a CDP address for another tool."""
    from ...util.urls import masked

    with envelope("direct-url") as fields:
        if reference:
            url = sockets.ask(sockets.find(reference), "browser.direct_url")
        else:
            url = await browser_setup().shared_lexmount_url()
        fields |= {"connect_url": url if reveal else masked(url), "masked": not reveal}


@app.command(add_help_option=False, context_settings={"ignore_unknown_options": True})
def do(words: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Do some steps in this folder's held browser, with one reply."""
    # Only requests for help come this far: `main` hands the rest straight to the session.
    if not _explain_action(words):
        print(prompt("skill").partition("\n# ")[2].partition("\n\n")[2])


@app.command(add_help_option=False, context_settings={"ignore_unknown_options": True})
def action(words: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Do one page action in a held session, with the reply as JSON."""
    from ...service.action_words import page_tools
    from ...service.step_words import SHORTHANDS

    if not _explain_action(words):
        print("usage: browser action NAME --session-id ID [--plain] [--quiet] [ARGUMENTS]\n")
        for name, tool in sorted(page_tools().items()):
            print(f"  {name:12}{tool.description.split('. ')[0].rstrip('.')}")
        print(*(f"  {alias:12}The same as {each}" for alias, each in SHORTHANDS.items()), sep="\n")
        print(
            "\n`browser action NAME --help` lists the arguments. --plain prints the reply alone, without JSON."
            "\n--quiet leaves the page out of it."
        )


def _explain_action(words: list[str] | None) -> bool:
    """False if the words name none."""
    from ...service.action_words import ActionParser, page_tools
    from ...service.step_words import SHORTHANDS

    given = next((word.split()[0] for word in words or () if word.strip() and not word.startswith("-")), None)
    if given is None:
        return False
    if (tool := page_tools().get(SHORTHANDS.get(given, given).split()[0])) is None:
        raise UsageError(f"There is no action {given!r}. `browser action --help` lists them.")
    ActionParser(tool).print_help()
    return True
