"""`browser notify`: where notices go, and what became of them."""

import json
import sys
from collections.abc import Coroutine
from datetime import datetime
from typing import Annotated, Any, Literal

import typer

from ...protocol.notices import Channel, SentNotice
from ...service.caller import current_environment
from ...util.errors import UsageError, WorkbenchError
from ...util.text import one_line
from ..options import AsJson, command, open_client

app = typer.Typer()
notify = typer.Typer(help="Choose and try where notices go, and list the latest.", no_args_is_help=True)
app.add_typer(notify, name="notify")

_OFF = "off"
_TRY_IT = "`browser notify test` tries it."


@notify.command()
@command
async def show(as_json: AsJson = False) -> None:
    """Show where notices go, and whether the latest got there."""
    from ...views.notices import without_secrets

    async with open_client() as client:
        settings, recent = await client.notices.settings(), await client.notices.recent()
    chosen: dict[Channel, str | bool | None] = {
        "desktop": settings.desktop,
        "webhook": settings.webhook,
        "command": settings.command and without_secrets(settings.command),
    }
    problems = {
        channel: next((each.problems[channel] for each in recent if channel in each.problems), "")
        for channel in settings.channels
    }
    if as_json:
        print(json.dumps({**chosen, "problems": {each: why for each, why in problems.items() if why}}))
        return
    for channel, setting in chosen.items():
        print(
            f"{channel:8} {one_line(setting, 500) if isinstance(setting, str) else 'on' if setting else _OFF}"
        )
        if problems.get(channel):
            print(f"{'':8} The latest notice did not get there. {problems[channel]}")


@notify.command()
@command
async def desktop(state: Annotated[Literal["on", "off"], typer.Argument(metavar="on|off")]) -> None:
    """Turn the desktop's notices on or off."""
    async with open_client() as client:
        await client.notices.set_desktop(state != _OFF, current_environment())
    print(f"Desktop notices are {state}.")


@notify.command()
@command
def webhook(
    url: Annotated[
        str | None,
        typer.Argument(
            metavar="[URL|off]", help="Without it, it is read from a hidden prompt or standard input."
        ),
    ] = None,
) -> Coroutine[Any, Any, None]:
    """Also post each notice as JSON. The address is kept as a secret."""
    from .settings import read_hidden

    written = (read_hidden("The webhook's address") if url is None else url).strip()

    async def store_it() -> None:
        async with open_client() as client:
            await client.notices.set_webhook(None if written == _OFF else written, current_environment())
            origin = (await client.notices.settings()).webhook
        print(f"Notices go to the webhook at {origin}. {_TRY_IT}" if origin else "The webhook is off.")

    return store_it()


@notify.command("command")
@command
async def set_command(
    line: Annotated[str, typer.Argument(metavar="COMMAND|off", help="A shell command, in single quotes.")],
) -> None:
    """Also run a command for each notice. It gets JSON on standard input, and NOTICE_TITLE and NOTICE_MESSAGE."""
    async with open_client() as client:
        await client.notices.set_command(None if line == _OFF else line, current_environment())
    print("The command is off." if line == _OFF else f"The command will run for each notice. {_TRY_IT}")


@notify.command()
@command
async def test() -> None:
    """Have the service send a notice now, and say how each channel took it."""
    async with open_client() as client:
        if not (await client.notices.settings()).channels:
            raise UsageError("Every channel is off. `browser notify desktop on` turns one on.")
        problems = await client.notices.test(current_environment())
    for channel, problem in problems.items():
        print(f"{channel:8} {f'failed: {problem}' if problem else 'sent'}")
    if failed := [channel for channel, problem in problems.items() if problem]:
        raise WorkbenchError(
            f"The notice did not reach the {' or the '.join(failed)}. "
            f"Mend that, or run `browser notify {failed[0]} off`."
        )


@notify.command("list")
@command
async def list_notices(
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="At most this many. 100 are kept.")] = 20,
    as_json: AsJson = False,
) -> None:
    """Show the latest notices, newest first, with any channel that did not take one."""
    async with open_client() as client:
        recent = (await client.notices.recent())[:limit]
    if as_json:
        rows = [each.model_dump(exclude={"notice"}) | each.notice.model_dump() for each in recent]
        print(json.dumps(rows))
    elif recent:
        print("\n\n".join(map(_described, recent)))
    else:
        print("No notices yet.", file=sys.stderr)


def _described(sent: SentNotice) -> str:
    from ...views.notices import body_of

    lines = [f"{datetime.fromtimestamp(sent.sent_ms / 1000):%Y-%m-%d %H:%M:%S}  {sent.notice.title}"]
    lines += [f"    {line}" for line in body_of(sent.notice).splitlines()]
    lines += [f"  ! {channel}: {problem}" for channel, problem in sent.problems.items() if problem]
    return "\n".join(lines)
