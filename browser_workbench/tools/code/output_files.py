"""The output folder as code may change it: new files, and those that code has made before."""

# ruff: noqa: PTH112, PTH113
# Before Python 3.14, `Path`'s own tests raise for a name that is too long.

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from os.path import isdir, isfile, lexists
from pathlib import Path, PurePath

import pydantic_monty as monty

from ...store.output import OutputFolder
from ...store.rows import cell_text
from ...util.files import replacing
from .sandbox import Paused, Raised

MOST_BYTES = 100 * 1024 * 1024
MOST_FILES = 1000
LOOKING = frozenset(
    f"Path.{name}"
    for name in (
        "exists",
        "is_file",
        "is_dir",
        "is_symlink",
        "iterdir",
        "scan",
        "stat",
        "resolve",
        "absolute",
    )
)
"""The calls that tell of names and sizes. What a file holds is read through the dispatcher."""
CHANGING = frozenset(
    f"Path.{name}"
    for name in ("write_text", "write_bytes", "append_text", "append_bytes", "mkdir", "unlink", "rename")
) | {"open"}
_SPREADSHEETS = (".csv", ".tsv")
# Which of the three delimiters a spreadsheet will take depends on its user's language.
_CELL = re.compile(r'"((?:[^"]|"")*+)"|[^,;\t\r\n\ufeff]+')


class OutputFiles:
    def __init__(self, output: OutputFolder) -> None:
        self._output = output
        self._mounted = output.path
        self._own: set[PurePath] = set()
        """Relative, since the folder is renamed when a password turns out to be in its name."""
        self._changed: dict[PurePath, None] = {}

    @asynccontextmanager
    async def mounted(self) -> AsyncIterator[monty.MountDir | None]:
        """None if the folder cannot be made, which only code that writes need notice."""
        self._mounted, self._changed = self._output.path, {}
        self.forget_absent()
        was_there, mount = self._mounted.exists(), None
        with suppress(OSError):
            self._mounted.mkdir(parents=True, exist_ok=True)
            mount = monty.MountDir(
                host_path=self._mounted,
                virtual_path=self._mounted.as_posix(),
                mode="read-write",
                write_bytes_limit=MOST_BYTES,
            )
        try:
            yield mount
        finally:
            if mount:
                mount.close()
            self.forget_absent()
            for path in self.changed:
                if path.suffix.lower() in _SPREADSHEETS:
                    await asyncio.to_thread(_guard_formulas, path)
            if not was_there:
                with suppress(OSError):
                    self._output.path.rmdir()  # only if it is still empty

    @property
    def changed(self) -> list[Path]:
        """By the last piece of code."""
        return [path for each in self._changed if isfile(path := self._output.path / each)]

    def named(self, path: PurePath) -> str:
        """The name for `read_file`, which looks for one that is not here in the working folder."""
        if not path.is_relative_to(self._mounted):
            return str(path)
        here = self._output.path / (name := path.relative_to(self._mounted))
        return str(here if lexists(here) else name)

    def admit(self, paused: Paused) -> None:
        """Raises unless the call leaves all that was there before as it is."""
        names = []
        for path in (each for each in paused.args[:2] if isinstance(each, PurePath)):
            if not path.is_relative_to(self._mounted):
                raise Raised(
                    PermissionError(f"code writes only in the output folder, and {path} is outside it")
                )
            name = path.relative_to(self._mounted)
            there = self._output.path / name
            if name not in self._own and lexists(there):
                if paused.function_name == "Path.mkdir":
                    continue
                raise Raised(
                    FileExistsError(f"{name} exists, and this code did not make it. Choose another name")
                )
            if isdir(there) and paused.function_name == "Path.rename":
                raise Raised(PermissionError("code renames only files"))
            names.append(name)
        if len(self._changed) >= MOST_FILES and not self._changed.keys() >= {*names}:
            raise Raised(OSError(f"one call makes at most {MOST_FILES:,} files"))
        self._changed |= dict.fromkeys(names)
        self._own.update(names)

    def forget_absent(self) -> None:
        """A name that code tried or gave up may be taken by a download next."""
        self._own = {name for name in self._own if lexists(self._output.path / name)}


def _guard_formulas(path: Path) -> None:
    """A page's words must not run when the user opens the file."""

    def guarded(cell: re.Match[str]) -> str:
        is_quoted = cell[1] is not None
        text = cell[1] if is_quoted else cell[0]
        return '"' * is_quoted + "'" + cell[0][is_quoted:] if cell_text(text) == f"'{text}" else cell[0]

    # Every byte that is no UTF-8 comes back as it was.
    text = path.read_bytes().decode(errors="surrogateescape")
    if (safe := _CELL.sub(guarded, text)) != text:
        with replacing(path) as draft:
            draft.write_bytes(safe.encode(errors="surrogateescape"))
