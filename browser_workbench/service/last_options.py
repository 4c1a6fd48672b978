"""Which options a folder's newest held session was made with, so that `browser do` never goes on without them."""
# ruff: noqa: PTH103, PTH108, PTH118, PTH120, PTH123

import hashlib
import os
from contextlib import suppress

from . import sockets


def remember(folder: str, session_id: str, flags: list[str]) -> None:
    """Only their names are kept, since a value may hold a key."""
    path = _path(folder)
    if not flags:
        with suppress(FileNotFoundError):
            os.unlink(path)
        return
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    with open(path, "w") as file:
        file.write(f"{session_id} {', '.join(flags)}")


def check_kept(folder: str, session_id: str | None) -> None:
    """`session_id` is the folder's newest session that is still held, if there is one."""
    try:
        with open(_path(folder)) as file:
            last_id, _, flags = file.read().partition(" ")
    except FileNotFoundError:
        return
    if session_id != last_id:
        older = f" `--session-id {session_id}` uses an older one." if session_id else ""
        raise sockets.HeldError(
            "session_not_found",
            f"This folder's session was made with {flags}, and has closed. Nothing was done. "
            f"Run `browser session create` with those options again, or with none to go on without them.{older}",
        )


def _path(folder: str) -> str:
    return os.path.join(f"{sockets.folder()}-options", hashlib.sha256(os.fsencode(folder)).hexdigest())
