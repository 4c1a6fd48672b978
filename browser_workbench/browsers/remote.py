"""A browser that was already running, reached over a WebSocket."""

import asyncio
import sys
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from ..cdp import CdpError, Connection, Json
from ..cdp.transports import WebSocketTransport
from ..protocol.environment import Environment
from ..protocol.events.browser import BrowserNotice
from ..util.background import in_background
from ..util.errors import WorkbenchError
from ..util.text import one_line
from ..util.urls import endpoint_of, origin_of, scheme_of
from . import snaps, transfer
from .backend import Backend, BackendConfig, BrowserError
from .browser import Browser, DownloadProgress
from .cdp_browser import CdpBrowser
from .launcher import TempFolder

PULSE_S = 2.0
SILENCE_S = 20.0
"""A socket on which the browser itself says nothing for this long is taken to be dead."""
_APPROVAL_PATH = "/devtools/browser"
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


@dataclass(frozen=True, slots=True)
class Socket:
    """An open connection on which a browser has answered."""

    url: str = field(repr=False)
    connection: Connection
    version: Json


async def open_socket(
    url: str,
    environment: Environment | None = None,
    *,
    headers: Mapping[str, str] | None = None,
    timeout: float | None = 30,
) -> Socket:
    """Raises OSError if the browser cannot be reached. The caller's `environment` may name authorities to trust."""
    named = environment.certificates() if environment and scheme_of(url) == "wss" else True
    transport = await WebSocketTransport.connect(
        url, headers=headers, timeout=timeout, authorities=None if named is True else named
    )
    connection = Connection(transport)
    try:
        return Socket(
            url, connection, await connection.browser.send("Browser.getVersion", deadline=SILENCE_S)
        )
    except BaseException as error:
        await connection.close()
        raise ConnectionError(str(error)) if isinstance(error, CdpError) else error from None


class RemoteBrowser(CdpBrowser):
    def __init__(self, socket: Socket, label: str, home: Path) -> None:
        super().__init__(socket.connection, label, socket.version)
        self.direct_url, self._home = socket.url, home
        self.endpoints.add(endpoint_of(socket.url))
        self._pulse = in_background("Watching the connection", self._watch_for_silence())

    @cached_property
    def temp_folder(self) -> TempFolder:
        return TempFolder()

    async def shares_our_disk(self) -> bool:
        """A loopback address may be a tunnel or a container, so its listener must be the browser itself."""
        import psutil

        host, port = endpoint_of(self.direct_url or "")
        if host not in _LOOPBACK:
            return False
        try:
            sockets = psutil.Process(await self._process_id()).net_connections("tcp")
        except (CdpError, ValueError, psutil.Error):
            return False
        return any(each.status == psutil.CONN_LISTEN and each.laddr.port == port for each in sockets)

    async def downloaded_file(self, progress: DownloadProgress, name: str) -> Path:
        if not (path := progress.path):
            raise WorkbenchError("this browser does not say where it saves; look in its downloads folder")
        if await self._shares_files([path]):
            return Path(path)
        return await transfer.fetch(self, path, self.temp_folder.path)

    async def reachable(self, paths: Sequence[str]) -> list[str]:
        if await self._shares_files(paths):
            return list(paths)
        return await transfer.send(self, paths, is_windows="Windows" in self.user_agent)

    async def close(self) -> None:
        self._pulse.cancel()
        await super().close()
        if "temp_folder" in vars(self):
            self.temp_folder.remove()

    async def _shares_files(self, paths: Sequence[str]) -> bool:
        """A browser on this machine may still see other files than we do, as a snap or a Flatpak does."""
        if not await self.shares_our_disk():
            return False
        if sys.platform != "linux":
            return True
        process = Path("/proc", str(await self._process_id()))
        with suppress(OSError):
            if (process / "ns/mnt").readlink() == Path("/proc/self/ns/mnt").readlink():
                return True
        try:
            files = [Path(path).resolve() for path in paths]
            return all(
                snaps.can_read(file, self._home) and file.samefile(f"{process}/root{file}") for file in files
            )
        except OSError:
            return False

    async def _process_id(self) -> int:
        processes = (await self.root.send("SystemInfo.getProcessInfo"))["processInfo"]
        (pid,) = (each["id"] for each in processes if each["type"] == "browser")
        return int(pid)

    async def _watch_for_silence(self) -> None:
        """A socket can die without closing. Then every later call would wait out its own deadline."""
        while self.connected:
            await asyncio.sleep(PULSE_S)
            await self.ping(SILENCE_S)


async def is_listening(address: str) -> bool:
    """A bare TCP connection, which does not make Chrome prompt."""
    try:
        _, writer = await asyncio.wait_for(asyncio.open_connection(*endpoint_of(address)), 5)
    except (OSError, ValueError):
        return False
    writer.close()
    return True


async def socket_address(address: str, headers: Mapping[str, str], environment: Environment) -> str:
    """An HTTP endpoint names its WebSocket, often by a host that only it knows itself by."""
    parts = urlsplit(address)
    if parts.scheme in ("ws", "wss"):
        return address
    import httpx

    scheme = "wss" if parts.scheme == "https" else "ws"
    path = parts.path.rstrip("/").removesuffix("/json/version") + "/json/version"
    try:
        verify = parts.scheme == "https" and environment.certificates()
        async with httpx.AsyncClient(trust_env=False, timeout=30, verify=verify) as client:
            response = await client.get(parts._replace(path=path).geturl(), headers=headers)
        if response.status_code == 404 and parts.path.strip("/") in ("", "json/version"):
            # In approval mode Chrome has no such list, and takes any path that begins so.
            return parts._replace(scheme=scheme, path=_APPROVAL_PATH).geturl()
        if response.status_code != 200:
            raise ConnectionError(f"it answered HTTP {response.status_code}")
        named = urlsplit(str(response.json()["webSocketDebuggerUrl"]))
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise ConnectionError(str(error) or "it did not answer") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ConnectionError("what answers there is not a browser's debugging server") from None
    # Headers and tokens go to the host that the user named, and to no other.
    return named._replace(scheme=scheme, netloc=parts.netloc, query=named.query or parts.query).geturl()


def awaiting_approval(name: str) -> BrowserNotice:
    return BrowserNotice(
        state="awaiting_approval", text=f"{name} is asking whether to allow remote debugging. Click Allow."
    )


def declined(name: str) -> BrowserError:
    return BrowserError(
        "not_connected", f"Remote debugging was declined in {name}. Try again, and click Allow."
    )


class RemoteBackend(Backend):
    def __init__(self, config: BackendConfig) -> None:
        super().__init__(config)
        if not self.options.cdp:
            raise BrowserError(
                "not_configured",
                "A remote browser needs its address, and one that may hold a token is never stored. "
                "Pass --cdp URL, or set BROWSER_WORKBENCH_CDP.",
            )
        self._address = self.options.cdp
        headers = (header.partition(":") for header in self.options.cdp_header)
        self._headers = {name.strip(): value.strip() for name, _, value in headers}

    @property
    def key(self) -> Hashable:
        return super().key, self.options.cdp_header

    async def probe(self) -> None:
        if not await is_listening(self._address):
            where = origin_of(self._address)
            raise BrowserError(
                "browser_closed", f"Nothing answers at {where}. Start the browser, or correct --cdp."
            )

    async def _open(self) -> Browser:
        where = origin_of(self._address)
        try:
            url = await socket_address(self._address, self._headers, self.environment)
            if may_ask := urlsplit(url).path == _APPROVAL_PATH and url != self._address:
                self.waiting = awaiting_approval("The browser")
            socket = await open_socket(
                url, self.environment, headers=self._headers, timeout=None if may_ask else 30
            )
            return RemoteBrowser(socket, f"the browser at {where}", self.environment.home)
        except OSError as error:
            why = one_line(str(error).replace(self._address, where)) or "it did not answer"
            if self.waiting and "403" in why:
                raise declined("the browser") from None
            is_denied = "401" in why or "403" in why
            hint = "Check its token or --cdp-header" if is_denied else "Start it, or correct --cdp"
            raise BrowserError(
                "not_configured" if is_denied else "browser_closed",
                f"Cannot reach the browser at {where}: {why}. {hint}.",
            ) from None
