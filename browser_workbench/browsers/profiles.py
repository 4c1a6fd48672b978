"""Named, lasting profiles: of a managed browser, of the user's Chrome, or in a cloud."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout

from ..util.errors import UsageError
from ..util.text import one_line

_NAME = re.compile(r"\w([\w .@+-]{0,62}\w)?")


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
            f"The profile {folder.name} is in use by another workbench, task or `browser login` window. "
            "Wait for that to end, or choose another --profile."
        ) from None
    try:
        if folder.is_symlink() and not folder.exists():  # the snap that held it has been removed
            folder.unlink()
        folder.mkdir(mode=0o700, exist_ok=True)
        yield
    finally:
        lock.release()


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
        with occupying(folder := self.existing(name)):
            shutil.rmtree(folder.resolve())  # a snap's profile is elsewhere
            folder.unlink(missing_ok=True)


def _is_occupied(folder: Path) -> bool:
    try:
        with occupying(folder):
            return False
    except ProfileInUse:
        return True
