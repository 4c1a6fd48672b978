"""Starting the workbench afresh in its own process, once an update has replaced its code."""

import json
import os
import sys
import tempfile
from dataclasses import asdict, dataclass
from typing import Any, NoReturn

from ..service import address
from ..util.errors import UsageError

_VARIABLE = "BROWSER_WORKBENCH_RESTART_FD"


class Outdated(UsageError):
    """New work needs a service of the installed build, which only a workbench of that build can talk to."""

    def __init__(self) -> None:
        super().__init__("Browser Workbench was updated. It restarts with your next task.")


@dataclass(frozen=True, slots=True)
class Restart:
    """What the new workbench takes over. It is read by a newer build, so its names never change."""

    given: dict[str, Any]
    session_id: str | None
    line: str
    """What was entered, and has not been acted on."""
    draft: str


def is_outdated() -> bool:
    return address.own_build() != address.installed_build()


def restart(carried: Restart) -> NoReturn:
    """It may hold a password or a token, so it goes in a file with no name."""
    with tempfile.TemporaryFile("w+", encoding="utf-8") as file:
        json.dump(asdict(carried), file, default=str)
        file.seek(0)
        os.set_inheritable(file.fileno(), True)
        variables = os.environ | {_VARIABLE: str(file.fileno())}
        os.execve(sys.executable, sys.orig_argv, variables)


def carried_over() -> Restart | None:
    if not (descriptor := os.environ.pop(_VARIABLE, "")):
        return None
    with os.fdopen(int(descriptor), encoding="utf-8") as file:
        return Restart(**json.load(file))
