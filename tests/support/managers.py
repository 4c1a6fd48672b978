"""Stand-ins for systemctl, launchctl and busctl. They note what they are asked, and start what a file says."""

import codecs
import json
import os
import plistlib
import re
import shlex
import subprocess
import sys
from pathlib import Path


class Managers:
    def __init__(self, folder, monkeypatch):
        self.folder = folder
        folder.mkdir()
        for name in ("systemctl", "launchctl", "busctl"):
            command = shlex.join([str(Path(sys.executable).resolve()), "-I", __file__, str(folder), name])
            (folder / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
            (folder / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)

    @property
    def calls(self):
        log = self.folder / "calls"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    def refuse(self, verb):
        (self.folder / "refused").write_text(verb)


def _command_of_unit(path):
    line = re.search("^ExecStart=(.*)", path.read_text(), re.MULTILINE)[1]
    assert not re.search("[%$]", re.sub(r"%%|\$\$", "", line)), "systemd would expand it"
    words = shlex.split(re.sub(r"([%$])\1", r"\1", line))
    return [codecs.escape_decode(word)[0] for word in words]


def _answer(folder, program, *words):
    with (folder / "calls").open("a") as log:
        print(json.dumps([program, *words]), file=log)
    if (folder / "refused").exists() and (folder / "refused").read_text() in words:
        sys.exit("Failed to connect to bus: No medium found")
    if words[:2] == ("--user", "start"):
        command = _command_of_unit(Path(os.environ["XDG_CONFIG_HOME"], "systemd/user", words[2]))
    elif words[0] == "bootstrap":
        command = plistlib.loads(Path(words[2]).read_bytes())["ProgramArguments"]
    else:
        return
    kept = ("HOME", "PATH", "PYTHONPATH", "PYTHON_KEYRING_BACKEND", "DBUS_SESSION_BUS_ADDRESS")
    variables = {name: os.environ[name] for name in kept if name in os.environ}
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    subprocess.Popen(command, env=variables, start_new_session=True, **quiet)


if __name__ == "__main__":
    _answer(Path(sys.argv[1]), *sys.argv[2:])
