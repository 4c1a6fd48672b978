"""A program that stands in for ripgrep: `walker.py ROOT [PATTERN]`, with the same output."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

Rules = list[tuple[Path, GitIgnoreSpec]]
_LARGEST_SEARCHED = 10 * 1024 * 1024


def rules_in(folder: Path) -> Rules:
    rules = []
    for name in (".gitignore", ".ignore"):
        with suppress(OSError, ValueError):
            rules.append(
                (folder, GitIgnoreSpec.from_lines((folder / name).read_text("utf-8-sig").splitlines()))
            )
    return rules


def is_ignored(path: Path, rules: Rules) -> bool:
    suffix = "/" if path.is_dir() else ""
    verdicts = (
        spec.check_file(path.relative_to(folder).as_posix() + suffix).include for folder, spec in rules[::-1]
    )
    return next((verdict for verdict in verdicts if verdict is not None), False)


def walk(folder: Path, outer: Rules) -> Iterator[Path]:
    rules = outer + rules_in(folder)
    with suppress(OSError):
        for path in sorted(folder.iterdir()):
            if not (path.name.startswith(".") or path.is_symlink() or is_ignored(path, rules)):
                yield from walk(path, rules) if path.is_dir() else [path] if path.is_file() else []


def matches(path: Path, pattern: re.Pattern[str]) -> Iterator[bytes]:
    with suppress(OSError):
        data = path.read_bytes() if path.stat().st_size <= _LARGEST_SEARCHED else b""
        if b"\0" not in data:
            for number, line in enumerate(data.decode(errors="replace").split("\n"), 1):
                if pattern.search(line):
                    yield f"{number}:{line}\n".encode()


def main(root: Path, written: str | None = None) -> None:
    try:
        has_capitals = re.search(r"(?<!\\)[A-Z]", written or "")
        pattern = re.compile(written, 0 if has_capitals else re.IGNORECASE) if written else None
    except re.error as error:
        sys.exit(f"regex parse error: {error}")
    outer = [rule for folder in root.parents[::-1] for rule in rules_in(folder)]
    for path in walk(root, outer) if root.is_dir() else [root]:
        for match in matches(path, pattern) if pattern else [b""]:
            sys.stdout.buffer.write(os.fsencode(path) + b"\0" + match)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
