"""A Chromium in a snap, as on Ubuntu. It has a temporary folder of its own, and of the user's files it
reaches only those in the home folder, outside its hidden folders.
"""

import hashlib
import re
import shutil
from contextlib import suppress
from pathlib import Path

_OURS = "common/browser-workbench"
_LONGEST_WRAPPER = 32_000


def snap_of(executable: str) -> str | None:
    """The name of the snap that it starts, as far as can be told without starting it."""
    path = Path(executable)
    with suppress(OSError):
        while path.is_symlink() and path.readlink().name != "snap":
            path = path.parent / path.readlink()
        if path.is_symlink():  # /snap/bin/NAME or NAME.APP, which leads to snap itself
            return path.name.partition(".")[0]
        with path.open("rb") as file:
            text = file.read(_LONGEST_WRAPPER)
        # Ubuntu's chromium-browser is such a script.
        if text.startswith(b"#!") and (
            found := re.search(rb"exec +\"?(?:/snap/bin/|\S*snap run )(\w[\w-]*)", text)
        ):
            return found[1].decode()
    return None


def shared_folder(snap: str, home: Path) -> Path:
    """One that both we and the snap can use."""
    return home / "snap" / snap / _OURS


def shared_folders(home: Path) -> list[Path]:
    return list(home.glob(f"snap/*/{_OURS}"))


def can_read(path: Path, home: Path) -> bool:
    """Whether a snap could read this file."""
    path, home = path.resolve(), home.resolve()
    if not path.is_relative_to(home) or path == home:
        return False
    top = path.relative_to(home).parts[0]
    return not top.startswith(".") and top != "snap" and path.stat().st_uid == home.stat().st_uid


def share_profile(profile: Path, shared: Path) -> Path:
    """Moves a profile to where the snap can use it, once, and leaves a link in its place."""
    state = hashlib.sha256(bytes(profile.parent.resolve())).hexdigest()[:8]
    place = shared / "profiles" / f"{profile.name}-{state}"
    if not (profile.is_symlink() and profile.readlink() == place):
        shared.mkdir(mode=0o700, parents=True, exist_ok=True)
        earlier, leftover = profile.resolve(), profile.with_name(f".{profile.name}.moved")
        # The original goes last, so that an interruption loses no login.
        if any(earlier.iterdir()) or not place.exists():
            shutil.rmtree(place, ignore_errors=True)
            shutil.copytree(earlier, place, symlinks=True)
        shutil.rmtree(leftover, ignore_errors=True)
        profile.rename(leftover)
        profile.symlink_to(place)
        if leftover.is_symlink():
            leftover.unlink()
            leftover = earlier
        shutil.rmtree(leftover)
    return place
