"""The saved routines."""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ..util.errors import UsageError
from ..util.files import expanded, write_atomically
from ..util.text import one_line
from ..util.yaml_files import did_you_mean
from .routine import Routine, read_routine

_SUFFIXES = (".yaml", ".yml", ".json")
_NAME = re.compile(r"\w[\w-]{0,63}")


class Library:
    """A reference is a name, for a routine in the state folder, or the path of a file anywhere."""

    def __init__(self, state_folder: Path, working_folder: Path = Path()) -> None:
        self.folder, self._working_folder = state_folder / "routines", working_folder

    def path(self, reference: str) -> Path:
        if reference.lower().endswith(_SUFFIXES):
            return (self._working_folder / expanded(reference)).absolute()
        if not _NAME.fullmatch(reference):
            raise UsageError(
                f"{one_line(reference)!r} cannot name a routine. Use letters, digits, - and _, "
                "or a path that ends in .yaml."
            )
        return self.folder / f"{reference}.yaml"

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.yaml") if _NAME.fullmatch(path.stem))

    def existing(self, reference: str) -> Path:
        if not (path := self.path(reference)).is_file():
            hint = did_you_mean(reference, self.names()) or " `browser routine list` shows the saved ones."
            raise UsageError(f"There is no routine {one_line(reference)}.{hint}")
        return path

    def load(self, reference: str) -> Routine:
        return read_routine(self.existing(reference))

    def all(self) -> list[Routine]:
        """Leaves out a file with a mistake in it; `load` says what the mistake is."""
        routines = []
        for name in self.names():
            with suppress(UsageError, OSError):
                path = self.existing(name)
                routines.append(_read_once(path, path.read_bytes()))
        return routines

    def free(self, reference: str, *, replace: bool) -> Path:
        if (path := self.path(reference)).exists() and not replace:
            raise UsageError(f"The routine {reference} exists. Choose another name, or pass --replace.")
        return path

    def save(self, reference: str, text: str, *, replace: bool) -> Path:
        path = self.free(reference, replace=replace)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, text)
        except OSError as error:
            raise UsageError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
        return path

    def remove(self, reference: str) -> None:
        self.existing(reference).unlink()


@lru_cache(maxsize=256)
def _read_once(path: Path, _content: bytes) -> Routine:
    """Each task that starts lists them all, and YAML is slow to parse."""
    return read_routine(path)
