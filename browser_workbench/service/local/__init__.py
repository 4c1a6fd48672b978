"""The client's in-process form. Its parts import what they need when they run, so that light commands stay quick."""

import asyncio
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ...protocol.environment import Environment
from ...store import Store
from ..notices.settings import LocalNotices
from .inbox import LocalInbox
from .live import LazyRuntime, LocalBrowsers, LocalHeldBrowsers, LocalPermissions, LocalTasks
from .routines import LocalRoutines
from .schedules import LocalSchedules
from .stored import LocalBatches, LocalHistory, LocalSettings

if TYPE_CHECKING:
    from ...policy.secrets import Vault
    from .memory import LocalMemory


class LocalClient:
    def __init__(self, runtime: LazyRuntime, tasks: LocalTasks) -> None:
        store = runtime.store
        self.store, self.state_folder, self.runtime = store, store.folder, runtime
        self.history, self.batches, self.settings = (
            LocalHistory(store),
            LocalBatches(store),
            LocalSettings(store),
        )
        self.tasks, self.permissions = tasks, LocalPermissions(self.runtime)
        self.schedules = LocalSchedules(runtime)
        self.inbox = LocalInbox(store)
        self.routines = LocalRoutines(store)
        self.notices = LocalNotices(store)
        self.held = LocalHeldBrowsers(self.tasks.held)
        self.browsers = LocalBrowsers(self.runtime, self.tasks.held)

    @classmethod
    async def open(cls, state: Path | None, *, lean: bool = False, preload: bool = False) -> "LocalClient":
        """Without a state folder, the log lives in memory."""
        if preload:
            await asyncio.to_thread(import_module, "..runners", __package__)
        runtime = LazyRuntime(await Store.open(state), lean)
        return cls(runtime, LocalTasks(runtime, LocalHistory(runtime.store)))

    @property
    def memory(self) -> "LocalMemory":
        from .memory import LocalMemory

        return LocalMemory(self.store)

    def secrets(self, environment: Environment) -> "Vault":
        from ...policy.secrets import Vault

        return Vault(self.store, environment)

    async def close(self) -> None:
        await self.runtime.close()
