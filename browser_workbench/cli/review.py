"""Saving a routine from the command line, with a review first if someone is at the terminal."""

import asyncio
import shutil
import sys
import textwrap

import typer

from ..protocol.events.routine import RoutineMended
from ..protocol.routines import Choices, Draft, Treatment
from ..protocol.sessions import SavedRoutine
from ..service.client import Client
from ..util.errors import UsageError
from ..util.text import one_line, printable
from ..views.routines import draft_text
from .following import TerminalAsker, on_interrupt
from .options import caller, has_terminal

_HELP = """\
  drop 3 5 | keep 3 | optional 3   leave steps out, bring one back, skip one if its target does not come
  accept NAME | decline NAME       make a value a parameter or not; `all` names every one
  rename NAME NEW                  give a parameter another name
  param NAME=VALUE                 make a parameter of a value that is not listed
  each TEXT                        repeat a row's steps for each row that says TEXT, or * for all
  cancel                           save nothing"""
_PROMPT = "Enter saves it. Or type drop N, keep N, optional N, accept NAME, decline NAME, rename NAME NEW, cancel, help."
_TREATMENTS: dict[str, Treatment] = {
    "drop": "drop",
    "keep": "keep",
    "restore": "keep",
    "optional": "optional",
}


async def review_and_save(
    client: Client,
    session_id: str,
    name: str,
    *,
    parameters: dict[str, str] | None = None,
    for_each: str | None = None,
    replace: bool = False,
    review: bool = True,
) -> SavedRoutine:
    """Prints the file's path. If the user cancels, it exits with 130 and has written nothing."""
    choices, who = Choices(parameters=parameters or {}, for_each=for_each), caller({})
    is_a_repair = await client.history.read(session_id, types=(RoutineMended,))
    if is_reviewed := review and has_terminal() and sys.stdout.isatty() and not is_a_repair:
        if await client.routines.exists(name, who) and not replace:
            raise UsageError(f"The routine {name} exists. Choose another name, or pass --replace.")
        reviewing = asyncio.create_task(_reviewed(client, session_id, choices))
        on_interrupt(reviewing.cancel)
        await asyncio.wait([reviewing])
        if reviewing.cancelled() or not (chosen := reviewing.result()):
            print(
                f"Nothing was saved. To start again: browser routine save {session_id} {name}",
                file=sys.stderr,
            )
            raise typer.Exit(130)
        choices = chosen
    saved = await client.routines.save(session_id, name, choices, who, replace=replace)
    for warning in () if is_reviewed else saved.warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)
    print(saved.path)
    return saved


async def _reviewed(client: Client, session_id: str, choices: Choices) -> Choices | None:
    draft = await client.routines.draft(session_id, choices)
    draft = await client.routines.draft(session_id, draft.recommended)
    asker, shown = TerminalAsker(), f"{draft_text(draft)}\n\n{_PROMPT}"
    while (typed := await asker.line(f"{wrapped(shown)}\n> ")) is not None:
        command, _, rest = typed.partition(" ")
        if command.lower() in ("", "save", "y", "yes"):
            return draft.choices
        if command.lower() in ("cancel", "q", "quit", "n", "no"):
            break
        try:
            draft = await client.routines.draft(session_id, edited(draft, command.lower(), rest.strip()))
            shown = f"{draft_text(draft)}\n\n{_PROMPT}"
        except UsageError as error:
            shown = str(error)
    return None


def edited(draft: Draft, command: str, rest: str) -> Choices:
    """The draft's choices after one typed command."""
    choices, words = draft.choices, rest.replace(",", " ").split()
    values = {each.name: each.value for each in draft.parameters}

    def value_of(name: str) -> str:
        if name not in values:
            raise UsageError(
                f"There is no parameter {one_line(name)}. There are: {', '.join(values) or 'none'}."
            )
        return values[name]

    match command, words:
        case _, [_, *_] if command in _TREATMENTS:
            ids = {step.number: step.id for step in draft.steps}
            for number in words:
                if (step_id := ids.get(number)) is None:
                    raise UsageError(f"There is no step {one_line(number)}. Use a number from the list.")
                choices = choices.with_step(step_id, _TREATMENTS[command])
            return choices
        case "accept" | "decline", [_, *_]:
            for name in values if words == ["all"] and "all" not in values else words:
                choices = choices.with_parameter(value_of(name), name if command == "accept" else None)
            return choices
        case "rename", [name, new]:
            return choices.with_parameter(value_of(name), new)
        case "param", _ if "=" in rest:
            name, _, value = rest.partition("=")
            return choices.with_parameter(value, name.strip())
        case "each", _:
            return choices.with_loop(rest)
    raise UsageError(f"Type one of these, or only Enter to save:\n{_HELP}")


def wrapped(text: str) -> str:
    """A long line goes on under its own words, so that the numbers stand clear."""
    width = max(40, shutil.get_terminal_size().columns - 1)

    def fold(line: str) -> str:
        indent = len(line) - len(line.lstrip("-0123456789. "))
        return textwrap.fill(
            line, width, subsequent_indent=" " * (indent and indent + 4), break_on_hyphens=False
        )

    return "\n".join(map(fold, printable(text).split("\n")))
