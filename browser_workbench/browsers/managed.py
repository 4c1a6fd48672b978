"""A Chromium that we start, with a throwaway profile or a lasting one."""

import asyncio
import json
import logging
import shutil
import sys
import tempfile
from collections.abc import Hashable, Iterable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from ..cdp import CdpError, CdpSession, CdpTimeout, Connection, Json
from ..protocol.browsers import BackendInfo
from ..protocol.environment import Environment
from ..protocol.refusals import Refusal
from ..util.background import in_background, logged, uninterrupted
from ..util.errors import UsageError, WorkbenchError
from ..util.text import one_line
from ..util.urls import endpoint_of, is_web, login_of, origin_of
from . import snaps, transfer
from .anchors import make_anchor
from .backend import Backend, BrowserChoice, NoDisplay
from .browser import Browser, DownloadProgress, TargetInfo
from .cdp_browser import CdpBrowser
from .certificates import TrustedCertificate
from .discovery import find_chromium
from .launcher import START_TIMEOUT_S, PipeLauncher, TempFolder, command_line, new_launcher
from .profiles import (
    ManagedProfiles,
    ProfileInUse,
    Profiles,
    ask_for,
    await_last_browser,
    latest_request,
    occupying,
)
from .unseen_window import COVER_WORDS, UnseenWindow

_LOW_WINDOW = {"newWindow": True, "width": 780, "height": 100}
_NO_DISPLAY = (
    "There is no display to open a window on. Use --browser headless, and bring logins from another "
    "machine with `browser profile import`."
)
_EXIT_TIMEOUT_S = 5
_ABANDONED_EXIT_S = 2
_POPUP_HELD_S = 1.0
_VISITED = "visited-origins.txt"
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy", "auto_proxy", "socks_server")
_LOOK_FOR_REQUESTS_S = 1
_SCREEN_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY")
_PLACE_VARIABLES = ("TZ", "LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG", "TMPDIR")
_NOWHERE = "http://proxy-sign-in.invalid/"

log = logging.getLogger(__name__)


class ManagedBrowser(CdpBrowser):
    def __init__(
        self,
        connection: Connection,
        version: Json,
        launcher: PipeLauncher,
        held: ExitStack,
        home: Path,
        *,
        headless: bool,
    ) -> None:
        super().__init__(connection, "headless Chromium" if headless else "Chromium", version)
        self.headless, self.is_mac = headless, sys.platform == "darwin"  # whatever its user agent says
        self.process = launcher.process
        self.downloads = launcher.temp_folder / "downloads"
        """Where it leaves our downloads until they move to an output folder."""
        self.is_snap = False
        self.is_sealed = False
        """It shares no folder with us, as in a container, so files cross over the connection."""
        self.proxy: str | None = None
        self.locale: str | None = None
        self._launcher, self._held, self._home = launcher, held, home
        self._has_profile = False
        self._unseen_window = UnseenWindow(self)
        self._opened_for_user: set[str] = set()
        self._covers: dict[str, str] = {}
        """By context, the tab that stands in front of a task's."""
        self._held_popups: dict[str, CdpSession] = {}
        self._opening_ahead: asyncio.Task[str] | None = None
        self._tabs_ahead: dict[str, str] = {}
        """By context."""
        self.root.on("Target.attachedToTarget", self._hold_if_popup)
        if launcher.address:
            self.direct_url = launcher.address
            self.endpoints.add(endpoint_of(launcher.address))

    @classmethod
    async def launch(
        cls,
        executable: str,
        environment: Environment,
        *,
        headless: bool,
        flags: tuple[str, ...] = (),
        profile: Path | None = None,
        lean: bool = False,
        trusted: TrustedCertificate | None = None,
    ) -> "ManagedBrowser":
        """Its folders go where it can reach them. A wrapper may hide that it is a snap, until it has started."""
        start = partial(
            cls._start, executable, environment, headless=headless, flags=flags, lean=lean, trusted=trusted
        )
        if snap := snaps.snap_of(executable):
            return await start(profile=profile, shared=snaps.shared_folder(snap, environment.home))
        if sys.platform != "linux":
            return await start(profile=profile)
        try:
            browser = await start(profile=profile)
        except ProfileInUse:
            raise
        except UsageError:
            if not profile or await cls._sees_our_folders(executable, environment, None):
                raise
        else:
            if await browser._sees_its_folders():
                return browser
            await browser.close()
        shared = snaps.shared_folder("chromium", environment.home)
        if await cls._sees_our_folders(executable, environment, shared):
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
    async def _sees_our_folders(cls, executable: str, environment: Environment, shared: Path | None) -> bool:
        browser = await cls._start(executable, environment, headless=True, profile=None, shared=shared)
        try:
            return await browser._sees_its_folders()
        finally:
            await browser.close()

    async def _sees_its_folders(self) -> bool:
        """By now nearly every Chromium has linked from its data folder to its temporary one."""
        temp_folder, data = self._launcher.temp_folder, self._launcher.data_folder
        if (data / "SingletonSocket").exists():
            return True
        markers = [temp_folder / "marker", data / "marker"]
        try:
            for marker in markers:
                marker.write_text("seen")
                if (await transfer.fetch(self, str(marker), temp_folder)).read_text() != "seen":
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
        environment: Environment,
        *,
        headless: bool,
        profile: Path | None,
        flags: tuple[str, ...] = (),
        lean: bool = False,
        trusted: TrustedCertificate | None = None,
        shared: Path | None = None,
    ) -> "ManagedBrowser":
        with ExitStack() as held, tempfile.TemporaryFile() as errors:
            try:
                if profile:
                    held.enter_context(occupying(profile))
                    await await_last_browser(profile)
                    # Many logins are session cookies, which Chromium keeps only for a session that it restores.
                    flags += ("--restore-last-session",)
                    shutil.rmtree(profile / "Default/Sessions", ignore_errors=True)
                    (profile / "SingletonSocket").unlink(missing_ok=True)  # one that a killed browser left
                    profile = snaps.share_profile(profile, shared) if shared else profile
                temp_folder = TempFolder(shared)
            except OSError as error:
                raise UsageError(
                    f"Cannot prepare a folder for {executable}: {error}. Check the disk and its permissions."
                ) from error
            held.callback(temp_folder.remove)
            launcher = new_launcher(temp_folder.path, profile or temp_folder.path / "profile")
            _set_preferences(launcher.data_folder, trusted)
            command = command_line(executable, launcher.data_folder, headless=headless, lean=lean)
            connection = None
            try:
                await launcher.start([*command, *flags], environment.child_variables(), errors)
                connection = Connection(await launcher.transport())
                version = await connection.browser.send("Browser.getVersion", deadline=START_TIMEOUT_S)
            except BaseException as error:
                if connection:
                    await connection.close()
                if hasattr(launcher, "process"):
                    await uninterrupted(_abandon(launcher, is_told=bool(connection) and not launcher.address))
                if not isinstance(error, CdpError | OSError):
                    raise
                errors.seek(0)
                output = errors.read().decode(errors="replace")
                said = one_line(output[-400:], 400) or "nothing"
                if "$DISPLAY" in output:
                    raise NoDisplay(_NO_DISPLAY) from error
                raise UsageError(
                    f"{executable} did not start. It said: {said}. Check that it runs."
                ) from error
            browser = cls(connection, version, launcher, held.pop_all(), environment.home, headless=headless)
            browser.is_snap = shared is not None
            return browser

    async def open_profile(self, name: str) -> None:
        folder = self._launcher.data_folder
        self.label += f", profile {name}"
        with suppress(OSError):
            self.origins = set((folder / _VISITED).read_text(encoding="utf-8", errors="replace").split())
        # Without a tab that stays, each first window would bring back the tabs of the one before.
        self.own_tabs.add(await self._create_target({"url": "about:blank"}))
        self._has_profile = True
        self.tab_changed.listen(self._visited)
        self._watch_tabs()

    def open_ahead(self) -> None:
        """Makes the next context and its first tab now, since the window and its renderer are slow to start."""
        create_context = super().create_context

        async def make() -> str:
            context_id = await create_context()
            self._tabs_ahead[context_id] = await self.create_tab(context_id)
            return context_id

        self._opening_ahead = in_background("Opening the first tab", make())

    async def create_context(self) -> str:
        ahead, self._opening_ahead = self._opening_ahead, None
        return await (ahead or super().create_context())

    async def create_tab(self, context_id: str) -> str:
        if ahead := self._tabs_ahead.pop(context_id, None):
            return ahead
        if not self.headless and await self.pages(context_id):  # in front, it would raise the window
            with suppress(CdpError):
                behind = {"url": "about:blank", "background": True}
                return await self._create_target(behind | await self._naming(context_id))
        return await super().create_tab(context_id)

    async def create_unseen_tab(self, context_id: str) -> str:
        """Behind the user's own, where it takes no focus. But closing a sign-in's window must not end the task."""
        pages = {page.id for page in await self.pages()}
        if pages and pages.isdisjoint(self._opened_for_user):
            return await self._create_target({"url": "about:blank", "background": True})
        return await self._unseen_window.new_tab()

    async def open_for_user(self, url: str) -> str:
        """Apart from tasks' tabs, since they will close its window."""
        apart = {"newWindow": True} if await self.pages() else {}
        self._opened_for_user.add(target_id := await self._create_target({"url": url} | apart))
        return target_id

    async def put_away(self, target_id: str) -> None:
        """Selecting a tab raises the window, so that comes first. Minimising gives the keyboard back."""
        context_id = (await self._describe(target_id)).context_id
        try:
            await self.bring_to_front(self._covers.get(context_id, ""))
        except CdpError:  # there is none yet, or the user has closed it
            cover = await self._create_target({"url": "about:blank"} | await self._naming(context_id))
            self.own_tabs.add(cover)
            self._covers[context_id] = cover
            await self.minimise(target_id)
            await make_anchor(self, cover, COVER_WORDS)
        await self.minimise(target_id)

    async def _create_helper_tab(self, context_id: str) -> str:
        """Beside a window it is hidden, or it would take the keys of a user who is typing."""
        if not self.headless:
            with suppress(CdpError):  # Chromium refuses while it has no other tab
                hidden = {"url": "about:blank", "background": True, "hidden": True}
                return await self._create_target(hidden | await self._naming(context_id))
        return await super()._create_helper_tab(context_id)

    async def attach(self, target_id: str) -> CdpSession:
        """A popup's session may be waiting for `Runtime.runIfWaitingForDebugger`."""
        session = await self._session_of(target_id)
        if (
            self.locale
        ):  # the launch flag sets the header and `navigator.language`, but not how numbers and dates look
            session.send("Emulation.setLocaleOverride", {"locale": self.locale})
        return session

    async def _session_of(self, target_id: str) -> CdpSession:
        if held := self._held_popups.pop(target_id, None):
            return held
        session = await super().attach(target_id)
        if held := self._held_popups.pop(target_id, None):  # the news of it came meanwhile
            self.detach(session)
        return held or session

    def _hold_if_popup(self, event: Json) -> None:
        """Or its page could raise a prompt of the browser's before our scripts are in it."""
        if event["waitingForDebugger"]:
            target = event["targetInfo"]
            self._held_popups[target["targetId"]] = self.root.child(event["sessionId"])
            if target.get("openerId"):
                asyncio.get_running_loop().call_later(_POPUP_HELD_S, self._let_run, target["targetId"])
            else:
                self._let_run(target["targetId"])

    def _let_run(self, target_id: str) -> None:
        """Unless a task has taken it."""
        if session := self._held_popups.pop(target_id, None):
            session.send("Runtime.runIfWaitingForDebugger").add_done_callback(lambda _: self.detach(session))

    def _watch_tabs(self) -> None:
        super()._watch_tabs()
        holding = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True}
        self.root.send("Target.setAutoAttach", holding | {"filter": [{"type": "page"}]})

    async def prepare_context(self, context_id: str, *, isolated: bool) -> None:
        await super().prepare_context(context_id, isolated=isolated)
        if self.proxy and login_of(self.proxy):
            await _sign_in_to_proxy(self, context_id, self.proxy)

    def _download_behavior(self, context_id: str | None) -> Json:
        where = {"browserContextId": context_id} if context_id else {}
        return {"behavior": "allowAndName", "downloadPath": str(self.downloads)} | where

    async def downloaded_file(self, progress: DownloadProgress, name: str) -> Path:
        path = self.downloads / Path(progress.id).name
        return await transfer.fetch(self, str(path), self._launcher.temp_folder) if self.is_sealed else path

    async def reachable(self, paths: Sequence[str]) -> list[str]:
        if self.is_sealed:
            return await transfer.send(self, paths, is_windows=False)
        return [
            await asyncio.to_thread(self._share, path)
            if self.is_snap and (Path(path).is_dir() or not snaps.can_read(Path(path), self._home))
            else path
            for path in paths
        ]

    def _share(self, path: str) -> str:
        """The copy lasts as long as the browser, which reads it only when the form is sent."""
        try:
            copy = Path(tempfile.mkdtemp(dir=self._launcher.temp_folder), Path(path).name)
            return str(shutil.copytree(path, copy) if Path(path).is_dir() else shutil.copy2(path, copy))
        except OSError as error:
            raise Refusal(
                "upload_failed", f"the file could not be copied for the browser ({error}). Tell the user."
            ) from error

    async def close(self) -> None:
        if self._opening_ahead:
            self._opening_ahead.cancel()
        if self._launcher.address:  # a pipe's end is enough to end its browser
            with suppress(CdpError):
                await self.root.send("Browser.close", deadline=_EXIT_TIMEOUT_S)
        await super().close()
        try:
            # A lasting profile is still being written.
            await asyncio.wait_for(self.process.wait(), _EXIT_TIMEOUT_S * (4 if self._has_profile else 1))
        except TimeoutError:
            log.warning("Chromium did not exit when asked, so it was killed")
            self._launcher.kill()
            await self.process.wait()
        self._held.close()

    def _visited(self, tab: TargetInfo) -> None:
        if is_web(tab.url):
            self.note_origins([origin_of(tab.url)])

    def note_origins(self, origins: Iterable[str]) -> None:
        """At once, since we may be killed."""
        if self._has_profile and (new := set(origins) - self.origins):
            self.origins |= new
            with (
                logged("Noting a profile's sites", OSError),
                (self._launcher.data_folder / _VISITED).open("a", encoding="utf-8") as file,
            ):
                file.writelines(f"\n{origin}" for origin in new)


async def _abandon(launcher: PipeLauncher, *, is_told: bool) -> None:
    """One whose pipe has closed gets a moment to exit. If it is killed, it leaves its socket's folder behind."""
    if is_told:
        with suppress(TimeoutError):
            await asyncio.wait_for(launcher.process.wait(), _ABANDONED_EXIT_S)
    launcher.kill()
    await launcher.process.wait()


async def _sign_in_to_proxy(browser: Browser, context_id: str, proxy: str) -> None:
    """Chromium ignores a password in the proxy's address, but a context remembers one answered challenge."""
    login = login_of(proxy)
    challenges: list[Json] = []
    async with browser.helper_tab(context_id) as tab:

        def answer(event: Json) -> None:
            challenges.append(event)
            is_due = event["authChallenge"].get("source") == "Proxy" and len(challenges) == 1
            response = {"response": "ProvideCredentials", **login} if is_due else {"response": "CancelAuth"}
            tab.send(
                "Fetch.continueWithAuth", {"requestId": event["requestId"], "authChallengeResponse": response}
            )

        tab.on("Fetch.authRequired", answer)
        tab.on(
            "Fetch.requestPaused", lambda e: tab.send("Fetch.continueRequest", {"requestId": e["requestId"]})
        )
        await tab.send("Fetch.enable", {"handleAuthRequests": True, "patterns": [{"urlPattern": _NOWHERE}]})
        with suppress(CdpTimeout):
            await tab.send("Page.navigate", {"url": _NOWHERE})
    if len(challenges) > 1:
        raise UsageError(f"The proxy {origin_of(proxy)} refused the name and password. Correct --proxy.")


def _set_preferences(data_folder: Path, trusted: TrustedCertificate | None) -> None:
    """What no flag can set. A profile's next start without the certificate takes the trust back."""
    file = data_folder / "Default/Preferences"
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        preferences, is_new = json.loads(file.read_bytes()), False
    except (FileNotFoundError, ValueError):
        # A page's speculative fetches would get past the domain rules.
        preferences, is_new = {"net": {"network_prediction_options": 2}}, True
    certificates = preferences.setdefault("certificates", {})
    wanted = [trusted.base64] if trusted else []
    if is_new or certificates.get("ca_certificates", []) != wanted:
        certificates["ca_certificates"] = wanted
        file.write_text(json.dumps(preferences), encoding="utf-8")


async def check_chromium(executable: str, environment: Environment) -> str:
    """Starts it, shows a page, and returns its product and version."""
    browser = await ManagedBrowser.launch(executable, environment, headless=True)
    try:
        async with browser.helper_tab(await browser.profile_context("")) as tab:
            await tab.send("Runtime.evaluate", {"expression": "0"})
        return browser.product
    except CdpError as error:
        raise WorkbenchError(
            f"{executable} starts, but cannot show a page ({error}). Reinstall it."
        ) from None
    finally:
        await browser.close()


def _screen_of(environment: Environment) -> tuple[str, ...]:
    return tuple(map(environment.get, _SCREEN_VARIABLES))


def _proxies_of(environment: Environment) -> tuple[str, ...]:
    """A name in lower case wins. The exceptions matter only where there is a proxy."""
    *proxies, exceptions = (
        environment.get(name if name in environment.variables else name.upper())
        for name in (*_PROXY_VARIABLES, "no_proxy")
    )
    return (*proxies, exceptions) if any(proxies) else ()


class ManagedBackend(Backend):
    lost_state = "browser_closed"
    headless = True

    def __init__(self, config: BrowserChoice) -> None:
        super().__init__(config)
        self.executable = find_chromium(self.options.chromium, self.environment)
        self._lean, self._wants_tab = config.lean, False
        named = self.options.trust_certificate
        self._trusted = TrustedCertificate.read(named) if named else None
        self._profiles = ManagedProfiles(self.environment.state_folder)
        self.profile = self._profiles.folder_of(self.options.profile) if self.options.profile else None

    @classmethod
    def profiles(cls, info: BackendInfo, environment: Environment) -> Profiles:
        return ManagedProfiles(environment.state_folder)

    @property
    def key(self) -> Hashable:
        screen = None if self.headless else _screen_of(self.environment)
        # Chromium takes its zone and language from these. A profile opens only once, so its callers share the first's.
        place = None if self.profile else tuple(map(self.environment.get, _PLACE_VARIABLES))
        return self.options.browser, self.executable, self.profile, self._identity, screen, place

    @property
    def _identity(self) -> Hashable:
        """How sites see it. Chromium takes its proxy from variables too, which differ between callers."""
        options = self.options
        proxy = options.proxy or _proxies_of(self.environment)
        return proxy, options.locale, options.user_agent, self._trusted

    def can_serve(self, other: Backend) -> bool:
        if not isinstance(other, ManagedBackend) or other._identity != self._identity:
            return False
        is_chosen = (
            not other.options.chromium or Path(other.executable).resolve() == Path(self.executable).resolve()
        )
        return is_chosen and (other.headless or self.shows_on(other.environment))

    def shows_on(self, environment: Environment) -> bool:
        """A caller with no screen, such as cron, has none to ask for."""
        screen = _screen_of(environment)
        return not self.headless and (screen == _screen_of(self.environment) or not any(screen))

    def ask_to_be_let_in(self) -> None:
        if self.profile:
            ask_for(self.profile)

    async def wait_until_wanted(self) -> None:
        if not self.profile:
            return await super().wait_until_wanted()
        seen = latest_request(self.profile)
        while latest_request(self.profile) == seen:
            await asyncio.sleep(_LOOK_FOR_REQUESTS_S)
        return None

    def conflicts_with(self, other: Backend) -> bool:
        is_rival = other is not self and self.profile is not None
        return is_rival and isinstance(other, ManagedBackend) and other.profile == self.profile

    def require_profile(self) -> None:
        self._profiles.existing(self.options.profile)

    async def probe(self) -> None:
        if self.profile and self.profile.exists() and not self.current:
            with occupying(self.profile):
                pass

    def start_with_tab(self) -> None:
        self._wants_tab = True
        self.start()

    async def _open(self) -> Browser:
        options, flags = self.options, []
        is_new = self.profile and not self.profile.exists()
        if options.proxy:
            flags.append(f"--proxy-server={origin_of(options.proxy)}")
        if options.locale:
            flags += [f"--lang={options.locale}", f"--accept-lang={options.locale}"]
        if options.user_agent:
            flags.append(f"--user-agent={options.user_agent}")
        browser = await ManagedBrowser.launch(
            self.executable,
            self.environment,
            headless=self.headless,
            flags=tuple(flags),
            profile=self.profile,
            lean=self._lean,
            trusted=self._trusted,
        )
        browser.proxy, browser.locale = options.proxy, options.locale
        if self._lean and self.headless:  # the page's size is emulated, whatever the window's
            browser.window = _LOW_WINDOW
        if self._wants_tab:
            browser.open_ahead()
        if is_new:  # its name may have been mistyped
            browser.remark = (
                f"The profile {options.profile} is new, so it has no logins. `browser login` adds some."
            )
        try:
            if self.profile:
                await browser.open_profile(self.profile.name)
        except BaseException:
            await browser.close()
            raise
        return browser


class HeadedBackend(ManagedBackend):
    headless = False
