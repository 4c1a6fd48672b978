"""`/browser` and F2: the browser's state, and choosing another. `/tab`: giving the task a tab."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from ...protocol.browsers import BACKENDS
from ...protocol.events.browser import BrowserNotice
from ...protocol.options import kept_address
from ...protocol.sessions import OwnedTab
from ...service.caller import current_caller
from ...service.client import BrowserControl, OnNotice
from ...setup.browsers import BrowserSetup
from ...setup.settings import variable_options
from ...util.errors import UsageError, WorkbenchError
from ...util.text import one_line
from ..app import Command, Workbench
from ..desktop import open_outside
from ..menu import Row, matching
from ..surfaces import Action, Field, Form, Panel, Picker, Waiting
from .extension import choose_way_in

T = TypeVar("T")


async def browser(app: Workbench, argument: str) -> None:
    if argument == "choose" or argument in BACKENDS:
        await _choose(app, argument if argument in BACKENDS else None)
        return
    if argument:
        raise UsageError(f"There is no browser {one_line(argument)!r}. Use one of: {', '.join(BACKENDS)}.")
    chosen = None
    while True:
        control = await _control(app)
        status = await control.status()
        name = ", profile ".join(filter(None, (BACKENDS[status.browser].label, status.profile)))
        intro = f"{status.label or name}: {status.state.replace('_', ' ')}\n{status.next_step}".strip()
        rows = [
            *([Row("watch", "Watch live", status.live_url)] if status.live_url else []),
            Row("choose", "Change", "choose another browser or profile"),
            *([Row("connect", "Connect", "try it now")] if status.state == "not_connected" else []),
            Row("tabs", "Tabs", "list them, and give one to the task"),
            Row("recover", "Recover", "reconnect, and clear up after dead tasks"),
            *([Row("cookies", "Cookies", "counted by domain")] if status.state == "connected" else []),
            *([Row("logs", "Log", "what the browser has done for this session")] if app.session else []),
        ]
        if not (picked := await app.show(Picker("Browser", rows, intro=intro, current=chosen))):
            return
        chosen = picked.value
        try:
            if chosen == "watch":
                open_outside(status.live_url or "")
            elif await _do(app, control, chosen):
                return
        except WorkbenchError as error:
            app.notify(str(error), severity="error", timeout=15)


async def _do(app: Workbench, control: BrowserControl, action: str) -> bool:
    """True once there is no more to do here."""
    match action:
        case "choose":
            return await _choose(app)
        case "tabs":
            return await tab(app)
        case "connect":
            await _waited(app, control.connect)
        case "recover":
            for told in await _waited(app, control.recover):
                app.notify(" ".join(told) or "There was nothing to mend.")
        case "cookies":
            for counts in await _waited(app, control.cookies):
                lines = (f"{count:5}  {domain}" for domain, count in counts.items())
                await app.show(Panel("Cookies", "\n".join(lines) or "None."))
        case "logs":
            await app.show(Panel("Browser log", "\n".join(await control.logs()) or "Nothing yet."))
    return False


async def tab(app: Workbench, argument: str = "") -> bool:
    control = await _control(app)
    for tabs in await _waited(app, control.tabs):
        notes = {"task": "this task's", "other": "another task's", "user": "yours"}
        rows = [Row(each, each.title or each.url, each.url, notes[each.owner]) for each in tabs]
        picker = Picker(
            "Tabs",
            matching(rows, argument),
            enter="give to the task",
            actions=[Action("ctrl+d", "take back")] if any(each.owner == "task" for each in tabs) else [],
            empty="No tabs. To work in yours, choose your own browser (F2).",
        )
        if (picked := await app.show(picker)) and picked.value:
            if picked.action:
                await control.release(picked.value)
                app.notify("The task has let go of that tab.")
            else:
                await _give(app, picked.value)
            return True
    return False


async def _give(app: Workbench, given: OwnedTab) -> None:
    if given.owner == "other":
        raise UsageError(f"The task {given.session_id} is working in that tab. Stop it first.")
    title = one_line(given.title or given.url, 60)
    if app.session and app.session.id in await app.client.tasks.running():
        await app.client.browsers.give_tab(app.session.id, given)
        app.notify(f"The task goes on in “{title}”.")
    elif app.state.status == "running":
        raise UsageError("This task runs in another process, so it cannot be given a tab from here.")
    else:
        app.next_tab = given
        app.notify(f"What you send next will start in “{title}”.")


async def _control(app: Workbench) -> BrowserControl:
    return await app.client.browsers.control(app.caller(), app.session.id if app.session else "")


def _setup(app: Workbench) -> BrowserSetup:
    return BrowserSetup(app.caller().environment)


async def _waited(app: Workbench, work: Callable[[OnNotice], Awaitable[T]]) -> list[T]:
    """Holds the result, unless the user gave up."""
    results: list[T] = []

    async def tell(notice: BrowserNotice) -> None:
        waiting.say(notice.text)

    async def do_it() -> None:
        results.append(await work(tell))

    waiting = Waiting("Browser", "Connecting…", do_it)
    if isinstance(outcome := await app.show(waiting), WorkbenchError):
        raise outcome
    return results


async def _choose(app: Workbench, kind: str | None = None) -> bool:

    offered = await asyncio.to_thread(_setup(app).offered)
    own = next((info.name for info in offered if info.capabilities.has_user_logins), None)
    is_chosen = {"browser", "cdp"} & {
        *variable_options(app.caller().environment),
        *app.given,
        *await app.client.settings.all(),
    }
    current = app.options.browser if app.options and (is_chosen or not own) else own
    rows = [Row(info.name, info.label, info.description) for info in offered]
    intro, troubled = "Where should the work happen?", False
    while True:
        if kind is None:
            picker = Picker("Set-up · browser", rows, intro=intro, current=current)
            if not (picked := await app.show(picker.set_class(troubled, "troubled"))):
                return False
            kind = picked.value
        try:
            if (choice := await _details(app, kind)) and await _adopt(app, choice):
                return True
        except WorkbenchError as error:
            intro, troubled = str(error), True
        current, kind = kind, None


async def _details(app: Workbench, kind: str) -> dict[str, Any] | None:
    info = BACKENDS[kind]
    choice: dict[str, Any] = {"browser": kind, "profile": None, "cdp": None, "cdp_header": None}
    if "cdp" in info.options:
        fields = [
            Field("cdp", "CDP address", placeholder="http://127.0.0.1:9222"),
            Field("cdp_header", "Header, if it needs one (Name: value)", masked=True, required=False),
        ]
        values = await app.show(
            Form(
                "Set-up · remote browser",
                fields,
                check=lambda typed: app.client.settings.options(current_caller(typed)),
            )
        )
        return values and choice | {name: value or None for name, value in values.items()}
    if info.keys and not await _has_keys(app, kind):
        return None
    if info.capabilities.has_user_logins and (connected := await choose_way_in(app)) != "":
        return None if connected is None else choice | {"profile": connected}
    if "profile" not in info.options:
        return choice
    profiles = _setup(app).profiles(kind)
    for listed in await _waited(app, lambda _: profiles.list()):
        rows = [Row(None, "None", "start afresh each time")] * (not info.capabilities.has_user_logins) + [
            Row(each.id, each.name or each.id, each.id * (each.id != each.name), "in use" * each.in_use)
            for each in listed
        ]
        intro = "Tasks get the logins of this profile, and of no other."
        picker = Picker(
            "Set-up · profile",
            rows,
            intro=intro,
            placeholder="Filter, or name a new profile" * info.creates_profiles,
            typed=info.creates_profiles,
            current=app.options and app.options.profile,
        )
        if picked := await app.show(picker):
            return choice | {"profile": picked.value}
    return None


async def _has_keys(app: Workbench, kind: str) -> bool:

    setup, info = _setup(app), BACKENDS[kind]

    async def save(values: dict[str, str]) -> None:
        await asyncio.to_thread(setup.save_keys, kind, values)
        if rejection := await setup.rejection(kind):
            raise UsageError(rejection)

    intro = "A cloud browser is billed while it runs. It is stopped when the task has been idle a while."
    if not await asyncio.to_thread(setup.missing_keys, kind):
        answers = await _waited(app, lambda _: setup.rejection(kind))
        if not (answers and answers[0]):
            return bool(answers)
        intro = answers[0]
    fields = [Field(name, name, masked=name.endswith("KEY")) for name in info.keys]
    return bool(await app.show(Form(f"Set-up · {info.label}", fields, intro=intro, check=save)))


async def _adopt(app: Workbench, choice: dict[str, Any]) -> bool:
    """The user's own browser and a remote one are tried first. What may hold a token lasts for this sitting."""
    others = {name: value for name, value in app.given.items() if name not in choice}
    caller = current_caller(others | choice | {"profile": choice["profile"] or ""})
    if problem := await app.client.browsers.problem(caller):
        raise UsageError(problem)
    options = (control := await app.client.browsers.control(caller)).options
    if not options.capabilities.owned and not await _waited(app, control.connect):
        return False
    app.next_tab = None
    if options.cdp and (options.cdp_header or not kept_address(options)):
        app.given = others | {name: value for name, value in choice.items() if value}
        await app.choose()
        app.notify("An address with a token is never stored, so this one lasts until you quit.")
    else:
        await app.choose(**choice)
        app.given["profile"] = (
            options.profile
        )  # an empty one too, so that a follow-up leaves its earlier profile
    return True


COMMANDS = [
    Command("browser", "See, choose or mend the browser", browser, "f2", rank=28),
    Command("tab", "Give the task one of your tabs", tab, rank=29),
]
