"""Changing files, all of them or none, and the `*** Begin Patch` format that says how."""

import re
import shutil
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...policy.file_access import FileAccess
from ...protocol.refusals import Refusal
from ...util.files import draft_beside, sync
from ...util.text import quoted, well_formed
from .reading import bytes_of

_FILE = re.compile(r"\*\*\* (Add|Update|Delete) File: *(\S.*?)\s*")
_MOVE = re.compile(r"\*\*\* Move to: *(\S.*?)\s*")
_LINE_NUMBERS = re.compile(r"-\d+(,\d+)? \+\d+(,\d+)? @@")
_LIKENESS: tuple[Callable[[str], str], ...] = (str, str.rstrip, str.strip)


@dataclass
class Hunk:
    anchor: str = ""
    """A line that comes before it."""
    lines: list[str] = field(default_factory=list)
    """Each starts with a space, `-` or `+`."""
    at_end: bool = False


@dataclass
class Change:
    action: str
    path: str
    moved_to: str | None = None
    hunks: list[Hunk] = field(default_factory=list)


def failure(problem: str) -> Refusal:
    return Refusal("patch_failed", f"{problem}. No file was changed.")


def parse_patch(patch: str) -> list[Change]:
    lines = re.split("\r?\n", patch.strip())
    if lines[0].strip() != "*** Begin Patch" or lines[-1].strip() != "*** End Patch":
        raise failure("a patch starts with the line `*** Begin Patch` and ends with `*** End Patch`")
    changes: list[Change] = []
    for number, line in enumerate(lines[1:-1], 2):
        if header := _FILE.fullmatch(line):
            changes.append(Change(header[1], header[2]))
        elif not (changes and _extend(changes[-1], line)) and line.strip():
            raise failure(
                f"line {number}, {quoted(line, 80)}, needs a file's header above it, and +, - or a space"
            )
    for change in changes:
        for hunk in change.hunks:
            while hunk.lines and not hunk.lines[-1]:  # blank lines between sections
                hunk.lines.pop()
            hunk.lines = [line or " " for line in hunk.lines]
        if change.action == "Update" and not (change.moved_to or any(hunk.lines for hunk in change.hunks)):
            raise failure(f"the update of {quoted(change.path)} holds no lines")
    if not changes:
        raise failure("the patch names no file")
    return changes


def _extend(change: Change, line: str) -> bool:
    """False if the line has no place in this change."""
    updating = change.action == "Update"
    if updating and not change.hunks and (move := _MOVE.fullmatch(line)):
        change.moved_to = move[1]
    elif updating and line.startswith("@@"):
        anchor = line[2:].strip()
        change.hunks.append(Hunk("" if _LINE_NUMBERS.match(anchor) else anchor))
    elif updating and change.hunks and line.rstrip() == "*** End of File":
        change.hunks[-1].at_end = True
    elif change.action != "Delete" and line[:1] in ("", "+", *("- " if updating else "")):
        change.hunks = change.hunks or [Hunk()]
        change.hunks[-1].lines.append(line)
    else:
        return False
    return True


def patched(text: str, change: Change) -> str:
    """Untouched lines keep their bytes, and new ones take the file's line ending."""
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    ending = "\r\n" if "\r\n" in text else "\n"
    is_open_ended = bool(text.removeprefix(mark)) and not text.endswith("\n")
    lines = re.findall("[^\n]*\n", text.removeprefix(mark) + ending * is_open_ended)
    bare = [line.removesuffix("\n").removesuffix("\r") for line in lines]
    result: list[str] = []
    done = searched = 0
    for hunk in change.hunks:
        if hunk.anchor:
            anchors = _places(bare, [hunk.anchor], searched, _LIKENESS[-1:])
            if not anchors:
                raise failure(f"{quoted(change.path)} has no line {quoted(hunk.anchor)}")
            searched = anchors[0]
        if not hunk.lines:
            continue
        start = _place_of(hunk, bare, searched, change.path)
        result += lines[done:start]
        done = start
        for line in hunk.lines:
            result += [line[1:] + ending] if line[0] == "+" else [lines[done]] if line[0] == " " else []
            done += line[0] != "+"
        searched = done
    whole = "".join([*result, *lines[done:]])
    return mark + (whole.removesuffix(ending) if is_open_ended else whole)


def added(change: Change) -> str:
    return "".join(line[1:] + "\n" for hunk in change.hunks for line in hunk.lines)


def _place_of(hunk: Hunk, lines: list[str], start: int, path: str) -> int:
    old = [line[1:] for line in hunk.lines if line[0] != "+"]
    if not old:
        return start + 1 if hunk.anchor and not hunk.at_end else len(lines)
    places = _places(lines, old, max(start, len(lines) - len(old)) if hunk.at_end else start, _LIKENESS)
    if not places:
        raise failure(f"{quoted(path)} does not hold the lines from {quoted(old[0])} on. Read it again")
    if len(places) > 1 and not hunk.anchor:
        raise failure(
            f"the lines from {quoted(old[0])} on fit {len(places)} places in {quoted(path)}. Add context"
        )
    return places[0]


def _places(
    lines: list[str], wanted: list[str], start: int, likeness: tuple[Callable[[str], str], ...]
) -> list[int]:
    for fold in likeness:
        folded, sought = list(map(fold, lines)), list(map(fold, wanted))
        starts = (n for n in range(start, len(lines)) if folded[n] == sought[0])
        if places := [n for n in starts if folded[n : n + len(sought)] == sought]:
            return places
    return []


def paths_meant(changes: list[Change], file_access: FileAccess) -> dict[str, Path]:
    """A patch has one base: the working folder if it touches a file there, and otherwise the output folder."""
    names = [name for change in changes for name in (change.path, change.moved_to) if name]
    if any("\0" in name for name in names):
        raise failure("a file's name holds a NUL")
    relative = [name for name in names if not file_access.expanded(name).is_absolute()]
    base = (
        file_access.working
        if any(file_access.means_working(name) for name in relative)
        else file_access.output
    )
    meant = {name: base / file_access.expanded(name) for name in names}
    for change in changes:
        if (change.action == "Delete" or change.moved_to) and meant[change.path].is_symlink():
            raise failure(f"{quoted(change.path)} is a link, so its target would go. Use a command")
    return meant


def plan(changes: list[Change], paths: dict[str, Path]) -> dict[Path, bytes | None]:
    """What each file will hold. None removes it."""
    contents: dict[Path, bytes | None] = {}

    def exists(path: Path) -> bool:
        return contents[path] is not None if path in contents else path.exists()

    for change in changes:
        path = paths[change.path]
        if exists(path) == (change.action == "Add"):
            raise failure(
                f"{quoted(str(path))} {'exists already' if change.action == 'Add' else 'does not exist'}"
            )
        if change.action == "Add":
            contents[path] = well_formed(added(change)).encode()
            continue
        before = (contents[path] or b"") if path in contents else bytes_of(path)
        contents[path] = None
        if change.action == "Update":
            destination = paths[change.moved_to or change.path]
            if exists(destination):
                raise failure(f"{quoted(str(destination))} exists already")
            try:
                contents[destination] = patched(before.decode(), change).encode() if change.hunks else before
            except UnicodeError:
                raise failure(f"{quoted(str(path))} is not UTF-8 text. Use `write_file`") from None
    return contents


def commit(contents: dict[Path, bytes | None], modes: dict[Path, Path] | None = None) -> None:
    """Everything is written beside its place first. `modes` names the file whose mode a moved one takes."""
    drafts = {path: draft_beside(path) for path in contents}
    originals = {path: draft_beside(path) for path in contents}
    with ExitStack() as undo:
        for path, data in contents.items():
            if data is not None:
                for folder in [each for each in path.parents if not each.exists()][::-1]:
                    folder.mkdir()
                    undo.callback(folder.rmdir)
                drafts[path].touch()
                undo.callback(drafts[path].unlink, missing_ok=True)
                with suppress(FileNotFoundError):
                    shutil.copymode((modes or {}).get(path, path), drafts[path])
                with drafts[path].open("wb") as file:
                    file.write(data)
                    sync(file)
        for path, data in contents.items():
            if path.exists():
                undo.callback(path.replace(originals[path]).replace, path)
            if data is not None:
                undo.callback(drafts[path].replace(path).unlink)
        undo.pop_all()
    for original in originals.values():
        original.unlink(missing_ok=True)
