"""`browser routine`, `browser case validate` and `browser sites`, where they need no browser."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from browser_workbench.cli.commands import research, routines
from browser_workbench.routines.library import Library
from browser_workbench.util.errors import UsageError

GREET = "description: Greet\nparameters: {who: Ada}\nsteps: [wait: 1]\n"


def run(module, *words):
    return CliRunner().invoke(module.app, words, catch_exceptions=False)


def test_list_show_and_remove(tmp_path):
    library = Library(tmp_path / "state")
    library.save("greet", GREET, replace=False)
    library.save("broken", "steps: [wiat: 1]", replace=False)
    listed = run(routines, "routine", "list")
    assert listed.stdout == "greet(who)  Greet\n" and "Did you mean `wait`" in listed.stderr
    assert json.loads(run(routines, "routine", "list", "--json").stdout)[0]["parameters"] == {
        "who": {"default": "Ada"}
    }
    assert run(routines, "routine", "show", "greet").stdout == GREET
    run(routines, "routine", "remove", "broken")
    assert library.names() == ["greet"]


def test_validate():
    Path("case.yaml").write_text(GREET)
    assert json.loads(run(routines, "case", "validate", "--file", "case.yaml").stdout)["step_count"] == 1


def test_sites_shows_what_the_agent_is_told_and_names_a_broken_file(tmp_path):
    (folder := tmp_path / "state" / "sites").mkdir(parents=True)
    (folder / "shop.yaml").write_text("shop.example:\n  hints: [Search is at /find.]")
    assert run(research, "sites", "www.shop.example").stdout == "site hint: Search is at /find.\n"
    (folder / "api.json").write_text('{"domain": "shop.example"}')
    with pytest.raises(UsageError, match="json, line 1: `endpoints` is missing"):
        run(research, "sites")
