"""A session's output folder: the user's to keep, and never overwritten."""

import asyncio
import errno
import itertools
import re
import secrets
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from ..protocol.sessions import SessionRecord
from ..util.background import logged
from ..util.files import link, publish, sync
from ..util.passwords import PLACEHOLDER, likely_passwords, without_guesses, without_logins
from ..util.scopes import local_time
from ..util.text import printable

_CHUNK = 8 * 1024 * 1024
_UNSAFE = re.compile(r'[<>:"|?*\t\n]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_MAX_STEM_BYTES = 180


def safe_name(suggested: str) -> str:
    """A plain, visible file name that any platform accepts."""
    name = _UNSAFE.sub("_", PurePosixPath(printable(suggested).replace("\\", "/")).name).strip(". ")
    path = PurePosixPath("_" + name if _WINDOWS_DEVICE.match(name) else name or "file")
    return path.stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore") + path.suffix[:16]


class OutputFolder:
    """Made on first use."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.real_path = path.resolve()
        """With its links resolved once, so that a link made later cannot pass another folder off as this."""

    @classmethod
    def of(cls, session: SessionRecord, root: Path) -> "OutputFolder":
        day = local_time(session.created_ms).date()
        # A batch's folder is in use from its first moment to its last, so it is named by its file alone.
        task = without_logins(
            session.task.partition(": ")[0] if session.kind == "batch" else session.task[:1000]
        )
        guarded = without_guesses(PLACEHOLDER.sub(" ", task), likely_passwords(task), " ")
        whole, chosen = (root / f"{day}-{_words(text)}-{session.id[:6]}" for text in (session.task, guarded))
        return cls(whole if whole.is_dir() else chosen)

    def reserve(self, suggested: str) -> Path:
        """Create an empty file under the first free name like `suggested`."""
        for path in self.names(suggested):
            with suppress(FileExistsError):
                path.touch(exist_ok=False)
                break
        return path

    def names(self, suggested: str, *, told_apart_by: str = "") -> Iterator[Path]:
        """Paths like `suggested`, to be tried in turn until one is free."""
        self.path.mkdir(parents=True, exist_ok=True)
        name = PurePosixPath(safe_name(suggested))
        if told_apart_by and (self.path / name).exists():
            words = re.sub(r"[/\\]", "-", told_apart_by)
            name = PurePosixPath(safe_name(f"{name.stem} ({words}){name.suffix}"))
        for number in itertools.count(1):
            yield self.path / (name.name if number == 1 else f"{name.stem} ({number}){name.suffix}")


class OutputFolders:
    """Those that this store's runs write in."""

    def __init__(self) -> None:
        self._in_use: weakref.WeakSet[OutputFolder] = weakref.WeakSet()

    def open(self, session: SessionRecord, root: Path) -> OutputFolder:
        folder = OutputFolder.of(session, root)
        self._in_use.add(folder)
        return folder

    def move(self, old: Path, new: Path) -> bool:
        """Renames a folder, made or not, for every session that writes in or below it. False if it cannot be."""
        with logged("Renaming an output folder", OSError):
            with suppress(FileNotFoundError):
                old.rename(new)
            for folder in [each for each in self._in_use if each.path.is_relative_to(old)]:
                folder.path = new / folder.path.relative_to(old)
                folder.real_path = folder.path.resolve()
            return True
        return False


def _words(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text[:200].lower())[:6])[:40]


def write_whole(output: OutputFolder, name: str, data: bytes) -> Path:
    with _draft(output) as (draft_name, file):
        file.write(data)
        _finish(file)
        return publish(output.path / draft_name, lambda: output.names(name))


async def copy_whole(output: OutputFolder, name: str, source: Path, *, told_apart_by: str = "") -> Path:
    """It goes a piece at a time, so that it can be cancelled."""
    if source.exists() and not source.is_file():  # a pipe or a device has no end
        raise OSError(errno.EINVAL, "Not a regular file", str(source))
    with source.open("rb") as original, _draft(output) as (draft_name, file):
        while await asyncio.to_thread(lambda: file.write(original.read(_CHUNK))):
            pass
        await asyncio.to_thread(_finish, file)
        return publish(output.path / draft_name, lambda: output.names(name, told_apart_by=told_apart_by))


async def move_whole(output: OutputFolder, name: str, source: Path, *, told_apart_by: str = "") -> Path:
    """If this fails, `source` is still there."""
    try:
        path = link(source, output.names(name, told_apart_by=told_apart_by))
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


def _finish(file: BinaryIO) -> None:
    sync(file)
    file.close()
