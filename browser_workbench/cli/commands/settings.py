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
        str | None,
        typer.Option(
            help="The account's name, which the agent is told. An item's own wins.", show_default=False
        ),
    ] = None,
    item: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="ITEM",
            help="Leave the value in a password manager: 1password:ITEM, op://VAULT/ITEM or bitwarden:ITEM.",
        ),
    ] = None,
    allow_http: Annotated[
        str | None,
        typer.Option(metavar="HOST[:PORT]", help="Also type it over plain HTTP, at this one host."),
    ] = None,
) -> Coroutine[Any, Any, None]:
    """Store a secret. Its value is read from a hidden prompt or standard input, unless --from names an item."""
    from ...policy.password_managers.items import reference_in
    from ...policy.secrets import new_secret

    secret = new_secret(
        name, domain, "totp" if totp else "any-field" if any_field else "password", username, allow_http
    )
    reference = None if item is None else reference_in(item)
    # Before the event loop, which would hold back Ctrl+C.
    value = "" if reference else read_hidden(f"Value of {secret.name}")

    async def store_it() -> None:
        async with open_client() as client:
            vault, stored = client.secrets(current_environment()), secret
            if reference:
                stored = await vault.link(secret, reference)
            else:
                await vault.set(secret, value)
        account = f" as {stored.username}" if stored.username else ""
        where = f"{', '.join(stored.domains)}{account}"
        print(f"Stored {stored.placeholder} for {where} ({stored.details}).", file=sys.stderr)

    return store_it()


@secrets.command("allow-http")
@command
async def allow_plain_http(
    name: SecretName, host: Annotated[str, typer.Argument(metavar="HOST[:PORT]|off")]
) -> None:
    """Let a secret be typed over plain HTTP at one intranet host, and none of its subdomains."""
    async with open_client() as client:
        secret = await client.secrets(current_environment()).allow_http(name, None if host == "off" else host)
    if secret.http_host:
        said = f"may be typed at http://{secret.http_host}, where anyone on that network can read it."
    else:
        said = "is typed only over HTTPS."
    print(f"{secret.placeholder} {said}", file=sys.stderr)


session = typer.Typer(help="A password manager's session, for schedules and cron.", no_args_is_help=True)
secrets.add_typer(session, name="session")

Manager = Annotated[str, typer.Argument(metavar="1password|bitwarden")]


@session.command("save")
@command
def save_session(manager: Manager) -> Coroutine[Any, Any, None]:
    """Keep BW_SESSION or OP_SERVICE_ACCOUNT_TOKEN as a key is kept. If it is not set, it is asked for."""
    from ...policy.password_managers.items import LABELS, manager_named
    from ...policy.password_managers.reader import session_variable

    variable = session_variable(manager := manager_named(manager))
    token = current_environment().get(variable) or read_hidden(variable)

    async def store_it() -> None:
        async with open_client() as client:
            await client.secrets(current_environment()).save_session(manager, token)
        print(
            f"Runs with no {variable} now use this one. It opens all that it can read in {LABELS[manager]}, "
            f"until `browser secrets session forget {manager}`.",
            file=sys.stderr,
        )

    return store_it()


@session.command("forget")
@command
async def forget_session(manager: Manager) -> None:
    """Delete the saved one."""
    from ...policy.password_managers.items import manager_named

    async with open_client() as client:
        await client.secrets(current_environment()).forget_session(manager_named(manager))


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
            account = f"  as {each.username}" if each.username else ""
            print(f"{each.name:{width}}  {', '.join(each.domains)}{account}  ({each.details})")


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
