"""What the commands about browsers have in common."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..protocol.events.browser import BrowserNotice

if TYPE_CHECKING:
    from ..session.control import Control
    from ..session.runtime import Runtime

Kind = Annotated[
    str | None,
    typer.Option(
        "--browser",
        metavar="KIND",
        help="local, headless, headed, cloud or lexmount. Default: the chosen one.",
    ),
]
Profile = Annotated[str | None, typer.Option("--profile", metavar="NAME", help="A profile of that browser.")]
Address = Annotated[str | None, typer.Option("--cdp", metavar="URL", help="A running browser's CDP address.")]
Headers = Annotated[
    list[str] | None,
    typer.Option("--cdp-header", metavar="HEADER", help="'Name: value', sent to the CDP address."),
]


@asynccontextmanager
async def open_control(
    reference: str | None = None, **given: Any
) -> AsyncIterator[tuple["Runtime", "Control"]]:
    from ..session.control import Control
    from .following import open_runtime

    async with open_runtime() as runtime:
        await runtime.approvals.prepare()
        session_id = (await runtime.store.sessions.find(reference)).id if reference else ""
        yield runtime, Control(runtime, await runtime.options(given, session_id), session_id)


async def tell(notice: BrowserNotice) -> None:
    print(f"{notice.text} Ctrl+C gives up.", file=sys.stderr, flush=True)
