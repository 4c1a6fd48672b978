"""The registry of browser backends: each one's name, what it can do, and where its code is.

It is data alone, so that options, help texts and pickers can list the backends without importing any.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class Capabilities:
    """What a backend's browsers are, and can enforce. Code outside `browsers/` goes by these, not by names."""

    intercepts_requests: bool = False
    """It can stop any request of a task's pages before it leaves, even a popup's first."""
    isolates_contexts: bool = False
    """It can make a throwaway context, with cookies and storage of its own."""
    shares_profile: bool = False
    """Tasks work side by side in one profile, and lease their tabs. With `--profile` they always do."""
    has_user_logins: bool = False
    """It is the user's everyday browser, so a new site and an irreversible step need their approval."""
    owned: bool = False
    """We start it, so we may stop it and change its settings. Any other outlives us, with its tabs."""
    billed: bool = False
    """It costs money while it runs, so it is stopped as soon as no task uses it."""
    can_park: bool = False
    """Its pages run on this machine for us alone, so those of a finished task may be closed and restored."""
    can_prewarm: bool = False
    """Starting it shows nothing, asks nothing and costs nothing."""
    is_tab_level: bool = False
    """We debug single tabs, as an extension does, and the user is shown that for as long as we do.

    Such a session reaches no local file, no PDF viewer, no service worker, and no popup before it loads.
    """


@dataclass(frozen=True, slots=True)
class BackendInfo:
    name: str
    """What `--browser` takes."""
    label: str
    description: str
    implementation: str
    """Its `Backend` subclass, as `module:Class`. A module that begins with a dot is in `browsers/`."""
    capabilities: Capabilities
    options: tuple[str, ...] = ()
    """Which apply to it, of `cdp` and those in `_MANAGED_OPTIONS`."""
    keys: tuple[str, ...] = ()
    """The variables of its account, which set-up asks for. The first holds the key."""
    creates_profiles: bool = False
    """A profile is made when it is first named."""
    with_window: str | None = None
    without_window: str | None = None
    """The backends that open the same profiles with a window, and without one."""


_CDP = Capabilities(intercepts_requests=True, isolates_contexts=True)
_MANAGED = replace(_CDP, owned=True, can_park=True)
_MANAGED_OPTIONS = (
    "chromium",
    "profile",
    "proxy",
    "locale",
    "user_agent",
    "trust_certificate",
    "storage_state",
)
_CLOUD = replace(_CDP, shares_profile=True, owned=True, billed=True)

OLDEST_CHROME = 144

BACKENDS = {
    info.name: info
    for info in (
        BackendInfo(
            "local",
            "Your own browser",
            "with your logins, in background tabs",
            ".local:LocalBackend",
            replace(_CDP, shares_profile=True, has_user_logins=True),
            options=("profile",),
        ),
        BackendInfo(
            "headless",
            "Headless",
            "a Chromium of its own, unseen",
            ".managed:ManagedBackend",
            replace(_MANAGED, can_prewarm=True),
            options=_MANAGED_OPTIONS,
            creates_profiles=True,
            with_window="headed",
        ),
        BackendInfo(
            "headed",
            "Headed",
            "a Chromium of its own, in a window",
            ".managed:HeadedBackend",
            _MANAGED,
            options=_MANAGED_OPTIONS,
            creates_profiles=True,
            without_window="headless",
        ),
        BackendInfo(
            "remote",
            "Remote",
            "any CDP address",
            ".remote:RemoteBackend",
            replace(_CDP, shares_profile=True),
            options=("cdp",),
        ),
        BackendInfo(
            "cloud",
            "Browser Use",
            "a cloud browser",
            ".cloud.browser_use:BrowserUseBackend",
            _CLOUD,
            options=("profile", "proxy", "storage_state"),
            keys=("BROWSER_USE_API_KEY",),
        ),
        BackendInfo(
            "lexmount",
            "Lexmount",
            "a cloud browser",
            ".cloud.lexmount:LexmountBackend",
            _CLOUD,
            options=("profile", "proxy", "storage_state"),
            keys=("LEXMOUNT_API_KEY", "LEXMOUNT_PROJECT_ID"),
        ),
    )
}


def backend_names(wanted: Callable[[BackendInfo], object] = lambda info: "cdp" not in info.options) -> str:
    """For help texts, as `a, b or c`. Unless `wanted` is given, a backend that `--cdp` chooses is left out."""
    *others, last = (info.name for info in BACKENDS.values() if wanted(info))
    return f"{', '.join(others)} or {last}"
