"""The files that routines have fetched, so that `once` need not keep a second copy."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from ..protocol.base import Record
from ..util.files import write_atomically
from ..util.redaction import redact

_COPY_MARK = re.compile(r"( \([^()]*\))+$")
_PDF_STAMPS = re.compile(rb"/(CreationDate|ModDate)\s*\([^)]*\)|/ID\s*\[[^\]]*\]")
"""A site that makes a PDF on request stamps each copy anew."""
_MOST_PDF_BYTES = 50_000_000


class Receipt(Record):
    path: Path
    routine: str | None = None
    """A receipt that is a bare path may be any routine's."""
    row: tuple[str, ...] = ()


class Receipts:
    def __init__(self, routines_folder: Path, routine: str) -> None:
        self._folder, self._routine = routines_folder / "fetched", routine

    def fetched(self, identity: object) -> Path | None:
        """The file that an earlier run saved for this, while it is still there."""
        receipt = _read(self._file(identity))
        return receipt.path if receipt and receipt.path.is_file() else None

    def copy_of(self, path: Path, row: list[str]) -> Path | None:
        """An earlier file with the same content, and the same name or row. Two documents may be equal by chance."""
        for receipt in self._all:
            is_alike = _name(receipt.path) == _name(path) or (row and redact(row[0]) in receipt.row[:1])
            with suppress(OSError):
                if (
                    is_alike
                    and receipt.path != path
                    and _digest(receipt.path, path) == _digest(path, receipt.path)
                ):
                    return receipt.path
        return None

    def note(self, identity: object, path: Path, row: list[str]) -> None:
        receipt = Receipt(path=path, routine=self._routine, row=tuple(map(redact, row)))
        self._folder.mkdir(parents=True, exist_ok=True)
        write_atomically(self._file(identity), receipt.model_dump_json())
        self._all.append(receipt)

    @cached_property
    def _all(self) -> list[Receipt]:
        receipts: Iterator[Receipt | None] = map(_read, self._folder.glob("*"))
        return [each for each in receipts if each and each.routine in (None, self._routine)]

    def _file(self, identity: object) -> Path:
        return self._folder / hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]


def _read(file: Path) -> Receipt | None:
    with suppress(OSError, UnicodeError, ValidationError):
        text = file.read_text(encoding="utf-8")
        return Receipt.model_validate_json(text) if text.startswith("{") else Receipt(path=Path(text))
    return None


def _name(path: Path) -> str:
    """Without what was added to keep it from overwriting another."""
    return _COPY_MARK.sub("", path.stem) + path.suffix


def _digest(path: Path, other: Path) -> bytes | int:
    """Its size stands for it where that already differs from the other's."""
    size = path.stat().st_size
    if size != other.stat().st_size:
        return size
    if path.suffix.lower() == ".pdf" and size < _MOST_PDF_BYTES:
        return hashlib.sha256(_PDF_STAMPS.sub(b"", path.read_bytes())).digest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
