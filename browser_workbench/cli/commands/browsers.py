"""Choosing the browser, seeing its state, and repairing it."""

import json
import sys
from collections.abc import Coroutine
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...protocol.browsers import BACKENDS
from ...protocol.options import kept_address
from ...util.errors import UsageError, WorkbenchError
from ...util.text import one_line, printable
from ..options import (
    Address,
    AsJson,
    Headers,
    Kind,
    Profile,
    SessionId,
    browser_setup,
    caller,
    command,
    open_control,
    tell,
)

if TYPE_CHECKING:
    from ...protocol.sessions import BrowserStatus


app = typer.Typer()


@app.command()
@command
async def status(
    browser: Kind = None, profile: Profile = None, cdp: Address = None, as_json: AsJson = False
) -> None:
    """Say whether the chosen browser can be used, and the next step if not. Never connects."""
    async with open_control(browser=browser, profile=profile, cdp=cdp) as (_, control):
        found = await control.status()
    print(json.dumps(asdict(found)) if as_json else _worded(found))
    raise typer.Exit(0 if found.state in ("not_connected", "connected") else 2)


@app.command()
@command
def connect(
    browser: Kind = None,
    profile: Profile = None,
    cdp: Address = None,
    cdp_header: Headers = None,
    new_key: Annotated[bool, typer.Option("--new-key", help="Enter a cloud's key again.")] = False,
) -> Coroutine[Any, Any, None]:
    """Try a browser and, if it works, make it the one for new tasks. Asks for a cloud's missing key."""
    clouds = [name for name, info in BACKENDS.items() if info.keys]
    if new_key and browser not in clouds:
        raise UsageError(f"--new-key goes with --browser {' or --browser '.join(clouds)}.")
    if browser in clouds:
        _ask_for_keys(browser, again=new_key)  # before the event loop, which would hold back Ctrl+C
    return _connect(browser=browser, profile=profile, cdp=cdp, cdp_header=cdp_header)


async def _connect(**given: Any) -> None:
    from ...setup.settings import variable_options

    async with open_control(**given) as (client, control):
        await control.connect(tell)
        options, settings = control.options, client.settings
        print(f"{(await control.status()).label or options.browser}: it works.")
        if not any(given.values()):
            return
        choice = {
            "browser": options.browser,
            "profile": options.profile,
            "cdp": kept_address(options).get("cdp"),
        }
        if options.cdp and (options.cdp_header or not choice["cdp"]):
            variables = "BROWSER_WORKBENCH_CDP" + " and BROWSER_WORKBENCH_CDP_HEADER" * bool(
                options.cdp_header
            )
            print(f"What may hold a token is never stored. To use it for new tasks, set {variables}.")
            return
        for name, value in choice.items():
            await (settings.set(name, value) if value else settings.unset(name))
        print("New tasks will use it.")
        for name in choice.keys() & variable_options(caller({}).environment):
            print(f"BROWSER_WORKBENCH_{name.upper()} is set, and wins for as long as it is.", file=sys.stderr)


def _ask_for_keys(kind: str, *, again: bool) -> None:
    setup = browser_setup()
    wanted = BACKENDS[kind].keys if again else setup.missing_keys(kind)
    typed = {
        name: typer.prompt(name, hide_input=True, err=True)
        if sys.stdin.isatty()
        else sys.stdin.readline(10_000)
        for name in wanted
    }
    setup.save_keys(kind, typed)


@app.command()
@command
async def tabs(
    browser: Kind = None,
    profile: Profile = None,
    cdp: Address = None,
    cdp_header: Headers = None,
    as_json: AsJson = False,
) -> None:
    """List the tabs of your Chrome or a remote browser, and which task is working in each."""
    async with open_control(browser=browser, profile=profile, cdp=cdp, cdp_header=cdp_header) as (_, control):
        found = await control.tabs(tell)
    if as_json:
        print(json.dumps([asdict(tab) for tab in found]))
    elif not found:
        print(
            "No tabs. Those of a managed or cloud browser are seen from its own workbench (F2).",
            file=sys.stderr,
        )
    else:
        for tab in found:
            print(f"{tab.session_id or 'yours':12}  {one_line(tab.title, 40):40}  {one_line(tab.url, 100)}")


@app.command()
@command
async def logs(reference: SessionId = "last") -> None:
    """Show what happened to a session's browser."""
    async with open_control(reference) as (_, control):
        print(printable("\n".join(await control.logs())) or "That session has not used a browser.")


@app.command()
@command
async def recover(
    browser: Kind = None, profile: Profile = None, cdp: Address = None, cdp_header: Headers = None
) -> None:
    """Stop cloud browsers, and close tabs, that dead tasks left behind."""
    async with open_control(browser=browser, profile=profile, cdp=cdp, cdp_header=cdp_header) as (
        client,
        control,
    ):
        print(printable("\n".join(await control.recover(tell))) or "There was nothing to clear up.")
        if await client.browsers.has_abandoned_rentals():
            raise WorkbenchError("A cloud browser may still be running.")


@app.command()
@command
async def doctor(as_json: AsJson = False) -> None:
    """Check Chromium, your Chrome, the model, the keyring, the store, leftovers and the service."""
    from ...service.examination import examine

    findings = []
    async for finding in examine(caller({})):
        findings.append(finding)
        if not as_json:
            print(f"{finding.level:8} {finding.check:15} {printable(finding.text)}", flush=True)
    if as_json:
        print(json.dumps([asdict(finding) for finding in findings]))
    raise typer.Exit(any(finding.level == "problem" for finding in findings))


def _worded(status: "BrowserStatus") -> str:
    state = "ready" if status.state == "not_connected" else status.state.replace("_", " ")
    rows = {"browser": status.browser, "profile": status.profile, "state": state, "next": status.next_step}
    return "\n".join(f"{name:8} {printable(value)}" for name, value in rows.items() if value)
