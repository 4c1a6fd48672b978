"""Giving a page files by their contents, where the browser may not read them itself or would come to the front for it."""

import asyncio
import base64
import mimetypes
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from ..browsers.transfer import MAX_UPLOAD_BYTES, MAX_UPLOAD_FILES
from ..cdp import CdpError, CdpSession, Json
from ..protocol.refusals import Refusal
from .tab import Tab

_CHUNK = 2 * 1024 * 1024
_BEGIN = "function () { return { element: this, parts: [], chosen: new DataTransfer() }; }"
_ADD_PART = "function (text) { this.parts.push(new Blob([Uint8Array.fromBase64(text)])); }"
_END_FILE = (
    "function (name, options) { this.chosen.items.add(new File(this.parts.splice(0), name, options)); }"
)
_SET = "function () { this.element.files = this.chosen.files; }"
# A folder's file is named by its path, which is what a form sends. Scripts are shown the two apart.
_CHOOSE = """function () {
  this.element.files = this.chosen.files;
  for (const file of this.element.webkitdirectory ? this.element.files : []) {
    Object.defineProperties(file, { webkitRelativePath: { value: file.name }, name: { value: file.name.split("/").pop() } });
  }
  this.element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  this.element.dispatchEvent(new Event("change", { bubbles: true }));
}"""
_DROP = """function () {
  const { x, y, width, height } = this.element.getBoundingClientRect();
  const at = { clientX: x + width / 2, clientY: y + height / 2 };
  const hit = this.element.getRootNode().elementFromPoint(at.clientX, at.clientY);
  for (const type of ["dragenter", "dragover", "drop"]) {
    const event = new DragEvent(type, { ...at, bubbles: true, cancelable: true, composed: true, dataTransfer: this.chosen });
    (this.element.contains(hit) ? hit : this.element).dispatchEvent(event);
  }
}"""
_DELIVERIES = {"set": _SET, "choose": _CHOOSE, "drop": _DROP}


def named_files(paths: Sequence[Path]) -> list[tuple[str, Path]]:
    """A folder stands for all the files in it, each named by its path from the folder on."""
    files: list[tuple[str, Path]] = []
    for path in paths:
        inside = sorted(each for each in path.rglob("*") if each.is_file()) if path.is_dir() else [path]
        files += [(each.relative_to(path.parent).as_posix(), each) for each in inside]
    return files


def are_few_enough(files: Sequence[tuple[str, Path]]) -> bool:
    return (
        len(files) <= MAX_UPLOAD_FILES and sum(path.stat().st_size for _, path in files) <= MAX_UPLOAD_BYTES
    )


class CarriedFiles:
    """Files in the page's memory, which it cannot see until they are delivered."""

    def __init__(self, tab: Tab, session: CdpSession, holder: str) -> None:
        self._tab, self._session, self._holder = tab, session, holder

    @classmethod
    async def bring(
        cls, tab: Tab, session: CdpSession, element: str, paths: Sequence[Path]
    ) -> "CarriedFiles":
        """`element` is the object id of a file input or a drop zone."""
        files = await asyncio.to_thread(named_files, paths)
        if not are_few_enough(files):
            limit = f"{MAX_UPLOAD_BYTES >> 20} MiB and {MAX_UPLOAD_FILES:,} files"
            raise Refusal(
                "too_large", f"through the extension, a page takes {limit} at a time.", "Tell the user."
            )
        carried = cls(tab, session, element)
        carried._holder = (await carried._call(_BEGIN))["objectId"]
        for name, path in files:
            await carried._add(name, path)
        return carried

    async def deliver(self, how: Literal["set", "choose", "drop"]) -> None:
        """`set` tells no listener."""
        try:
            await self._call(_DELIVERIES[how])
        finally:
            self._session.send("Runtime.releaseObject", {"objectId": self._holder})

    async def _add(self, name: str, path: Path) -> None:
        try:
            with path.open("rb") as file:
                while chunk := await asyncio.to_thread(file.read, _CHUNK):
                    await self._call(_ADD_PART, base64.b64encode(chunk).decode())
            changed_ms = path.stat().st_mtime_ns // 1_000_000
        except OSError as error:
            raise Refusal(
                "upload_failed", f"{path} could not be read ({error.strerror}).", "Tell the user."
            ) from error
        await self._call(
            _END_FILE, name, {"type": mimetypes.guess_type(name)[0] or "", "lastModified": changed_ms}
        )

    async def _call(self, function: str, *arguments: object) -> Json:
        params = {
            "objectId": self._holder,
            "functionDeclaration": function,
            "arguments": [{"value": each} for each in arguments],
        }
        answer = await self._tab.race(self._session.send("Runtime.callFunctionOn", params))
        if problem := answer.get("exceptionDetails"):
            raise CdpError(problem.get("exception", {}).get("description", problem["text"]))
        return dict(answer["result"])
