"""The user's own Chrome: through the extension, or else over one connection, and so one prompt, for all its profiles."""

import asyncio
import secrets
import subprocess
from collections.abc import Awaitable, Hashable
from contextlib import suppress
from pathlib import Path

from ..cdp import CdpError, Disconnected, Json
from ..protocol.browsers import BackendInfo
from ..protocol.environment import Environment
from ..util.background import logged
from ..util.errors import UsageError
from ..util.text import one_line
from .anchors import anchor_page, make_anchor, open_beside, tab_opened_by
from .backend import Backend, BackendConfig, BrowserError
from .browser import Browser, evaluate
from .discovery import Installation, choose_a_profile, chosen_profile, installations
from .extension.backend import RETURN_S, ExtensionBackend
from .extension.links import Link, known_links
from .launcher import active_address
from .profiles import Profile, Profiles, profile_named
from .remote import RemoteBrowser, Socket, awaiting_approval, declined, is_listening, open_socket

_PROFILE_PATH = """new Promise(function look(found) {
  const path = document.getElementById("profile_path")?.textContent;
  path ? found(path) : setTimeout(look, 10, found);
})"""
_ANCHOR_WORDS = (
    "Browser Workbench opens its background tabs in this profile from here. This tab closes when it quits."
)


class LocalBrowser(RemoteBrowser):
    def __init__(self, socket: Socket, installation: Installation, environment: Environment) -> None:
        super().__init__(socket, f"your {installation.name}", environment.home)
        self.installation, self._environment = installation, environment
        self._anchors: dict[str, str] = {}
        """For each profile's directory, a tab of ours that is known to be in it."""
        self._contexts: dict[str, str] = {}
        """The directory of each context's profile."""
        self._turn = asyncio.Lock()

    async def shares_our_disk(self) -> bool:
        return True

    async def profile_context(self, profile: str) -> str:
        installation, chosen = chosen_profile(profile, self._environment)
        if len(installation.profiles) == 1:
            return await super().profile_context(profile)
        async with self._turn:
            return (await self._describe(await self._anchor(chosen.id.partition("/")[2]))).context_id

    async def _create_tab_indirectly(self, context_id: str, params: Json) -> str:
        if context_id not in self._contexts:
            return await super()._create_tab_indirectly(context_id, params)
        async with self._turn:
            anchor = await self._anchor(self._contexts[context_id])
            return await self._opened(open_beside(self, anchor))

    async def _anchor(self, directory: str) -> str:
        """A tab of ours in the profile. CDP does not say which context is which profile."""
        if known := self._anchors.get(directory):
            with suppress(CdpError):
                if (await self._describe(known)).url == "about:blank":
                    return known
            self.own_tabs.discard(known)  # the user closed it, or has made it theirs
        context_id = await self._context_if_foremost(directory)
        if context_id:
            params = {"url": "about:blank", "background": True, "browserContextId": context_id}
            target_id = await self._create_target(params)
        else:
            target_id = await self._open_marker(directory)
        self._anchors[directory] = target_id
        self.own_tabs.add(target_id)
        self._contexts[(await self._describe(target_id)).context_id] = directory
        await make_anchor(self, target_id, _ANCHOR_WORDS)
        return target_id

    async def _context_if_foremost(self, directory: str) -> str | None:
        """CDP opens tabs in the profile that last had focus, and an unseen one can read which that is."""
        with suppress(CdpError):
            params = {"url": "about:blank", "background": True, "hidden": True}
            probe = await self._create_target(params)
            try:
                session = await self.attach(probe)
                await session.send("Page.navigate", {"url": f"{self.installation.product.scheme}://version"})
                path = (await evaluate(session, _PROFILE_PATH, deadline=5))["value"]
                if Path(path).name == directory:
                    return (await self._describe(probe)).context_id
            finally:
                await self.close_tab(probe)
        return None

    async def _open_marker(self, directory: str) -> str:
        """Only Chrome itself can open a tab in any other profile, and it brings that tab to the front."""
        command = self.installation.command(self._environment)
        if command is None:
            raise BrowserError(
                "not_configured", f"Cannot find {self.installation.name}'s program. Put it on the PATH."
            )
        marker = self.temp_folder.path / f"{secrets.token_hex(8)}.html"
        marker.write_text(anchor_page(_ANCHOR_WORDS), encoding="utf-8")

        async def ask_chrome() -> None:
            await asyncio.create_subprocess_exec(
                *(*command, f"--profile-directory={directory}", marker.as_uri()),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=self._environment.child_variables(),
            )

        return await self._opened(tab_opened_by(self, ask_chrome, marker.name))

    async def _opened(self, opening: Awaitable[str]) -> str:
        self._watch_tabs()
        try:
            return await opening
        except TimeoutError:
            raise BrowserError(
                "not_connected",
                f"{self.installation.name} opened no tab in the chosen profile. Open a window of it, and try again.",
            ) from None

    async def close(self) -> None:
        with logged("Closing our own tabs", CdpError), suppress(Disconnected):
            anchors, self.own_tabs = self.own_tabs, set()
            pages = await self.pages() if anchors else []
            idle = [page for page in pages if page.id in anchors and page.url == "about:blank"]
            for page in idle[: len(pages) - 1]:  # closing the last tab would end the user's browser
                await self.close_tab(page.id)
        await super().close()


async def listening_address(installation: Installation) -> str:
    """Where it can be debugged right now."""
    if installation.is_denied:
        raise installation.denial
    name, address = installation.name, active_address(installation.folder)
    if address:
        if await is_listening(address):
            return address
    elif not installation.debugging_enabled:
        raise BrowserError(
            "not_configured", f"{name} does not allow remote debugging yet. {installation.guide}"
        )
    if installation.is_running:
        raise BrowserError("stale_port", f"{name}'s debugging port no longer answers. {installation.guide}")
    raise BrowserError("browser_closed", f"{name} is not running. Open it, and try again.")


def _profiles(environment: Environment) -> list[Profile]:
    """The extension's host can read a folder that is closed to us, since Chrome starts it."""
    linked = [Profile(link.profile, one_line(link.name)) for link in known_links(environment.state_folder)]
    found = installations(environment)
    readable = {each.id.partition("/")[0] for browser in found for each in browser.profiles}
    return [
        *(profile for installation in found for profile in installation.profiles),
        *(profile for profile in linked if profile.id.partition("/")[0] not in readable),
    ]


def _chosen_link(name: str, environment: Environment) -> Link | None:
    """With no name, the one profile that has the extension. One that is away is waited for, unless the port is on."""
    links = known_links(environment.state_folder)
    if not links:
        return None
    profiles = _profiles(environment)
    links = [each for each in links if each.is_connected or any(each.profile == one.id for one in profiles)]
    if name:
        chosen = next((each for each in links if each.profile == name), None)
        wanted = chosen.profile if chosen else profile_named(name, profiles, "local").id
        links = [each for each in links if each.profile == wanted]
    if len(links) > 1:
        raise choose_a_profile(Profile(link.profile, one_line(link.name)) for link in links)
    for link in links:
        if (
            link.is_connected
            or link.lost_for_s < RETURN_S
            or not _has_port(Path(link.data_folder), environment)
        ):
            return link
    return None


def _has_port(data_folder: Path, environment: Environment) -> bool:
    found = (each for each in installations(environment) if each.folder == data_folder)
    return bool(active_address(data_folder)) and any(each.debugging_enabled for each in found)


class LocalProfiles:
    _THEIRS = "The profiles of your own Chrome are made and deleted in Chrome."

    def __init__(self, environment: Environment) -> None:
        self._environment = environment

    async def list(self) -> list[Profile]:
        profiles = _profiles(self._environment)
        denied = [each for each in installations(self._environment) if each.is_denied]
        if denied and not profiles:
            raise denied[0].denial
        return profiles

    async def create(self, name: str) -> Profile:
        raise UsageError(self._THEIRS)

    async def delete(self, name: str) -> None:
        raise UsageError(self._THEIRS)


class LocalBackend(Backend):
    def __init__(self, config: BackendConfig) -> None:
        super().__init__(config)
        self._installation, _ = chosen_profile(self.options.profile, self.environment)

    @classmethod
    def for_choice(cls, config: BackendConfig) -> Backend:
        link = _chosen_link(config.options.profile, config.environment)
        return ExtensionBackend(config, link) if link else cls(config)

    @classmethod
    def label_here(cls, info: BackendInfo, environment: Environment) -> str | None:
        found = ", ".join(each.name for each in installations(environment))
        return f"Your {found}" if found else None

    @classmethod
    def profiles(cls, info: BackendInfo, environment: Environment) -> Profiles:
        return LocalProfiles(environment)

    @property
    def key(self) -> Hashable:
        return self.options.browser, self._installation.folder

    async def probe(self) -> None:
        await listening_address(self._installation)

    async def _open(self) -> Browser:
        installation, name = self._installation, self._installation.name
        address = await listening_address(installation)
        self.waiting = awaiting_approval(name)
        try:
            return LocalBrowser(await open_socket(address, timeout=None), installation, self.environment)
        except OSError as error:
            if "403" in str(error):
                raise declined(name) from None
            raise BrowserError(
                "stale_port", f"{name}'s debugging port did not accept the connection. {installation.guide}"
            ) from None
