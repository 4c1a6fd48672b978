"""A call of the client's interface as data, so that it can be made here or in the service."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from ..util.errors import UsageError

CONTROL = "control"
"""The part that `browsers.control` returns. Its calls begin with the caller and the session's id."""
SECRETS = "secrets"
"""Its calls begin with the caller's environment."""


class Call(NamedTuple):
    part: str
    """An attribute of `Client`, such as `tasks`."""
    method: str
    arguments: tuple[Any, ...] = ()
    keywords: dict[str, Any] = {}  # noqa: RUF012

    @property
    def name(self) -> str:
        return f"{self.part}.{self.method}"

    def with_each(self, change: Callable[[Any], Any]) -> "Call":
        keywords = {name: change(value) for name, value in self.keywords.items()}
        return self._replace(arguments=tuple(map(change, self.arguments)), keywords=keywords)

    async def made_on(self, client: Any) -> Any:
        if self.part.startswith("_") or self.method.startswith("_"):
            raise UsageError(f"The client has no method {self.name}.")
        if self.part == CONTROL:
            target, arguments = await client.browsers.control(*self.arguments[:2]), self.arguments[2:]
            if self.method == "options":
                return target.options
        elif self.part == SECRETS:
            target, arguments = client.secrets(self.arguments[0]), self.arguments[1:]
        else:
            target, arguments = getattr(client, self.part), self.arguments
        answer: Awaitable[Any] = getattr(target, self.method)(*arguments, **self.keywords)
        return await answer
