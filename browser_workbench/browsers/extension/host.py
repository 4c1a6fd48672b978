"""The native host. Chrome starts one for each profile that has the extension, and it lives as long as that link.

It listens on a socket that only the user can open, and passes messages between its clients and the extension.
Arguments: the folder for the socket, the extension's origin, then `PREFIX=FOLDER` for each browser's data folder.
"""

import asyncio
import itertools
import json
import struct
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...util.errors import WorkbenchError
from ...util.unix_sockets import bind_private
from .links import Link

_LENGTH = struct.Struct("=I")
_PART_BYTES = 400_000
"""Chrome takes 1 MB at a time, and quoting a part may double it."""
_LONGEST_CALL_BYTES = 256 * 1024 * 1024


class Host:
    def __init__(self, chrome: asyncio.WriteTransport) -> None:
        self._chrome, self._numbers = chrome, itertools.count(1)
        self._clients: dict[int, asyncio.StreamWriter] = {}

    def tell(self, **message: Any) -> None:
        self._write(json.dumps(message).encode())

    def _write(self, message: bytes) -> None:
        self._chrome.write(_LENGTH.pack(len(message)) + message)

    async def serve_client(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._clients[number := next(self._numbers)] = writer
        try:
            with suppress(asyncio.IncompleteReadError, asyncio.LimitOverrunError, ValueError, OSError):
                while True:
                    self._pass_on(number, (await reader.readuntil(b"\0"))[:-1].decode("ascii"))
        finally:
            del self._clients[number]
            writer.close()
            self.tell(client=number, isGone=True)

    def _pass_on(self, client: int, call: str) -> None:
        """As text, since Chrome would drop the whole link over one message that it cannot parse."""
        for start in range(0, len(call), _PART_BYTES):
            end = start + _PART_BYTES
            self.tell(client=client, part=call[start:end], hasMore=end < len(call))

    def answer(self, message: bytes) -> None:
        if writer := self._clients.get(json.loads(message.decode(errors="replace"))["client"]):
            writer.write(message + b"\0")


async def _read(chrome: asyncio.StreamReader) -> bytes:
    (length,) = _LENGTH.unpack(await chrome.readexactly(_LENGTH.size))
    return await chrome.readexactly(length)


def find_profile(data_folders: dict[str, Path], extension_id: str, mark: str) -> tuple[str, str, Path]:
    """The id, the name and the data folder of the profile in whose storage the extension has just put the mark."""
    for prefix, folder in data_folders.items():
        for log in folder.glob(f"*/Local Extension Settings/{extension_id}/*.log"):
            with suppress(OSError):
                # A record may be split at the end of a block.
                if any(half.encode() in log.read_bytes() for half in (mark[:18], mark[18:])):
                    directory = log.parents[2].name
                    return f"{prefix}/{directory}", _name_of(folder, directory), folder
    raise WorkbenchError("this profile is in none of the known browsers' folders.")


def _name_of(data_folder: Path, directory: str) -> str:
    with suppress(OSError, ValueError, KeyError, TypeError):
        state = json.loads((data_folder / "Local State").read_bytes())
        return str(state["profile"]["info_cache"][directory]["name"])
    return directory


async def serve(folder: Path, extension_id: str, data_folders: dict[str, Path]) -> None:
    loop, chrome = asyncio.get_running_loop(), asyncio.StreamReader()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(chrome), sys.stdin)
    host = Host((await loop.connect_write_pipe(asyncio.Protocol, sys.stdout))[0])
    hello = json.loads(await _read(chrome))
    try:
        profile, name, data_folder = find_profile(data_folders, extension_id, hello["mark"])
        link = Link(folder, profile, name, str(data_folder))
        link.save()
        listening = bind_private(link.socket)
    except (WorkbenchError, OSError) as error:
        host.tell(fault=str(error))
        return
    await asyncio.start_unix_server(host.serve_client, sock=listening, limit=_LONGEST_CALL_BYTES)
    host.tell(profile=profile)
    try:
        while True:
            host.answer(await _read(chrome))
    finally:
        link.note_lost()


def main(folder: str, origin: str, *data_folders: str) -> None:
    places = {prefix: Path(path) for prefix, _, path in (each.partition("=") for each in data_folders)}
    with suppress(asyncio.IncompleteReadError):  # Chrome has closed the link
        asyncio.run(serve(Path(folder), origin.rstrip("/").rpartition("/")[2], places))


if __name__ == "__main__":
    main(*sys.argv[1:])
