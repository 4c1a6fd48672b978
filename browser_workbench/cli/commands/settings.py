"""`browser config`, `browser secrets` and `browser update`."""

import json
import sys
from collections.abc import Coroutine
from dataclasses import asdict
from typing import Annotated, Any

import typer

from ...service.caller import current_environment
from ...util.errors import UsageError
from ...util.text import one_line
from ..options import AsJson, command, open_client

app = typer.Typer()
config = typer.Typer(help="Show and change the stored settings.", no_args_is_help=True)
app.add_typer(config, name="config")

Name = Annotated[str, typer.Argument(metavar="NAME", help="An option of `browser run`, such as max-turns.")]


@config.command()
@command
async def show(as_json: AsJson = False) -> None:
    """Show the value that each option would have in a new task, and where it comes from."""
    async with open_client() as client:
        settings = await client.settings.in_force(current_environment())
    if as_json:
        print(json.dumps({each.name: {"value": each.value, "source": each.source} for each in settings}))
        return
    width = max(len(each.name) for each in settings)
    for each in settings:
        text = ",".join(map(str, each.value)) if isinstance(each.value, list) else each.value
        shown = one_line(text if isinstance(text, str) else "" if text is None else json.dumps(text))
        print(f"{each.name.replace('_', '-'):{width}} {each.source:12} {shown}".rstrip())


@config.command("set")
@command
async def set_setting(name: Name, value: Annotated[str, typer.Argument(metavar="VALUE")]) -> None:
    """Store a value for new tasks. A flag or a variable still beats it."""
    async with open_client() as client:
        for remark in await client.settings.set_option(name, value, current_environment()):
            print(remark, file=sys.stderr)


@config.command()
@command
async def unset(name: Name) -> None:
    """Go back to an option's default."""
    from ...setup.settings import setting_named

    async with open_client() as client:
        await client.settings.unset(setting_named(name))


secrets = typer.Typer(
    help="Passwords and one-time codes that the agent can type, but never sees.", no_args_is_help=True
)
app.add_typer(secrets, name="secrets")

SecretName = Annotated[
    str, typer.Argument(metavar="NAME", help="The agent types it as <secret>NAME</secret>.")
]


@secrets.command("set")
@command
def set_secret(
    name: SecretName,
    domain: Annotated[
        list[str], typer.Option(help="Where it may be typed, subdomains included. Repeatable.")
    ],
    any_field: Annotated[
        bool, typer.Option("--any-field", help="Allow fields other than password fields.")
    ] = False,
    totp: Annotated[
        bool, typer.Option("--totp", help="The value is a set-up key; the current code is typed.")
    ] = False,
    username: Annotated[
        str | None, typer.Option(help="The account's name, which the agent is told.", show_default=False)
    ] = None,
) -> Coroutine[Any, Any, None]:
    """Store a secret. Its value is read from a hidden prompt, or from standard input."""
    from ...policy.secrets import new_secret

    secret = new_secret(name, domain, "totp" if totp else "any-field" if any_field else "password", username)
    value = read_hidden(f"Value of {secret.name}")  # before the event loop, which would hold back Ctrl+C

    async def store_it() -> None:
        async with open_client() as client:
            await client.secrets(current_environment()).set(secret, value)
        print(f"Stored {secret.placeholder} for {', '.join(secret.domains)} ({secret.use}).", file=sys.stderr)

    return store_it()


@secrets.command("list")
@command
async def list_secrets(as_json: AsJson = False) -> None:
    """Show the names and domains, never the values."""
    async with open_client() as client:
        found = await client.secrets(current_environment()).list()
    if as_json:
        print(json.dumps([asdict(each) for each in found]))
    elif not found:
        print("No secrets yet. `browser secrets set NAME --domain D` stores one.", file=sys.stderr)
    else:
        width = max(len(each.name) for each in found)
        for each in found:
            source = ", from the environment" * each.from_environment
            account = f"  as {each.username}" if each.username else ""
            print(f"{each.name:{width}}  {', '.join(each.domains)}{account}  ({each.use}{source})")


@secrets.command("remove")
@command
async def remove_secret(name: SecretName) -> None:
    """Forget a secret."""
    async with open_client() as client:
        await client.secrets(current_environment()).remove(name)


def read_hidden(label: str) -> str:
    from ...policy.secrets import LONGEST_VALUE

    if sys.stdin.isatty():
        return str(typer.prompt(f"{label} (hidden)", hide_input=True, err=True))
    try:
        return sys.stdin.buffer.read(8 * LONGEST_VALUE).decode()
    except UnicodeError:
        raise UsageError(
            "The value on standard input is not UTF-8 text. Type it at the prompt instead."
        ) from None


@app.command()
def update() -> None:
    """Upgrade from where this copy was installed."""
    from ...setup import updates

    print("Looking for a newer version...", file=sys.stderr)
    print(updates.update())
