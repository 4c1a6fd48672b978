"""The bundles of the in-page modules, and the check that `scripts/lint` makes of them."""

import shutil
import subprocess
from pathlib import Path

import pytest

from browser_workbench.page.injected import world_script

PROJECT = Path(__file__).parents[2]
MODULES = "browser_workbench/page/injected"


@pytest.fixture
def copy(tmp_path):
    shutil.copytree(PROJECT / MODULES, tmp_path / MODULES)
    shutil.copytree(PROJECT / "scripts", tmp_path / "scripts")
    for name in ("node_modules", "package.json"):
        (tmp_path / name).symlink_to(PROJECT / name)
    return tmp_path


def bundle(project, *flags):
    done = subprocess.run([project / "scripts/bundle", *flags], capture_output=True, text=True, check=False)
    return done.returncode, done.stderr


def append(module, code):
    module.write_text(module.read_text(encoding="utf-8") + code, encoding="utf-8")


def test_a_bundle_is_stale_from_an_edit_until_it_is_built_again(copy):
    assert bundle(copy, "--check") == (0, "")
    append(copy / MODULES / "world.ts", "export const added = 1;\n")
    status, complaint = bundle(copy, "--check")
    assert status == 1 and "world.js is stale" in complaint and "early.js" not in complaint
    assert bundle(copy) == bundle(copy, "--check") == (0, "")


def test_an_import_cycle_is_named(copy):
    append(copy / MODULES / "util.ts", 'import "./dom.ts";\n')
    status, complaint = bundle(copy)
    assert status == 1 and "util.ts -> dom.ts" in complaint


def test_the_world_script_runs_nothing_until_it_is_loaded():
    """Node has no document, so any of the modules' work fails there."""

    def run(script):
        return subprocess.run(["node"], input=script, capture_output=True, encoding="utf-8", check=False)

    assert run(world_script()).returncode == 0
    assert "is not defined" in run(f"{world_script()}; loadWorkbench()").stderr[-2000:]
