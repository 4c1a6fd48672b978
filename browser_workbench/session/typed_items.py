"""A session's pages may still show what an earlier process read from a password manager and typed there."""

from collections.abc import Sequence

from ..policy.secrets import Vault
from ..protocol.events import Event
from ..protocol.events.session import SessionImported
from ..protocol.events.tool import ToolFailed, ToolStarted
from ..store import Store
from ..tools.scrubbing import family_of, lineage_of
from ..util.errors import UsageError
from ..util.passwords import PLACEHOLDER
from ..util.redaction import masks_in_force

_TYPING = ("type", "press", "dialog")
"""Any call may also hold a secret in its `url`. A sequence, a routine or code logs its parts as such calls."""


async def conceal_typed_items(store: Store, vault: Vault, session_id: str) -> None:
    """Raises if one is out of reach, since the session would go on without its mask."""
    masks = masks_in_force()
    unread = {
        each.name
        for each in vault.secrets.values()
        if each.item and each.kind != "totp" and each.placeholder not in masks
    }
    if not unread:
        return
    typed: set[str] = set()
    for member in await family_of(store, await lineage_of(store, session_id)):
        typed |= _typed_in(await store.events.read(member, types=(ToolStarted, ToolFailed, SessionImported)))
    try:
        await vault.require(sorted(unread & typed))
    except UsageError as error:
        raise UsageError(
            f"This session's pages may still show a secret that it typed, so it must be masked first. {error}"
        ) from None


def _typed_in(events: Sequence[Event]) -> set[str]:
    written: list[tuple[str, str]] = []
    for event in events:
        match event.payload:
            case SessionImported():
                written.clear()
            case ToolStarted(call_id=call_id, name=name, arguments=dict(given)):
                written.append((call_id, str(given if name in _TYPING else given.get("url"))))
            case ToolFailed(call_id=call_id, code=code) if code != "outcome_unknown":
                # A model may use an id again, so only its latest call was refused.
                if written and written[-1][0] == call_id:
                    written.pop()
    return {name.lower() for _, text in written for name in PLACEHOLDER.findall(text)}
