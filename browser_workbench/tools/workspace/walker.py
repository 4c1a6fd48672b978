"""The program that lists and searches: `walker.py ROOT GLOB PATTERN`, of which the last two may be empty.

For each file it prints one line of JSON: its path below the root, and the number and text of each matching line. It imports
nothing of ours, so that it starts at once.
"""

import itertools
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

Rules = list[tuple[str, GitIgnoreSpec]]
"""Each ignore file's folder, ending in a separator, and its patterns. The innermost comes first."""
MOST_FOUND = 10_000
_LARGEST_SEARCHED = 10 * 1024 * 1024


def rules_in(folder: str) -> Rules:
    rules = []
    for name in (".ignore", ".gitignore"):
        with suppress(OSError, ValueError):
            lines = Path(folder, name).read_text("utf-8-sig").splitlines()
            rules.append((folder.rstrip(os.sep) + os.sep, GitIgnoreSpec.from_lines(lines)))
    return rules


def is_ignored(path: str, rules: Rules) -> bool:
    verdicts = (spec.check_file(path.removeprefix(folder)).include for folder, spec in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)


def walk(folder: str, outer: Rules) -> Iterator[str]:
    rules = rules_in(folder) + outer
    with suppress(OSError):
        for entry in sorted(os.scandir(folder), key=lambda each: each.name):
            if entry.name.startswith("."):
                continue
            if entry.is_dir(follow_symlinks=False) and not is_ignored(f"{entry.path}/", rules):
                yield from walk(entry.path, rules)
            elif entry.is_file(follow_symlinks=False) and not is_ignored(entry.path, rules):
                yield entry.path


def matches(path: Path, pattern: re.Pattern[str]) -> Iterator[tuple[int, str]]:
    with suppress(OSError):
        data = path.read_bytes() if path.stat().st_size <= _LARGEST_SEARCHED else b""
        if data and b"\0" not in data:
            for number, line in enumerate(data.decode(errors="replace").removesuffix("\n").split("\n"), 1):
                if pattern.search(line):
                    yield number, line


def main(root: Path, glob: str, written: str) -> None:
    try:
        wanted = GitIgnoreSpec.from_lines([glob])
        pattern = re.compile(written, 0 if re.search(r"(?<!\\)[A-Z]", written) else re.IGNORECASE)
    except re.error as error:
        sys.exit(f"regex parse error: {error}")
    except ValueError as error:
        sys.exit(str(error))
    outer = [rule for folder in root.parents for rule in rules_in(str(folder))]
    base, paths = (root, map(Path, walk(str(root), outer))) if root.is_dir() else (root.parent, iter([root]))
    for path in paths:
        name = path.relative_to(base).as_posix()
        if not glob or wanted.match_file(name):
            found = list(itertools.islice(matches(path, pattern), MOST_FOUND)) if written else [(0, "")]
            if found:
                print(json.dumps([name, found]), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3])
