"""A session's output folder: the user's to keep, and never overwritten."""

import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path, PurePosixPath

from platformdirs import user_downloads_path

from ..protocol.paths import expanded
from ..protocol.text import printable
from .sessions import Session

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

    @classmethod
    def of(cls, session: Session, root: Path | None) -> "OutputFolder":
        day = datetime.fromtimestamp(session.created_ms / 1000).date()
        words = "-".join(re.findall(r"[^\W_]+", session.task[:200].lower())[:6])[:40]
        root = root or user_downloads_path() / "browser-workbench"
        return cls(expanded(root).absolute() / f"{day}-{words}-{session.id[:6]}")

    def reserve(self, suggested: str, *, told_apart_by: str = "") -> Path:
        """Create an empty file under the first free name like `suggested`."""
        for path in self.names(suggested, told_apart_by=told_apart_by):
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
