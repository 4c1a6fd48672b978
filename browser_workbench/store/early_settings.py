"""The stored settings, for a command that has yet to load the store."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any


def read_settings(folder: Path) -> dict[str, Any] | None:
    """None if they cannot be read at once. Opening the store will then wait, or say what is wrong."""
    path = folder.absolute() / "state.db"
    try:
        if not path.exists():
            return {}
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True, timeout=0)) as sql:
            rows = sql.execute("SELECT key, CAST(value AS TEXT) FROM settings").fetchall()
        return {key: json.loads(value) for key, value in rows}
    except (sqlite3.Error, OSError, ValueError):
        return None
