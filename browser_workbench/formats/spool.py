"""A list in a temporary file, for what would not fit in memory."""

import os
import pickle
import tempfile
import weakref
from array import array
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Generic, NoReturn, TypeVar

from ..util.errors import UsageError

T = TypeVar("T")


class Spool(Generic[T]):
    """It holds up to 4 GB, which the limits on a table stay under."""

    def __init__(self) -> None:
        try:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        except OSError as error:
            _refuse(error)
        weakref.finalize(self, _discard, self._file)
        self._starts = array("I")
        self._is_at_end = True

    def __len__(self) -> int:
        return len(self._starts)

    def __iter__(self) -> Iterator[T]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> T:
        self._is_at_end = False
        try:
            self._file.seek(self._starts[index])  # which writes what is still in the buffer
        except OSError as error:
            _refuse(error)
        item: T = pickle.load(self._file)
        return item

    def __setitem__(self, index: int, item: T) -> None:
        self._starts[index] = self._write(item)

    def append(self, item: T) -> None:
        self._starts.append(self._write(item))

    def _write(self, item: T) -> int:
        try:
            start = self._file.tell() if self._is_at_end else self._file.seek(0, os.SEEK_END)
            self._file.write(pickle.dumps(item))
        except OSError as error:
            _refuse(error)
        self._is_at_end = True
        return start


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # on a full disk
        file.close()


def _refuse(error: OSError) -> NoReturn:
    raise UsageError(
        f"Cannot keep the file's rows in the temporary folder: {error.strerror}. "
        "Free some space there, or set TMPDIR to another folder."
    ) from None
