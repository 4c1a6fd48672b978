"""Moving files to and from a browser on another machine, over CDP alone.

A download is the one way to make a browser write a file, and a file field the one way to make it read one.
"""

import asyncio
import base64
import json
import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path, PurePosixPath, PureWindowsPath

from ..cdp import CdpError, CdpSession, Disconnected
from ..protocol.refusals import Refusal
from ..util.background import logged
from ..util.errors import WorkbenchError
from ..util.text import one_line
from .browser import DownloadProgress, evaluate
from .cdp_browser import CdpBrowser

MAX_UPLOAD_BYTES = 256 * 1024 * 1024
MAX_UPLOAD_FILES = 1000
_CHUNK = 512 * 1024
_TIMEOUT_S = 120
_READ = """new Promise((resolve, reject) => {{
  const reader = new FileReader();
  reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
  reader.onerror = () => reject(reader.error);
  reader.readAsDataURL(field.files[0].slice({start}, {end}));
}})"""
_SAVE = """Object.assign(document.createElement("a"), {{
  href: URL.createObjectURL(new Blob(parts, {{type: "application/octet-stream"}})), download: {name}
}}).click()"""


async def send(browser: CdpBrowser, paths: Sequence[str], *, is_windows: bool) -> list[str]:
    held = [(Path(path), await asyncio.to_thread(_files_in, Path(path))) for path in paths]
    files = [file for _, each in held for file in each]
    if sum(file.stat().st_size for file in files) > MAX_UPLOAD_BYTES or len(files) > MAX_UPLOAD_FILES:
        raise Refusal(
            "too_large",
            f"a browser on another machine takes {MAX_UPLOAD_BYTES >> 20} MiB and {MAX_UPLOAD_FILES:,} files at a time.",
        )
    root = PureWindowsPath("C:/Windows/Temp") if is_windows else PurePosixPath("/tmp")
    sent = []
    for path, files in held:
        # A folder for each path lets it keep its name.
        folder = root / f"browser-workbench-upload-{secrets.token_hex(8)}"
        if not path.is_dir():
            sent.append(await _send(browser, path, str(folder)))
            continue
        for file in files:
            saved = await _send(
                browser, file, str(folder.joinpath(*file.relative_to(path.parent).parent.parts))
            )
            if type(root)(saved).name != file.name:
                cause = f"the browser's machine would rename {one_line(str(file))}."
                raise Refusal("upload_failed", cause, "Upload the folder without it, or as an archive.")
        sent.append(str(folder / path.name))
    return sent


def _files_in(path: Path) -> list[Path]:
    return [file for each in path.iterdir() for file in _files_in(each)] if path.is_dir() else [path]


async def _send(browser: CdpBrowser, path: Path, folder: str) -> str:
    saved: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    def progressed(progress: DownloadProgress) -> None:
        if progress.path.startswith(folder) and not saved.done():
            saved.set_result(progress.path)

    stop_listening = browser.download_progressed.listen(progressed)
    try:
        async with _isolated_tab(browser) as (context_id, tab):
            behavior = {"behavior": "allow", "downloadPath": folder, "eventsEnabled": True}
            await browser.root.send(
                "Browser.setDownloadBehavior", behavior | {"browserContextId": context_id}
            )
            await evaluate(tab, "globalThis.parts = []")
            with path.open("rb") as file:
                while chunk := file.read(_CHUNK):
                    data = f"atob('{base64.b64encode(chunk).decode()}')"
                    await evaluate(tab, f"parts.push(Uint8Array.from({data}, (c) => c.charCodeAt(0)))")
            await evaluate(tab, _SAVE.format(name=json.dumps(path.name)))
            return await asyncio.wait_for(saved, _TIMEOUT_S)
    except TimeoutError:
        raise Refusal(
            "upload_failed", "the browser's machine did not store the file. Tell the user."
        ) from None
    finally:
        stop_listening()


async def fetch(browser: CdpBrowser, remote_path: str, folder: Path) -> Path:
    copy = folder / secrets.token_hex(8)
    try:
        async with _isolated_tab(browser) as (_, tab):
            make = "globalThis.field = Object.assign(document.createElement('input'), {type: 'file'})"
            field = (await tab.send("Runtime.evaluate", {"expression": make}))["result"]["objectId"]
            await tab.send("DOM.setFileInputFiles", {"objectId": field, "files": [remote_path]})
            size = (await evaluate(tab, "field.files[0].size"))["value"]
            with copy.open("wb") as file:
                for start in range(0, size or 1, _CHUNK):
                    chunk = await evaluate(tab, _READ.format(start=start, end=start + _CHUNK))
                    file.write(base64.b64decode(chunk["value"]))
    except CdpError as error:
        raise WorkbenchError(f"it stayed on the browser's machine, as {remote_path} ({error})") from None
    return copy


@asynccontextmanager
async def _isolated_tab(browser: CdpBrowser) -> AsyncIterator[tuple[str, CdpSession]]:
    """A tab in a context of its own, whose settings go with it."""
    context_id = await browser.create_context()
    try:
        async with browser.helper_tab(context_id) as tab:
            yield context_id, tab
    finally:
        with logged("Closing a context", CdpError), suppress(Disconnected):
            await browser.dispose_context(context_id)
