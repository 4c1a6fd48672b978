"""`browser secrets`."""

import json
import sys
from collections.abc import Coroutine
from dataclasses import asdict
from typing import Annotated, Any

import typer

from ...util.errors import UsageError
from ..shared import AsJson, command, open_store

app = typer.Typer()
secrets = typer.Typer(
    help="Passwords and one-time codes that the agent can type, but never sees.", no_args_is_help=True
)
app.add_typer(secrets, name="secrets")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The agent types it as <secret>NAME</secret>.")]


@secrets.command("set")
@command
def set_secret(
    name: Name,
    domain: Annotated[
        list[str], typer.Option(help="Where it may be typed, subdomains included. Repeatable.")
    ],
    any_field: Annotated[
        bool, typer.Option("--any-field", help="Allow fields other than password fields.")
    ] = False,
    totp: Annotated[
        bool, typer.Option("--totp", help="The value is a set-up key; the current code is typed.")
    ] = False,
) -> Coroutine[Any, Any, None]:
    """Store a secret. Its value is read from a hidden prompt, or from standard input."""
    from ...policy.secrets import Vault, new_secret

    secret = new_secret(name, domain, "totp" if totp else "any-field" if any_field else "password")
    value = _read_value(secret.name)  # before the event loop, which would hold back Ctrl+C

    async def store_it() -> None:
        async with open_store() as store:
            await Vault(store).set(secret, value)
        print(f"Stored {secret.placeholder} for {', '.join(secret.domains)} ({secret.use}).", file=sys.stderr)

    return store_it()


@secrets.command("list")
@command
async def list_secrets(as_json: AsJson = False) -> None:
    """Show the names and domains, never the values."""
    from ...policy.secrets import Vault

    async with open_store() as store:
        found = await Vault(store).list()
    if as_json:
        print(json.dumps([asdict(each) for each in found]))
    elif not found:
        print("No secrets yet. `browser secrets set NAME --domain D` stores one.", file=sys.stderr)
    else:
        width = max(len(each.name) for each in found)
        for each in found:
            source = ", from the environment" * each.from_environment
            print(f"{each.name:{width}}  {', '.join(each.domains)}  ({each.use}{source})")


@secrets.command("remove")
@command
async def remove_secret(name: Name) -> None:
    """Forget a secret."""
    from ...policy.secrets import Vault

    async with open_store() as store:
        await Vault(store).remove(name)


def _read_value(name: str) -> str:
    from ...policy.secrets import LONGEST_VALUE

    if sys.stdin.isatty():
        return str(typer.prompt(f"Value of {name} (hidden)", hide_input=True, err=True))
    try:
        return sys.stdin.buffer.read(8 * LONGEST_VALUE).decode()
    except UnicodeError:
        raise UsageError(
            "The value on standard input is not UTF-8 text. Type it at the prompt instead."
        ) from None
