"""Finding and asking a held session. Each `browser action` loads this, so even `pathlib` is too slow."""
# ruff: noqa: PTH100, PTH108, PTH111, PTH112, PTH118

import json
import os
import socket

from ..util.errors import WorkbenchError
from ..util.unix_sockets import reach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

CLOSE_AFTER_S = 1800
"""How long a session may go unused, unless its creator says otherwise."""
_SUFFIX = ".sock"
_INVALID_PARAMS = -32602


class HeldError(WorkbenchError):
    """`code` is the `error` of the JSON that the shell commands print."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.exit_status = 2 if code in ("usage", "invalid_arguments", "unknown_tool") else 1


def folder() -> str:
    """Only its owner may enter it."""
    state = os.environ.get("BROWSER_WORKBENCH_STATE_DIR") or "~/.cache/browser-workbench"
    return os.path.abspath(os.path.join(os.path.expanduser(state), "held"))


def name_of(session_id: str) -> str:
    return session_id + _SUFFIX


def held() -> list[str]:
    """Newest first. One whose service was killed is listed until someone connects."""
    try:
        with os.scandir(folder()) as entries:
            found = [(each.stat().st_mtime_ns, each.name) for each in entries if each.name.endswith(_SUFFIX)]
    except FileNotFoundError:
        return held() if os.path.isdir(folder()) else []  # a session closed meanwhile
    except OSError as error:
        raise HeldError(
            "usage", f"Cannot read {folder()}: {error.strerror}. Mend its permissions."
        ) from error
    return [name.removesuffix(_SUFFIX) for _, name in sorted(found, reverse=True)]


def find(reference: str | None) -> str:
    """`reference` is an id, a unique prefix of one, or `last`. None is the working folder's newest session."""
    if reference is None:
        return _of_working_folder()
    prefix = reference.strip().lower()
    found = (
        held()[:1] if prefix == "last" else [each for each in held() if prefix and each.startswith(prefix)]
    )
    if len(found) > 1:
        raise HeldError(
            "usage", f"{reference!r} matches several sessions ({', '.join(found)}). Give more of the id."
        )
    if not found:
        raise _not_held(reference)
    return found[0]


def _of_working_folder() -> str:
    """Another folder's session is likely another job's, so it is only offered."""
    others = []
    for session_id in held():
        try:
            made_in = ask(session_id, "browser.get").get("folder")
        except HeldError:
            continue
        if made_in == os.getcwd():  # noqa: PTH109
            return session_id
        others.append(f" `--session-id {session_id}` uses the one of {made_in}.")
    raise HeldError(
        "session_not_found",
        f"No browser is held for this folder. `browser do 'open URL'` starts one.{''.join(others[:3])}",
    )


def connect(session_id: str) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    try:
        reach(os.path.join(folder(), name_of(session_id)), connection.connect)
    except OSError as error:
        connection.close()
        if isinstance(error, ConnectionRefusedError):
            remove(session_id)
        elif not isinstance(error, FileNotFoundError):
            raise HeldError("failed", f"Cannot reach the session {session_id}: {error.strerror}.") from error
        raise _not_held(session_id) from None
    return connection


def remove(session_id: str) -> None:
    try:  # noqa: SIM105
        os.unlink(os.path.join(folder(), name_of(session_id)))
    except FileNotFoundError:
        pass


def ask(session_id: str, method: str, **params: "Any") -> "Any":
    """Calls one of the `browser.` methods on the session's own browser."""
    params["browser_id"] = session_id
    with connect(session_id) as connection:
        try:
            return exchange(connection, method, params)
        except ConnectionError:
            message = (
                f"The session {session_id} ended during the call, whose effect is unknown. Create another."
            )
            raise HeldError("session_ended", message) from None


def exchange(
    connection: socket.socket,
    method: str,
    params: "dict[str, Any]",
    notify: "Callable[[str], None] | None" = None,
) -> "Any":
    """One JSON-RPC call. `notify` gets the `text` of each notification that comes before the answer."""
    connection.sendall(
        json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n"
    )
    with connection.makefile("rb") as lines:
        while (line := lines.readline()).endswith(b"\n"):
            response = json.loads(line)
            if error := response.get("error"):
                code = error.get("data") or ("usage" if error["code"] == _INVALID_PARAMS else "failed")
                raise HeldError(code, error["message"])
            if "result" in response:
                return response["result"]
            if notify:
                notify(response["params"]["text"])
    raise ConnectionResetError


def _not_held(reference: str) -> HeldError:
    return HeldError(
        "session_not_found",
        f"No held session matches {reference!r}: it may have closed when idle. "
        "`browser session list` lists them, and `browser session create` makes one.",
    )
