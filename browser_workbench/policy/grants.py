"""The permissions that the user granted for always. They are settings, and never come from a log."""

from ..store import Store

_KEY = "grant:"


async def lasting_grants(store: Store) -> set[tuple[str, str]]:
    """Each as its kind and subject."""
    settings = await store.settings.all()
    return {(each["kind"], each["subject"]) for key, each in settings.items() if key.startswith(_KEY)}


async def grant_always(store: Store, kind: str, subject: str) -> None:
    await store.settings.set(f"{_KEY}{kind} {subject}", {"kind": kind, "subject": subject})


async def revoke_always(store: Store, kind: str, subject: str) -> None:
    await store.settings.unset(f"{_KEY}{kind} {subject}")
