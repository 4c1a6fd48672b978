"""Patches in the `*** Begin Patch` format: parsing one, and applying its hunks to a text."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from ...protocol.refusals import Refusal
from ...util.text import quoted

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
