"""Looking for a password on disk."""

import subprocess
import sys

NAME = r"<secret>password-[0-9a-f]{6}</secret>"
_SEARCH = """
import json, pathlib, sys
value, *folders = sys.argv[1:]
forms = {value.lower().encode(), json.dumps(value)[1:-1].lower().encode()}
for path in (path for folder in folders for path in pathlib.Path(folder).rglob("*")):
    held = (path.name.encode() + (path.read_bytes() if path.is_file() else b"")).lower()
    if any(form in held for form in forms):
        print(path.name)
"""


def holders_of(value, *folders):
    """The files whose name or bytes hold it. From another process: closing a database's file drops our locks."""
    command = [sys.executable, "-c", _SEARCH, value, *map(str, folders)]
    return subprocess.run(command, check=True, text=True, capture_output=True).stdout.splitlines()
