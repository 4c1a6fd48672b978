"""Where the desktop's D-Bus session may be, for a process that was started without its variables."""

import os
from collections.abc import Mapping
from urllib.parse import quote


def session_buses(variables: Mapping[str, str]) -> list[str]:
    """Addresses to try in order. There are none if the variable says `disabled:`."""
    stated = variables.get("DBUS_SESSION_BUS_ADDRESS", "")
    if stated.startswith("disabled:"):
        return []
    folder = variables.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}"
    usual = f"unix:path={quote(folder)}/bus"
    return [*dict.fromkeys(each for each in (*stated.split(";"), usual) if each.startswith("unix:"))]
