"""Telling a running service which model a command will ask for, before the command has loaded."""

import os
from contextlib import suppress
from itertools import pairwise

from ..util.errors import WorkbenchError
from . import address, sockets
from .process import default_state_folder

_ANSWER_TIMEOUT_S = 0.2


def model_named(words: list[str]) -> str | None:
    """By a flag or the variable. It is a guess that only decides which library is loaded early."""
    parts = [part for word in words for part in word.split("=", 1)]
    flagged = [value for flag, value in pairwise(parts) if flag == "--model"]
    return flagged[-1] if flagged else os.environ.get("BROWSER_WORKBENCH_MODEL")


def expect_task(words: list[str]) -> None:
    """It does not wait for the library. The command itself will tell of any fault."""
    with suppress(OSError, WorkbenchError):
        if connection := address.dial(address.current_socket(default_state_folder())):
            with connection:
                connection.settimeout(_ANSWER_TIMEOUT_S)
                sockets.exchange(connection, "model.expect", {"model": model_named(words)})
