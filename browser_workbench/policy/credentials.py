"""Keys and secrets: in the system's keyring or, where there is none, in a file that only the user can read."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from ..protocol.errors import UsageError
from ..protocol.redaction import conceal

_SERVICE = "browser-workbench"


class Credentials:
    """A keyring may prompt or be slow, so call these off the event loop."""

    def __init__(self, state_folder: Path) -> None:
        self.path = state_folder / "credentials.json"

    def get(self, name: str) -> str | None:
        import keyring
        from keyring.errors import KeyringError

        if (value := self._read().get(name)) is None:
            with suppress(KeyringError):
                value = keyring.get_password(_SERVICE, name)
        conceal(value or "")
        return value

    def set(self, name: str, value: str) -> None:
        import keyring
        from keyring.errors import KeyringError

        conceal(value)
        with self._editing() as filed:
            try:
                keyring.set_password(_SERVICE, name, value)
                filed.pop(name, None)
            except KeyringError:
                filed[name] = value

    def delete(self, name: str) -> None:
        import keyring
        from keyring.errors import KeyringError

        with self._editing() as filed, suppress(KeyringError):
            filed.pop(name, None)
            keyring.delete_password(_SERVICE, name)

    def _read(self) -> dict[str, str]:
        try:
            return dict(json.loads(self.path.read_bytes()))
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, TypeError) as error:
            raise UsageError(
                f"Cannot read {self.path}. Mend it, or delete it and enter the keys again."
            ) from error

    @contextmanager
    def _editing(self) -> Iterator[dict[str, str]]:
        with FileLock(self.path.with_suffix(".lock")):
            before = self._read()
            yield (after := dict(before))
            if after != before:
                draft = self.path.with_suffix(".new")
                with open(draft, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                    json.dump(after, file)
                draft.replace(self.path)
