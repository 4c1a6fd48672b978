"""Installing from Debian, PyPI, npm and conda-forge. What is there already is not installed again."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .commands import SetupError, run

_SERVICES = Path("/etc/init.d")
_SERVICE_POLICY = Path("/usr/sbin/policy-rc.d")


def debian(*packages: str, answers: str = "") -> None:
    """`answers` are lines for `debconf-set-selections`."""
    if not shutil.which("dpkg-query"):
        raise SetupError(
            f"This needs Debian 12, for its packages {', '.join(packages)}. A container will do."
        )
    states = run("dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\n").splitlines()
    if not (missing := [name for name in packages if f"{name} installed" not in states]):
        return
    if os.geteuid():
        raise SetupError(
            f"Debian's {', '.join(missing)} must be installed. Run this as root, best in a container."
        )
    print(f"Installing {', '.join(missing)}...", file=sys.stderr)
    apt = ("apt-get", "--yes", "--option", "DPkg::Lock::Timeout=300")
    run("debconf-set-selections", stdin=answers)
    run(*apt, "update")
    with _no_services():
        run(*apt, "install", "--no-install-recommends", *missing, env={"DEBIAN_FRONTEND": "noninteractive"})


@contextmanager
def _no_services() -> Iterator[None]:
    """Debian would start a new package's server, on every interface, now and at each boot."""
    known, has_policy = set(_SERVICES.glob("*")), _SERVICE_POLICY.exists()
    if not has_policy:
        _SERVICE_POLICY.write_text("#!/bin/sh\nexit 101\n")
        _SERVICE_POLICY.chmod(0o755)
    try:
        yield
    finally:
        if not has_policy:
            _SERVICE_POLICY.unlink()
        for service in set(_SERVICES.glob("*")) - known:
            run("update-rc.d", service.name, "disable")


def pypi(folder: Path, *requirements: str) -> None:
    """Makes `folder` a virtual environment."""

    def install() -> None:
        run(sys.executable, "-m", "venv", folder)
        run(folder / "bin" / "pip", "install", "--quiet", *requirements)

    _once(folder, requirements, install)


def npm(folder: Path, *packages: str) -> None:
    _once(
        folder,
        packages,
        lambda: run("npm", "install", "--prefix", folder, "--no-audit", "--no-fund", *packages),
    )


def conda_forge(folder: Path, *packages: str) -> None:
    create = ("micromamba", "create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge")
    _once(folder, packages, lambda: run(*create, "--prefix", folder, *packages))


def _once(folder: Path, packages: Sequence[str], install: Callable[[], object]) -> None:
    receipt, wanted = folder / "installed.txt", "\n".join(packages)
    if receipt.exists() and receipt.read_text() == wanted:
        return
    print(f"Installing {', '.join(packages)} in {folder}...", file=sys.stderr)
    shutil.rmtree(folder, ignore_errors=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    install()
    receipt.write_text(wanted)
