"""Listing and searching a folder, in a process that can be stopped however slow the pattern is."""

import asyncio
import json
import sys
from pathlib import Path

from ...policy.file_access import FileAccess
from ...protocol.environment import Environment
from ...protocol.refusals import Refusal
from ...util.redaction import redact
from ...util.text import one_line
from ..processes import kill_group, spawn

TIMEOUT_S = 30


async def find(
    environment: Environment,
    file_access: FileAccess,
    root: Path,
    glob: str | None,
    pattern: str | None = None,
) -> tuple[list[str], list[str]]:
    """Paths, or `path:line: text` for each match of `pattern`, in order. Also what is our wording in them."""
    from . import walker

    if not (root.is_dir() or root.is_file()):
        raise Refusal("no_such_file", f"{one_line(str(root), 400)} does not exist. Check the path.")
    try:
        arguments = (str(root), glob or "", pattern or "")
        process = await spawn(
            sys.executable, "-I", walker.__file__, *arguments, environment=environment, merged=False
        )
    except ValueError as error:  # it holds a NUL
        raise _bad_pattern(str(error)) from None
    assert process.stdout and process.stderr
    base = root if root.is_dir() else root.parent
    found: list[tuple[str, int, str]] = []
    notes = []
    try:
        async with asyncio.timeout(TIMEOUT_S):
            async for line in process.stdout:
                name, matches = json.loads(line)
                if file_access.is_protected(base / name):
                    continue
                for number, text in matches[: walker.MOST_FOUND - len(found)]:
                    found.append((one_line(name, 400), number, one_line(redact(text), 300)))
                    await asyncio.sleep(0)
                if len(found) == walker.MOST_FOUND:
                    notes.append(f"(stopped at {walker.MOST_FOUND:,}; narrow it)")
                    break
            else:
                if not found and (problem := await process.stderr.read()) and await process.wait():
                    raise _bad_pattern(problem.decode(errors="replace"))
    except TimeoutError:
        notes.append(f"(stopped after {TIMEOUT_S} s; narrow it)")
    finally:
        kill_group(process)
        await process.communicate()
    lines = [f"{name}:{number}: {text}" if pattern else name for name, number, text in sorted(found)]
    numbers = sorted({f":{number}: " for _, number, _ in found if pattern})
    return [*lines, *notes], [*numbers, *notes]


def _bad_pattern(problem: str) -> Refusal:
    return Refusal("invalid_arguments", f"{one_line(problem, 400)}. Correct the pattern.")
