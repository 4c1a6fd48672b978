"""The plain files: `instructions.md`, `memory/facts.md`, and `memory/sites/HOST.md` for each site."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ...protocol.memory import LONGEST_INSTRUCTIONS, MemoryEntry
from ...util.errors import UsageError
from ...util.files import decoded, write_atomically
from ...util.text import one_line, printable
from .checks import USE_A_SECRET, checked_entry, checked_site, holds_password

FACTS_ROOM, SITE_ROOM = 800, 1500
_MOST_BYTES = 100_000
_LOCK_TIMEOUT_S = 30
_BULLET = r"^(?:[-*+•]|\d+[.)])(?:\s+|$)"


@dataclass(frozen=True, slots=True)
class Reading:
    """What the agent is given of a file, and why the rest is left out."""

    lines: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip()


class MemoryFiles:
    def __init__(self, state: Path) -> None:
        self.instructions_file, self.folder = state / "instructions.md", state / "memory"
        self.sites_folder = self.folder / "sites"

    def paths(self) -> list[Path]:
        """Each may be a link to a file that lies elsewhere."""
        return [
            self.instructions_file,
            self.folder,
            self.sites_folder,
            self._file_of(""),
            *self._site_files(),
        ]

    def instructions(self) -> Reading:
        return _reading(self.instructions_file, LONGEST_INSTRUCTIONS, is_list=False)

    def facts(self) -> Reading:
        return _reading(self._file_of(""), FACTS_ROOM, is_list=True)

    def notes(self) -> dict[Path, str]:
        """Each site's file, with its site. That is empty where the file's name is none."""
        return {path: _site_of(path) for path in self._site_files()}

    def read_notes(self, path: Path) -> Reading:
        return _reading(path, SITE_ROOM, is_list=True)

    def entries(self) -> tuple[list[MemoryEntry], list[str]]:
        """With the problems of their files. One that is past a bound is listed too, so that it can be deleted."""
        entries, problems = [], list(self.facts().problems)
        for path, site in {self._file_of(""): "", **self.notes()}.items():
            if path.parent == self.sites_folder:
                if not site:
                    problems.append(f"{path} is not used. Name it after its site, as example.com.md.")
                    continue
                problems += self.read_notes(path).problems
            lines = _reading(path, _MOST_BYTES, is_list=True).lines
            entries += [MemoryEntry(entry_id(text, site), text, site) for text in lines]
        return [*dict.fromkeys(entries)], problems

    def written_instructions(self) -> str:
        """The whole file, for editing."""
        return _text_of(self.instructions_file)

    def set_instructions(self, written: str) -> None:
        text = _tidied(written)
        if len(text) > LONGEST_INSTRUCTIONS:
            raise UsageError(
                f"That has {len(text):,} characters, and instructions may have {LONGEST_INSTRUCTIONS:,}. "
                "Shorten it, or move what concerns one site to a note on that site."
            )
        for number, line in enumerate(text.split("\n"), 1):
            if holds_password(line):
                raise UsageError(f"Line {number} seems to hold a password or a key. {USE_A_SECRET}")
        _write(self.instructions_file, text)

    def add(self, written: str, site: str = "") -> MemoryEntry:
        text, site = checked_entry(written), site and checked_site(site)
        path, room = self._file_of(site), SITE_ROOM if site else FACTS_ROOM
        with self._editing():
            before, kept = _text_of(path), _reading(path, _MOST_BYTES, is_list=True).lines
            if text not in kept:
                if len("\n".join([*kept, text])) > room:
                    what = f"The notes on {site}" if site else "The facts"
                    raise UsageError(f"{what} would pass their {room:,} characters. Delete one first.")
                _write(path, f"{before}\n- {text}".strip())
        return MemoryEntry(entry_id(text, site), text, site)

    def remove(self, entry: MemoryEntry) -> None:
        """The rest of the file stays as the user wrote it."""
        paths = [path for path, site in self.notes().items() if site == entry.site]
        with self._editing():
            for path in paths if entry.site else [self._file_of("")]:
                lines = _text_of(path).split("\n")
                _write(path, "\n".join(line for line in lines if _item(line) != entry.text).strip())

    @contextmanager
    def _editing(self) -> Iterator[None]:
        """Or else, of two processes that change one file, the later would undo the other's change."""
        from filelock import FileLock

        try:
            with FileLock(self.folder.parent / "locks" / "memory.lock", timeout=_LOCK_TIMEOUT_S):
                yield
        except OSError as error:  # the lock's Timeout is one
            raise UsageError(f"Cannot change {self.folder} now ({error}). Try again.") from None

    def _file_of(self, site: str) -> Path:
        """Windows allows no colon in a name, which an IPv6 address has."""
        return self.sites_folder / f"{site.replace(':', '_')}.md" if site else self.folder / "facts.md"

    def _site_files(self) -> list[Path]:
        return sorted(path for path in self.sites_folder.glob("*.md") if path.name[0] != ".")


def entry_id(text: str, site: str) -> str:
    return hashlib.sha256(f"{site}\n{text}".encode()).hexdigest()[:8]


def _site_of(path: Path) -> str:
    try:
        return checked_site(path.stem.replace("_", ":") if path.stem[0] == "[" else path.stem)
    except UsageError:
        return ""


def _reading(path: Path, room: int, *, is_list: bool) -> Reading:
    try:
        written = _text_of(path).split("\n")
    except UsageError as error:
        return Reading(problems=(str(error),))
    lines, problems, used = [], [], -1
    for number, line in enumerate(map(_item, written) if is_list else written, 1):
        if is_list and not line:
            continue
        if holds_password(line):
            problems.append(
                f"Line {number} of {path} is left out: it seems to hold a password or a key. {USE_A_SECRET}"
            )
        elif (used := used + len(line) + 1) > room:
            problems.append(
                f"{path} is over {room:,} characters, so it is left out from line {number} on. Shorten it."
            )
            break
        else:
            lines.append(line)
    return Reading(tuple(lines), tuple(problems))


def _item(line: str) -> str:
    """A heading is no entry."""
    return "" if re.match(r"\s*#+\s", line) else re.sub(_BULLET, "", " ".join(line.split()))


def _text_of(path: Path) -> str:
    try:
        if not path.exists():
            return ""
        if not path.is_file() or path.stat().st_size > _MOST_BYTES:
            raise UsageError(f"{path} is not used: it must be a text file of at most {_MOST_BYTES:,} bytes.")
        return _tidied(decoded(data)) if (data := path.read_bytes()) else ""
    except UnicodeError:
        raise UsageError(f"{path} is not used: it is not plain text. Save it as UTF-8.") from None
    except OSError as error:
        raise UsageError(
            f"{path} is not used: {one_line(error.strerror or str(error))}. Check who may read it."
        ) from None


def _tidied(text: str) -> str:
    """Blank lines at the start stay, so that lines keep their numbers."""
    return "\n".join(printable(line).rstrip() for line in text.removeprefix("\ufeff").splitlines()).rstrip()


def _write(path: Path, text: str) -> None:
    """Through a link, as to a folder of dotfiles."""
    try:
        if not text and not path.is_symlink():
            return path.unlink(missing_ok=True)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        return write_atomically(path.resolve(), text and f"{text}\n", private=True)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Nothing was changed.") from None
