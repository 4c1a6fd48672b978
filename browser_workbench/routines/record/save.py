"""A whole routine file from a session's events."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ...protocol.events import Event
from ...protocol.events.browser import BrowserNotice
from ...protocol.events.permission import PermissionAnswered, PermissionGranted
from ...protocol.events.routine import RoutineMended
from ...protocol.events.session import SessionDone, SessionFollowup, SessionInput, SessionStarted
from ...protocol.events.tool import ToolFailed
from ...protocol.sequences import SEQUENCES
from ...store import Store
from ...util.errors import UsageError
from ...util.passwords import TYPED_NAME, placeholder, without_logins
from ...util.text import one_line
from ...util.urls import host_of
from ..dates import format_of
from ..library import Library
from ..routine import Routine, dumped, parse_routine, routine_diff, styled
from ..templates import Values, secrets_in, templated
from .calls import Call, calls_in
from .codegen import Data
from .control_flow import folded, rounds
from .recorder import Recorder

_ANSWERING = ("read_value", "fetch", "browser_script", "exec_command")


@dataclass(frozen=True, slots=True)
class Saved:
    routine: Routine
    path: Path
    warnings: list[str]


def recorded(events: list[Event], parameters: Values, for_each: str | None = None) -> tuple[str, list[str]]:
    """The file's text, and warnings about what will not replay faithfully."""
    payloads = [event.payload for event in events]
    said = [each.text for each in payloads if isinstance(each, SessionInput | SessionFollowup)]
    for name, value in parameters.items():
        if not name.isidentifier() or name == "row":
            raise UsageError(
                f"{one_line(name)!r} cannot name a parameter. Use letters, digits and _, but not `row`."
            )
        if not value.strip() or [*parameters.values()].count(value) > 1:
            raise UsageError(
                f"The value of `{name}` is empty or shared, so it cannot be told where it was used."
            )
    recorder, calls = Recorder(dict(parameters), "\n".join(said)), calls_in(events)
    steps = recorder.steps(calls)
    if not steps:
        raise UsageError(
            "That session did nothing that could be replayed. `browser history` lists the others."
        )
    if for_each is not None:
        steps = folded(steps, templated(for_each.strip() or "*", parameters))
    elif (count := len(rounds(steps))) > 1:
        recorder.warnings.append(
            f"A step comes once for each of {count} rows, and a replay looks for those very rows. "
            "`routine save --for-each TEXT` takes whichever rows say TEXT, and `--for-each '*'` takes all."
        )
    for name, value in parameters.items():
        if f"${{{name}}}" not in json.dumps(steps, ensure_ascii=False):
            raise UsageError(
                f"No step used {one_line(value)!r}, so it cannot become `{name}`. `browser show ID` lists the steps. "
                "A password becomes a secret, and needs no --param."
            )
    warnings = recorder.warnings
    if any(isinstance(each, BrowserNotice) and each.state == "handed_over" for each in payloads):
        warnings.append("You took the page over, and what you did there is not saved. Add those steps.")
    if not any(isinstance(each, SessionDone) for each in payloads):
        warnings.append("The session did not finish, so the routine stops where it stopped.")
    elif not any(call.name in _ANSWERING or call.answer.files for call in calls):
        warnings.append(
            "The session named no value, so a replay reports only that it ran. Add a `read` step for an answer."
        )
    options = next((each.options for each in reversed(payloads) if isinstance(each, SessionStarted)), {})
    granted = [each.kind for each in payloads if isinstance(each, PermissionAnswered) and each.answer != "no"]
    granted += [each.kind for each in payloads if isinstance(each, PermissionGranted)]
    passwords = [str(call.arguments["text"]) for call in calls if call.name == "type" and call.place.password]
    task = said[0] if said else ""
    for password in (each for each in passwords if each and not secrets_in(each)):
        task = task.replace(password, "…")
    data: Data = {
        "description": one_line(templated(task, parameters), 200),
        "browser": options.get("browser"),
        "profile": options.get("profile"),
        "permissions": sorted({*recorder.permissions, *granted} - {"claim", "site"}),
        "parameters": {name: _parameter(value) for name, value in parameters.items()},
        "strict": any(call.answer.evidence for call in calls),
        "steps": steps,
    }
    text = dumped(styled({key: value for key, value in data.items() if value}))
    for number, typed in enumerate(
        dict.fromkeys(filter(TYPED_NAME.fullmatch, secrets_in(json.dumps(steps)))), 1
    ):
        name = "password" if number == 1 else f"password-{number}"
        text = text.replace(placeholder(typed), placeholder(name))
        warnings.append(
            f"The password is not saved. Store it with `browser secrets set {name} --domain {_host_given(calls, typed)}`."
        )
    return text, [*dict.fromkeys(warnings)]


def _host_given(calls: list[Call], secret: str) -> str:
    for call in (call for call in calls if secret in json.dumps(call.arguments)):
        written = without_logins(str(call.arguments.get("url", "")))
        if host := host_of(written or (call.target and call.target.url) or call.before.url or call.after.url):
            return host
    return "DOMAIN"


def typed_values(events: list[Event]) -> list[str]:
    """A few values that the session typed or chose, which could become parameters."""
    calls = calls_in(events)
    read = {call.arguments["text"] for call in calls if call.name == "read_value"}
    given = [
        str(value)
        for call in calls
        if call.name in ("type", "select") and not call.place.password
        for value in call.arguments.get("values", [call.arguments.get("text", "")])
    ]
    usable = (
        value
        for value in given
        if 0 < len(value.strip()) <= 60 and value not in read and not secrets_in(value)
    )
    return [*dict.fromkeys(usable)][:6]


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
    folder: Path = Path(),
) -> Saved:
    """Saving a healed replay under its routine's name accepts the mended routine. A path is relative to `folder`."""
    library = Library(store.folder, folder)
    name, events = library.path(reference).stem, await store.events.read(session_id)
    offer = next((e.payload for e in reversed(events) if isinstance(e.payload, RoutineMended)), None)
    text, warnings = (offer.text, []) if offer else recorded(events, parameters, for_each)
    routine = parse_routine(text, name)
    warnings += [
        f"A `{e.payload.name}` with an unknown outcome is not saved. If it did its work, add that step."
        for e in events
        if isinstance(e.payload, ToolFailed)
        and e.payload.code == "outcome_unknown"
        and e.payload.name not in SEQUENCES
    ]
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
