"""`browser memory`: what the agent remembers between tasks."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated

import typer

from ...service.caller import current_environment
from ...util.errors import UsageError
from ...util.files import decoded
from ...util.text import one_line
from ..options import AsJson, command, open_client

if TYPE_CHECKING:
    from ...protocol.memory import Contents, ProposedMemory
    from ...service.client import Client

app = typer.Typer()
memory = typer.Typer(help="Your standing instructions, facts and notes on sites, and what agents propose.")
app.add_typer(memory, name="memory")

Id = Annotated[str, typer.Argument(metavar="ID", help="As `browser memory` lists it.")]
_MOST_BYTES = 100_000


@memory.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context, as_json: AsJson = False) -> None:
    if context.invoked_subcommand is None:
        list_memory(as_json=as_json)


@memory.command("list")
@command
async def list_memory(as_json: AsJson = False) -> None:
    """Show all that is remembered, and the proposals that wait for you."""
    async with open_client() as client:
        contents = await client.memory.contents(current_environment())
    if as_json:
        print(json.dumps(asdict(contents), default=str, ensure_ascii=False))
        return
    print(_listing(contents))
    for problem in contents.problems:
        print(f"warning: {one_line(problem, 1000)}", file=sys.stderr)


@memory.command()
@command
async def add(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="One short sentence.")],
    site: Annotated[str, typer.Option(metavar="DOMAIN", help="Make it a note on this site.")] = "",
) -> None:
    """Add a fact about you, or a note on a site."""
    from ...views.memory import kind_of

    async with open_client() as client:
        entry = await client.memory.add(text, site, current_environment())
    print(f"Kept the {kind_of(entry)} as {entry.id}.", file=sys.stderr)


@memory.command()
@command
async def remove(entry_id: Id) -> None:
    """Delete a fact or a note."""
    async with open_client() as client:
        entry = await client.memory.remove(entry_id, current_environment())
    print(f"Deleted: {entry.text}", file=sys.stderr)


@memory.command()
@command
async def accept(proposal_id: Id) -> None:
    """Remember what an agent proposed."""
    from ...views.memory import kind_of

    async with open_client() as client:
        entry = await client.memory.accept(await _waiting(client, proposal_id), current_environment())
    print(f"Kept the {kind_of(entry)} as {entry.id}: {entry.text}", file=sys.stderr)


@memory.command()
@command
async def reject(proposal_id: Id) -> None:
    """Turn a proposal down. The same words are not proposed again."""
    async with open_client() as client:
        await client.memory.reject(await _waiting(client, proposal_id), current_environment())
    print("Rejected.", file=sys.stderr)


@memory.command()
@command
async def instructions(
    source: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="FILE", help="Replace them with this file, or with standard input for -."
        ),
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Delete them.")] = False,
) -> None:
    """Print, replace or delete your standing instructions."""
    if source and clear:
        raise UsageError("Pass either --from or --clear.")
    async with open_client() as client:
        if source or clear:
            await client.memory.set_instructions(_read(source) if source else "", current_environment())
            return
        contents = await client.memory.contents(current_environment())
    print(contents.instructions, end="\n" * bool(contents.instructions))
    for problem in contents.problems:
        print(f"warning: {one_line(problem, 1000)}", file=sys.stderr)


def _read(source: Path) -> str:
    try:
        with (
            sys.stdin.buffer if str(source) == "-" else current_environment().path(source).open("rb") as file
        ):
            data = file.read(_MOST_BYTES + 1)
        if not data.strip() or len(data) > _MOST_BYTES:
            raise UsageError(f"{source} is empty or far too long, so your instructions are unchanged.")
        return decoded(data)
    except OSError as error:
        raise UsageError(f"Cannot read {source}: {error.strerror}. Check the path.") from None
    except UnicodeError:
        raise UsageError(f"{source} is not plain text. Save it as UTF-8.") from None


async def _waiting(client: "Client", proposal_id: str) -> "ProposedMemory":
    for proposal in await client.memory.proposals():
        if proposal.id == proposal_id.strip().lower():
            return proposal
    raise UsageError(
        f"No proposal with the id {one_line(proposal_id, 40)!r} waits. `browser memory` lists them."
    )


def _listing(contents: "Contents") -> str:
    from ...views.memory import kind_of, proposal_text

    parts = [
        f"Instructions, in {contents.instructions_file}\n{indent(contents.instructions or '(none)', '  ')}"
    ]
    entries = [f"  {each.id}  {each.site or 'about you'}: {each.text}" for each in contents.entries]
    parts.append("\n".join([f"Facts and notes, in {contents.folder}", *(entries or ["  (none)"])]))
    parts += [
        f"Proposed {kind_of(each)}: `browser memory accept {each.id}`, or `reject`\n{indent(proposal_text(each), '  ')}"
        for each in contents.proposals
    ]
    return "\n\n".join(parts)
