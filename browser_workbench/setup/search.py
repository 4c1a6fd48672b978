"""Choosing a search API, and trying it."""

import asyncio

from ..protocol.effects import SearchResult
from ..protocol.environment import Environment
from ..protocol.refusals import Refusal
from ..research.search import choice as choices
from ..research.search.choice import PROVIDERS as PROVIDERS
from ..research.search.choice import VARIABLE, Choice
from ..research.search.choice import Provider as Provider
from ..util.errors import UsageError, WorkbenchError

SAMPLE_QUERY = "web browser"
HOW_TO_SET_UP = f"`browser search set {'|'.join(PROVIDERS)}` chooses one."


class SearchSetup:
    def __init__(self, environment: Environment, proxy: str | None = None) -> None:
        """`proxy` is the one that the caller's tasks would have."""
        self._environment, self._proxy = environment, proxy

    def chosen(self) -> Choice | None:
        return choices.chosen(self._environment)

    def described(self) -> str:
        by_variable = f", as {VARIABLE} says" * bool(self._environment.get(VARIABLE))
        if not (choice := self.chosen()):
            return f"No search API is in use{by_variable}."
        variable = choice.provider.key_variable
        key = f", with the key in {variable}" * bool(self._environment.get(variable))
        return f"Searches go to {choice.provider.label} at {choice.url}{by_variable}{key}."

    def choice_of(self, name: str, url: str = "") -> Choice:
        provider = choices.provider_named(name)
        return choices.choice_of(provider, url or self._environment.get(provider.url_variable))

    async def choose(self, choice: Choice, key: str = "") -> None:
        """Saved only once it has answered. With no `key`, the variable's or the saved one serves."""
        self._require_user()
        key = choices.checked_key(key) if key.strip() else ""
        await self._ask(choice, key, SAMPLE_QUERY)
        await asyncio.to_thread(choices.save, choice, key, self._environment)

    async def turn_off(self) -> None:
        """Forgets the keys too."""
        self._require_user()
        await asyncio.to_thread(choices.forget, self._environment)

    async def test(self, query: str = SAMPLE_QUERY) -> list[SearchResult]:
        if not (choice := self.chosen()):
            raise UsageError(f"{self.described()} {HOW_TO_SET_UP}")
        if not query.strip():
            raise UsageError("The query is empty. Say what to look for.")
        return await self._ask(choice, "", query)

    async def _ask(self, choice: Choice, key: str, query: str) -> list[SearchResult]:
        from ..research.search.apis import ask

        key = key or await asyncio.to_thread(choice.key, self._environment)
        try:
            return await ask(choice, key, query, self._environment, self._proxy)
        except Refusal as refusal:
            said = refusal.message
            raise WorkbenchError(said[0].upper() + said[1:]) from None

    def _require_user(self) -> None:
        if not self._environment.is_users:
            raise UsageError("A task cannot choose where queries go. Run this in a terminal of your own.")
