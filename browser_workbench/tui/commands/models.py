"""Set-up: `/setup`, and its parts `/auth` and `/model`. Esc goes back a step."""

import asyncio
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from ...models import catalog, keys
from ...models.factory import sign_in_to_chatgpt, try_choice
from ...models.providers import PROVIDERS, Provider, split_choice, url_of
from ...service.caller import current_caller
from ...util.errors import WorkbenchError
from ...views.wording import counted, tokens
from ..app import Command, Workbench
from ..desktop import open_outside
from ..menu import Row
from ..surfaces import Action, Field, Form, Picked, Picker, Waiting

_ABOUT = {
    "chatgpt": "sign in with your plan",
    "ollama": "models on this computer",
    "compatible": "any Chat Completions server",
}


async def setup(app: Workbench, argument: str = "") -> None:
    from ...session.options import from_environment

    first_time = "browser" not in from_environment() | app.given | await app.client.settings.all()
    if await _choose_provider_and_model(app) and first_time and "browser" in app.commands:
        await app.run_command("browser", "choose")


async def model(app: Workbench, argument: str) -> None:
    if argument:
        provider, name = split_choice(argument)
        await _adopt(app, provider, name, _server_of(app, provider))
    elif app.needs_setup or not app.options:
        await _choose_provider_and_model(app)
    else:
        provider, _ = split_choice(app.options.model)
        if not await _choose_model(app, provider, _server_of(app, provider)):
            await _choose_provider_and_model(app)


async def auth(app: Workbench, argument: str) -> None:
    intro = "Keys go in the system's keyring or, without one, in a file that only you can read."
    actions = [Action("ctrl+d", "forget")]
    while picked := await app.show(
        Picker("Accounts", _accounts(), intro=intro, actions=actions, enter="add a key, or sign in")
    ):
        if picked.value and not picked.action:
            await _sign_in(app, picked.value, _server_of(app, picked.value))
        elif picked.value and not await asyncio.to_thread(keys.forget_key, picked.value.name):
            app.notify(f"No key is saved for {picked.value.label}.")
        await app.choose()


def _accounts(ollama: list[catalog.Listed] | None = None) -> list[Row]:
    rows = []
    for provider in PROVIDERS.values():
        found = {"environment": f"found {provider.key_variable}", "saved": "saved"}.get(
            keys.key_source(provider.name) or ""
        )
        if provider.name == "ollama" and ollama is not None:
            found = f"running, with {counted(len(ollama), 'model')}"
        about = found or _ABOUT.get(provider.name, "API key")
        rows.append(Row(provider, provider.label, about, mark="✓" if found else "", tone="success"))
    return sorted(rows, key=lambda row: not row.mark)


def _server_of(app: Workbench, provider: Provider) -> str | None:
    """A base URL belongs to the provider that it was given for, so that no key goes to another's server."""
    options = app.options
    return (
        options.base_url
        if options and (options.model or "compatible:").startswith(f"{provider.name}:")
        else None
    )


async def _choose_provider_and_model(app: Workbench) -> bool:
    rows = _accounts(await catalog.running_ollama())
    intro = (
        "Who runs the model? Your tasks, and the content of the pages that they visit, go to this provider."
    )
    provider = None
    while picked := await app.show(Picker("Set-up · account", rows, intro=intro, current=provider)):
        provider, server = picked.value, _server_of(app, picked.value)
        if provider.name == "compatible":
            if not (server := await _ask_for_server(app, provider, server)):
                continue
        elif (
            provider.needs_key
            and not keys.key_source(provider.name)
            and not await _sign_in(app, provider, server)
        ):
            continue
        if await _choose_model(app, provider, server):
            return True
    return False


async def _ask_for_server(app: Workbench, provider: Provider, known: str | None) -> str | None:
    async def check(values: dict[str, str]) -> None:
        await app.client.settings.options(
            current_caller({"model": "compatible:any", "base_url": values["url"]})
        )
        if values["key"]:
            await asyncio.to_thread(keys.save_key, provider.name, values["key"], values["url"].strip())

    fields = [
        Field("url", "Base URL", known or "", "http://localhost:8080/v1"),
        Field("key", "API key, if it needs one", masked=True, required=False),
    ]
    values = await app.show(Form("Set-up · server", fields, check=check))
    return values["url"] if values else None


async def _sign_in(app: Workbench, provider: Provider, server: str | None) -> bool:
    if provider.key_variable is None:

        def show_url(url: str) -> None:
            waiting.say(f"Sign in at this address, in your browser:\n\n{url}")
            with suppress(WorkbenchError):
                open_outside(url)

        waiting = Waiting(
            f"Sign in to {provider.label}", "Starting…", lambda: sign_in_to_chatgpt(show_url, server)
        )
        if isinstance(outcome := await app.show(waiting), WorkbenchError):
            app.notify(str(outcome), severity="error", timeout=15)
        return outcome is True

    async def save(values: dict[str, str]) -> None:
        await asyncio.to_thread(keys.save_key, provider.name, values["key"], server)

    intro = f"Get one at {provider.key_page}" if provider.key_page else ""
    if keys.key_source(provider.name) == "environment":
        intro = f"{provider.key_variable} is set, and wins over a saved key until you unset it."
    return bool(
        await app.show(
            Form(f"{provider.label} key", [Field("key", "API key", masked=True)], intro=intro, check=save)
        )
    )


async def _choose_model(app: Workbench, provider: Provider, server: str | None) -> bool:
    listed: list[catalog.Listed] = []

    async def fetch() -> None:
        listed[:] = await catalog.list_models(provider.name, server)

    title, problem = f"Set-up · {provider.label} model", None
    in_use = ((app.options and app.options.model) or "").removeprefix(f"{provider.name}:")
    actions = (
        [Action("ctrl+k", "change the key")] if provider.needs_key or provider.name == "compatible" else []
    )
    while True:
        if (
            not listed
            and (problem := await app.show(Waiting(title, "Asking for its models…", fetch))) is None
        ):
            return False
        rows = [
            Row(
                each.name,
                each.name,
                "cannot call tools" if each.tools is False else "",
                tokens(each.context_window) if each.context_window else "",
            )
            for each in listed
        ]
        current = in_use if any(each.name == in_use for each in listed) else catalog.preselect(listed)
        picked: Picked | None
        while True:
            intro = (
                str(problem)
                if isinstance(problem, WorkbenchError)
                else f"Page content will go to {provider.label}, at {urlsplit(url_of(provider, server)).hostname}."
            )
            picker = Picker(
                title,
                rows,
                intro=intro,
                actions=actions,
                typed=True,
                current=current,
                empty="Type the model's name.",
                placeholder="Filter, or type any model's name",
            )
            picker.set_class(isinstance(problem, WorkbenchError), "troubled")
            if not (picked := await app.show(picker)):
                return False
            if picked.action:
                break
            current = picked.value
            try:
                if await _adopt(app, provider, current, server):
                    return True
            except WorkbenchError as error:
                problem = error
        await _sign_in(app, provider, server)
        listed.clear()


async def _adopt(app: Workbench, provider: Provider, name: str, server: str | None) -> bool:
    """Checks the choice with one request, and only then keeps it."""
    choice: dict[str, Any] = {"model": f"{provider.name}:{name}", "base_url": server}
    options = await app.client.settings.options(app.caller(**choice))
    outcome = await app.show(
        Waiting("Set-up · check", f"Sending {name} one small request…", lambda: try_choice(options))
    )
    if isinstance(outcome, WorkbenchError):
        raise outcome
    if outcome:
        await app.choose(**choice)
        if app.session and app.session.kind == "agent":
            await app.client.tasks.change_model(app.session.id, choice["model"], server, app.caller())
    return bool(outcome)


COMMANDS = [
    Command("model", "Choose the model", model, rank=30),
    Command("auth", "Enter or forget a provider's key", auth, rank=35),
    Command("setup", "Choose an account, a model and a browser", setup, rank=36),
]
