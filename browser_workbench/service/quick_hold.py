"""Asking a running service to hold a browser. The service reads the flags, so this side imports next to nothing."""

import socket
from collections.abc import Callable
from typing import Any

from . import address, last_options, sockets
from .process import default_state_folder, environment_fields

_GREETING_TIMEOUT_S = 2


def create(words: list[str], notify: Callable[[str], None]) -> dict[str, Any] | None:
    """`words` follow `session create`. None if nothing was done: `held.create` then starts or replaces the service."""
    if (connection := address.dial(address.current_socket(default_state_folder()))) is None:
        return None
    with connection:
        if not _is_of_this_build(connection):
            return None
        asked = {"words": words, "environment": environment_fields(), "folder": sockets.folder()}
        try:
            held = sockets.exchange(connection, "held.create", asked, notify)
        except ConnectionError:
            raise sockets.HeldError("failed", "The service ended before it answered. Try again.") from None
    if held is None:
        return None
    session: dict[str, Any] = held["session"]
    last_options.remember(session["folder"], session["session_id"], held["flags"])
    return session


def _is_of_this_build(connection: socket.socket) -> bool:
    connection.settimeout(_GREETING_TIMEOUT_S)
    try:
        about = sockets.exchange(connection, "service.describe", {})
    except OSError:
        return False
    connection.settimeout(None)
    return about["build"] == address.own_build() and not about["is_retired"]
