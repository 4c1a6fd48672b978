"""`/record`: make a routine by doing the task yourself."""

import asyncio

from ...policy.secrets import new_secret
from ...protocol.events.recording import RecordingSecret
from ...protocol.events.session import SessionDone
from ...protocol.sessions import OwnedTab, SessionRecord
from ...protocol.tasks import RecordTask
from ...util.errors import UsageError
from ...util.text import one_line
from ...views.recordings import how_to_store, unstored_secrets
from ..app import Command, Prompt, Workbench
from ..menu import Row
from ..review import review_and_save
from ..surfaces import Field, Form

_INTRO = "Do a task once in the browser, and replay it whenever you like. It needs no model and no key."
_SHOWING = "Do the task in the browser. Its bar has Read a value, Collect a list and Finish."
_names: dict[str, str] = {}
"""By session, the names that were given to the recordings begun here."""


async def record(app: Workbench, argument: str) -> None:
    if app.session and _is_recording(app):
        return await app.client.tasks.wind_down(app.session.id)
    name, _, url = argument.strip().partition(" ")
    tab, about = app.next_tab, ""
    if not name:
        if not (answers := await app.show(_form(app, tab))):
            return None
        name, url, about = answers["name"].strip(), answers.get("url", ""), answers["about"]
    tab, exists = None if url.strip() else tab, await app.client.routines.exists(name, app.caller())
    if exists and not await app.confirm("Replace the routine of that name?", name, yes="Record it again"):
        return None
    spec = RecordTask(
        caller=app.caller(),
        name=name,
        replace=exists,
        url=url.strip() or None,
        description=about.strip(),
        tab=tab and tab.id,
        is_picked=True,
    )
    _names[await app.submit(spec)] = name
    app.next_tab = None
    return None


def _form(app: Workbench, tab: OwnedTab | None) -> Form:
    async def check(answers: dict[str, str]) -> None:
        await app.client.routines.exists(answers["name"].strip(), app.caller())

    start = f"your tab “{one_line(tab.title or tab.url, 40)}”" if tab else "https://"
    fields = [
        Field("name", "Name", placeholder="pay-water-bill"),
        Field("url", "Where it begins", placeholder=start, required=False),
        Field("about", "What it does", placeholder="Pay the bill of Water Co", required=False),
    ]
    return Form("Record a routine", fields, intro=_INTRO, check=check)


def _is_recording(app: Workbench) -> object:
    return app.session and app.session.kind == "recording" and app.state.status == "running"


async def _follow(app: Workbench, session: SessionRecord) -> None:
    """Whichever workbench began it."""
    session_id = session.id

    async def finish_when_told() -> None:
        choices = [Row(True, "Finish", "review the steps, and save them")]
        while isinstance(
            reply := await app.asker.ask(session_id, "Recording", _SHOWING, choices, "", offer=True), str
        ):
            app.notify("No model reads this. Do the task in the browser.")
        if reply:
            await app.client.tasks.wind_down(session_id)

    asking = asyncio.create_task(finish_when_told())
    try:
        ending = await app.client.tasks.wait(session_id)
    finally:
        asking.cancel()
    if isinstance(ending, SessionDone):
        app.attempt(save_recording(app, session_id))


async def save_recording(app: Workbench, session_id: str, name: str = "") -> None:
    if not (saved := await review_and_save(app, session_id, name or _names.get(session_id, ""))):
        app.notify("Nothing was saved. /routine save opens the review again.")
        return
    events = await app.client.history.read(session_id, types=(RecordingSecret,))
    for secret in (each for each in unstored_secrets(events, saved.text) if each.kind == "password"):
        about = f"A replay needs it. It would be typed only into a password field of {secret.domain}."
        if await app.confirm("Store the password that you typed?", about, yes="Store it", no="Not now"):
            await _store_password(app, secret)


async def _store_password(app: Workbench, typed: RecordingSecret) -> None:
    """Only the workbench that began a recording has what was typed in it. Any other asks for that again."""
    vault = app.client.secrets(app.caller().environment)

    async def store(values: dict[str, str]) -> None:
        await vault.set(new_secret(typed.name, [typed.domain], "password"), values["value"])

    try:
        await vault.keep_typed(typed)
    except UsageError as error:
        if any(each.name == typed.name for each in await vault.list()):
            raise UsageError(f"{error} {how_to_store(typed)}") from error
        field = Field("value", f"The password for {typed.domain}", masked=True)
        if not await app.show(Form("Type it once more", [field], intro=str(error), check=store)):
            return app.notify(how_to_store(typed), timeout=15)
    return app.notify(f"Stored as the secret {typed.name}.")


COMMANDS = [
    Command(
        "record",
        "Do a task yourself once, to replay it with no model",
        record,
        rank=45,
        prompt=Prompt(_is_recording, _follow),
    )
]
