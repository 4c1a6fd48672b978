"""The profiles whose extension has connected, as their native hosts have noted them in the state folder."""

import hashlib
import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from socket import AF_UNIX
from socket import socket as Socket

from ...util.unix_sockets import reach


def links_folder(state: Path) -> Path:
    return state / "native-host"


@dataclass(frozen=True, slots=True)
class Link:
    folder: Path
    profile: str
    """As `--profile` takes it."""
    name: str
    data_folder: str

    @property
    def socket(self) -> Path:
        return self.folder / f"{hashlib.sha256(os.fsencode(self.profile)).hexdigest()[:12]}.sock"

    @property
    def _record(self) -> Path:
        return self.socket.with_suffix(".json")

    def save(self) -> None:
        draft = self._record.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps([self.profile, self.name, self.data_folder]), encoding="utf-8")
        draft.replace(self._record)

    def note_lost(self) -> None:
        with suppress(OSError):
            os.utime(self._record)

    @property
    def lost_for_s(self) -> float:
        """For one that is not connected."""
        try:
            return time.time() - self._record.stat().st_mtime
        except OSError:
            return float("inf")

    def dial(self) -> Socket | None:
        """None if its host is not running."""
        connection = Socket(AF_UNIX)
        try:
            reach(str(self.socket), connection.connect)
        except OSError:
            connection.close()
            return None
        return connection

    @property
    def is_connected(self) -> bool:
        if connection := self.dial():
            connection.close()
        return connection is not None


def known_links(state: Path) -> list[Link]:
    found = []
    for record in links_folder(state).glob("*.json"):
        with suppress(OSError, ValueError, TypeError):
            found.append(Link(record.parent, *json.loads(record.read_bytes())))
    return sorted(found, key=lambda link: link.profile)
