"""How commands are found, and how the shell completes them."""

import importlib
import os
import pkgutil
import subprocess

import pytest
import typer

from browser_workbench.cli import commands
from browser_workbench.cli.app import HOME_OF
from tests.support.cli import BROWSER


def run(*words, **variables):
    return subprocess.run([BROWSER, *words], env=os.environ | variables, text=True, capture_output=True)


@pytest.mark.parametrize(("typed", "offered"), [("hist", "history"), ("run --max-c", "--max-cost")])
def test_bash_completes_commands_and_flags(typed, offered):
    script = run(_BROWSER_COMPLETE="source_bash").stdout
    function = script.split("complete ")[-1].split("-F ")[1].split()[0]
    ask = f'COMP_WORDS=(browser {typed}); COMP_CWORD={len(typed.split())}; {function} "{BROWSER}"'
    done = subprocess.run(
        ["bash", "-c", f'{script}\n{ask}; echo "${{COMPREPLY[@]}}"'], text=True, capture_output=True
    )
    assert done.stdout.split() == [offered]


def test_every_command_is_in_the_help_and_loads_by_itself():
    found = {}
    for module in pkgutil.iter_modules(commands.__path__):
        app = importlib.import_module(f"{commands.__name__}.{module.name}").app
        found |= dict.fromkeys(typer.main.get_group(app).commands, module.name)
    assert found == HOME_OF
    listed = {line.split()[0] for line in run("--help").stdout.splitlines() if line.strip()}
    assert set(found) <= listed


def test_a_working_folder_that_has_gone_is_named_where_it_matters(tmp_path):
    os.chdir(gone := tmp_path / "work")
    gone.rmdir()
    assert run("routine", "list").returncode == 0
    done = run("run", "Look")
    assert (done.returncode, "Cannot use the working folder" in done.stderr) == (2, True)
