"""Reaching the user's keyring, also for a caller that was started without the desktop's variables."""

import json
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..util.session_bus import BUS_VARIABLE, known_buses, remember_bus, session_buses

PROMPT_TIMEOUT_S = 45
"""How long the user has to answer a keyring that asks for its password."""
_HELPER = Path(__file__).with_name("keyring_helper.py")
_helpers: set["subprocess.Popen[str]"] = set()

Variables = Mapping[str, str] | None
"""None stands for this process's own."""
_Way = tuple[Variables, str | None]
"""With a D-Bus address to use in place of theirs."""


@dataclass(frozen=True, slots=True)
class Answer:
    state: Literal["open", "locked", "absent"]
    values: Mapping[str, str | None] = field(default_factory=dict, repr=False)
    detail: str = ""
    """The name of one that is open, or why it is absent."""


class Keyring:
    """Its methods block, for `PROMPT_TIMEOUT_S` at most."""

    def __init__(self, state_folder: Path, variables: Variables) -> None:
        self._state, self._variables = state_folder, variables

    def ask(self, names: Sequence[str], changes: Mapping[str, str | None] | None = None) -> Answer:
        """The caller's own keyring. A change to None deletes. The names are read afterwards."""
        return self._ask((self._variables, None), names, changes)

    def seek(self, names: Sequence[str], changes: Mapping[str, str | None] | None = None) -> Answer:
        """As `ask`, of whichever keyring holds the first name: the caller's, this process's or the desktop's."""
        answers = []
        for way in self._ways():
            answer = self._ask(way, names)
            if answer.values.get(names[0]) is not None:
                return self._ask(way, names, changes) if changes else answer
            if answer.state == "locked":  # by another way it would only prompt again
                return answer
            answers.append(answer)
        return next((each for each in answers if each.state == "open"), answers[0])

    def _ways(self) -> Iterator[_Way]:
        yield self._variables, None
        own = self._variables or {}
        if "PYTHON_KEYRING_BACKEND" in own:
            return
        if self._variables is not None:
            yield None, None
        if sys.platform == "linux" and (usual := session_buses(own)):
            for bus in dict.fromkeys([*known_buses(self._state), *usual]):
                if bus != own.get(BUS_VARIABLE):
                    yield self._variables, bus

    def _ask(
        self, way: _Way, names: Sequence[str], changes: Mapping[str, str | None] | None = None
    ) -> Answer:
        variables, bus = way
        answer = _run_helper(variables, {"names": names, "changes": changes or {}, "bus": bus})
        if variables and not bus and answer.state != "absent":
            remember_bus(self._state, variables)
        return answer


def give_up_waiting() -> None:
    """For a process that is leaving, and would otherwise wait for a prompt to be answered."""
    for helper in tuple(_helpers):
        helper.kill()


def _run_helper(variables: Variables, request: object) -> Answer:
    try:
        helper = subprocess.Popen(
            [sys.executable, "-P", str(_HELPER)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=variables,
            text=True,
        )
    except OSError as error:
        return Answer("absent", detail=str(error))
    assert helper.stdin and helper.stdout
    timer = threading.Timer(PROMPT_TIMEOUT_S, helper.kill)
    _helpers.add(helper)
    timer.start()
    said = ""
    try:
        with suppress(BrokenPipeError), helper:
            print(json.dumps(request), file=helper.stdin, flush=True)
            said = helper.stdout.read()
    finally:
        timer.cancel()
        _helpers.discard(helper)
    with suppress(ValueError, IndexError):
        return Answer(**json.loads(said.splitlines()[-1]))  # a backend may print before it
    return Answer("locked") if helper.returncode < 0 else Answer("absent", detail="its library failed")
