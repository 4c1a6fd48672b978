"""Running an outside program to its end."""

import os
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path


class SetupError(Exception):
    """An application cannot be installed, started or read. It says nothing about routines."""


def run(
    *command: str | Path, stdin: str = "", cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> str:
    """Returns what it printed. `env` adds to this process's variables."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words, input=stdin, cwd=cwd, env={**os.environ, **(env or {})}, capture_output=True, text=True
        )
    except FileNotFoundError:
        raise SetupError(
            f"`{words[0]}` is needed, and is not here. Install it, then run this again."
        ) from None
    if done.returncode:
        raise SetupError(f"`{shlex.join(words)[:300]}` failed:\n{(done.stdout + done.stderr)[-2000:]}")
    return done.stdout
