"""Upgrading from wherever this copy was installed. A failure leaves the present version working."""

import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ..util.errors import UsageError, WorkbenchError
from ..util.text import one_line


def update() -> str:
    """Blocks while it works, and returns a sentence for the user."""
    marker = Path(sys.prefix) / "installed-from"
    if marker.exists():
        version = _update_with_installer(Path(marker.read_text(encoding="utf-8").strip()))
    else:
        version = _update_in_place(
            json.loads(distribution("browser-workbench").read_text("direct_url.json") or "{}")
        )
    return f"Up to date: {version}. New tasks run on it, and live ones finish on the old version."


def _update_with_installer(source: Path) -> str:
    if not (source / "install.sh").exists():
        raise UsageError(
            f"This copy was installed from {source}, which is gone. Get it again, and run ./install.sh."
        )
    _pull(source)
    return _run("bash", source / "install.sh", "--version")


def _update_in_place(origin: dict[str, dict[str, str] | str]) -> str:
    url, versioned, folder = origin.get("url"), origin.get("vcs_info"), origin.get("dir_info")
    if not isinstance(url, str):
        raise UsageError(
            "This copy does not record where it came from. Upgrade it with the tool that installed it."
        )
    if isinstance(versioned, dict):
        revision = versioned.get("requested_revision")
        url = f"{versioned['vcs']}+{url}" + (f"@{revision}" if revision else "")
    elif isinstance(folder, dict):
        source = Path(url2pathname(urlsplit(url).path))
        if folder.get("editable"):
            raise UsageError(f"This copy runs from the checkout {source}. Update that with git.")
        _pull(source)
    requirement = f"browser-workbench @ {url}"
    with tempfile.TemporaryDirectory() as trial:
        _run(sys.executable, "-m", "venv", trial)
        python = Path(trial, "Scripts/python.exe" if sys.platform == "win32" else "bin/python")
        _install(python, requirement)
        _version(python)
    _tell_service("before-update")
    _install(Path(sys.executable), requirement)
    # The version number may be the same as ours while the code is not.
    _install(Path(sys.executable), "--force-reinstall", "--no-deps", requirement)
    version = _version(Path(sys.executable))
    _tell_service("after-update")
    return version


def _tell_service(step: str) -> None:
    """If this fails, the service notices the new files by itself."""
    with suppress(WorkbenchError):
        _browser(Path(sys.executable), "service", step)


def _install(python: Path, *arguments: str) -> None:
    has_pip = subprocess.run([python, "-m", "pip", "--version"], capture_output=True).returncode == 0
    if not has_pip and (uv := shutil.which("uv")):  # noqa: TID251 - it updates this very program
        _run(uv, "pip", "install", "--python", python, "--compile-bytecode", *arguments)
    else:
        _run(python, "-m", "pip", "install", "--quiet", *arguments)


def _version(python: Path) -> str:
    return _browser(python, "--version")


def _browser(python: Path, *words: str) -> str:
    return _run(python, "-I", "-c", "from browser_workbench.cli.main import main; main()", *words)


def _pull(source: Path) -> None:
    follows = ["git", "-C", str(source), "rev-parse", "@{upstream}"]
    if (source / ".git").exists() and subprocess.run(follows, capture_output=True).returncode == 0:
        _run("git", "-C", source, "pull", "--ff-only")


def _run(*command: str | Path) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode:
        said = one_line((done.stderr or done.stdout)[-400:], 400)
        raise WorkbenchError(f"The update failed, and the present version still works. The cause: {said}")
    return done.stdout.strip()
