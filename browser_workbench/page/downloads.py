"""Downloads that the task's pages start, moved into the output folder."""

import asyncio
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ..browsers.tenancy import Tenancy
from ..cdp import Json
from ..protocol.errors import WorkbenchError
from ..protocol.redaction import redact
from ..protocol.text import quoted
from ..store.output import OutputFolder

PATIENCE_S = 5.0
"""How long a step waits for a download, before a later reply has to tell of it."""


@dataclass
class _Download:
    name: str
    row: str
    ended: asyncio.Future[Json]
    saving: asyncio.Task[Path] = field(init=False)
    announced: bool = False


class Downloads:
    def __init__(self, tenancy: Tenancy, output: OutputFolder, is_ours: Callable[[str], bool]) -> None:
        """`is_ours` is asked about the id of the frame that began a download."""
        self._tenancy, self._output, self._is_ours = tenancy, output, is_ours
        self.row = ""
        """The first words of the row that is being acted in, which tell apart files of one name."""
        self._open: dict[str, _Download] = {}
        root = tenancy.browser.connection.browser
        self._stop_listening = [
            root.on("Browser.downloadWillBegin", self._began),
            root.on("Browser.downloadProgress", self._progressed),
        ]

    @property
    def has_new(self) -> bool:
        return any(not download.announced for download in self._open.values())

    async def news(self) -> tuple[list[str], list[Path]]:
        """Lines for a reply, and the files saved since the last one."""
        if fresh := [download.saving for download in self._open.values() if not download.announced]:
            await asyncio.wait(fresh, timeout=PATIENCE_S)
        lines, files = [], []
        for guid, download in list(self._open.items()):
            name = quoted(download.name)
            if not download.saving.done():
                lines.append(
                    f"download: {name} is still coming; `wait`, and a later reply will give its path"
                )
                download.announced = True
                continue
            del self._open[guid]
            try:
                files.append(download.saving.result())
                lines.append(f"download: {name} saved as {files[-1]} ({files[-1].stat().st_size} bytes)")
            except (OSError, WorkbenchError) as error:
                lines.append(f"download: {name} failed: {error}")
        return lines, files

    def stop(self) -> None:
        while self._stop_listening:
            self._stop_listening.pop()()
        for download in self._open.values():
            download.saving.cancel()

    def _began(self, event: Json) -> None:
        is_the_users = self._tenancy.resting and not self._tenancy.browser.is_ours
        if not is_the_users and self._is_ours(event["frameId"]):
            download = _Download(
                event["suggestedFilename"], self.row, asyncio.get_running_loop().create_future()
            )
            download.saving = asyncio.create_task(self._save(download))
            self._open[event["guid"]] = download

    def _progressed(self, event: Json) -> None:
        download = self._open.get(event["guid"])
        if download and event["state"] != "inProgress" and not download.ended.done():
            download.ended.set_result(event)

    async def _save(self, download: _Download) -> Path:
        progress = await download.ended
        if progress["state"] != "completed":
            raise WorkbenchError("the transfer was cut off")
        source = await self._tenancy.downloaded_file(progress, download.name)
        path = self._output.reserve(download.name, told_apart_by=redact(download.row))
        await asyncio.to_thread(shutil.move, source, path)
        return path
