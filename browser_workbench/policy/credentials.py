"""Keys and secrets: in the system's keyring or, where there is none, in a file that only the user can read."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from ..util import scopes
from ..util.errors import UsageError
from ..util.files import write_atomically
from ..util.redaction import conceal
from ..util.text import one_line
from ..util.urls import host_and_port, is_loopback, scheme_of
from .keyrings import Answer, Keyring, Variables

_RETRY_AFTER_S = 2


class KeyringUnavailable(UsageError):
    """A value was saved in a keyring that does not give it now."""


class OtherEndpoint(UsageError):
    """A key was saved for another server than the one that is about to be asked."""


def _server_of(url: str) -> str:
    host, port = host_and_port(url)
    return f"{scheme_of(url)}://{'localhost' if is_loopback(host) else host}:{port}"


class _Answers(dict[tuple[Path, str], tuple[object, float, Answer]]):
    """What the keyring told one caller: by index and name, the save that it was about, its time and the answer."""


class Credentials:
    """A keyring may prompt or be slow, so call these off the event loop."""

    def __init__(self, state_folder: Path, variables: Variables = None) -> None:
        """The caller's `variables` say where its keyring is."""
        self._keyring = Keyring(state_folder, variables)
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
            is_expected = bool(saved or known.get("keyring"))
            value = (answer := self._from_keyring(name, is_expected)).values.get(name)
            if value is None and is_expected:
                raise withheld(name, answer, variable)
        if value and origin and "origin" not in known:
            with _editing(self._index) as index:
                index.setdefault(name, {}).setdefault("origin", origin)
        conceal(value or "")
        return value

    def set(self, name: str, value: str, *, endpoint: str | None = None, renewal: bool = False) -> None:
        """A `renewal` stays bound to the same server."""
        conceal(value)
        with _editing(self.path) as filed:
            # Cron's renewal belongs beside the old value. One backend keeps nothing, and does not say so.
            ask = self._keyring.seek if renewal and name in self.in_keyring() else self._keyring.ask
            if in_keyring := ask([name], {name: value}).values.get(name) == value:
                filed.pop(name, None)
            else:
                filed[name] = value
        with _editing(self._index) as index:
            bound = {"origin": _server_of(endpoint)} if endpoint else index.get(name, {}) if renewal else {}
            index[name] = bound | {"keyring": in_keyring, "saved_ns": time.time_ns()}

    def delete(self, name: str) -> None:
        if name not in self.in_keyring():
            self._keyring.ask([], {name: None})
        elif (answer := self._keyring.seek([name], {name: None})).state == "locked":
            raise withheld(name, answer)
        for path in (self.path, self._index):
            with _editing(path) as entries:
                entries.pop(name, None)
        scopes.current().own.part(_Answers).pop((self._index, name), None)

    def has(self, name: str) -> bool:
        """Whether it was saved. This opens no keyring."""
        return name in _read(self._index) or name in _read(self.path)

    def in_keyring(self) -> list[str]:
        """The names that were saved there. This does not open it."""
        return [name for name, entry in _read(self._index).items() if entry.get("keyring")]

    def try_keyring(self) -> Answer:
        """Afresh, and for all that was saved there."""
        names = self.in_keyring()
        return self._keyring.seek(names) if names else self._keyring.ask(["doctor"])

    def _from_keyring(self, name: str, is_expected: bool) -> Answer:
        """It is asked once for each caller. A task needs all the secrets, so they are read together."""
        answers, index = scopes.current().own.part(_Answers), _read(self._index)
        saves = {each: index.get(each, {}).get("saved_ns") for each in (name, *self.in_keyring())}
        if earlier := answers.get((self._index, name)):
            save, at, answer = earlier
            if save == saves[name] and (answer.values.get(name) or time.monotonic() - at < _RETRY_AFTER_S):
                return answer
        answer = (self._keyring.seek if is_expected else self._keyring.ask)([*saves])
        for each, save in saves.items():
            if each == name or is_expected or answer.values.get(each):
                answers[self._index, each] = save, time.monotonic(), answer
        return answer


def withheld(name: str, answer: Answer, variable: str | None = None) -> KeyringUnavailable:
    instead = f" Or set {variable}." if variable else ""
    return KeyringUnavailable(
        f"{_called(name)} was saved in the system's keyring, {_trouble_with(answer)}{instead}"
    )


def _trouble_with(answer: Answer) -> str:
    """Why the keyring did not give what was saved in it, and the next step."""
    if answer.state == "open":
        return "but the keyring here does not hold it. Save it again."
    if answer.state == "locked":
        return "which is locked. Unlock it on your desktop, and try again."
    why = f" ({one_line(answer.detail)})" if answer.detail else ""
    return (
        f"which is out of reach{why}. Log in to your desktop, and run `browser service install` there. "
        "While you are logged in, cron, SSH and schedules then get it through the service."
    )


def _called(name: str) -> str:
    kind, _, rest = name.partition(":")
    things = {"model": "key for", "search": "key for", "secret": "secret", "session": "session of"}
    return f"The {things[kind]} {rest}" if kind in things else name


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
