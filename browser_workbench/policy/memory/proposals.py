"""What agents have proposed, and the user has yet to accept or reject.

The text is in the session's log, where a password that is learnt later is taken out of it. The settings list what
waits, so an imported log proposes nothing.
"""

import secrets

from ...protocol.events.memory import MemoryProposed
from ...protocol.memory import ProposedMemory
from ...store import Store
from ...util.errors import UsageError
from .files import entry_id

MOST_WAITING, MOST_OF_A_TASK = 30, 5
_KEY, _REJECTED = "proposal:", "rejected_proposals"
_MOST_REJECTED = 500


class Proposals:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def waiting(self) -> list[ProposedMemory]:
        """Oldest first. Those of a deleted session go with it."""
        store, found = self._store, []
        for key, session_id in (await store.settings.all()).items():
            if not key.startswith(_KEY):
                continue
            events = await store.events.read(session_id, types=(MemoryProposed,))
            for event in events:
                if isinstance(made := event.payload, MemoryProposed) and _KEY + made.proposal_id == key:
                    task = (await store.sessions.lineage(session_id))[-1]
                    facts = (made.proposal_id, made.text, made.site, made.url)
                    found.append(ProposedMemory(*facts, task.id, task.task, event.ts_ms))
            if not events:
                await store.settings.unset(key)
        return sorted(found, key=lambda each: each.ts_ms)

    async def add(self, session_id: str, text: str, site: str, url: str) -> None:
        """One that waits already is not added twice."""
        store, waiting = self._store, await self.waiting()
        if any((each.text, each.site) == (text, site) for each in waiting):
            return
        if entry_id(text, site) in (await store.settings.all()).get(_REJECTED, ()):
            raise UsageError("The user has rejected that before.")
        task_id = (await store.sessions.lineage(session_id))[-1].id
        if (
            len(waiting) >= MOST_WAITING
            or sum(each.session_id == task_id for each in waiting) >= MOST_OF_A_TASK
        ):
            raise UsageError("Too many proposals wait for the user already.")
        made = MemoryProposed(proposal_id=secrets.token_hex(4), text=text, site=site, url=url)
        await store.journal(session_id).record(made)
        await store.settings.set(_KEY + made.proposal_id, session_id)

    async def settle(self, proposal: ProposedMemory, *, is_rejected: bool) -> None:
        """Only a digest of a rejected one is kept, so that a schedule does not propose it each day."""
        settings = self._store.settings
        if is_rejected:
            earlier = (await settings.all()).get(_REJECTED, [])
            await settings.set(
                _REJECTED, [*earlier, entry_id(proposal.text, proposal.site)][-_MOST_REJECTED:]
            )
        await settings.unset(_KEY + proposal.id)
