"""A Chromium that we start. It talks over a pipe, so it opens no port and exits when we die."""

import asyncio
import os
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from ..cdp import CdpError, Connection
from ..cdp.transports import MAX_MESSAGE_BYTES, PipeTransport
from ..policy.environment import child_environment
from ..protocol.errors import UsageError
from ..protocol.text import one_line
from .browser import Browser

_FLAGS = (
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-extensions",
    "--disable-default-apps",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-domain-reliability",
    "--disable-client-side-phishing-detection",
    "--disable-field-trial-config",
    "--disable-search-engine-choice-screen",
    "--disable-features=Translate,MediaRouter,OptimizationHints,AutofillServerCommunication,"
    "NetworkTimeServiceQuerying,BackForwardCache",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    "--disable-hang-monitor",
    "--password-store=basic",
    "--use-mock-keychain",
)
# Chromium wants the pipe on descriptors 3 and 4. The shell also removes the scratch folder when
# Chromium exits, which it does even if we were killed.
_LAUNCHER = 'scratch=$1; shift; "$@" 3<&0 4>&1 </dev/null >/dev/null; rm -rf "$scratch"'
_EXIT_PATIENCE_S = 5


class ManagedBrowser(Browser):
    def __init__(self, process: asyncio.subprocess.Process, scratch: Path, label: str) -> None:
        assert process.stdout and process.stdin
        connection = Connection(PipeTransport(process.stdout, process.stdin))
        super().__init__(connection, label, downloads=scratch / "downloads", is_mac=sys.platform == "darwin")
        self.process = process

    @classmethod
    async def launch(
        cls, executable: str, *, headless: bool, flags: tuple[str, ...] = ()
    ) -> "ManagedBrowser":
        scratch = Path(tempfile.mkdtemp(prefix="browser-workbench-"))
        command = [executable, *_FLAGS, f"--user-data-dir={scratch / 'profile'}", *flags]
        if headless:
            command += ["--headless", "--hide-scrollbars", "--mute-audio"]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            command.append("--no-sandbox")  # Chromium refuses to start as root with its sandbox on
        with tempfile.TemporaryFile() as errors:
            process = await asyncio.create_subprocess_exec(
                *("/bin/sh", "-c", _LAUNCHER, "sh", str(scratch), *command),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=errors,
                env=child_environment(),
                limit=MAX_MESSAGE_BYTES,
                start_new_session=True,
            )
            browser = cls(process, scratch, "headless Chromium" if headless else "Chromium")
            try:
                await browser.connection.browser.send("Browser.getVersion", deadline=60)
            except BaseException as error:
                await browser.close()
                if not isinstance(error, CdpError):
                    raise
                errors.seek(0)
                said = one_line(errors.read()[-400:].decode(errors="replace"), 400) or "nothing"
                cure = "Check that it runs" if headless else "Without a display, use --browser headless"
                raise UsageError(f"{executable} did not start. It said: {said}. {cure}.") from error
        return browser

    async def close(self) -> None:
        await super().close()
        try:
            await asyncio.wait_for(self.process.wait(), _EXIT_PATIENCE_S)
        except TimeoutError:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            await self.process.wait()
