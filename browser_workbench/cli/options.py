"""What commands share: their flags, the decorator that makes a command of a function, and the client."""

import asyncio
import dataclasses
import functools
import inspect
import os
import sys
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_origin

import typer

from ..protocol.browsers import backend_names
from ..protocol.events.browser import BrowserNotice
from ..protocol.options import RunOptions
from ..service.flags import flag_of, negated_flag_of

if TYPE_CHECKING:
    from ..protocol.tasks import Caller
    from ..service.client import BrowserControl, Client
    from ..setup.browsers import BrowserSetup
    from ..setup.models import Accounts


Kind = Annotated[
    str | None,
    typer.Option(
        "--browser",
        metavar="KIND",
        help=f"{backend_names()}. Default: the chosen one.",
    ),
]
Profile = Annotated[str | None, typer.Option("--profile", metavar="NAME", help="A profile of that browser.")]
Address = Annotated[str | None, typer.Option("--cdp", metavar="URL", help="A running browser's CDP address.")]
Headers = Annotated[
    list[str] | None,
    typer.Option("--cdp-header", metavar="HEADER", help="'Name: value', sent to the CDP address."),
]


SessionId = Annotated[
    str, typer.Argument(metavar="ID", help="A session's id, a unique prefix of it, or `last`.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Detach = Annotated[
    bool, typer.Option("--detach", help="Hand it to the background service, print its id, and return.")
]
Given = dict[str, Any]


def _flag(name: str) -> inspect.Parameter:
    field = RunOptions.model_fields[name]
    is_list = get_origin(field.annotation) is tuple
    kind: Any = bool | None if field.annotation is bool else list[str] | None if is_list else str | None
    flag = flag_of(name) + (f"/{negated_flag_of(name)}" if field.default is True else "")
    metavar = None if field.annotation is bool else (field.title or name.rpartition("_")[2]).upper()
    option = typer.Option(flag, help=field.description, metavar=metavar, show_default=False)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option]
    )


def command(function: Callable[..., Coroutine[Any, Any, None] | None]) -> Callable[..., None]:
    """Lets a command be async, and take flags in groups: a dataclass's fields, or `RunOptions` as `given`."""
    own: dict[str, inspect.Parameter] = {}
    groups: dict[str, Any] = {}
    for name, each in inspect.signature(function).parameters.items():
        if dataclasses.is_dataclass(each.annotation):
            groups[name] = each.annotation
        own |= inspect.signature(groups[name]).parameters if name in groups else {name: each}
    flags = [name for name in RunOptions.model_fields if name not in own] if "given" in own else []

    @functools.wraps(function)
    def run(**arguments: Any) -> None:
        for name, group in groups.items():
            arguments[name] = group(*(arguments.pop(field.name) for field in dataclasses.fields(group)))
        if flags:
            chosen = {name: arguments.pop(name) for name in flags}
            arguments["given"] = {name: value for name, value in chosen.items() if value not in (None, [])}
        if work := function(**arguments):
            asyncio.run(work)

    kept = [
        each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for name, each in own.items() if name != "given"
    ]
    parameters = [*kept, *map(_flag, flags)]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


@functools.cache
def has_terminal() -> bool:
    """Whether someone can be asked. A job in the background would be stopped by reading its terminal.

    It is decided once, since a task that was told that it can ask would wait for ever if no one then listened.
    """
    try:
        return sys.platform != "win32" and sys.stderr.isatty() and os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return False


def caller(given: Given, *, asking: bool = True, detach: bool = False) -> "Caller":
    """A detached task asks through the inbox."""
    from ..service.caller import current_caller

    return current_caller(given, can_ask=detach or (asking and has_terminal()))


def state_folder() -> Path:
    from ..service.caller import default_state_folder

    return default_state_folder()


def accounts() -> "Accounts":
    from ..service.caller import current_environment
    from ..setup.models import Accounts

    return Accounts(current_environment())


def browser_setup() -> "BrowserSetup":
    from ..service.caller import current_environment
    from ..setup.browsers import BrowserSetup

    return BrowserSetup(current_environment())


def open_client(
    *, detach: bool = False, runs_long: bool = False, lean: bool = False
) -> AbstractAsyncContextManager["Client"]:
    """The tasks of a command that `runs_long` stay out of the service, unless they need a browser of its."""
    from ..service import client
    from ..service.routing import ServiceUse

    use = ServiceUse.ALWAYS if detach else ServiceUse.IF_SHARED if runs_long else ServiceUse.IF_RUNNING
    return client.open_client(service=use, lean=lean)


@asynccontextmanager
async def open_control(
    reference: str | None = None, **given: Any
) -> AsyncIterator[tuple["Client", "BrowserControl"]]:
    async with open_client() as client:
        session_id = (await client.history.find(reference)).id if reference else ""
        yield client, await client.browsers.control(caller(given), session_id)


async def chosen_browser(named: str | None) -> str:
    async with open_client() as client:
        return (await client.settings.options(caller({"browser": named}))).browser


async def tell(notice: BrowserNotice) -> None:
    print(f"{notice.text} Ctrl+C gives up.", file=sys.stderr, flush=True)
