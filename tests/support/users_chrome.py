"""A Chromium that the user started, with the extension loaded."""

import asyncio
import json
import os
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from browser_workbench.browsers.browser import evaluate
from browser_workbench.browsers.extension.package import extension_id
from browser_workbench.browsers.launcher import active_address
from browser_workbench.cdp import CdpError
from browser_workbench.service.caller import current_environment
from browser_workbench.setup.extension import ExtensionSetup
from tests.support.running import PLAIN, Person, display, install
from tests.support.waiting import eventually, until

EXTENSION = f"chrome-extension://{extension_id()}/"


class UsersChrome:
    """Headless without a `screen`. Its debugging port, if it has one, is for the test to act as the user."""

    def __init__(self, executable, *, screen=None, profiles=None, has_port=True, others=()):
        self.folder = Path(os.environ["XDG_CONFIG_HOME"]) / "chromium"
        self.downloads = Path.home() / "Downloads"
        self.screen, self.profiles = screen, profiles or {"Default": "Me"}
        install(self.folder, self.profiles)
        for directory in self.profiles:
            (self.folder / directory).mkdir(exist_ok=True)
            preferences = {
                "download": {"default_directory": str(self.downloads)},
                "extensions": {"ui": {"developer_mode": True}},
                "profile": {"name": self.profiles[directory]},
            }
            (self.folder / directory / "Preferences").write_text(json.dumps(preferences))
        self.setup = ExtensionSetup(current_environment())
        loaded = ",".join(map(str, [self.setup.install().folder, *others]))
        self._temporary = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._command = [
            *(executable, *(flag for flag in PLAIN if flag != "--disable-extensions")),
            *(f"--user-data-dir={self.folder}", f"--load-extension={loaded}", "--window-size=1000,700"),
            *["--remote-debugging-port=0"] * has_port,
            *["--headless"] * (not screen),
        ]
        self.process = self.person = None

    def _run(self, *words):
        return subprocess.Popen(
            [*self._command, *words],
            env=os.environ | {"DISPLAY": self.screen or "", "TMPDIR": self._temporary.name},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    async def start(self, url="about:blank"):
        (self.folder / "DevToolsActivePort").unlink(missing_ok=True)
        for count, directory in enumerate(self.profiles, 1):
            started = self._run(f"--profile-directory={directory}", url)
            self.process = started if count == 1 else self.process
            await until(lambda count=count: len(self.setup.connected()) == count, 60)
            if count > 1:
                await asyncio.to_thread(started.wait)
        if "--remote-debugging-port=0" in self._command:
            self.person = await Person.at(self)
        return self

    @property
    def address(self):
        return eventually(lambda: active_address(self.folder))

    async def stop(self):
        if self.person:
            await self.person.browser.close()
        if self.process and self.process.returncode is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        for name in ("SingletonLock", "SingletonSocket"):
            (self.folder / name).unlink(missing_ok=True)

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self.stop()
        self._temporary.cleanup()

    async def worker(self, script=f"{EXTENSION}worker.js"):
        async def found():
            workers = await self.person.browser._targets("service_worker")
            return next((each["targetId"] for each in workers if each["url"].endswith(script)), None)

        return await until(found, 60)

    async def in_extension(self, expression, *script):
        """With the extension's own powers, which can do to tabs what a user does."""
        session = await self.person.browser.attach(await self.worker(*script))
        try:
            return (await evaluate(session, f"(async () => {expression})()")).get("value")
        finally:
            await self.person.browser.detach(session)

    async def tab_at(self, url):
        """As `chrome.tabs` describes it."""

        async def found():
            tabs = await self.in_extension("chrome.tabs.query({})")
            return next((tab for tab in tabs if tab["url"] == url), None)

        return await until(found, 60)

    async def is_debugging(self, url):
        """Whether the extension is attached to the tab at that address."""
        asking = f"chrome.debugger.sendCommand({{tabId: {(await self.tab_at(url))['id']}}}, 'Page.getNavigationHistory')"
        return await self.in_extension(f"{asking}.then(() => true, () => false)")

    async def groups(self):
        """The addresses in each tab group, by its title."""
        groups, tabs = await self.in_extension(
            "Promise.all([chrome.tabGroups.query({}), chrome.tabs.query({})])"
        )
        return {
            each["title"]: [tab["url"] for tab in tabs if tab["groupId"] == each["id"]] for each in groups
        }

    async def toolbar(self):
        """Opens the toolbar's popup over the tab in front, and gives its target."""
        await self.in_extension("chrome.action.openPopup()")

        async def found():
            with suppress(CdpError):
                pages = await self.person.browser._targets("page", "other")
                popup = next(
                    (each["targetId"] for each in pages if each["url"].endswith("/popup.html")), None
                )
                return (
                    popup
                    and await self.person.run(popup, "!!document.querySelector('section:not([hidden]), li')")
                    and popup
                )

        return await until(found, 60)


@contextmanager
def desktop():
    """A screen with a window manager, which decides who has the keyboard."""
    with display("1280x800") as screen:
        variables = os.environ | {"DISPLAY": screen}
        with subprocess.Popen(["openbox"], env=variables, stderr=subprocess.DEVNULL) as manager:
            try:
                asking = ["xdotool", "get_num_desktops"]
                eventually(lambda: subprocess.run(asking, env=variables, capture_output=True).returncode == 0)
                yield screen
            finally:
                manager.terminate()


async def xdotool(screen, *words):
    process = await asyncio.create_subprocess_exec(
        "xdotool", *map(str, words), env=os.environ | {"DISPLAY": screen}, stdout=subprocess.PIPE
    )
    return (await process.communicate())[0].decode().strip()
