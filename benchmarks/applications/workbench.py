"""The `browser` command, as a user runs it, with a state folder of its own."""

import json
import os
import re
import shlex
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.support.chromium import loopback_launcher
from tests.support.cli import BROWSER

from .application import HOST, PASSWORD, stop
from .task import LINE_PATTERN, Output, Values

_COMMAND_S = 600
_DRAWING_S = 30


class NotRecorded(Exception):
    """A step, or saving, failed."""


@dataclass(frozen=True)
class Replay:
    exit_status: int
    output: Output
    error: str


class Workbench:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        """The working folder."""
        self.log = folder / "commands.log"
        folder.mkdir(parents=True)
        self.chromium, self._output = loopback_launcher(folder), folder.parent / "output"
        inherited = {
            key: value for key, value in os.environ.items() if not key.startswith("BROWSER_WORKBENCH_")
        }
        self.variables = inherited | {
            "BROWSER_WORKBENCH_STATE_DIR": str(folder.parent / "state"),
            "BROWSER_WORKBENCH_OUTPUT_DIR": str(self._output),
            "BROWSER_WORKBENCH_CHROMIUM": self.chromium,
            "BROWSER_WORKBENCH_SECRET_PASSWORD": PASSWORD,
            "BROWSER_WORKBENCH_SECRET_PASSWORD_DOMAIN": HOST,
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        }

    def command(self, *words: str) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            [BROWSER, *words],
            cwd=self.folder,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_COMMAND_S,
        )
        with self.log.open("a") as log:
            log.write(
                f"$ browser {shlex.join(words)}\n{done.stderr}{done.stdout}[exit {done.returncode}]\n\n"
            )
        return done

    def checked(self, *words: str) -> str:
        if (done := self.command(*words)).returncode:
            raise NotRecorded(f"`{shlex.join(words)}`: {(done.stdout + done.stderr).strip()[:600]}")
        return done.stdout

    @contextmanager
    def in_background(self, *words: str, screen: str) -> Iterator[None]:
        """A command that ends by itself once the block has done its part."""
        with self.log.open("a") as log:
            print(f"$ browser {shlex.join(words)}", file=log, flush=True)
            process = psutil.Popen(
                [BROWSER, *words],
                cwd=self.folder,
                env=self.variables | {"DISPLAY": screen, "WAYLAND_DISPLAY": ""},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            yield
            if process.wait(_COMMAND_S):
                raise NotRecorded(f"`{shlex.join(words[:2])}`: {self.log.read_text()[-600:]}")
        finally:
            stop(process)

    def saved_files(self) -> set[Path]:
        return set(self._output.glob("*/*"))

    def perform(self, steps: Sequence[str], options: Sequence[str]) -> tuple[str, Output]:
        """Takes the steps one by one in a new session. Returns its id, and what it saved."""
        with self._session(options) as (session, files):
            for step in steps:
                self._take(session, step)
        return session, Output(files)

    def _take(self, session: str, step: str) -> None:
        """Like an agent, it looks again while a slow page has yet to draw the target."""

        def ref(pattern: re.Match[str]) -> str:
            return ref_on_line(
                self.checked("action", "snapshot", "--session-id", session, "--plain"), pattern[1]
            )

        deadline = time.monotonic() + _DRAWING_S
        while True:
            try:
                self.checked("do", "--session-id", session, LINE_PATTERN.sub(ref, step))
                return
            except NotRecorded as error:
                if "refused: not_found" not in str(error) or time.monotonic() > deadline:
                    raise
            time.sleep(1)

    @contextmanager
    def _session(self, options: Sequence[str]) -> Iterator[tuple[str, list[Path]]]:
        session = json.loads(self.checked("session", "create", *options))["session"]["session_id"]
        files: list[Path] = []
        try:
            yield session, files
        finally:
            closed = json.loads(self.checked("session", "close", "--session-id", session))
            files += map(Path, closed.get("session", closed)["files"])

    def save(self, session: str, routine: Path, values: Values, for_each: str = "") -> None:
        loop = [f"--for-each={for_each}"] if for_each else []
        self.checked("routine", "save", session, str(routine), "--replace", *pairs("--param", values), *loop)

    def replay(self, routine: Path, values: Values, options: Sequence[str]) -> Replay:
        done = self.command("routine", "run", str(routine), "--json", *pairs("--set", values), *options)
        answer = json.loads(done.stdout or "{}")
        output = Output([*map(Path, answer.get("files") or ())], answer.get("result") or "")
        return Replay(done.returncode, output, answer.get("error") or done.stderr[-600:])


def pairs(flag: str, values: Values) -> list[str]:
    return [f"{flag}={name}={value}" for name, value in values.items()]


def ref_on_line(snapshot: str, pattern: str) -> str:
    for line in snapshot.splitlines():
        if re.search(pattern, line) and (found := re.search(r"\[ref=(\w+)\]", line)):
            return found[1]
    raise NotRecorded(f"No line of the snapshot matches {pattern} and has a ref.")
