"""Unix sockets that only the user can open. Each `browser action` loads this, so even `pathlib` is too slow."""

import os
import socket

from .errors import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path

_LONGEST_PATH = 100


def reach(path: str, use: "Callable[[str], object]") -> None:
    """Binds or connects to a socket: through a short link, if its own path is too long for a socket."""
    if len(os.fsencode(path)) <= _LONGEST_PATH:
        use(path)
        return
    parent, name = os.path.split(path)
    os.symlink(parent, link := f"/tmp/browser-workbench-{os.urandom(8).hex()}")  # noqa: PTH211
    try:
        use(f"{link}/{name}")
    finally:
        os.unlink(link)  # noqa: PTH108


def bind_private(path: "Path") -> socket.socket:
    """It appears under its name only once it answers, since a socket that does not is taken for a leftover."""
    listening, draft = socket.socket(socket.AF_UNIX), path.with_suffix(".new")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.chmod(0o700)
        draft.unlink(missing_ok=True)
        reach(str(draft), listening.bind)
        listening.listen(socket.SOMAXCONN)
        draft.chmod(0o600)
        draft.rename(path)
    except OSError as error:
        listening.close()
        raise UsageError(f"Cannot make a socket in {path.parent}: {error}. Mend its permissions.") from error
    return listening
