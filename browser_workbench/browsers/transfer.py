"""Moving files to and from a browser on another machine, over CDP alone.

A download is the one way to make a browser write a file, and a file field the one way to make it read one.
"""

import asyncio
import base64
import json
import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from ..cdp import CdpError, CdpSession, Disconnected, Json
from ..protocol.refusals import Refusal
from ..util.background import logged
from ..util.errors import WorkbenchError
from .browser import Browser, evaluate

MAX_UPLOAD_BYTES = 256 * 1024 * 1024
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


async def send(browser: Browser, paths: Sequence[str], *, is_windows: bool) -> list[str]:
    if sum(Path(path).stat().st_size for path in paths) > MAX_UPLOAD_BYTES:
        raise Refusal(
            "too_large", f"a browser on another machine takes {MAX_UPLOAD_BYTES >> 20} MiB at a time."
        )
    root = "C:\\Windows\\Temp\\" if is_windows else "/tmp/"
    # A folder for each file lets it keep its name.
    return [
        await _send(browser, Path(p), f"{root}browser-workbench-upload-{secrets.token_hex(8)}") for p in paths
    ]


async def _send(browser: Browser, path: Path, folder: str) -> str:
    ended: asyncio.Future[Json] = asyncio.get_running_loop().create_future()

    def progressed(event: Json) -> None:
        if event.get("filePath", "").startswith(folder) and not ended.done():
            ended.set_result(event)

    stop_listening = browser.root.on("Browser.downloadProgress", progressed)
    try:
        async with _courier(browser) as (context, tab):
            behavior = {"behavior": "allow", "downloadPath": folder, "eventsEnabled": True}
            await browser.root.send("Browser.setDownloadBehavior", context | behavior)
            await evaluate(tab, "globalThis.parts = []")
            with path.open("rb") as file:
                while chunk := file.read(_CHUNK):
                    data = f"atob('{base64.b64encode(chunk).decode()}')"
                    await evaluate(tab, f"parts.push(Uint8Array.from({data}, (c) => c.charCodeAt(0)))")
            await evaluate(tab, _SAVE.format(name=json.dumps(path.name)))
            return str((await asyncio.wait_for(ended, _TIMEOUT_S))["filePath"])
    except TimeoutError:
        raise Refusal(
            "upload_failed", "the browser's machine did not store the file. Tell the user."
        ) from None
    finally:
        stop_listening()


async def fetch(browser: Browser, remote_path: str, folder: Path) -> Path:
    copy = folder / secrets.token_hex(8)
    try:
        async with _courier(browser) as (_, tab):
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
async def _courier(browser: Browser) -> AsyncIterator[tuple[Json, CdpSession]]:
    """A tab in a context of its own, whose settings go with it."""
    context = await browser.root.send("Target.createBrowserContext", {"disposeOnDetach": True})
    try:
        async with browser.helper_tab(context["browserContextId"]) as tab:
            yield context, tab
    finally:
        with logged("Closing a context", CdpError), suppress(Disconnected):
            await browser.root.send("Target.disposeBrowserContext", context)
