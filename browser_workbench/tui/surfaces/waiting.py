"""Something slow, which Esc abandons."""

from collections.abc import Awaitable, Callable

from textual.app import ComposeResult
from textual.widgets import Static

from ...util.errors import WorkbenchError
from ...util.text import one_line
from ..theme import literal
from .surface import Surface


class Waiting(Surface[bool | WorkbenchError]):
    """Answers True once the work is done, or with the error that ended it."""

    def __init__(self, title: str, text: str, work: Callable[[], Awaitable[object]]) -> None:
        super().__init__(title)
        self._text, self._work = Static(literal(text)), work

    def body(self) -> ComposeResult:
        yield self._text

    def say(self, text: str) -> None:
        self._text.update(literal(text))

    def on_mount(self) -> None:
        self.run_worker(self._wait())

    async def _wait(self) -> None:
        try:
            await self._work()
        except WorkbenchError as error:
            self.answer(error)
        except Exception as error:
            self.answer(WorkbenchError(one_line(f"Unexpected {type(error).__name__}: {error}", 400)))
        else:
            self.answer(True)
