"""Installing the Chrome extension, and checking each part of its link to the workbench."""

import asyncio
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..browsers.discovery import Installation, installations, is_running
from ..browsers.extension import package, registration
from ..browsers.extension.backend import greet, is_outdated, mismatch
from ..browsers.extension.links import Link, known_links
from ..cdp import CdpError
from ..protocol.environment import Environment
from ..store.store import make_private
from ..util.errors import UsageError
from ..util.text import one_line
from .findings import Finding

_ID = re.compile("[a-p]{32}")
_INSTALL = "Run `browser extension install`."
_LOOK_EVERY_S = 0.25
_HOST_TIMEOUT_S = 20


@dataclass(frozen=True, slots=True)
class Installed:
    folder: Path
    browsers: tuple[str, ...]
    """Those that now know the native host."""
    skipped: tuple[str, ...]
    """Why each of the others does not."""

    @property
    def steps(self) -> list[str]:
        chord, button = ("Cmd+Shift+G", "Select") if sys.platform == "darwin" else ("Ctrl+L", "Open")
        return [
            "In the profile that tasks should use, open chrome://extensions.",
            "Turn on Developer mode, and leave it on.",
            f"Click Load unpacked, press {chord}, paste this path, and click {button}:\n     {self.folder}",
        ]


class ExtensionSetup:
    def __init__(self, environment: Environment) -> None:
        self._environment, self._state = environment, environment.state_folder

    @property
    def is_installed(self) -> bool:
        return registration.host_script(self._state).exists()

    def install(self, store_ids: Sequence[str] = ()) -> Installed:
        """Safe to repeat. `store_ids` are those of copies from a store, which the host then serves too."""
        if sys.platform == "win32":
            raise UsageError("The extension needs Linux or macOS. Use Chrome's debugging port instead.")
        for wrong in (each for each in store_ids if not _ID.fullmatch(each)):
            raise UsageError(
                f"{one_line(wrong)!r} is no extension's id, which is 32 letters from a to p. "
                "Copy it from chrome://extensions."
            )
        found = installations(self._environment)
        skipped = tuple(filter(None, map(_obstacle, found)))
        if not (usable := [each for each in found if not _obstacle(each)]):
            none = "No Chrome, Chromium, Edge or Brave of yours was found. Open yours once, and try again."
            raise UsageError(" ".join(skipped) or none)
        make_private(self._state)
        try:
            folder = self._write_files()
            for installation in usable:
                registration.register(installation, self._state, store_ids)
        except OSError as error:
            raise UsageError(
                f"Cannot write {error.filename}: {error.strerror}. Mend its permissions, and try again."
            ) from error
        return Installed(folder, tuple(each.name for each in usable), skipped)

    def refresh(self) -> None:
        """After an update. A running extension takes up the new files before its next task."""
        if self.is_installed:
            self._write_files()

    def _write_files(self) -> Path:
        registration.write_host_script(self._environment)
        return package.unpack(self._state)

    def uninstall(self) -> bool:
        """False if it was not installed."""
        try:
            return registration.unregister(self._environment)
        except OSError as error:
            raise UsageError(
                f"Cannot remove {error.filename}: {error.strerror}. Delete it yourself."
            ) from error

    def write_zip(self, path: Path) -> None:
        try:
            package.write_zip(path)
        except OSError as error:
            raise UsageError(f"Cannot write {path}: {error.strerror}. Choose another path.") from error

    def connected(self) -> list[Link]:
        return [link for link in known_links(self._state) if link.is_connected]

    async def wait_until_connected(self, besides: Sequence[Link] = ()) -> Link:
        while not (found := [link for link in self.connected() if link not in besides]):
            await asyncio.sleep(_LOOK_EVERY_S)
        return found[0]

    async def examine(self) -> list[Finding]:
        """Each leg in turn. The last findings are the profiles', of which one that is `ok` can be used."""
        if not self.is_installed:
            return [Finding("files", "problem", f"The extension is not installed. {_INSTALL}")]
        browsers = [each for each in installations(self._environment) if not each.packaging]
        findings = [self._files(), await self._host(), *map(self._registration, browsers)]
        links = known_links(self._state)
        findings += await asyncio.gather(*map(_link, links))
        if not links:
            running = any(each.is_running for each in browsers)
            first = "" if running else "Open your browser. "
            findings.append(
                Finding(
                    "link",
                    "problem",
                    f"No profile has connected yet. {first}At chrome://extensions, turn on Developer mode and load "
                    f"{package.unpacked_folder(self._state)} unpacked. If it is there and on, restart the browser.",
                )
            )
        return findings

    def _files(self) -> Finding:
        folder, build = package.unpacked_folder(self._state), package.unpacked_build(self._state)
        if build is None:
            return Finding("files", "problem", f"{folder} is missing or damaged. {_INSTALL}")
        if build != package.build():
            return Finding("files", "note", f"{folder} is of another version. The next task updates it.")
        return Finding("files", "ok", str(folder))

    async def _host(self) -> Finding:
        """With no message from Chrome, it loads and then exits."""
        script = registration.host_script(self._state)

        def start() -> subprocess.CompletedProcess[str]:
            command = [str(script), f"chrome-extension://{package.extension_id()}/"]
            return subprocess.run(
                command, input="", capture_output=True, text=True, errors="replace", timeout=_HOST_TIMEOUT_S
            )

        try:
            done = await asyncio.to_thread(start)
            said = done.stderr.strip().rpartition("\n")[2] or "it failed" if done.returncode else ""
        except (OSError, subprocess.TimeoutExpired) as error:
            said = str(error)
        if said:
            return Finding("native host", "problem", f"It does not start ({one_line(said, 300)}). {_INSTALL}")
        return Finding("native host", "ok", str(script))

    def _registration(self, installation: Installation) -> Finding:
        if installation.is_denied:
            return Finding("registration", "note", str(installation.denial))
        name, script = installation.name, str(registration.host_script(self._state))
        for manifest in map(registration.read_manifest, registration.manifests_of(installation)):
            if not manifest:
                return Finding("registration", "problem", f"{name} does not know the native host. {_INSTALL}")
            if manifest.get("path") != script:
                other = Path(one_line(str(manifest.get("path")), 300)).parent.parent
                fault = f"{name} is linked to another state folder, {other}."
                return Finding("registration", "problem", f"{fault} {_INSTALL} Then restart {name}.")
        return Finding("registration", "ok", f"{name} knows the native host.")


def _obstacle(installation: Installation) -> str:
    if installation.is_denied:
        return str(installation.denial)
    if installation.packaging:
        return f"{installation.name} cannot start a program outside its sandbox. Use its debugging port."
    return ""


async def _link(link: Link) -> Finding:
    named = f"{link.profile} ({one_line(link.name, 60)})"
    if not (dialled := link.dial()):
        if not is_running(Path(link.data_folder)):
            return Finding("link", "note", f"{named}: the browser is not running. Open it.")
        step = "Open a window of that profile, and check at chrome://extensions that the extension is on."
        return Finding("link", "problem", f"{named} is not connected. {step}")
    try:
        connection, about = await greet(dialled)
    except (CdpError, OSError):
        step = "At chrome://extensions, click its Reload button."
        return Finding(
            "link", "problem", f"{named}: the host is running, but the extension does not answer. {step}"
        )
    await connection.close()
    if not is_outdated(about) and (fault := mismatch(about)):
        return Finding("link", "problem", f"{named}: {fault}")
    return Finding("link", "ok", f"{named} is connected." + " The next task updates it." * is_outdated(about))
