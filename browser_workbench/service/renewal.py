"""A server's browser session, which is begun afresh if the service ended under it."""

import asyncio

from ..protocol.events.session import SessionFailed
from ..protocol.tasks import HeldBrowserTask
from .client import Client

RENEWED = (
    "note: the service had stopped, so this is a new browser session. The earlier tabs and refs are gone."
)


class RenewedSession:
    def __init__(self, client: Client, spec: HeldBrowserTask, session_id: str) -> None:
        self._client, self._spec = client, spec
        self.id = session_id
        self._checking, self._is_untold = asyncio.Lock(), False

    async def current(self) -> str:
        """Its id. Ask before a call, and never to repeat one. A session that the user stopped stays ended."""
        tasks = self._client.tasks
        async with self._checking:
            if self.id not in await tasks.running():
                ending = await tasks.wait(self.id)
                if isinstance(ending, SessionFailed) and ending.reason == "interrupted":
                    self.id, self._is_untold = await tasks.submit(self._spec), True
        return self.id

    def noted(self, reply: str) -> str:
        """The first reply of a new session says so."""
        is_untold, self._is_untold = self._is_untold, False
        return f"{reply}\n{RENEWED}" if is_untold else reply
