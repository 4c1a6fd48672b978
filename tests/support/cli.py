"""The `browser` command as a real process."""

import json
import subprocess
import sys
from pathlib import Path

BROWSER = str(Path(sys.executable).with_name("browser"))


class Cli:
    def __init__(self, folder):
        self.folder = folder
        self.processes = []

    def __call__(self, *words, stdin=""):
        return subprocess.run(
            [BROWSER, *words], cwd=self.folder, input=stdin, text=True, capture_output=True, timeout=180
        )

    def json(self, *words):
        done = self(*words, "--json")
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def events(self, session="last"):
        return [json.loads(line) for line in self("events", session).stdout.splitlines()]

    def start(self, *words):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.processes.append(subprocess.Popen([BROWSER, *words], cwd=self.folder, text=True, **pipes))
        return self.processes[-1]

    def close(self):
        for process in self.processes:
            process.kill()
            process.communicate()
