"""Asking the service to hold a browser for shell commands."""

from collections.abc import Callable
from pathlib import Path

from ..protocol.tasks import Given
from . import last_options, sockets
from .caller import current_caller
from .client import open_client
from .flags import flag_of
from .rpc import Json


async def create(options: Given, close_after_s: float, notify: Callable[[str], None]) -> Json:
    """Returns once its browser is connected."""
    async with open_client() as client:
        described = await client.held.hold(
            current_caller(options), close_after_s, Path(sockets.folder()), notify
        )
    last_options.remember(described["folder"], described["session_id"], [*map(flag_of, options)])
    return described
