"""From a run's options to the source of its browser."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from ..protocol.options.browser import CLOUDS, MANAGED, BrowserOptions
from ..store import Store
from ..util.errors import UsageError
from .errors import BrowserError
from .executable import find_chromium
from .managed import ManagedSource
from .profiles import ManagedProfiles
from .source import Source
from .storage_state import StorageState

_ONLY_FOR = {
    "proxy": MANAGED + CLOUDS,
    "locale": MANAGED,
    "storage_state": MANAGED + CLOUDS,
    "profile": ("local", *MANAGED, *CLOUDS),
}


@dataclass(frozen=True, slots=True)
class Choice:
    key: Hashable
    """Equal for runs that share a browser."""
    make: Callable[[], Source]


def choose(options: BrowserOptions, store: Store, session_id: str = "") -> Choice:
    """Refuses a choice that cannot work, without starting anything. It never falls back to another."""
    kind = options.browser
    for name, kinds in _ONLY_FOR.items():
        if getattr(options, name) and kind not in kinds:
            flag = f"--{name.replace('_', '-')}"
            raise UsageError(
                f"{flag} does not apply to a {kind} browser, only to: {', '.join(kinds)}. Drop it."
            )
    if options.storage_state:
        if options.profile:
            raise UsageError(
                "--storage-state would change the profile for good. Use `browser profile import`."
            )
        StorageState.read(options.storage_state)
    if kind in MANAGED:
        executable = find_chromium(options.chromium)
        profile = ManagedProfiles(store.home).folder_of(options.profile) if options.profile else None
        key = (kind, executable, profile, options.proxy, options.locale)
        return Choice(key, lambda: ManagedSource(executable, options, profile))
    if kind == "local":
        from .discovery import chosen_profile
        from .local import LocalSource

        installation, _ = chosen_profile(options.profile)
        return Choice((kind, installation.folder), lambda: LocalSource(installation))
    if kind == "remote":
        from .remote import RemoteSource

        if not (address := options.cdp):
            raise BrowserError(
                "not_configured",
                "A remote browser needs its address, and one that may hold a token is never stored. "
                "Pass --cdp URL, or set BROWSER_WORKBENCH_CDP.",
            )
        return Choice((kind, address, options.cdp_header), lambda: RemoteSource(address, options.cdp_header))

    from .cloud import cloud_keys
    from .cloud.rented import CloudSource

    cloud_keys(kind, store.home)
    owner = ("profile", options.profile) if options.profile else ("session", session_id)
    return Choice((kind, owner, options.proxy, options.proxy_country), lambda: CloudSource(options, store))
