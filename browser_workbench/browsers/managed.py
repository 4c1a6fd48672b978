"""A Chromium that we start, with a throwaway profile or a lasting one."""

import asyncio
import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from ..cdp import CdpError, CdpSession, Connection, Json
from ..protocol.options.browser import BrowserOptions
from ..protocol.refusals import Refusal
from ..util.background import logged
from ..util.errors import UsageError, WorkbenchError
from ..util.text import one_line
from ..util.urls import endpoint_of, is_web, origin_of
from . import launchers, proxy, snaps, transfer
from .browser import PAGES_ONLY, Browser
from .errors import ProfileInUse
from .leftovers import Scratch
from .profiles import occupying
from .source import Source

_FLAGS = (
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-extensions",
    "--disable-default-apps",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-domain-reliability",
    "--disable-client-side-phishing-detection",
    "--disable-field-trial-config",
    "--disable-search-engine-choice-screen",
    "--disable-features=Translate,MediaRouter,OptimizationHints,AutofillServerCommunication,"
    "NetworkTimeServiceQuerying,BackForwardCache,RenderDocument,DeferRendererTasksAfterInput,"
    # What a page queues with it is sent after the page has closed.
    "FetchLaterAPI,"
    # Each window would start a hidden renderer for its address bar.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    "--disable-hang-monitor",
    "--hide-crash-restore-bubble",
    "--password-store=basic",
    "--use-mock-keychain",
)
_SPARE_RENDERER = "SpareRendererForSitePerProcess"
_LOW_WINDOW = {"newWindow": True, "width": 780, "height": 100}
_NO_DISPLAY = (
    "There is no display to open a window on. Use --browser headless, and bring logins from another "
    "machine with `browser profile import`."
)
_EXIT_TIMEOUT_S = 5
_VISITED = "visited-origins.txt"

log = logging.getLogger(__name__)


class ManagedBrowser(Browser):
    is_ours = True

    def __init__(
        self, connection: Connection, launcher: launchers.PipeLauncher, held: ExitStack, *, headless: bool
    ) -> None:
        label = "headless Chromium" if headless else "Chromium"
        super().__init__(connection, label, is_mac=sys.platform == "darwin", headless=headless)
        self.process = launcher.process
        self.downloads = launcher.scratch / "downloads"
        """Where it leaves our downloads until they move to an output folder."""
        self.shares_profile = False
        self.is_snap = False
        self.is_sealed = False
        """It shares no folder with us, as in a container, so files cross over the connection."""
        self.proxy: str | None = None
        self._launcher, self._held = launcher, held
        if launcher.address:
            self.direct_url = launcher.address
            self.endpoints.add(endpoint_of(launcher.address))

    @classmethod
    async def launch(
        cls,
        executable: str,
        *,
        headless: bool,
        flags: tuple[str, ...] = (),
        profile: Path | None = None,
        thrifty: bool = False,
    ) -> "ManagedBrowser":
        """Its folders go where it can reach them. A wrapper may hide that it is a snap, until it has started."""
        start = partial(cls._start, executable, headless=headless, flags=flags, thrifty=thrifty)
        if snap := snaps.snap_of(executable):
            return await start(profile=profile, shared=snaps.shared_folder(snap))
        if sys.platform != "linux":
            return await start(profile=profile)
        try:
            browser = await start(profile=profile)
        except ProfileInUse:
            raise
        except UsageError:
            if not profile or await cls._sees_our_folders(executable, None):
                raise
        else:
            if await browser._sees_its_folders():
                return browser
            await browser.close()
        shared = snaps.shared_folder("chromium")
        if await cls._sees_our_folders(executable, shared):
            return await start(profile=profile, shared=shared)
        if profile:
            raise UsageError(
                f"{executable} runs in a sandbox that hides both {profile} and {shared} from it, so it cannot keep "
                "a profile. Let it reach one of them, or choose another with --chromium."
            )
        browser = await start(profile=None)
        browser.is_sealed = True
        return browser

    @classmethod
    async def _sees_our_folders(cls, executable: str, shared: Path | None) -> bool:
        browser = await cls._start(executable, headless=True, profile=None, shared=shared)
        try:
            return await browser._sees_its_folders()
        finally:
            await browser.close()

    async def _sees_its_folders(self) -> bool:
        """By now nearly every Chromium has linked from its data folder to its temporary one."""
        scratch, data = self._launcher.scratch, self._launcher.data_folder
        if (data / "SingletonSocket").exists():
            return True
        markers = [scratch / "marker", data / "marker"]
        try:
            for marker in markers:
                marker.write_text("seen")
                if (await transfer.fetch(self, str(marker), scratch)).read_text() != "seen":
                    return False
        except WorkbenchError:
            return False
        except BaseException:
            await self.close()
            raise
        finally:
            markers[1].unlink(missing_ok=True)
        return True

    @classmethod
    async def _start(
        cls,
        executable: str,
        *,
        headless: bool,
        profile: Path | None,
        flags: tuple[str, ...] = (),
        thrifty: bool = False,
        shared: Path | None = None,
    ) -> "ManagedBrowser":
        with ExitStack() as held, tempfile.TemporaryFile() as errors:
            try:
                if profile:
                    held.enter_context(occupying(profile))
                    # Many logins are session cookies, which Chromium keeps only for a session that it restores.
                    flags += ("--restore-last-session",)
                    shutil.rmtree(profile / "Default/Sessions", ignore_errors=True)
                    (profile / "SingletonSocket").unlink(missing_ok=True)  # one that a killed browser left
                    profile = snaps.share_profile(profile, shared) if shared else profile
                scratch = Scratch(shared)
            except OSError as error:
                raise UsageError(
                    f"Cannot prepare a folder for {executable}: {error}. Check the disk and its permissions."
                ) from error
            held.callback(scratch.remove)
            launcher = launchers.LAUNCHER(scratch.path, profile or scratch.path / "profile")
            _turn_off_preloading(launcher.data_folder)
            command = [executable, *_FLAGS, f"--user-data-dir={launcher.data_folder}", *flags]
            if thrifty:
                command = [
                    f"{f},{_SPARE_RENDERER}" if f.startswith("--disable-features=") else f for f in command
                ]
            if headless:
                command += ["--headless", "--hide-scrollbars", "--mute-audio"]
            if hasattr(os, "geteuid") and os.geteuid() == 0:
                command.append("--no-sandbox")  # Chromium refuses to start as root with its sandbox on
            connection = None
            try:
                await launcher.start(command, errors)
                connection = Connection(await launcher.transport())
                await connection.browser.send("Browser.getVersion", deadline=launchers.START_TIMEOUT_S)
            except BaseException as error:
                if connection:
                    await connection.close()
                if hasattr(launcher, "process"):
                    launcher.kill()
                    await launcher.process.wait()
                if not isinstance(error, CdpError | OSError):
                    raise
                errors.seek(0)
                output = errors.read().decode(errors="replace")
                said = one_line(output[-400:], 400) or "nothing"
                raise UsageError(
                    _NO_DISPLAY
                    if "$DISPLAY" in output
                    else f"{executable} did not start. It said: {said}. Check that it runs."
                ) from error
            browser = cls(connection, launcher, held.pop_all(), headless=headless)
            browser.is_snap = shared is not None
            return browser

    async def open_profile(self, name: str) -> None:
        folder = self._launcher.data_folder
        self.label += f", profile {name}"
        with suppress(OSError):
            self.origins = set((folder / _VISITED).read_text(encoding="utf-8", errors="replace").split())
        # Without a tab that stays, each first window would bring back the tabs of the one before.
        self.own_tabs.add((await self.root.send("Target.createTarget", {"url": "about:blank"}))["targetId"])
        self.shares_profile = True
        self.root.on("Target.targetInfoChanged", self._visited)
        await self.root.send("Target.setDiscoverTargets", PAGES_ONLY)

    def speak(self, locale: str) -> None:
        """The launch flag sets the header and `navigator.language`, but not how numbers and dates look."""

        def attached(event: Json) -> None:
            session: CdpSession = self.connection.session(event["sessionId"])
            session.send("Emulation.setLocaleOverride", {"locale": locale})

        self.root.on("Target.attachedToTarget", attached)

    async def prepare_context(self, context_id: str, *, private: bool) -> None:
        behavior = {"behavior": "allowAndName", "downloadPath": str(self.downloads), "eventsEnabled": True}
        await self.root.send(
            "Browser.setDownloadBehavior", behavior | ({"browserContextId": context_id} if private else {})
        )
        if self.proxy:
            await proxy.sign_in(self, context_id, self.proxy)

    async def downloaded_file(self, progress: Json, name: str) -> Path:
        path = self.downloads / Path(progress["guid"]).name
        return await transfer.fetch(self, str(path), self._launcher.scratch) if self.is_sealed else path

    async def reachable(self, paths: Sequence[str]) -> list[str]:
        if self.is_sealed:
            return await transfer.send(self, paths, is_windows=False)
        return [
            await asyncio.to_thread(self._share, path)
            if self.is_snap and not snaps.can_read(Path(path))
            else path
            for path in paths
        ]

    def _share(self, path: str) -> str:
        """The copy lasts as long as the browser, which reads it only when the form is sent."""
        try:
            return shutil.copy2(path, tempfile.mkdtemp(dir=self._launcher.scratch))
        except OSError as error:
            raise Refusal(
                "upload_failed", f"the file could not be copied for the browser ({error}). Tell the user."
            ) from error

    async def close(self) -> None:
        if self.shares_profile:
            with logged("Noting a profile's sites", OSError):
                (self._launcher.data_folder / _VISITED).write_text("\n".join(self.origins), encoding="utf-8")
        if self._launcher.address:  # a pipe's end is enough to end its browser
            with suppress(CdpError):
                await self.root.send("Browser.close", deadline=_EXIT_TIMEOUT_S)
        await super().close()
        try:
            # A lasting profile is still being written.
            await asyncio.wait_for(self.process.wait(), _EXIT_TIMEOUT_S * (4 if self.shares_profile else 1))
        except TimeoutError:
            log.warning("Chromium did not exit when asked, so it was killed")
            self._launcher.kill()
            await self.process.wait()
        self._held.close()

    def _visited(self, event: Json) -> None:
        if is_web(url := event["targetInfo"]["url"]):
            self.origins.add(origin_of(url))


def _turn_off_preloading(data_folder: Path) -> None:
    """A page's speculative fetches get past the domain rules, and no flag stops them. A profile keeps this."""
    preferences = data_folder / "Default/Preferences"
    if not preferences.exists():
        preferences.parent.mkdir(parents=True, exist_ok=True)
        preferences.write_text('{"net": {"network_prediction_options": 2}}', encoding="utf-8")


class ManagedSource(Source):
    def __init__(self, executable: str, options: BrowserOptions, profile: Path | None) -> None:
        super().__init__()
        self.executable, self.options, self.profile = executable, options, profile
        self.thrifty = False
        """For many short tasks: no spare renderer for each context, and next to no window to draw."""

    async def probe(self) -> None:
        if self.profile and self.profile.exists() and not self.current:
            with occupying(self.profile):
                pass

    async def _open(self) -> Browser:
        options, flags = self.options, []
        is_new = self.profile and not self.profile.exists()
        if options.proxy:
            flags.append(f"--proxy-server={origin_of(options.proxy)}")
        if options.locale:
            flags += [f"--lang={options.locale}", f"--accept-lang={options.locale}"]
        browser = await ManagedBrowser.launch(
            self.executable,
            headless=options.browser == "headless",
            flags=tuple(flags),
            profile=self.profile,
            thrifty=self.thrifty,
        )
        browser.proxy = options.proxy
        if self.thrifty and browser.headless:  # the page's size is emulated, and does not follow the window's
            browser.window = _LOW_WINDOW
        if is_new:  # its name may have been mistyped
            browser.remark = (
                f"The profile {options.profile} is new, so it has no logins. `browser login` adds some."
            )
        if options.locale:
            browser.speak(options.locale)
        try:
            if self.profile:
                await browser.open_profile(self.profile.name)
        except BaseException:
            await browser.close()
            raise
        return browser
