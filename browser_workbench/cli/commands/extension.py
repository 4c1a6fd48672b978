"""The Chrome extension."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...util.text import printable
from ..options import AsJson, caller, command

if TYPE_CHECKING:
    from ...setup.extension import ExtensionSetup

app = typer.Typer()
extension = typer.Typer(help="Work in your own Chrome, with no prompts.", no_args_is_help=True)
app.add_typer(extension, name="extension")


def _setup() -> "ExtensionSetup":
    from ...setup.extension import ExtensionSetup

    return ExtensionSetup(caller({}).environment)


@extension.command()
@command
async def install(
    store_id: Annotated[
        list[str] | None,
        typer.Option("--id", metavar="ID", help="Also serve a copy from a store, by its id."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Unpack the extension, tell your browsers of its native host, and wait for you to load it."""
    caller({}).environment.require_users()
    setup = _setup()
    installed = setup.install(store_id or ())
    if as_json:
        print(json.dumps(asdict(installed), default=str))
        return
    for reason in installed.skipped:
        print(printable(reason), file=sys.stderr)
    print(f"The native host is registered with {' and '.join(installed.browsers)}.")
    if connected := setup.connected():
        print(f"Connected: {printable(', '.join(link.name for link in connected))}. To add another profile:")
    print("", *(f"  {number}. {step}" for number, step in enumerate(installed.steps, 1)), "", sep="\n")
    if connected:
        return
    if not sys.stdout.isatty():
        print("Then `browser extension status` says whether it has connected.")
        return
    print("Waiting for it to connect. Ctrl+C stops waiting, and keeps the set-up.", flush=True)
    link = await setup.wait_until_connected()
    print(printable(f"Connected: {link.name}. `--browser local` now works there, with no prompt."))
    print("`browser connect --browser local` makes that the choice for new tasks.")


@extension.command()
@command
async def status(as_json: AsJson = False) -> None:
    """Check each part of the link, and name a broken one. Exits with 0 if a profile is connected."""
    findings = await _setup().examine()
    is_connected = any((each.check, each.level) == ("link", "ok") for each in findings)
    if as_json:
        print(json.dumps({"connected": is_connected, "checks": [asdict(each) for each in findings]}))
    else:
        for finding in findings:
            print(f"{finding.level:8} {finding.check:13} {printable(finding.text)}")
    raise typer.Exit(0 if is_connected else 2)


@extension.command()
@command
def uninstall() -> None:
    """Remove the extension's files and its native host."""
    if _setup().uninstall():
        print("The native host and the extension's files are gone. Click Remove at chrome://extensions too.")
    else:
        print("The extension was not installed.")


@extension.command("zip")
@command
def zip_for_store(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="The zip file to write.")],
) -> None:
    """Write the extension as a zip for the Chrome Web Store."""
    _setup().write_zip(path := caller({}).environment.path(path))
    print(path)
