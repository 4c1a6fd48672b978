"""A front end's own folders and variables, as plain values. It loads no library but `platformdirs`."""

import os
from pathlib import Path
from typing import Any

from platformdirs import user_data_path, user_downloads_path

from ..util.errors import UsageError
from ..util.files import expanded


def default_state_folder() -> Path:
    chosen = os.environ.get("BROWSER_WORKBENCH_STATE_DIR")
    return expanded(chosen).absolute() if chosen else user_data_path("browser-workbench", False)


def environment_fields() -> dict[str, Any]:
    """Those of an `Environment`, as JSON."""
    try:
        folder = Path.cwd()
    except OSError as error:
        raise UsageError(f"Cannot use the working folder: {error.strerror}. Change to another.") from None
    os.umask(umask := os.umask(0o077))
    return {
        "folder": str(folder),
        "home": str(Path.home()),
        "state_folder": str(default_state_folder()),
        "downloads_folder": str(user_downloads_path()),
        "variables": dict(os.environ),
        "umask": umask,
    }
