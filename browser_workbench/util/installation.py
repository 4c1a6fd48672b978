"""Where this copy of the program is. `install.sh` gives each version an environment, and links `current` to one."""

import sys
from pathlib import Path

_IS_FROM_INSTALLER = (Path(sys.prefix) / "installed-from").exists()
"""Read at once, since an update may remove the file."""


def installer_folder() -> Path | None:
    """It holds those environments. None if something else installed this copy."""
    return Path(sys.prefix).parent if _IS_FROM_INSTALLER else None


def lasting_python() -> Path:
    """A path that leads to the newest version, after any update."""
    folder = installer_folder()
    return folder / "current/bin/python" if folder else Path(sys.executable)


def pinned(python: Path) -> Path:
    """The path within the environment that it leads to now, so that an update changes no late import."""
    return python.parent.resolve() / python.name


def is_superseded() -> bool:
    """Whether `install.sh` has installed a newer version beside this one."""
    return pinned(lasting_python()).parent != pinned(Path(sys.executable)).parent
