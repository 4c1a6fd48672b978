"""`/extension`: setting up the Chrome extension, and checking on it."""

import asyncio

from ...setup.extension import ExtensionSetup
from ...util.errors import WorkbenchError
from ...util.text import one_line
from ..app import Command, Workbench
from ..menu import Row
from ..surfaces import Picker, Waiting

_WAYS = [
    Row(True, "The extension", "no prompts once set up", "recommended"),
    Row(False, "The debugging port", "Chrome asks at each connection"),
]


async def extension(app: Workbench, _: str = "") -> None:
    setup = ExtensionSetup(app.caller().environment)
    if setup.is_installed:
        lines = [f"{each.check.capitalize()}: {each.text}" for each in await setup.examine()]
        again = "Add another profile" if setup.connected() else "Set it up again"
        if not await app.show(Picker("The extension", [Row(True, again)], intro="\n".join(lines))):
            return
    if profile := await _install(app, setup):
        app.notify(f"F2 chooses your own browser and its profile {profile} for new tasks.")


async def choose_way_in(app: Workbench) -> str | None:
    """To the user's own browser: the profile that has just connected, "" to go on and ask which, or None to go back."""
    setup = ExtensionSetup(app.caller().environment)
    if setup.connected():
        return ""
    intro = "How should tasks reach your browser?"
    if not (picked := await app.show(Picker("Set-up · your browser", _WAYS, intro=intro))):
        return None
    return await _install(app, setup) if picked.value else ""


async def _install(app: Workbench, setup: ExtensionSetup) -> str | None:
    """The profile that connected, unless the user gave up waiting."""
    earlier, installed = setup.connected(), await asyncio.to_thread(setup.install)
    links = []

    async def wait() -> None:
        links.append(await setup.wait_until_connected(besides=earlier))

    app.copy_to_clipboard(str(installed.folder))
    steps = "\n".join(f"{number}. {step}" for number, step in enumerate(installed.steps, 1))
    text = f"{steps}\n\nThat path has been copied. Waiting for the extension to connect…"
    if isinstance(outcome := await app.show(Waiting("Set-up · extension", text, wait)), WorkbenchError):
        raise outcome
    for link in links:
        app.notify(f"The extension is connected, in the profile {one_line(link.name, 60)}.")
        return link.profile
    return None


COMMANDS = [Command("extension", "Set up or check the Chrome extension", extension, rank=30)]
