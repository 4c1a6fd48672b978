"""Which files a task may use freely, and which never. Every path given here has its links resolved."""

from collections.abc import Sequence
from pathlib import Path

from ..protocol.environment import Environment
from ..store.output import OutputFolder
from .memory.files import MemoryFiles

_STATE_FILES = ("state.db", "state.db-wal", "credentials.json")


def is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)


class FileAccess:
    def __init__(
        self,
        environment: Environment,
        *,
        working: Path,
        output: OutputFolder,
        state: Path,
        artifacts: Path,
        readable: Sequence[Path] = (),
    ) -> None:
        self.working, self._output, self.artifacts = working.resolve(), output, artifacts.resolve()
        self.home, self.expanded = environment.home.resolve(), environment.expanded
        self.readable = readable
        """Further folders whose visible files need no permission."""
        in_snaps = environment.home.glob(
            "snap/*/common/browser-workbench"
        )  # where a snap's profiles are kept
        held = environment.home / ".cache/browser-workbench"  # held sessions' sockets
        self.state_folders = {each.resolve() for each in (state, environment.state_folder, held, *in_snaps)}

    @property
    def output(self) -> Path:
        """It may be renamed during a run."""
        return self._output.real_path

    def locate(self, written: str, *, write: bool = False) -> Path:
        """A bare name is the working folder's if it is there, and otherwise the output folder's."""
        path = self.expanded(written)
        is_result = not self.means_working(written) and (write or (self.output / path).exists())
        return ((self.output if is_result else self.working) / path).resolve()

    def means_working(self, written: str) -> bool:
        return written.startswith(("./", "../", ".\\")) or (self.working / written).exists()

    def is_too_wide(self, folder: Path) -> bool:
        """The home folder, or one that holds it."""
        return self.home.is_relative_to(folder) or folder == folder.parent

    def is_protected(self, path: Path, *, write: bool = False) -> bool:
        """By identity, not by name: neither a hard link nor another letter case gets round it."""
        if not write and path.is_relative_to(self.artifacts):
            return False
        lineage = [_identity(each) for each in (path, *path.parents)]
        for state in self.state_folders:
            if write and any(_identity(each) in lineage for each in MemoryFiles(state).paths()):
                return True
            if _identity(state) in lineage:
                if not (state in self.output.parents and path.is_relative_to(self.output)):
                    return True
            elif any(_identity(state / name) == lineage[0] for name in _STATE_FILES):
                return True
        return False

    def is_free(self, path: Path, *, write: bool = False) -> bool:
        if write:
            return path.is_relative_to(self.output)
        folders = [self.output, self.artifacts, *self.readable]
        return any(path.is_relative_to(each) and not is_hidden(path.relative_to(each)) for each in folders)


def _identity(path: Path) -> object:
    try:
        stat = path.stat()
    except OSError:
        return path
    return (stat.st_dev, stat.st_ino) if stat.st_ino else path
