"""Set-up: `/setup`, and its parts `/auth`, `/model` and `/effort`. Esc goes back a step."""

import asyncio
from contextlib import suppress
from typing import Any

from ...protocol.options import Effort
from ...service.caller import current_caller
from ...setup.models import Account, Accounts
from ...setup.settings import variable_options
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
_EFFORTS: dict[Effort, str] = {
    "default": "what the provider chose for the model",
    "off": "no thinking, or the least that the model allows",
    "minimal": "",
    "low": "quick and cheap, for routine steps",
    "medium": "",
    "high": "for long or tricky tasks",
    "xhigh": "",
    "max": "the slowest and dearest",
}
_CHOOSE_EFFORT = Action("ctrl+r", "reasoning effort")


async def setup(app: Workbench, argument: str = "") -> None:

    first_time = "browser" not in {
        *variable_options(app.caller().environment),
        *app.given,
        *await app.client.settings.all(),
    }
    if await _choose_provider_and_model(app) and first_time and "browser" in app.commands:
        await app.run_command("browser", "choose")


async def model(app: Workbench, argument: str) -> None:
    if argument:
        account, name = _accounts(app).of_model(argument)
        await _adopt(app, account, name, _server_of(app, account))
    elif app.needs_setup or not app.options:
        await _choose_provider_and_model(app)
    else:
        account, _ = _accounts(app).of_model(app.options.model)
        if not await _choose_model(app, account, _server_of(app, account)):
            await _choose_provider_and_model(app)


async def effort(app: Workbench, argument: str = "") -> None:
    in_use = app.state.effort or (app.options and app.options.reasoning_effort)
    if not argument:
        rows = [
            Row(level, level, about, mark="✓" * (level == in_use), tone="success")
            for level, about in _EFFORTS.items()
        ]
        intro = "How hard the model thinks before each step. One that lacks a level uses its nearest."
        if not (picked := await app.show(Picker("Reasoning effort", rows, intro=intro, current=in_use))):
            return
        argument = picked.value
    level = (await app.client.settings.options(app.caller(reasoning_effort=argument))).reasoning_effort
    await app.choose(reasoning_effort=level)
    if app.session and app.session.kind == "agent":
        await app.client.tasks.change_effort(app.session.id, level)


async def auth(app: Workbench, argument: str) -> None:
    intro = "Keys go in the system's keyring or, without one, in a file that only you can read."
    actions = [Action("ctrl+d", "forget")]
    while picked := await app.show(
        Picker("Accounts", _rows(app), intro=intro, actions=actions, enter="add a key, or sign in")
    ):
        if picked.value and not picked.action:
            await _sign_in(app, picked.value, _server_of(app, picked.value))
        elif picked.value and not await asyncio.to_thread(picked.value.forget_key):
            app.notify(f"No key is saved for {picked.value.provider.label}.")
        await app.choose()


def _accounts(app: Workbench) -> Accounts:
    return Accounts(app.caller().environment)


def _rows(app: Workbench, ollama_models: int | None = None) -> list[Row]:
    rows = []
    for account in _accounts(app).all():
        provider = account.provider
        found = {"environment": f"found {provider.key_variable}", "saved": "saved"}.get(
            account.key_source or ""
        )
        if provider.name == "ollama" and ollama_models is not None:
            found = f"running, with {counted(ollama_models, 'model')}"
        about = found or _ABOUT.get(provider.name, "API key")
        rows.append(Row(account, provider.label, about, mark="✓" if found else "", tone="success"))
    return sorted(rows, key=lambda row: not row.mark)


def _server_of(app: Workbench, account: Account) -> str | None:
    """A base URL belongs to the provider that it was given for, so that no key goes to another's server."""
    options = app.options
    return (
        options.base_url
        if options and (options.model or "compatible:").startswith(f"{account.provider.name}:")
        else None
    )


async def _choose_provider_and_model(app: Workbench) -> bool:
    rows = _rows(app, await _accounts(app).count_ollama_models())
    intro = (
        "Who runs the model? Your tasks, and the content of the pages that they visit, go to this provider."
    )
    if app.needs_setup:
        rows.append(Row("record", "No key yet", "record a task yourself, and replay it with no model"))
    account = None
    while picked := await app.show(Picker("Set-up · account", rows, intro=intro, current=account)):
        if picked.value == "record":
            await app.run_command("record")
            return False
        account, server = picked.value, _server_of(app, picked.value)
        if account.provider.name == "compatible":
            if not (server := await _ask_for_server(app, account, server)):
                continue
        elif (
            account.provider.needs_key and not account.key_source and not await _sign_in(app, account, server)
        ):
            continue
        if await _choose_model(app, account, server):
            return True
    return False


async def _ask_for_server(app: Workbench, account: Account, known: str | None) -> str | None:
    async def check(values: dict[str, str]) -> None:
        await app.client.settings.options(
            current_caller({"model": "compatible:any", "base_url": values["url"]})
        )
        if values["key"]:
            await asyncio.to_thread(account.save_key, values["key"], values["url"].strip())

    fields = [
        Field("url", "Base URL", known or "", "http://localhost:8080/v1"),
        Field("key", "API key, if it needs one", masked=True, required=False),
    ]
    values = await app.show(Form("Set-up · server", fields, check=check))
    return values["url"] if values else None


async def _sign_in(app: Workbench, account: Account, server: str | None) -> bool:
    if account.provider.key_variable is None:

        def show_url(url: str) -> None:
            waiting.say(f"Sign in at this address, in your browser:\n\n{url}")
            with suppress(WorkbenchError):
                open_outside(url)

        waiting = Waiting(
            f"Sign in to {account.provider.label}", "Starting…", lambda: account.sign_in(show_url, server)
        )
        if isinstance(outcome := await app.show(waiting), WorkbenchError):
            app.notify(str(outcome), severity="error", timeout=15)
        return outcome is True

    async def save(values: dict[str, str]) -> None:
        await asyncio.to_thread(account.save_key, values["key"], server)

    intro = f"Get one at {account.provider.key_page}" if account.provider.key_page else ""
    if account.key_source == "environment":
        intro = f"{account.provider.key_variable} is set, and wins over a saved key until you unset it."
    return bool(
        await app.show(
            Form(
                f"{account.provider.label} key",
                [Field("key", "API key", masked=True)],
                intro=intro,
                check=save,
            )
        )
    )


async def _choose_model(app: Workbench, account: Account, server: str | None) -> bool:
    listed: list[Any] = []
    likeliest = None

    async def fetch() -> None:
        nonlocal likeliest
        listed[:], likeliest = await account.models(server)

    title, problem = f"Set-up · {account.provider.label} model", None
    in_use = ((app.options and app.options.model) or "").removeprefix(f"{account.provider.name}:")
    actions = (
        [Action("ctrl+k", "change the key")]
        if account.provider.needs_key or account.provider.name == "compatible"
        else []
    ) + [_CHOOSE_EFFORT]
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
        current = in_use if any(each.name == in_use for each in listed) else likeliest
        picked: Picked | None
        while True:
            intro = (
                str(problem)
                if isinstance(problem, WorkbenchError)
                else f"Page content will go to {account.provider.label}, at {account.host(server)}."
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
            if picked.action == _CHOOSE_EFFORT.name:
                await effort(app)
                current = picked.value
                continue
            if picked.action:
                break
            current = picked.value
            try:
                if await _adopt(app, account, current, server):
                    return True
            except WorkbenchError as error:
                problem = error
        await _sign_in(app, account, server)
        listed.clear()


async def _adopt(app: Workbench, account: Account, name: str, server: str | None) -> bool:
    """Checks the choice with one request, and only then keeps it."""
    choice: dict[str, Any] = {"model": f"{account.provider.name}:{name}", "base_url": server}
    options = await app.client.settings.options(app.caller(**choice))
    outcome = await app.show(
        Waiting(
            "Set-up · check", f"Sending {name} one small request…", lambda: _accounts(app).try_model(options)
        )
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
    Command("effort", "Choose how hard the model thinks", effort, rank=37),
    Command("auth", "Enter or forget a provider's key", auth, rank=35),
    Command("setup", "Choose an account, a model and a browser", setup, rank=36),
]
