"""Loading a model's library ahead of the task that will need it. It takes longer than all the rest of a start."""

import asyncio
from collections.abc import Callable

from ...models.factory import preload, preload_common
from ...store import Store
from ...util.background import in_background
from ..rpc import Json, Method


class Preloading:
    """`model` is the caller's flag or variable, if it has one. `expected_model.py` is the other end."""

    def __init__(self, store: Store, on_use: Callable[[], None]) -> None:
        self._store, self._on_use = store, on_use
        self._loading: set[asyncio.Task[None]] = set()

    @property
    def methods(self) -> dict[str, Method]:
        return {"model.expect": self._expect, "model.prepare": self._prepare}

    async def _expect(self, params: Json) -> None:
        """It goes on when the caller hangs up."""

        async def load() -> None:
            await preload(await self._model(params))

        self._loading.add(loading := in_background("Loading a model's library", load()))
        loading.add_done_callback(self._loading.discard)

    async def _prepare(self, params: Json) -> None:
        """No task may come for long, and with a provider's SDK an idle service would be too large."""
        if await self._model(params):
            await preload_common()

    async def _model(self, params: Json) -> str | None:
        self._on_use()
        model: str | None = params["model"] or (await self._store.settings.all()).get("model")
        return model
