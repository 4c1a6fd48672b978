"""Connecting to one profile's extension, and bringing an outdated copy of it up to date."""

import asyncio
import socket
import time
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...cdp import CdpError, Connection, Json
from ...cdp.transports import MAX_MESSAGE_BYTES, PipeTransport
from ...protocol.events.browser import BrowserNotice
from ...util.text import one_line
from ...util.urls import endpoint_of
from ..backend import Backend, BrowserChoice, BrowserError
from ..browser import Browser
from ..discovery import is_running
from ..launcher import active_address
from . import package
from .browser import ExtensionBrowser
from .links import Link
from .sessions import ExtensionSession

RETURN_S = 35
"""Chrome starts the extension's stopped worker within half a minute."""
_ANSWER_S = 10
_LOOK_EVERY_S = 0.05


async def greet(dialled: socket.socket) -> tuple[Connection, Json]:
    """A connection, and what the extension says of itself. Raises `CdpError` if it does not answer."""
    streams = await asyncio.open_unix_connection(sock=dialled, limit=MAX_MESSAGE_BYTES)
    connection = Connection(PipeTransport(*streams), ExtensionSession)
    try:
        return connection, await connection.browser.send("Extension.describe", deadline=_ANSWER_S)
    except BaseException:
        await connection.close()
        raise


def mismatch(about: Json) -> str | None:
    """What to do about an extension that cannot work with this workbench."""
    if about["protocol"] > package.PROTOCOL:
        return f"The extension ({about['version']}) is newer than this workbench. Run `browser update`."
    if about["protocol"] < package.PROTOCOL:
        return (
            f"The extension ({about['version']}) is older than this workbench. "
            "Open chrome://extensions, and click Update."
        )
    return None


def is_outdated(about: Json) -> bool:
    """Of an unpacked copy, which is ours to update. One from the store has no build."""
    return (
        bool(about["build"]) and about["build"] != package.build() and about["protocol"] <= package.PROTOCOL
    )


class ExtensionBackend(Backend):
    def __init__(self, config: BrowserChoice, link: Link) -> None:
        super().__init__(config)
        self._link = link
        self.capabilities = replace(self.capabilities, isolates_contexts=False, is_tab_level=True)

    @property
    def key(self) -> Hashable:
        return self.options.browser, self._link.socket

    async def probe(self) -> None:
        if not self._link.is_connected:
            raise self._absence()

    def _absence(self) -> BrowserError:
        if not is_running(Path(self._link.data_folder)):
            return BrowserError("browser_closed", "Your browser is not running. Open it, and try again.")
        return BrowserError(
            "browser_closed",
            f"The extension in the profile {one_line(self._link.name)} is not connected. Open a window of that "
            "profile, and try again. `browser extension status` checks each part.",
        )

    async def _open(self) -> Browser:
        connection, about = await self._connect()
        if is_outdated(about) and not about["isBusy"]:
            await self._update(connection)
            connection, about = await self._connect()
        if fault := mismatch(about):
            await connection.close()
            raise BrowserError("not_configured", fault)
        label = f"your browser's profile {one_line(self._link.name, 60)}, through the extension"
        browser = ExtensionBrowser(connection, label, about)
        if address := active_address(Path(self._link.data_folder)):
            browser.endpoints.add(endpoint_of(address))
        return browser

    async def _connect(self) -> tuple[Connection, Json]:
        deadline = time.monotonic() + RETURN_S
        while True:
            if dialled := self._link.dial():
                with suppress(CdpError, OSError):  # its host may be just leaving
                    return await greet(dialled)
            if time.monotonic() > deadline or not is_running(Path(self._link.data_folder)):
                raise self._absence()
            self.waiting = self.waiting or BrowserNotice(
                state="starting", text="Waiting for the extension in your browser to connect."
            )
            await asyncio.sleep(_LOOK_EVERY_S)

    async def _update(self, connection: Connection) -> None:
        try:
            with suppress(OSError, CdpError, TimeoutError):  # the old one may still do
                await asyncio.to_thread(package.unpack, self.environment.state_folder)
                await connection.browser.send("Extension.reload")
                await asyncio.wait_for(connection.closed.wait(), _ANSWER_S)
        finally:
            await connection.close()
