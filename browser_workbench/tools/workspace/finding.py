"""Listing and searching a folder, in a process that can be stopped however slow the pattern is."""

import asyncio
import os
import shutil
import sys
from functools import lru_cache
from pathlib import Path

from ...policy.file_access import FileAccess, is_hidden
from ...protocol.refusals import Refusal
from ...util.redaction import redact
from ...util.text import one_line
from ..processes import kill_group, spawn

MOST_FOUND = 10_000
TIMEOUT_S = 30
_RIPGREP = (
    *("--no-config", "--no-require-git", "--no-ignore-global", "--no-ignore-exclude", "--no-messages"),
    *("--null", "--line-number", "--with-filename", "--max-filesize=10M"),
)


async def find(
    file_access: FileAccess, root: Path, glob: str | None, pattern: str | None = None
) -> list[str]:
    """Paths, or `path:line: text` for each match of `pattern`, in order."""
    from pathspec import GitIgnoreSpec

    if not (root.is_dir() or root.is_file()):
        raise Refusal("no_such_file", f"{one_line(str(root), 400)} does not exist. Check the path.")
    try:
        wanted = GitIgnoreSpec.from_lines([glob]) if glob else None
        process = await spawn(*_command(root, pattern), merged=False)
    except ValueError as error:
        raise Refusal("invalid_arguments", f"{one_line(str(error))}. Correct the pattern.") from None
    assert process.stdout and process.stderr
    base = root if root.is_dir() else root.parent

    @lru_cache(maxsize=1)  # a file's matches come together
    def shown_name(raw: bytes) -> str | None:
        path = Path(os.fsdecode(raw))
        name = path.relative_to(base).as_posix()
        # An ignore file's `!.env` makes ripgrep take a hidden file.
        if (wanted and not wanted.match_file(name)) or is_hidden(path.relative_to(root)):
            return None
        return None if file_access.is_protected(path) else one_line(name, 400)

    found: list[tuple[str, int, str]] = []
    notes = []
    try:
        async with asyncio.timeout(TIMEOUT_S):
            while len(found) < MOST_FOUND:
                name = shown_name((await process.stdout.readuntil(b"\0"))[:-1])
                match = (await process.stdout.readline()).decode(errors="replace") if pattern else "0:"
                number, _, text = match.partition(":")
                if name:
                    found.append((name, int(number), one_line(redact(text), 300)))
                await asyncio.sleep(0)
            notes.append(f"(stopped at {MOST_FOUND:,}; narrow it)")
    except TimeoutError:
        notes.append(f"(stopped after {TIMEOUT_S} s; narrow it)")
    except asyncio.IncompleteReadError:
        if problem := (await process.stderr.read()).decode(errors="replace") if pattern and not found else "":
            raise Refusal("invalid_arguments", f"{one_line(problem, 400)}. Correct the pattern.") from None
    finally:
        kill_group(process)
        await process.communicate()
    return [
        *(f"{name}:{number}: {text}" if pattern else name for name, number, text in sorted(found)),
        *notes,
    ]


def _command(root: Path, pattern: str | None) -> list[str]:
    if ripgrep := shutil.which("rg"):
        if pattern:
            return [ripgrep, *_RIPGREP, "--smart-case", f"--regexp={pattern}", str(root)]
        return [ripgrep, *_RIPGREP[:-1], "--files", str(root)]
    walker = str(Path(__file__).with_name("walker.py"))
    return [sys.executable, "-I", walker, str(root), *([pattern] if pattern else [])]
