"""What the agent remembers, for its user to read and change. `client.py` describes the methods."""

from ...policy.memory.files import MemoryFiles
from ...policy.memory.proposals import Proposals
from ...policy.secrets import Vault
from ...protocol.environment import Environment
from ...protocol.memory import Contents, MemoryEntry, ProposedMemory
from ...store import Store
from ...util.errors import UsageError
from ...util.redaction import conceal
from ...util.text import one_line


class LocalMemory:
    def __init__(self, store: Store) -> None:
        self._store, self._files, self._proposals = store, MemoryFiles(store.folder), Proposals(store)

    async def contents(self, environment: Environment) -> Contents:
        await self._learn_secrets(environment)
        files = self._files
        instructions, (entries, problems) = files.instructions(), files.entries()
        return Contents(
            files.instructions_file,
            files.folder,
            instructions.text,
            tuple(entries),
            tuple(await self.proposals()),
            (*instructions.problems, *problems),
        )

    async def proposals(self) -> list[ProposedMemory]:
        return await self._proposals.waiting()

    async def written_instructions(self) -> str:
        return self._files.written_instructions()

    async def set_instructions(self, text: str, environment: Environment) -> None:
        _require_user(environment)
        await self._learn_secrets(environment)
        self._files.set_instructions(text)

    async def add(self, text: str, site: str, environment: Environment) -> MemoryEntry:
        _require_user(environment)
        await self._learn_secrets(environment)
        return self._files.add(text, site)

    async def remove(self, entry_id: str, environment: Environment) -> MemoryEntry:
        _require_user(environment)
        for entry in self._files.entries()[0]:
            if entry.id == entry_id.strip().lower():
                self._files.remove(entry)
                return entry
        raise UsageError(
            f"Nothing remembered has the id {one_line(entry_id, 40)!r}. `browser memory` lists them."
        )

    async def accept(self, shown: ProposedMemory, environment: Environment) -> MemoryEntry:
        proposal = await self._still_waiting(shown, environment)
        if (proposal.text, proposal.site) != (shown.text, shown.site):
            raise UsageError("A password has been taken out of that proposal since you read it. Reject it.")
        entry = await self.add(proposal.text, proposal.site, environment)
        await self._proposals.settle(proposal, is_rejected=False)
        return entry

    async def reject(self, shown: ProposedMemory, environment: Environment) -> None:
        await self._proposals.settle(await self._still_waiting(shown, environment), is_rejected=True)

    async def _still_waiting(self, shown: ProposedMemory, environment: Environment) -> ProposedMemory:
        _require_user(environment)
        if proposal := next((each for each in await self.proposals() if each.id == shown.id), None):
            return proposal
        raise UsageError("That proposal no longer waits. `browser memory` lists those that do.")

    async def _learn_secrets(self, environment: Environment) -> None:
        """So that the checks know them."""
        for key in environment.api_keys():
            conceal(key)
        await Vault(self._store, environment).load()


def _require_user(environment: Environment) -> None:
    if not environment.is_users:
        raise UsageError(
            f"Only you can change what is remembered, and this command was started by the task "
            f"{environment.enclosing_sessions[-1]}. Use a terminal of your own."
        )
