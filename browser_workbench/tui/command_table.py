"""The one table of commands, which feeds the palette, the help and the keys."""

import importlib
import pkgutil
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from . import commands

if TYPE_CHECKING:
    from .app import Workbench


@dataclass(frozen=True, slots=True)
class Command:
    name: str
    summary: str
    run: Callable[["Workbench", str], Awaitable[object]]
    """Is given what was typed after the name. A WorkbenchError from it is shown to the user."""
    key: str | None = None
    applies: Callable[["Workbench"], object] = lambda _: True
    """The palette lists only what applies."""
    rank: int = 50
    """Lower comes first."""


def discover() -> dict[str, Command]:
    names = (f"{commands.__name__}.{each.name}" for each in pkgutil.iter_modules(commands.__path__))
    found = [command for name in names for command in importlib.import_module(name).COMMANDS]
    return {command.name: command for command in sorted(found, key=lambda each: (each.rank, each.name))}
