"""Keys and secrets: in the system's keyring or, where there is none, in a file that only the user can read."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from ..util.errors import UsageError
from ..util.files import write_atomically
from ..util.redaction import conceal
from ..util.text import one_line
from ..util.urls import host_and_port, is_loopback, scheme_of

_SERVICE = "browser-workbench"


class KeyringUnavailable(UsageError):
    """A value was saved in a keyring that does not give it now."""


class OtherEndpoint(UsageError):
    """A key was saved for another server than the one that is about to be asked."""


def _server_of(url: str) -> str:
    host, port = host_and_port(url)
    return f"{scheme_of(url)}://{'localhost' if is_loopback(host) else host}:{port}"


class Credentials:
    """A keyring may prompt or be slow, so call these off the event loop."""

    def __init__(self, state_folder: Path) -> None:
        self.path = state_folder / "credentials.json"
        self._index = state_folder / "credentials-index.json"
        """Whether each is in the keyring, and the server that it is for. It holds no value."""

    def get(
        self, name: str, *, endpoint: str | None = None, saved: bool = False, variable: str | None = None
    ) -> str | None:
        """A key that was saved with no endpoint belongs to the first that it is asked for.

        `saved` says that the caller knows it to exist. `variable` could hold it instead.
        """
        known, origin = _read(self._index).get(name, {}), endpoint and _server_of(endpoint)
        if origin and known.get("origin", origin) != origin:
            raise OtherEndpoint(f"The saved key is for {known['origin']}, so it is not sent to {endpoint}.")
        value: str | None = _read(self.path).get(name)
        if value is None:
            value, trouble = _from_keyring(name)
            if value is None and (saved or known.get("keyring")):
                instead = f" Or set {variable}." if variable else ""
                raise KeyringUnavailable(
                    f"{_called(name)} was saved in the system's keyring, {trouble}{instead}"
                )
        if value and origin and "origin" not in known:
            with _editing(self._index) as index:
                index.setdefault(name, {}).setdefault("origin", origin)
        conceal(value or "")
        return value

    def set(self, name: str, value: str, *, endpoint: str | None = None, renewal: bool = False) -> None:
        """A `renewal` stays bound to the same server."""
        import keyring

        conceal(value)
        with _editing(self.path) as filed:
            with suppress(Exception):  # each backend fails in its own way, and one keeps nothing in silence
                keyring.set_password(_SERVICE, name, value)
            if in_keyring := _from_keyring(name)[0] == value:
                filed.pop(name, None)
            else:
                filed[name] = value
        with _editing(self._index) as index:
            bound = {"origin": _server_of(endpoint)} if endpoint else index.get(name, {}) if renewal else {}
            index[name] = bound | {"keyring": in_keyring}

    def delete(self, name: str) -> None:
        import keyring
        from keyring.errors import KeyringLocked

        try:
            keyring.delete_password(_SERVICE, name)
        except Exception as error:
            if isinstance(error, KeyringLocked) and _read(self._index).get(name, {}).get("keyring"):
                raise KeyringUnavailable(f"{_called(name)} is in the system's keyring, {_LOCKED}") from None
        for path in (self.path, self._index):
            with _editing(path) as entries:
                entries.pop(name, None)


_LOCKED = "which is locked. Unlock it, and try again."


def _from_keyring(name: str) -> tuple[str | None, str]:
    """With what to say if it should have been there."""
    import keyring
    from keyring.errors import KeyringLocked, NoKeyringError

    try:
        return keyring.get_password(_SERVICE, name), "but the keyring here does not hold it. Save it again."
    except KeyringLocked:
        return None, _LOCKED
    except Exception as error:
        why = (
            "" if isinstance(error, NoKeyringError) else f" ({one_line(str(error)) or type(error).__name__})"
        )
        return None, (
            f"which is locked or out of reach from here{why}, as it often is under cron or SSH. "
            "Run this in your desktop session, with the keyring unlocked."
        )


def _called(name: str) -> str:
    kind, _, rest = name.partition(":")
    return {"model": f"The key for {rest}", "secret": f"The secret {rest}"}.get(kind, name)


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, TypeError) as error:
        raise UsageError(f"Cannot read {path}. Mend it, or delete it and enter the keys again.") from error


@contextmanager
def _editing(path: Path) -> Iterator[dict[str, Any]]:
    with FileLock(path.with_suffix(".lock")):
        yield (entries := _read(path))
        if entries != _read(path):
            write_atomically(path, json.dumps(entries), private=True)
