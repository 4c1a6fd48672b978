"""What a page may be given. A folder gives it everything inside, so the rules for files go for all of that."""

import asyncio
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..protocol.refusals import Refusal
from ..util.text import one_line
from .file_access import FileAccess
from .guard import Guard

MOST_ENTRIES = 20_000
"""Files and folders in one upload."""
DEEPEST = 64
_MOST_NAMED = 10

Trail = tuple[Path, ...]
"""A real path, after the real folders that led to it."""


async def check_uploads(guard: Guard, paths: Iterable[str | Path], *, detail: str = "") -> list[Path]:
    """The real paths, once they and all that they hold may be read. Asks if need be."""
    real = await guard.check_paths(paths, detail=detail)
    walk = _Walk(guard.file_access)
    for folder in filter(Path.is_dir, real):
        # Where a link leads is looked into only once that is allowed.
        trails: list[Trail] = [(folder,)]
        while trails:
            links = await asyncio.to_thread(walk.links_in, trails)
            targets = dict.fromkeys(each[-1] for each in links)
            await guard.check_paths(targets, detail=f"{detail}\nA link in {folder} leads there.".strip())
            trails = [each for each in links if each[-1].is_dir()]
        hidden, walk.hidden = sorted(walk.hidden), []
        if hidden:
            more = f" and {len(hidden) - _MOST_NAMED:,} more" * (len(hidden) > _MOST_NAMED)
            what = f"Read the hidden {', '.join(map(str, hidden[:_MOST_NAMED]))}{more}"
            await guard.approver.approve(
                "files", f"{what}\n{detail}".strip(), f"read what is hidden in {folder}"
            )
    return real


class _Walk:
    def __init__(self, access: FileAccess) -> None:
        self._access, self._entries = access, 0
        self.hidden: list[Path] = []

    def links_in(self, trails: list[Trail]) -> list[Trail]:
        """The trails to where they lead. A protected file counts as one: it may be a hard link."""
        try:
            return [found for trail in trails for found in self._within(trail)]
        except OSError as error:
            raise _unfit(Path(error.filename or ""), f"cannot be read ({error.strerror})") from error

    def _within(self, trail: Trail) -> Iterator[Trail]:
        for entry in trail[-1].iterdir():
            self._entries += 1
            if self._entries > MOST_ENTRIES or len(trail) > DEEPEST:
                raise Refusal(
                    "too_large",
                    f"one upload takes {MOST_ENTRIES:,} files and folders, {DEEPEST} levels deep.",
                    "Upload a part of it, or an archive.",
                )
            if not (entry.is_dir() or entry.is_file()):
                raise _unfit(entry, "is a broken link, a pipe or a device")
            is_link = entry.is_symlink()
            path = entry.resolve() if is_link else entry
            if path.is_dir() and any(each.is_relative_to(path) for each in trail):
                raise _unfit(entry, "leads to a folder that holds it")
            if entry.name.startswith("."):
                self.hidden.append(entry)
            if is_link or self._access.is_protected(path):
                yield (*trail, path)
            elif path.is_dir():
                yield from self._within((*trail, path))


def _unfit(path: Path, why: str) -> Refusal:
    return Refusal("no_such_file", f"{one_line(str(path))} {why}.", "Have it taken out of the folder.")
