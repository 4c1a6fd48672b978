"""Importing what takes long."""

import asyncio
import importlib
import importlib.util
import sys
import threading

from .collector import paused_collector

_importing = threading.Lock()


async def import_in_thread(module: str, package: str | None = None) -> None:
    """The event loop goes on meanwhile. Such imports take turns, so that none sees another's half-made module."""
    await asyncio.to_thread(_import, importlib.util.resolve_name(module, package))


def _import(name: str) -> None:
    with _importing:
        if name not in sys.modules:
            with paused_collector():
                importlib.import_module(name)
