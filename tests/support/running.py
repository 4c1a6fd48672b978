"""A Chromium that someone else started, and a wire to it that can be cut."""

import asyncio
import json
import os
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from browser_workbench.browsers.browser import evaluate
from browser_workbench.browsers.launcher import active_address
from browser_workbench.browsers.remote import RemoteBrowser, open_socket
from browser_workbench.cdp import CdpError
from browser_workbench.util.urls import endpoint_of
from tests.support.waiting import eventually, until

PLAIN = (
    "--no-sandbox",
    "--no-first-run",
    "--password-store=basic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-extensions",
    "--disable-component-extensions-with-background-pages",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI",
)
_DISCARD = """async (ending) => {
  const tabs = (await import("chrome://discards/discards.js")).getOrCreateDetailsProvider();
  const all = async () => (await tabs.getTabDiscardsInfo()).infos;
  for (const tab of (await all()).filter((tab) => tab.tabUrl.endsWith(ending))) await tabs.discardById(tab.id, 0);
  return (await all()).filter((tab) => tab.discardCount).length;
}"""


@contextmanager
def display(size="1024x768"):
    """A screen that no one sees. Yields the value of DISPLAY."""
    reading, writing = os.pipe()
    command = ["Xvfb", "-displayfd", str(writing), "-nolisten", "tcp", "-screen", "0", f"{size}x24"]
    with subprocess.Popen(command, pass_fds=[writing], stderr=subprocess.DEVNULL) as server:
        os.close(writing)
        try:
            with os.fdopen(reading) as told:
                yield f":{told.readline().strip()}"
        finally:
            server.terminate()


class RunningChromium:
    """Its downloads land in `downloads`. Without a `screen` it is headless."""

    def __init__(self, executable, folder, *, screen=None, profiles=("Default",), asks_where=False):
        self.folder, self.downloads = folder, folder / "Downloads"
        for name in profiles:
            (folder / name).mkdir(parents=True, exist_ok=True)
            (folder / name / "Preferences").write_text(
                json.dumps(
                    {
                        "download": {
                            "default_directory": str(self.downloads),
                            "prompt_for_download": asks_where,
                        }
                    }
                )
            )
        if not (folder / "Local State").exists():
            (folder / "Local State").write_text(json.dumps({"internal_only_uis_enabled": True}))
        (folder / "DevToolsActivePort").unlink(missing_ok=True)
        self._temporary = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        flags = [
            f"--user-data-dir={folder}",
            "--remote-debugging-port=0",
            *([] if screen else ["--headless"]),
        ]
        self.process = subprocess.Popen(
            [executable, *PLAIN, *flags, f"--profile-directory={profiles[0]}", "about:blank"],
            env=os.environ | {"DISPLAY": screen or "", "TMPDIR": self._temporary.name},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._address = None

    @property
    def address(self):
        self._address = self._address or eventually(lambda: active_address(self.folder))
        return self._address

    @property
    def http(self):
        return f"http://127.0.0.1:{endpoint_of(self.address)[1]}"

    def stop(self):
        if self.process.returncode is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        self._temporary.cleanup()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class Person:
    """The browser's owner, who works it over a connection of their own."""

    def __init__(self, browser):
        self.browser = browser

    @classmethod
    async def at(cls, running):
        return cls(RemoteBrowser(await open_socket(running.address), "theirs", Path.home()))

    async def tabs(self):
        return {page.id: page.url for page in await self.browser.pages()}

    async def urls(self):
        return sorted(url for url in (await self.tabs()).values() if url != "about:blank")

    async def open(self, url):
        target = (await self.browser.root.send("Target.createTarget", {"url": "about:blank"}))["targetId"]
        await self.go(target, url)
        return target

    async def go(self, target, url):
        session = await self.browser.attach(target)
        await session.send("Page.navigate", {"url": url})
        await until(
            lambda: self.run(target, "location.href != 'about:blank' && document.readyState == 'complete'")
        )

    async def run(self, target, expression):
        return (await evaluate(await self.browser.attach(target), expression)).get("value")

    async def close(self, target):
        with suppress(CdpError):  # it may be closing already
            await self.browser.root.send("Target.closeTarget", {"targetId": target})
        await until(lambda: self._is_gone(target))

    async def discard(self, ending):
        """Unloads the tabs whose address ends so, as Chrome does to save memory. Returns how many."""
        page = await self.open("chrome://discards")
        count = await self.run(page, f"({_DISCARD})({json.dumps(ending)})")
        await self.close(page)
        return count

    async def _is_gone(self, target):
        return target not in await self.tabs()


class Wire:
    """A loopback TCP proxy. It can hold each WebSocket handshake, as Chrome does while it asks the user."""

    def __init__(self, address):
        self.target = address
        self.requests = []
        self.allowed = asyncio.Event()
        self.allowed.set()
        self.declines = False
        self.in_approval_mode = False
        """As Chrome with the box ticked: it has no `/json`, and takes the socket's path without its id."""
        self._writers, self._muted = set(), set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.port = self._server.sockets[0].getsockname()[1]
        self.http = f"http://127.0.0.1:{self.port}"
        self.path = "/" + self.target.split("/", 3)[3]
        return self

    async def __aexit__(self, *_):
        self.shut()

    @property
    def handshakes(self):
        return [head for head in self.requests if "upgrade: websocket" in head.lower()]

    def drop(self):
        while self._writers:
            self._writers.pop().transport.abort()

    def fall_silent(self):
        self._muted |= self._writers

    def shut(self):
        self._server.close()
        self.allowed.set()
        self.drop()

    async def _serve(self, reader, writer):
        self._writers.add(writer)
        with suppress(OSError, asyncio.IncompleteReadError):
            head = await reader.readuntil(b"\r\n\r\n")
            self.requests.append(head.decode())
            if self.in_approval_mode and head.startswith(b"GET /json"):
                writer.write(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
                return writer.close()
            if self.in_approval_mode:
                head = head.replace(b"GET /devtools/browser ", f"GET {self.path} ".encode())
            await self.allowed.wait()
            if self.declines:
                writer.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
            else:
                far_reader, far_writer = await asyncio.open_connection(*endpoint_of(self.target))
                self._writers.add(far_writer)
                far_writer.write(head)
                await asyncio.gather(self._pour(reader, far_writer), self._pour(far_reader, writer))
        return writer.close()

    async def _pour(self, reader, writer):
        with suppress(OSError):
            while data := await reader.read(1 << 16):
                if writer not in self._muted:
                    writer.write(data)
        writer.close()


def install(folder, profiles=None, *, wire=None):
    """Writes a Chrome's data folder. With a wire, it says that it is debugged there."""
    folder.mkdir(parents=True, exist_ok=True)
    known = {directory: {"name": name} for directory, name in (profiles or {"Default": "Me"}).items()}
    state = {"profile": {"info_cache": known}, "devtools": {"remote_debugging": {"user-enabled": bool(wire)}}}
    (folder / "Local State").write_text(json.dumps(state))
    if wire:
        (folder / "DevToolsActivePort").write_text(f"{wire.port}\n{wire.path}")
