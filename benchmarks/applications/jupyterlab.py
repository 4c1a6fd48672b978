"""JupyterLab, on a folder of notes. The truth is in the files."""

import json
import os
import time
from pathlib import Path

from . import packages
from .application import HOST, PASSWORD, Application, State
from .task import Output, Rejected, Suite, Task, Values

_DAY_S = 24 * 3600


class JupyterLab(Application):
    name = "jupyterlab"
    sign_in = """
        open ${url}/login
        type textbox "Password or token" "<secret>password</secret>"
        click button "Log in"
        wait Kernel --seconds 60
    """

    def install(self) -> None:
        packages.pypi(self.installed, "jupyterlab==4.7.0", "ipykernel==7.4.0")

    def start(self) -> None:
        self.files = self.folder / "files"
        for name in ("done", "done-2024", "later"):
            (self.files / name).mkdir(parents=True)
        for number in (1, 2, 3, 10, 11, 12, 21):
            self.write(f"week-{number}.txt", f"Week {number}\nnothing to report\n")
        self.write(
            "taken.ipynb", json.dumps({"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5})
        )
        programs = self.installed / "bin"
        self.serve(
            programs / "jupyter-lab",
            "--no-browser",
            "--allow-root",
            f"--ip={HOST}",
            f"--port={self.port}",
            f"--IdentityProvider.token={PASSWORD}",
            "--LabApp.news_url=None",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--LabApp.extension_manager=readonly",
            port=self.port,
            cwd=self.files,
            env={"HOME": str(self.folder), "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"},
        )

    def write(self, name: str, text: str) -> None:
        (self.files / name).write_text(text)

    def backdate(self) -> None:
        for days, path in enumerate(self.files.iterdir(), 2):
            os.utime(path, (time.time() - days * _DAY_S,) * 2)

    def state(self) -> State:
        return {
            str(path.relative_to(self.files)): _content(path)
            for path in self.files.rglob("*")
            if path.is_file() and not any(part.startswith(".") for part in path.relative_to(self.files).parts)
        }


def _content(path: Path) -> object:
    """Of a notebook, each cell that has code, with what it printed."""
    if path.suffix != ".ipynb":
        return path.read_text()
    return [
        ("".join(cell["source"]), "".join(line for each in cell["outputs"] for line in each.get("text", "?")))
        for cell in json.loads(path.read_text())["cells"]
        if cell["source"]
    ]


# Without `reset`, it opens whatever the last run left open.
_START = """
    open ${url}/lab?reset
    wait Launcher --seconds 60
"""


def _notebook(values: Values) -> object:
    return [(f"print(sum(range({values['limit']})))", f"{sum(range(int(values['limit'])))}\n")]


def _downloaded(before: State, values: Values, output: Output) -> str | None:
    found = [(path.name, _content(path)) for path in output.files]
    return None if found == [(f"{values['name']}.ipynb", _notebook(values))] else f"the files are {found}"


def _leave_untitled(jupyter: JupyterLab, values: Values) -> None:
    for name in ("Untitled", f"{values['name']}-old"):
        jupyter.write(f"{name}.ipynb", (jupyter.files / "taken.ipynb").read_text())
    jupyter.backdate()


NOTEBOOK = Task(
    name="notebook",
    steps=_START
    + """
        click button "Python 3 (ipykernel)" #1
        wait "Python 3 (ipykernel) | Idle" --seconds 60
        type textbox "Code Cell Content" "print(sum(range(${limit})))"
        press Shift+Enter
        wait "[1]:"
        press Control+s
        type textbox "File name" ${name}.ipynb
        click button "Rename and Save"
        click menuitem "File"
        click menuitem "Download"
    """,
    recorded={"limit": "400", "name": "totals"},
    other={"limit": "73", "name": "sums"},
    change=_leave_untitled,
    changed={"limit": "9000", "name": "yearly"},
    rejected=Rejected({"limit": "15", "name": "taken"}, "already exists"),
    writes=lambda before, values: {f"{values['name']}.ipynb": _notebook(values)},
    output=_downloaded,
)


def _add_lookalikes(jupyter: JupyterLab, values: Values) -> None:
    for name in (f"a-{values['file']}", f"{values['file']}.bak"):
        jupyter.write(name, "a copy\n")
    jupyter.backdate()


RENAME = Task(
    name="rename-and-move",
    steps=_START
    + """
        click "${file}" --button right
        click menuitem "Rename F2"
        type textbox in "File Browser Section" "${name}" --submit
        drag "${name}" "${folder}"
    """,
    recorded={"file": "week-1.txt", "name": "january.txt", "folder": "done"},
    other={"file": "week-12.txt", "name": "march.txt", "folder": "later"},
    change=_add_lookalikes,
    changed={"file": "week-2.txt", "name": "snow.txt", "folder": "done-2024"},
    rejected=Rejected(
        {"file": "week-21.txt", "name": "may:june.txt", "folder": "done"}, "is not a valid name"
    ),
    writes=lambda before, values: {
        values["file"]: None,
        f"{values['folder']}/{values['name']}": before.get(values["file"], "missing"),
    },
)


def _lengthen(jupyter: JupyterLab, values: Values) -> None:
    jupyter.write(values["file"], "".join(f"  entry {number}\n" for number in range(150)))
    _add_lookalikes(jupyter, values)


APPEND = Task(
    name="append-to-file",
    signs_in=True,
    steps=_START
    + """
        click "${file}" --count 2
        type textbox in tabpanel "${file}" "${line}" --append
        press Control+s
    """,
    recorded={"file": "week-3.txt", "line": "roof mended"},
    other={"file": "week-10.txt", "line": "gate (north) painted"},
    change=_lengthen,
    changed={"file": "week-11.txt", "line": "stock counted"},
    writes=lambda before, values: {values["file"]: before[values["file"]] + values["line"]},
)

TERMINAL = Task(
    name="terminal-command",
    steps=_START
    + """
        click button "Terminal"
        type textbox "Terminal input" "seq ${count} > ${file} && wc ${file}" --submit
    """,
    recorded={"count": "14", "file": "days.txt"},
    other={"count": "52", "file": "weeks.txt"},
    change=_add_lookalikes,
    changed={"count": "24", "file": "hours.txt"},
    writes=lambda before, values: {
        values["file"]: "".join(f"{number}\n" for number in range(1, int(values["count"]) + 1))
    },
)

SUITE = Suite(JupyterLab, [NOTEBOOK, RENAME, APPEND, TERMINAL])
