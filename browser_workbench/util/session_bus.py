"""Where the desktop's D-Bus session may be, for a process that was started without its variables."""

import json
import os
import socket
import struct
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from .files import write_atomically

BUS_VARIABLE = "DBUS_SESSION_BUS_ADDRESS"
_MOST_KNOWN = 4


def session_buses(variables: Mapping[str, str]) -> list[str]:
    """Addresses to try in order. There are none if the variable says `disabled:`."""
    stated = variables.get(BUS_VARIABLE, "")
    if stated.startswith("disabled:"):
        return []
    folder = variables.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}"
    usual = f"unix:path={quote(folder)}/bus"
    return [*dict.fromkeys(each for each in (*stated.split(";"), usual) if each.startswith("unix:"))]


def remember_bus(state: Path, variables: Mapping[str, str]) -> None:
    """A command of the desktop's leaves its address for those of cron, and for schedules."""
    bus = variables.get(BUS_VARIABLE, "")
    if bus.startswith("unix:") and bus not in (remembered := _remembered(state)):
        with suppress(OSError):
            kept = [bus, *filter(_is_users_own, remembered)][:_MOST_KNOWN]
            write_atomically(state / "session-buses.json", json.dumps(kept), private=True)


def known_buses(state: Path) -> list[str]:
    """Those that still answer, the newest first."""
    return [*filter(_is_users_own, _remembered(state))]


def _remembered(state: Path) -> list[str]:
    try:
        return [*map(str, json.loads((state / "session-buses.json").read_bytes()))]
    except (OSError, ValueError, TypeError):
        return []


def _is_users_own(bus: str) -> bool:
    """After a logout, another user of the machine could listen at its address."""
    keys = dict(each.partition("=")[::2] for each in bus.partition(";")[0].removeprefix("unix:").split(","))
    with suppress(OSError, AttributeError), socket.socket(socket.AF_UNIX) as probe:  # only Linux says who
        probe.settimeout(1)
        probe.connect(unquote(keys.get("path") or "\0" + keys.get("abstract", "")))
        _, user, _ = struct.unpack("iII", probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
        return bool(user == os.getuid())
    return False
