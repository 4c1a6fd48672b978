"""A user's files: their paths, their encodings, and writing one so that it has its name only once it is whole."""

import errno
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("cp932", "cp949", "gb18030", "big5hkscs", "euc_jis_2004", "mac-roman"),
)
"""What editors and spreadsheets commonly save. Each rarer one would win some short Western files."""
_EXAMINED_BYTES = 20_000_000
"""chardet makes a copy of them."""


def expanded(written: str | os.PathLike[str]) -> Path:
    """`~$draft.docx` is a file's name, not a user's, and `Path.expanduser` would raise at it."""
    return Path(os.path.expanduser(written))  # noqa: PTH111


def encoding_of(data: bytes) -> str:
    """Python's name for it. Raises `UnicodeError` if the bytes are not text."""
    import chardet

    found = chardet.detect(data, max_bytes=_EXAMINED_BYTES, include_encodings=_ENCODINGS, compat_names=False)
    if found["encoding"] is None:
        raise UnicodeError("it is not text")
    return found["encoding"].replace("ascii", "utf-8")  # the same, but for what was not examined


def decoded(data: bytes) -> str:
    """Raises `UnicodeError` if the bytes are not text."""
    return data.decode(encoding_of(data))


def write_atomically(path: Path, text: str, *, private: bool = False) -> None:
    with replacing(path, private=private) as draft:
        draft.write_text(text, encoding="utf-8")


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """An empty file that takes the place of `path` if the block ends well. Only the user can read a `private` one."""
    draft = draft_beside(path)
    draft.touch(0o600 if private else 0o666, exist_ok=False)
    try:
        yield draft
        with draft.open("ab") as file:
            sync(file)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def draft_beside(path: Path) -> Path:
    """A fresh hidden name on the same file system. It ends as `path` does, for writers that go by the suffix."""
    return path.with_name(f".part-{os.urandom(4).hex()}.{path.name[-40:]}")


def sync(file: BinaryIO) -> None:
    """Before a file gets its name, or else a power cut could leave that name with no content."""
    file.flush()
    os.fsync(file.fileno())


def publish(draft: Path, names: Callable[[], Iterable[Path]]) -> Path:
    """Moves a file or folder to the first free one of `names`. Raises FileExistsError if there is none."""
    try:
        path = link(draft, names())
    except OSError:  # a folder, or a file system without links, such as FAT
        for path in names():
            if not os.path.lexists(path):
                return draft.rename(path)
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST)) from None
    draft.unlink()
    return path


def link(source: Path, names: Iterable[Path]) -> Path:
    """Gives a file the first free one of `names` as well. Unlike a rename, this never replaces a file."""
    for path in names:
        with suppress(FileExistsError):
            os.link(source, path)
            return path
    raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))
