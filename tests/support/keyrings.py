"""A keyring in a file, which a test can lock. Choose it with PYTHON_KEYRING_BACKEND."""

import json
import os
from pathlib import Path

from keyring.backend import KeyringBackend
from keyring.errors import KeyringLocked


class FileKeyring(KeyringBackend):
    priority = 1

    def _entries(self):
        if os.environ.get("KEYRING_LOCKED"):
            raise KeyringLocked("Failed to unlock the collection!")
        path = Path(os.environ["KEYRING_FILE"])
        return json.loads(path.read_text()) if path.exists() else {}

    def get_password(self, service, username):
        return self._entries().get(username)

    def set_password(self, service, username, password):
        Path(os.environ["KEYRING_FILE"]).write_text(json.dumps(self._entries() | {username: password}))

    def delete_password(self, service, username):
        self.set_password(service, username, None)
