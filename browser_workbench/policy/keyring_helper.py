"""One request to the system's keyring, as a program: JSON on its standard input, and JSON on its standard output.

The library keeps the first backend that it finds, reads the process's variables, and waits for ever at a prompt.
"""

import json
import os
import sys
import threading
from typing import Any

_SERVICE = "browser-workbench"


def _answer(request: dict[str, Any]) -> dict[str, Any]:
    import keyring
    from keyring.errors import KeyringLocked, NoKeyringError

    try:
        for name, value in request["changes"].items():
            if value is not None:
                keyring.set_password(_SERVICE, name, value)
            elif keyring.get_password(_SERVICE, name) is not None:
                keyring.delete_password(_SERVICE, name)
        values = {name: keyring.get_password(_SERVICE, name) for name in request["names"]}
        return {"state": "open", "values": values, "detail": keyring.get_keyring().name}
    except KeyringLocked:
        return {"state": "locked"}
    except Exception as error:  # each backend fails in its own way
        detail = "" if isinstance(error, NoKeyringError) else str(error) or type(error).__name__
        return {"state": "absent", "detail": detail}


def _exit_with_parent() -> None:
    while os.read(0, 1):
        pass
    os._exit(1)


if __name__ == "__main__":
    asked = json.loads(sys.stdin.readline())
    variables = os.environ  # noqa: TID251 - they were chosen for this process
    if asked["bus"] and variables.get("DBUS_SESSION_BUS_ADDRESS") != "disabled:":
        variables["DBUS_SESSION_BUS_ADDRESS"] = asked["bus"]
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    print(json.dumps(_answer(asked)), flush=True)
