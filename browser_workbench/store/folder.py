"""The state folder, which only its owner may read."""

from pathlib import Path

from ..util.errors import UsageError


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
