"""Lasting profiles and the logins in them, and the browsers that are running in a cloud."""

import asyncio
import json
import os
import shlex
import sys
import threading
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...protocol.browsers import BACKENDS, backend_names
from ...util.errors import UsageError
from ...util.files import expanded
from ...util.text import one_line
from ..options import (
    Address,
    AsJson,
    Headers,
    Kind,
    browser_setup,
    caller,
    chosen_browser,
    command,
    open_client,
    open_control,
    tell,
)

if TYPE_CHECKING:
    from ...protocol.tasks import Caller

app = typer.Typer()
profiles = typer.Typer(help="Lasting profiles, and the logins in them.", no_args_is_help=True)
app.add_typer(profiles, name="profile")

_KEEPERS = backend_names(
    lambda info: info.capabilities.owned and "profile" in info.options and not info.without_window
)
_CLOUDS = " or ".join(
    name if info.label.lower() == name else f"{name} ({info.label})"
    for name, info in BACKENDS.items()
    if info.keys
)
Name = Annotated[str, typer.Argument(metavar="PROFILE")]
StateFile = Annotated[Path, typer.Argument(metavar="FILE", help="In the form of Playwright's storage state.")]
OurKind = Annotated[str, typer.Option("--browser", metavar="KIND", help=f"{_KEEPERS}.")]


@app.command()
@command
async def login(
    name: Name,
    url: Annotated[str | None, typer.Argument(help="The page to begin on.")] = None,
    browser: OurKind = "headless",
) -> None:
    """Open a window in which to sign in once. Tasks with --profile then have the logins."""
    from ..following import on_interrupt

    async def until_done(live_url: str | None) -> None:
        loop, finished = asyncio.get_running_loop(), asyncio.Event()

        def await_enter() -> None:
            if os.read(0, 1024):
                with suppress(RuntimeError):  # the window was closed first
                    loop.call_soon_threadsafe(finished.set)

        where = f"at {one_line(live_url, 500)}, then" if live_url else "using the window, then close it or"
        print(f"Sign in {where} press Enter here.", file=sys.stderr, flush=True)
        on_interrupt(finished.set)
        threading.Thread(target=await_enter, daemon=True).start()
        await finished.wait()

    async with open_client() as client:
        await client.browsers.sign_in(_choosing(browser, name), url, until_done, tell)
    print(f"Saved. Use it with --browser {browser} --profile {one_line(name)}.")


@profiles.command("list")
@command
async def list_profiles(browser: Kind = None, as_json: AsJson = False) -> None:
    """List the profiles of a browser."""
    found = await browser_setup().profiles(browser := await chosen_browser(browser)).list()
    if as_json:
        print(json.dumps([asdict(each) for each in found]))
    elif not found:
        print(f"The {browser} browser has no profiles.", file=sys.stderr)
    else:
        for each in found:
            name = each.name if each.name != each.id else ""
            print(f"{one_line(each.id):28} {one_line(name)}{' (in use)' * each.in_use}".rstrip())


@profiles.command()
@command
async def create(name: Name, browser: OurKind = "headless") -> None:
    """Make an empty profile."""
    made = await browser_setup().profiles(await chosen_browser(browser)).create(name)
    print(one_line(made.id))


@profiles.command()
@command
async def keep(
    reference: Annotated[
        str | None, typer.Argument(metavar="ID", help="The session that you signed in to.")
    ] = None,
    name: Annotated[
        str | None, typer.Argument(metavar="PROFILE", help="A new one, or one to add to.")
    ] = None,
) -> None:
    """Keep a sign-in that you did by hand during a task. With no arguments, list those that can be kept."""
    from ...views.logins import offer_hint

    async with open_client() as client:
        if reference is None:
            print(
                "\n".join(map(offer_hint, await client.browsers.login_offers()))
                or "There is no login to keep."
            )
            return
        if name is None:
            raise UsageError("Name the session and the profile, as in `browser profile keep last shop`.")
        session = await client.history.find(reference)
        print(await client.browsers.keep_login(caller({}), session.id, name, tell))
        option = f"--profile {shlex.quote(one_line(name))}"
        print(f"Use it with {option}.")
        for schedule in await client.schedules.all():
            if schedule.session_id == session.parent_id:
                print(
                    f"For the schedule {schedule.name} to use it, repeat its `browser schedule add` with {option} --replace."
                )


@profiles.command()
@command
async def delete(name: Name, browser: OurKind = "headless") -> None:
    """Delete a profile, with all its logins."""
    await browser_setup().profiles(await chosen_browser(browser)).delete(name)


@profiles.command()
@command
async def cookies(
    name: Annotated[str | None, typer.Argument(metavar="PROFILE")] = None,
    browser: Kind = None,
    cdp: Address = None,
    cdp_header: Headers = None,
    as_json: AsJson = False,
) -> None:
    """Count a profile's cookies by domain. Names and values are never shown."""
    async with open_control(browser=browser, profile=name, cdp=cdp, cdp_header=cdp_header) as (
        client,
        control,
    ):
        options = control.options
        if options.capabilities.owned and not options.profile:
            raise UsageError("Name the profile. `browser profile list` shows them.")
        await client.browsers.require_profile(
            caller({"browser": options.browser, "profile": options.profile})
        )
        counts = await control.cookies(tell)
    lines = [f"{count:5}  {one_line(domain)}" for domain, count in counts.items()]
    print(json.dumps(counts) if as_json else "\n".join(lines) or "No cookies.")


@profiles.command("import")
@command
async def import_file(name: Name, path: StateFile, browser: OurKind = "headless") -> None:
    """Add a file's cookies and local storage to a profile."""
    async with open_client() as client:
        print(
            *await client.browsers.import_logins(_choosing(browser, name), expanded(path).absolute(), tell),
            sep="\n",
        )


@profiles.command("export")
@command
async def export_file(name: Name, path: StateFile, browser: OurKind = "headless") -> None:
    """Write a profile's cookies and local storage to a new file. Whoever has it has the logins."""
    if (path := expanded(path)).exists():
        raise UsageError(f"{path} exists already. Remove it, or choose another path.")
    async with open_client() as client:
        cookies, origins = await client.browsers.export_logins(
            _choosing(browser, name), path.absolute(), tell
        )
    print(f"Wrote {cookies} cookie(s) and the storage of {origins} origin(s) to {path}.")


def _choosing(kind: str, profile: str) -> "Caller":
    if kind in BACKENDS and not BACKENDS[kind].capabilities.owned:
        raise UsageError(f"The logins of a {kind} browser stay in it. Sign in there, or drop --browser.")
    return caller({"browser": kind, "profile": profile})


clouds = typer.Typer(help="The browsers that are running in a cloud.", no_args_is_help=True)
app.add_typer(clouds, name="cloud")

CloudKind = Annotated[str | None, typer.Option("--browser", metavar="KIND", help=f"{_CLOUDS}.")]


@clouds.command("list")
@command
async def list_browsers(browser: CloudKind = None, as_json: AsJson = False) -> None:
    """List the account's running browsers, whoever started them."""
    async with browser_setup().cloud(await chosen_browser(browser)) as cloud:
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
    async with browser_setup().cloud(await chosen_browser(browser)) as cloud:
        await cloud.stop(browser_id)
    print(f"Stopped {one_line(browser_id)}.")
