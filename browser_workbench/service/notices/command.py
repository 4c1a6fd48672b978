"""The user's own command. It gets the notice as JSON on standard input, and in variables."""

import asyncio
import json
import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from ...protocol.environment import Environment
from ...protocol.notices import NoticeSettings, SentNotice
from ...util.text import one_line
from ...views.notices import without_secrets
from .errors import NotDelivered
from .webhook import payload_of

TIMEOUT_S = 30
_INHERITED = ("USER", "LOGNAME", "LANG", "TMPDIR", "DISPLAY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS")
_TOLD_BYTES = 2000


async def run_command(settings: NoticeSettings, sent: SentNotice, service: Environment) -> None:
    """Once only: it may have acted before it failed."""
    assert settings.command
    payload = payload_of(sent)
    variables = {name: service.get(name) for name in _INHERITED if service.get(name)} | {
        "HOME": str(service.home),
        "PATH": settings.search_path or os.defpath,
        "BROWSER_WORKBENCH_STATE_DIR": str(service.state_folder),
    }
    for name in ("kind", "title", "message", "command", "session_id", "schedule"):
        variables[f"NOTICE_{name.upper()}"] = str(payload[name] or "")
    folder = settings.folder if Path(settings.folder).is_dir() else str(service.home)
    data = (json.dumps(payload) + "\n").encode()
    await run_program(["/bin/sh", "-c", settings.command], variables, folder, data, TIMEOUT_S)


async def run_program(
    arguments: list[str], variables: dict[str, str], folder: str, data: bytes, timeout_s: float
) -> None:
    # Files, since a child that it leaves running would hold a pipe open.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as complaints:
        given.write(data)
        given.seek(0)
        try:
            process = await asyncio.create_subprocess_exec(
                *arguments,
                stdin=given,
                stdout=subprocess.DEVNULL,
                stderr=complaints,
                env=variables,
                cwd=folder,
                start_new_session=True,
            )
        except OSError as error:
            raise NotDelivered(f"It could not start: {error.strerror}.") from None
        try:
            status = await asyncio.wait_for(process.wait(), timeout_s)
        except TimeoutError:
            raise NotDelivered(f"It was stopped after {timeout_s:g} seconds.") from None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.wait()
        if status:
            complaints.seek(0)
            said = without_secrets(complaints.read(_TOLD_BYTES).decode(errors="replace"))
            raise NotDelivered(f"It exited with status {status}. {one_line(said)}".strip())
