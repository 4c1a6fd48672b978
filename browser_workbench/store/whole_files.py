"""Putting a file in an output folder so that it has its name only once it is whole."""

import asyncio
import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .output import OutputFolder

_CHUNK = 8 * 1024 * 1024


def write_whole(output: OutputFolder, name: str, data: bytes) -> Path:
    with _draft(output) as (draft_name, file):
        file.write(data)
        _close(file)
        return _publish(output, output.path / draft_name, name)


async def copy_whole(output: OutputFolder, name: str, source: Path, *, told_apart_by: str = "") -> Path:
    """It goes a piece at a time, so that it can be cancelled."""
    if source.exists() and not source.is_file():  # a pipe or a device has no end
        raise OSError(errno.EINVAL, "Not a regular file", str(source))
    with source.open("rb") as original, _draft(output) as (draft_name, file):
        while await asyncio.to_thread(lambda: file.write(original.read(_CHUNK))):
            pass
        await asyncio.to_thread(_close, file)
        return _publish(output, output.path / draft_name, name, told_apart_by)


async def move_whole(output: OutputFolder, name: str, source: Path, *, told_apart_by: str = "") -> Path:
    """If this fails, `source` is still there."""
    try:
        path = _link(output, source, name, told_apart_by)
    except OSError:  # another file system
        path = await copy_whole(output, name, source, told_apart_by=told_apart_by)
    with suppress(OSError):
        source.unlink()
    return path


@contextmanager
def _draft(output: OutputFolder) -> Iterator[tuple[str, BinaryIO]]:
    """Gives a name and no path, as the folder may be renamed meanwhile."""
    output.path.mkdir(parents=True, exist_ok=True)
    name = f"unfinished-{secrets.token_hex(4)}.part"
    try:
        with (output.path / name).open("xb") as file:
            yield name, file
    finally:
        (output.path / name).unlink(missing_ok=True)


def _close(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
    file.close()


def _link(output: OutputFolder, whole: Path, name: str, told_apart_by: str) -> Path:
    """Unlike a rename, a link never replaces a file."""
    for path in output.names(name, told_apart_by=told_apart_by):
        with suppress(FileExistsError):
            os.link(whole, path)
            break
    return path


def _publish(output: OutputFolder, draft: Path, name: str, told_apart_by: str = "") -> Path:
    try:
        return _link(output, draft, name, told_apart_by)
    except OSError:  # a file system without links, such as FAT
        names = output.names(name, told_apart_by=told_apart_by)
        return draft.rename(next(path for path in names if not os.path.lexists(path)))
