"""The state folder, which only its owner may read."""

import os
from pathlib import Path

from platformdirs import user_data_path

from ..util.errors import UsageError
from ..util.paths import expanded


def default_state_folder() -> Path:
    chosen = os.environ.get("BROWSER_WORKBENCH_STATE_DIR")
    return expanded(chosen).absolute() if chosen else user_data_path("browser-workbench", False)


def make_private(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("artifacts", "locks"):
            (folder / name).mkdir(mode=0o700, exist_ok=True)
        if not (folder / "state.db").exists():
            folder.chmod(0o700)
            (folder / "state.db").touch(mode=0o600)
    except OSError as error:
        raise UsageError(
            f"Cannot write to the state folder {folder}: {error.strerror}. "
            "Mend its permissions, or set BROWSER_WORKBENCH_STATE_DIR to another folder."
        ) from error
