"""The browsers that are running in a cloud."""

import json
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from ...protocol.options.browser import CLOUDS
from ...util.errors import UsageError
from ...util.text import one_line
from ..browser_flags import open_control
from ..shared import AsJson, command

if TYPE_CHECKING:
    from ...browsers.cloud import Cloud

app = typer.Typer()
clouds = typer.Typer(help="The browsers that are running in a cloud.", no_args_is_help=True)
app.add_typer(clouds, name="cloud")

CloudKind = Annotated[
    str | None, typer.Option("--browser", metavar="KIND", help="cloud (Browser Use) or lexmount.")
]


@asynccontextmanager
async def _cloud(kind: str | None) -> AsyncIterator["Cloud"]:
    from ...browsers.cloud import open_cloud

    async with open_control(browser=kind) as (runtime, control):
        if control.options.browser not in CLOUDS:
            raise UsageError("Name the cloud: --browser cloud for Browser Use, or --browser lexmount.")
        async with open_cloud(control.options.browser, runtime.store.home) as cloud:
            yield cloud


@clouds.command("list")
@command
async def list_browsers(browser: CloudKind = None, as_json: AsJson = False) -> None:
    """List the account's running browsers, whoever started them."""
    async with _cloud(browser) as cloud:
        found = await cloud.list()
    if as_json:
        print(
            json.dumps([{"id": each.id, "status": each.status, "live_url": each.live_url} for each in found])
        )
    elif not found:
        print(f"No {cloud.name} browser is running.", file=sys.stderr)
    else:
        for each in found:
            print(f"{one_line(each.id)}  {each.status}  {one_line(each.live_url or '', 500)}".rstrip())


@clouds.command()
@command
async def stop(browser_id: Annotated[str, typer.Argument(metavar="ID")], browser: CloudKind = None) -> None:
    """Stop one of them."""
    async with _cloud(browser) as cloud:
        await cloud.stop(browser_id)
    print(f"Stopped {one_line(browser_id)}.")
