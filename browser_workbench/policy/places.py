"""Which files a task may use freely, and which never. Every path given here has its links resolved."""

from contextlib import suppress
from pathlib import Path

from ..store.folder import default_state_folder


def is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)


def is_too_wide(folder: Path) -> bool:
    """The home folder, or one that holds it."""
    return Path.home().resolve().is_relative_to(folder) or folder == folder.parent


class Places:
    def __init__(self, *, working: Path, output: Path, state: Path, artifacts: Path) -> None:
        self.working, self.output, self.artifacts = working.resolve(), output.resolve(), artifacts.resolve()
        self.state_folders = {state.resolve(), default_state_folder().resolve()}

    def locate(self, written: str, *, write: bool = False) -> Path:
        """A bare name is the working folder's if it is there, and otherwise the output folder's."""
        path = Path(written).expanduser()
        here, among_results = self.working / path, self.output / path
        is_bare = not (written.startswith(("./", "../", ".\\")) or here.exists())
        return (among_results if is_bare and (write or among_results.exists()) else here).resolve()

    def is_protected(self, path: Path, *, write: bool = False) -> bool:
        """By identity, not by name: neither a hard link nor another letter case gets round it."""
        if not write and path.is_relative_to(self.artifacts):
            return False
        for state in self.state_folders:
            if any(_same(each, state) for each in (path, *path.parents)):
                if not (state in self.output.parents and path.is_relative_to(self.output)):
                    return True
            elif any(_same(path, state / name) for name in ("state.db", "state.db-wal", "credentials.json")):
                return True
        return False

    def is_free(self, path: Path, *, write: bool = False) -> bool:
        if write:
            return path.is_relative_to(self.output)
        folders = [self.output, self.artifacts, *([] if is_too_wide(self.working) else [self.working])]
        return any(path.is_relative_to(each) and not is_hidden(path.relative_to(each)) for each in folders)


def _same(one: Path, other: Path) -> bool:
    with suppress(OSError):
        return one == other or one.samefile(other)
    return False
