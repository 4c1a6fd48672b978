"""A whole routine file from a session's events."""

import itertools
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ...protocol.events import Event, Payload
from ...protocol.events.browser import BrowserNotice
from ...protocol.events.model import ModelToolCall
from ...protocol.events.permission import PermissionAnswered, PermissionGranted
from ...protocol.events.recording import RecordingSecret, RecordingStarted
from ...protocol.events.routine import RoutineMended
from ...protocol.events.session import SessionDone, SessionFollowup, SessionInput, SessionStarted
from ...protocol.events.tool import ToolFailed, ToolFinished, ToolStarted
from ...protocol.routines import Choices, Treatment
from ...protocol.sequences import SEQUENCES, RunCode
from ...store import Store
from ...util.errors import UsageError
from ...util.passwords import TYPED_NAME, placeholder, without_logins
from ...util.text import one_line
from ...util.urls import host_of
from ...views.recordings import how_to_store, unstored_secrets
from ..dates import format_of
from ..library import Library
from ..routine import Routine, dumped, parse_routine, routine_diff, styled
from ..steps import Position
from ..templates import Values, secrets_in, templated
from .calls import Call, calls_in
from .codegen import Data
from .control_flow import folded, rounds
from .recorder import Entry, Recorder

_ORIGIN = "origin"
"""A key that marks a step with its entry while steps are moved into conditions and loops."""


@dataclass(frozen=True, slots=True)
class Saved:
    routine: Routine
    path: Path
    warnings: list[str]


@dataclass(frozen=True)
class Recording:
    """A session as a routine's text, and how each step of it came about."""

    choices: Choices
    text: str
    steps: list[Data]
    entries: list[Entry]
    origins: dict[Position, int]
    """For each step of the file that is no condition or loop, its entry's id."""
    user_words: str
    notes: list[tuple[Call, str]]
    session_warnings: list[str]

    def uses(self, name: str) -> int:
        """In how many steps a parameter stands."""
        return sum(uses_parameter(each.step, name) for each in self.entries if each.treatment != "drop")

    @property
    def unused(self) -> list[str]:
        return [name for name in self.choices.parameters if not uses_parameter(self.steps, name)]

    def refuse_unused(self) -> None:
        for name in self.unused:
            value = one_line(self.choices.parameters[name])
            if dropped := next((each for each in self.entries if uses_parameter(each.step, name)), None):
                raise UsageError(
                    f"Only a dropped step used {value!r} ({dropped.reason or 'you dropped it'}), "
                    f"so it cannot become `{name}`. Give the value that the session ended with."
                )
            raise UsageError(
                f"No step used {value!r}, so it cannot become `{name}`. `browser show ID` lists the steps. "
                "A password becomes a secret, and needs no --param."
            )

    def warnings_on(self, entry: Entry) -> list[str]:
        return [*dict.fromkeys(what for call, what in self.notes if call is entry.call)]

    def warnings(self, *, of_steps: bool = True) -> list[str]:
        """Without `of_steps`, only those that belong to no step of the routine."""
        own = set() if of_steps else {id(each.call) for each in self.entries}
        named = [
            f"{call.answer.summary or call.name}: {what}" for call, what in self.notes if id(call) not in own
        ]
        return [*dict.fromkeys([*named, *self.session_warnings])]


def uses_parameter(steps: object, name: str) -> bool:
    return f"${{{name}}}" in json.dumps(steps, ensure_ascii=False)


def recorded(
    events: list[Event],
    parameters: Values,
    for_each: str | None = None,
    treatments: Mapping[int, Treatment] | None = None,
) -> tuple[str, list[str]]:
    """The file's text, and warnings about what will not replay faithfully."""
    choices = Choices(parameters={**parameters}, for_each=for_each, steps={**(treatments or {})})
    recording = recording_of(events, choices)
    recording.refuse_unused()
    return recording.text, recording.warnings()


def recording_of(events: list[Event], choices: Choices) -> Recording:
    payloads, parameters = [event.payload for event in events], choices.parameters
    said = [each.text for each in payloads if isinstance(each, SessionInput | SessionFollowup)]
    _check_parameters(parameters)
    recorder, calls = Recorder(dict(parameters), "\n".join(said)), calls_in(events)
    entries = recorder.entries(calls, choices.steps, is_a_loop=choices.for_each is not None)
    for entry in entries:
        entry.step[_ORIGIN] = entry.id
    if not (steps := recorder.arranged(entries)):
        raise UsageError(
            "A routine needs at least one step. Keep one, or cancel."
            if entries
            else "That session did nothing that could be replayed. `browser history` lists the others."
        )
    warnings = []
    if choices.for_each is not None:
        steps = folded(steps, templated(choices.for_each.strip() or "*", parameters))
    elif (count := _rows_treated_alike(steps)) > 1:
        warnings.append(
            f"A step comes once for each of {count} rows, and a replay looks for those very rows. "
            "To take whichever rows say TEXT, save it for each row: --for-each TEXT, or '*' for all."
        )
    origins = dict(_origins(steps, ("steps",)))
    for entry in entries:
        entry.step.pop(_ORIGIN, None)
    warnings += _session_warnings(payloads)
    options = next((each.options for each in reversed(payloads) if isinstance(each, SessionStarted)), {})
    granted = [each.kind for each in payloads if isinstance(each, PermissionAnswered) and each.answer != "no"]
    granted += [each.kind for each in payloads if isinstance(each, PermissionGranted)]
    passwords = [str(call.arguments["text"]) for call in calls if call.name == "type" and call.place.password]
    # A browser at a debugging address was only the user's window, and a routine keeps no such address.
    first = next((each for each in payloads if isinstance(each, RecordingStarted | ToolFinished)), None)
    was_lent = isinstance(first, RecordingStarted) and options.get("browser") == "remote"
    task = said[0] if said else ""
    for password in (each for each in passwords if each and not secrets_in(each)):
        task = task.replace(password, "…")
    data: Data = {
        "description": one_line(templated(task, parameters), 200),
        "browser": None if was_lent else options.get("browser"),
        "profile": options.get("profile"),
        "permissions": sorted({*recorder.permissions, *granted} - {"claim", "site"}),
        "parameters": {name: _parameter(value) for name, value in parameters.items()},
        "strict": any(call.answer.evidence for call in calls),
        "steps": steps,
    }
    text = dumped(styled({key: value for key, value in data.items() if value}))
    shown = [each for each in payloads if isinstance(each, RecordingSecret)]
    for secret in shown:
        text = text.replace(placeholder(secret.typed), placeholder(secret.name))
    needed = unstored_secrets(events, text)
    names = (f"password-{number}" if number > 1 else "password" for number in itertools.count(1))
    for typed in dict.fromkeys(filter(TYPED_NAME.fullmatch, secrets_in(text))):
        name = next(each for each in names if placeholder(each) not in text)
        text = text.replace(placeholder(typed), placeholder(name))
        needed.append(RecordingSecret(typed=typed, name=name, domain=_host_given(calls, typed)))
    warnings += map(how_to_store, needed)
    return Recording(
        choices, text, steps, entries, origins, recorder.user_words, _merged(recorder.notes), warnings
    )


def _check_parameters(parameters: Values) -> None:
    for name, value in parameters.items():
        if not name.isidentifier() or name == "row":
            raise UsageError(
                f"{one_line(name)!r} cannot name a parameter. Use letters, digits and _, but not `row`."
            )
        if not value.strip() or [*parameters.values()].count(value) > 1:
            raise UsageError(
                f"The value of `{name}` is empty or shared, so it cannot be told where it was used."
            )


def _rows_treated_alike(steps: list[Data]) -> int:
    """Rows that are each given another value are the fields of a form, and no loop could stand for them."""
    starts = rounds(steps)
    values = {str((steps[at].get("text"), steps[at].get("values"))) for at in starts}
    return len(starts) if len(values) == 1 else 0


def _merged(notes: list[tuple[Call, str]]) -> list[tuple[Call, str]]:
    """A warning that holds for many steps is given once, at the first."""
    calls: dict[str, dict[int, Call]] = {}
    for call, what in notes:
        calls.setdefault(what, {})[id(call)] = call
    merged = []
    for what, about in calls.items():
        first, *others = about.values()
        if len(others) > 1:
            merged.append((first, f"{what} The same holds for {len(others)} more steps."))
        else:
            merged += [(call, what) for call in about.values()]
    return merged


def _origins(steps: list[Data], within: Position) -> Iterator[tuple[Position, int]]:
    """Takes the marks off again."""
    for index, step in enumerate(steps):
        if _ORIGIN in step:
            yield (*within, index), step.pop(_ORIGIN)
        for key in ("then", "do"):
            yield from _origins(step.get(key, []), (*within, index, key))


def _session_warnings(payloads: list[Payload]) -> Iterator[str]:
    # A pause is recorded, but a page that is handed over between two runs has no run to record it.
    is_unrecorded = False
    for each in payloads:
        if isinstance(each, BrowserNotice | RecordingStarted):
            is_unrecorded = isinstance(each, BrowserNotice) and (is_unrecorded or each.state == "handed_over")
        elif is_unrecorded and isinstance(each, ToolFinished):
            yield "You used the page between two runs of the task, which was not recorded. Add those steps."
            break
    if any(isinstance(each, ToolStarted) and each.name == RunCode.tool for each in payloads):
        yield (
            "Code chose some of these steps. The routine repeats the steps, and not the code: "
            "it computes nothing, and makes none of the code's files."
        )
    # A held browser has no end to reach, and is mostly saved while it is still open.
    has_a_task = any(isinstance(each, ModelToolCall) for each in payloads)
    if has_a_task and not any(isinstance(each, SessionDone) for each in payloads):
        yield "The session did not finish, so the routine stops where it stopped."
    for each in payloads:
        if (
            isinstance(each, ToolFailed)
            and each.code == "outcome_unknown"
            and each.name not in (*SEQUENCES, RunCode.tool)
        ):
            yield f"A `{each.name}` with an unknown outcome is not saved. If it did its work, add that step."


def _host_given(calls: list[Call], secret: str) -> str:
    for call in (call for call in calls if secret in json.dumps(call.arguments)):
        written = without_logins(str(call.arguments.get("url", "")))
        if host := host_of(written or (call.target and call.target.url) or call.before.url or call.after.url):
            return host
    return "DOMAIN"


def _parameter(value: str) -> Data:
    return {"example": value} | ({"date": written} if (written := format_of(value)) else {})


async def save_routine(
    store: Store,
    session_id: str,
    reference: str,
    parameters: Mapping[str, str],
    *,
    replace: bool = False,
    for_each: str | None = None,
    treatments: Mapping[int, Treatment] | None = None,
    folder: Path = Path(),
) -> Saved:
    """Saving a healed replay under its routine's name accepts the mended routine. A path is relative to `folder`."""
    library = Library(store.folder, folder)
    name, events = library.path(reference).stem, await store.events.read(session_id)
    offer = next((e.payload for e in reversed(events) if isinstance(e.payload, RoutineMended)), None)
    text, warnings = (offer.text, []) if offer else recorded(events, parameters, for_each, treatments)
    routine = parse_routine(text, name)
    if offer and (parameters or for_each):
        raise UsageError("A repair keeps its routine's form. Save it without --param and --for-each.")
    if offer and offer.name == name and not replace and library.path(reference).exists():
        if routine_diff(library.load(reference), text) != offer.diff:
            raise UsageError(
                f"The routine {name} has changed since that repair. Save it under another name, or pass --replace."
            )
        replace = True
    path = library.save(reference, text, replace=replace)
    return Saved(routine, path, warnings)
