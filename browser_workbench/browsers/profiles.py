"""Named, lasting profiles: of a managed browser, of the user's Chrome, or in a cloud."""

import asyncio
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout

from ..util.errors import UsageError
from ..util.text import one_line

_NAME = re.compile(r"\w([\w .@+-]{0,62}\w)?")
_EXIT_TIMEOUT_S = 20
_GIVING_WAY_S = 10


class ProfileInUse(UsageError):
    """A lasting profile can be open in one browser at a time."""


@dataclass(frozen=True, slots=True)
class Profile:
    id: str
    """What `--profile` takes. A name does too, where it is unique."""
    name: str
    in_use: bool = False


class Profiles(Protocol):
    async def list(self) -> list[Profile]: ...

    async def create(self, name: str) -> Profile: ...

    async def delete(self, name: str) -> None: ...


def profile_named(name: str, profiles: list[Profile], kind: str) -> Profile:
    wanted = name.strip().casefold()
    found = [p for p in profiles if p.id.casefold() == wanted]
    found = found or [p for p in profiles if wanted in (p.name.casefold(), p.id.casefold().partition("/")[2])]
    if len(found) == 1:
        return found[0]
    if found:
        ids = ", ".join(profile.id for profile in found)
        raise UsageError(f"Several profiles are called {one_line(name)!r}. Use one of: {one_line(ids, 400)}.")
    raise UsageError(
        f"There is no profile {one_line(name)!r}. `browser profile list --browser {kind}` shows them."
    )


@contextmanager
def occupying(folder: Path) -> Iterator[None]:
    """Makes a managed profile if it is new, and keeps other browsers out of it."""
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(folder.with_name(f".{folder.name}.lock"), thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise ProfileInUse(
            f"The profile {folder.name} is in use by another program, such as one that uses the SDK."
        ) from None
    try:
        if folder.is_symlink() and not folder.exists():  # the snap that held it has been removed
            folder.unlink()
        folder.mkdir(mode=0o700, exist_ok=True)
        yield
    finally:
        lock.release()


def ask_for(folder: Path) -> None:
    """Tells whichever process has the profile open that another is waiting. An idle browser gives way."""
    with suppress(OSError):
        _request_file(folder).write_text(secrets.token_hex(8), encoding="utf-8")


def latest_request(folder: Path) -> bytes:
    """It changes at each `ask_for`."""
    with suppress(OSError):
        return _request_file(folder).read_bytes()
    return b""


def _request_file(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.wanted")


async def await_last_browser(folder: Path) -> None:
    """One whose process of ours was killed is still saving its logins, though our lock is free."""
    try:
        pid = int(str((folder / "SingletonLock").readlink()).rpartition("-")[2])
    except (OSError, ValueError):
        return
    import psutil

    with suppress(psutil.Error):
        process, deadline = psutil.Process(pid), time.monotonic() + _EXIT_TIMEOUT_S
        flags = [f"--user-data-dir={each} " for each in (folder, folder.resolve())]
        while any(flag in " ".join([*process.cmdline(), ""]) for flag in flags):
            if time.monotonic() > deadline:
                raise ProfileInUse(
                    f"The profile {folder.name} is in use by a Chromium with the process id {pid}."
                )
            await asyncio.sleep(0.05)


class ManagedProfiles:
    def __init__(self, state_folder: Path) -> None:
        self._folder = state_folder / "profiles"

    def folder_of(self, name: str) -> Path:
        """Case is ignored, as the file systems of macOS and Windows would."""
        if not _NAME.fullmatch(name := name.strip().lower()):
            raise UsageError(
                f"{one_line(name)!r} cannot name a profile. Use up to 64 letters, digits, spaces and . _ - @ +"
            )
        return self._folder / name

    def existing(self, name: str) -> Path:
        if not (folder := self.folder_of(name)).is_dir():
            raise UsageError(f"There is no profile {folder.name!r}. `browser profile list` shows them.")
        return folder

    async def list(self) -> list[Profile]:
        folders = sorted(path for path in self._folder.glob("*") if path.is_dir() and path.name[0] != ".")
        return [Profile(folder.name, folder.name, _is_occupied(folder)) for folder in folders]

    async def create(self, name: str) -> Profile:
        if (folder := self.folder_of(name)).exists():
            raise UsageError(f"The profile {folder.name} exists already. Use it with --profile.")
        with occupying(folder):
            return Profile(folder.name, folder.name)

    async def delete(self, name: str) -> None:
        folder, deadline = self.existing(name), time.monotonic() + _GIVING_WAY_S
        while _is_occupied(folder):
            if time.monotonic() > deadline:
                raise ProfileInUse(
                    f"The profile {folder.name} is in use by a task or a window. Stop or close that, and try again."
                )
            ask_for(folder)
            await asyncio.sleep(0.2)
        with occupying(folder):
            await await_last_browser(folder)
            shutil.rmtree(folder.resolve())  # a snap's profile is elsewhere
            folder.unlink(missing_ok=True)
            _request_file(folder).unlink(missing_ok=True)


def _is_occupied(folder: Path) -> bool:
    try:
        with occupying(folder):
            return False
    except ProfileInUse:
        return True
