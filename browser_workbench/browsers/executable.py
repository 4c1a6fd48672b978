"""Finding a Chromium to manage."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from ..util.errors import UsageError
from ..util.paths import expanded

_COMMANDS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "chrome",
)
_LINUX_PLACES = ("/opt/google/chrome/chrome", "/snap/bin/chromium")
_MAC_APPS = ("Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser")
_WINDOWS_PROGRAMS = (
    "Google/Chrome/Application/chrome.exe",
    "Chromium/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)


def find_chromium(chosen: str | None) -> str:
    if chosen:
        if found := shutil.which(expanded(chosen)):
            return str(Path(found).absolute())
        raise UsageError(
            f"The chosen Chromium, {chosen}, is not an executable file. "
            "Correct BROWSER_WORKBENCH_CHROMIUM or the `chromium` setting."
        )
    for candidate in (*_COMMANDS, *_LINUX_PLACES, *installed_places(_MAC_APPS, _WINDOWS_PROGRAMS)):
        if found := shutil.which(candidate):
            return found
    raise UsageError(
        "No Chromium was found. Install Chromium or Chrome, or set BROWSER_WORKBENCH_CHROMIUM to its executable."
    )


def installed_places(mac_apps: Sequence[str], windows_programs: Sequence[str]) -> list[str]:
    mac_roots = (Path("/Applications"), Path.home() / "Applications")
    windows_roots = filter(None, map(os.environ.get, ("LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)")))
    return [
        *(f"{root}/{app}.app/Contents/MacOS/{app}" for root in mac_roots for app in mac_apps),
        *(f"{root}/{program}" for root in windows_roots for program in windows_programs),
    ]
