"""Finding browsers on this machine: a Chromium to manage, and the user's own Chrome, Edge or Brave."""

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..protocol.environment import Environment
from ..util.errors import UsageError
from ..util.text import one_line
from .backend import BrowserError
from .launcher import active_address
from .profiles import Profile, profile_named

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


@dataclass(frozen=True, slots=True)
class Product:
    name: str
    scheme: str
    commands: tuple[str, ...]
    linux: str
    flatpak: str
    mac: str
    mac_app: str
    windows: str
    windows_program: str


_BRAVE = "BraveSoftware/Brave-Browser"
# fmt: off
_PRODUCTS = (
    Product("Chrome", "chrome", ("google-chrome", "google-chrome-stable"), "google-chrome", "com.google.Chrome",
            "Google/Chrome", "Google Chrome", "Google/Chrome", "chrome.exe"),
    Product("Chromium", "chrome", ("chromium", "chromium-browser"), "chromium", "org.chromium.Chromium",
            "Chromium", "Chromium", "Chromium", "chrome.exe"),
    Product("Edge", "edge", ("microsoft-edge", "microsoft-edge-stable"), "microsoft-edge", "com.microsoft.Edge",
            "Microsoft Edge", "Microsoft Edge", "Microsoft/Edge", "msedge.exe"),
    Product("Brave", "brave", ("brave-browser", "brave"), _BRAVE, "com.brave.Browser",
            _BRAVE, "Brave Browser", _BRAVE, "brave.exe"),
)
# fmt: on


@dataclass(frozen=True, slots=True)
class Installation:
    product: Product
    packaging: str
    """`snap`, `flatpak`, or empty."""
    folder: Path
    profiles: tuple[Profile, ...]
    debugging_enabled: bool
    """The user has ticked the box."""
    is_denied: bool = False
    """The system keeps us out of its folder."""

    @property
    def name(self) -> str:
        return self.product.name + (f" ({self.packaging})" if self.packaging else "")

    @property
    def is_running(self) -> bool:
        return is_running(self.folder)

    @property
    def guide(self) -> str:
        return (
            f"Run `browser extension install`. Or in {self.name}, open {self.product.scheme}://inspect/#remote-debugging, "
            "tick the box that allows remote debugging, and try again."
        )

    @property
    def denial(self) -> BrowserError:
        step = (
            "In System Settings, open Privacy & Security, and give your terminal Full Disk Access"
            if sys.platform == "darwin"
            else "Mend its permissions"
        )
        return BrowserError(
            "not_configured", f"{self.name}'s folder, {self.folder}, cannot be read. {step}, and try again."
        )

    def command(self, environment: Environment) -> list[str] | None:
        """What hands an address to the running browser."""
        product = self.product
        if self.packaging == "flatpak":
            return ["flatpak", "run", product.flatpak]
        program = f"{product.windows}/Application/{product.windows_program}"
        places = (*product.commands, *_installed_places([product.mac_app], [program], environment))
        found = next(filter(None, map(environment.which, places)), None)
        return [found, f"--user-data-dir={self.folder}"] if found else None


def is_running(data_folder: Path) -> bool:
    """A browser that crashed may have left its lock. One whose folder is closed to us may well be running."""
    try:
        return not {"SingletonLock", "lockfile"}.isdisjoint(each.name for each in data_folder.iterdir())
    except OSError as error:
        return isinstance(error, PermissionError)


def find_chromium(chosen: str | None, environment: Environment) -> str:
    if chosen:
        if found := environment.which(chosen):
            return found
        raise UsageError(
            f"The chosen Chromium, {chosen}, is not an executable file. "
            "Correct BROWSER_WORKBENCH_CHROMIUM or the `chromium` setting."
        )
    for candidate in (
        *_COMMANDS,
        *_LINUX_PLACES,
        *_installed_places(_MAC_APPS, _WINDOWS_PROGRAMS, environment),
    ):
        if found := environment.which(candidate):
            return found
    raise UsageError(
        "No Chromium was found. Install Chromium or Chrome, or set BROWSER_WORKBENCH_CHROMIUM to its executable."
    )


def installations(environment: Environment, platform: str = sys.platform) -> list[Installation]:
    found = (
        _read(product, packaging, folder)
        for product in _PRODUCTS
        for packaging, folder in _data_folders(product, platform, environment).items()
    )
    return [installation for installation in found if installation]


def data_folders(environment: Environment) -> dict[str, Path]:
    """Where each browser that is not sandboxed keeps its data or would, by the first part of its profiles' ids."""
    return {each.name.lower(): _data_folders(each, sys.platform, environment)[""] for each in _PRODUCTS}


def chosen_profile(name: str, environment: Environment) -> tuple[Installation, Profile]:
    """With no name there must be no doubt, for a profile is a set of logins."""
    found = installations(environment)
    if not found:
        raise BrowserError(
            "not_configured", "No Chrome, Chromium, Edge or Brave of yours was found. Use --browser headless."
        )
    denied = [each for each in found if each.is_denied]
    if denied and (
        len(denied) == len(found) or name.lower().startswith(f"{denied[0].product.name.lower()}/")
    ):
        raise denied[0].denial
    found = [each for each in found if not each.is_denied]
    if not name:
        found = [each for each in found if each.debugging_enabled or active_address(each.folder)] or found
    owners = {profile: each for each in found for profile in each.profiles}
    if not name and len(owners) > 1:
        raise choose_a_profile(owners)
    profile = profile_named(name, list(owners), "local") if name else next(iter(owners))
    return owners[profile], profile


def choose_a_profile(profiles: Iterable[Profile]) -> BrowserError:
    listed = ", ".join(f"{profile.id} ({profile.name})" for profile in profiles)
    return BrowserError(
        "not_configured",
        f"Choose a profile with --profile, or for good with `browser connect`: {one_line(listed, 600)}.",
    )


def _installed_places(
    mac_apps: Sequence[str], windows_programs: Sequence[str], environment: Environment
) -> list[str]:
    mac_roots = (Path("/Applications"), environment.home / "Applications")
    windows_roots = filter(None, map(environment.get, ("LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)")))
    return [
        *(f"{root}/{app}.app/Contents/MacOS/{app}" for root in mac_roots for app in mac_apps),
        *(f"{root}/{program}" for root in windows_roots for program in windows_programs),
    ]


def _data_folders(product: Product, platform: str, environment: Environment) -> dict[str, Path]:
    home = environment.home
    if platform == "darwin":
        return {"": home / "Library/Application Support" / product.mac}
    if platform == "win32":
        local = Path(environment.get("LOCALAPPDATA") or home / "AppData/Local")
        return {"": local / product.windows / "User Data"}
    snaps = {"Chromium": "chromium/common/chromium", "Brave": f"brave/current/.config/{_BRAVE}"}
    return {
        "": Path(environment.get("XDG_CONFIG_HOME") or home / ".config") / product.linux,
        "flatpak": home / ".var/app" / product.flatpak / "config" / product.linux,
    } | ({"snap": home / "snap" / snaps[product.name]} if product.name in snaps else {})


def _read(product: Product, packaging: str, folder: Path) -> Installation | None:
    try:
        state = json.loads((folder / "Local State").read_bytes())
        known = state.get("profile", {}).get("info_cache", {})
        names = {directory: str(about.get("name") or directory) for directory, about in known.items()}
        enabled = state.get("devtools", {}).get("remote_debugging", {}).get("user-enabled") is True
    except PermissionError:
        return Installation(product, packaging, folder, (), False, is_denied=True)
    except (OSError, ValueError, AttributeError):
        if not active_address(folder):  # a browser on its first run has yet to write its state
            return None
        names, enabled = {}, False
    prefix = "-".join(filter(None, (product.name.lower(), packaging)))
    profiles = tuple(
        Profile(f"{prefix}/{directory}", one_line(name))
        for directory, name in sorted((names or {"Default": "Default"}).items())
    )
    return Installation(product, packaging, folder, profiles, enabled)
