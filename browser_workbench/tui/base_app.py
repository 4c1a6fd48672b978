"""Textual's app, adapted: outside text stays text, a failure is told, and a crash is logged."""

import asyncio
import logging
import sys
from collections.abc import Awaitable, Sequence
from typing import Any, TypeVar

from rich.console import RenderableType
from textual.app import App
from textual.filter import LineFilter, NoColor
from textual.screen import Screen

from ..util.errors import WorkbenchError
from ..util.text import one_line, printable
from .desktop import copy_outside
from .menu import Row
from .theme import DARK, LIGHT

log = logging.getLogger(__name__)
T = TypeVar("T")


class BaseApp(App[WorkbenchError]):
    def __init__(self) -> None:
        super().__init__()
        self.loaded = asyncio.Event()
        """What is attempted waits for it."""
        for theme in (DARK, LIGHT):
            self.register_theme(theme)
        self.theme = DARK.name

    def attempt(self, work: Awaitable[object], group: str = "default") -> None:
        """Does something in the background. Whatever goes wrong is told, and the workbench stays up."""

        async def guarded() -> None:
            await self.loaded.wait()
            try:
                await work
            except WorkbenchError as error:
                self.notify(str(error), severity="error", timeout=10)
            except Exception as error:
                log.exception("A command failed")
                self.notify(one_line(f"Unexpected {type(error).__name__}: {error}", 400), severity="error")

        self.run_worker(guarded(), group=group)

    def bell(self) -> None:
        """Textual has no public hook for a crash, but rings the bell while it handles the exception."""
        if self.return_code and sys.exception():
            log.exception("The workbench crashed")
        super().bell()

    def panic(self, *renderables: RenderableType) -> None:
        """Textual calls this instead for an exception that can draw itself."""
        log.error("The workbench crashed", exc_info=sys.exception())
        super().panic(*renderables)

    def notify(self, message: str, *, markup: bool = False, **keywords: Any) -> None:
        super().notify(printable(message), markup=False, **keywords)

    def get_line_filters(self) -> Sequence[LineFilter]:
        """Textual takes NO_COLOR to mean greys, which would still paint over the terminal's own colours."""
        return [NoColor()] if self.no_color else super().get_line_filters()

    def copy_to_clipboard(self, text: str) -> None:
        super().copy_to_clipboard(text := printable(text))
        if not self.is_headless:
            self.attempt(asyncio.to_thread(copy_outside, text))

    async def show(self, surface: Screen[T]) -> T:
        return await self.push_screen_wait(surface)

    async def confirm(self, title: str, text: str, *, yes: str = "Yes", no: str = "Cancel") -> bool:
        from .surfaces import Picker

        picked = await self.show(Picker(title, [Row(True, yes), Row(False, no)], intro=text))
        return bool(picked and picked.value)
