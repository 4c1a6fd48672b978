"""Providers' keys, and their models."""

import json
import sys
from dataclasses import asdict
from typing import Annotated

import typer

from ...service.caller import current_environment
from ...util.errors import UsageError
from ..options import AsJson, accounts, caller, command, open_client

app = typer.Typer()
auth = typer.Typer(help="Keep the keys of model providers.", no_args_is_help=True)
app.add_typer(auth, name="auth")

ProviderName = Annotated[
    str,
    typer.Argument(
        metavar="PROVIDER", help="openai, anthropic, openrouter, gemini, chatgpt, ollama or compatible."
    ),
]


@auth.command()
@command
def login(
    name: ProviderName,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The only server that the key may go to.")
    ] = None,
) -> None:
    """Save a provider's key, from a hidden prompt or standard input. For chatgpt, sign in."""
    import asyncio

    provider = (account := accounts().named(name)).provider
    base_url = asyncio.run(_base_url_in_force(name, base_url))
    if provider.key_variable is None:
        asyncio.run(account.sign_in(_open_sign_in, base_url))
    elif sys.stdin.isatty():
        where = f" (from {provider.key_page})" if provider.key_page else ""
        account.save_key(typer.prompt(f"{provider.label} key{where}", hide_input=True, err=True), base_url)
    else:
        account.save_key(sys.stdin.buffer.read(100_000).decode(errors="replace"), base_url)
    print(f"Saved. `browser models {name}` lists the models, and `browser config set model` chooses one.")
    if account.key_source == "environment":
        print(f"{provider.key_variable} is set, and is used instead for as long as it is.", file=sys.stderr)


async def _base_url_in_force(name: str, given: str | None) -> str | None:

    async with open_client() as client:
        return (await client.settings.options(caller({"model": f"{name}:", "base_url": given}))).base_url


def _open_sign_in(url: str) -> None:
    from subprocess import DEVNULL, Popen

    print(f"Sign in at this address, in a browser on this machine. Ctrl+C gives up.\n{url}", file=sys.stderr)
    # The webbrowser module would hand our environment, keys and all, to the browser.
    opener = [sys.executable, "-I", "-m", "webbrowser", url]
    Popen(opener, env=current_environment().child_variables(), stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)


@auth.command()
@command
def status(as_json: AsJson = False) -> None:
    """Show which providers have a key, and from where. Keys are never printed."""
    known = accounts().all()
    sources = {each.provider.name: each.key_source for each in known}
    if as_json:
        print(json.dumps(sources))
        return
    for provider in (each.provider for each in known):
        lacking = "none" if provider.needs_key else "none, and may need none"
        words = {"environment": f"from {provider.key_variable}", "saved": "saved", None: lacking}
        print(f"{provider.name:11} {words[sources[provider.name]]}")


@auth.command()
@command
def logout(name: ProviderName) -> None:
    """Forget a provider's saved key or sign-in."""
    account = accounts().named(name)
    print(f"Forgot the key for {name}." if account.forget_key() else f"No key was saved for {name}.")
    if account.key_source:
        print(f"{account.provider.key_variable} is still set in the environment.", file=sys.stderr)


@app.command()
@command
async def models(
    name: Annotated[str | None, typer.Argument(metavar="PROVIDER", help="Default: the chosen one.")] = None,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="The provider's base URL.")] = None,
    as_json: AsJson = False,
) -> None:
    """List a provider's models, the likeliest choice first."""
    from ...util.text import one_line

    async with open_client() as client:
        given = {"model": f"{name}:" if name else None, "base_url": base_url}
        options = await client.settings.options(caller(given))
    if not options.model:
        raise UsageError("No model is set up. Name a provider, as in `browser models openai`.")
    provider = options.model.partition(":")[0]
    listed, _ = await accounts().named(provider).models(options.base_url)
    if as_json:
        print(json.dumps([asdict(model) for model in listed]))
        return
    if not listed:
        print(f"{provider} lists no models.", file=sys.stderr)
    for model in listed:
        print(f"{provider}:{one_line(model.name)}{'  (cannot call tools)' if model.tools is False else ''}")
