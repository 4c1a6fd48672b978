"""Finding a password in what was stored before it was known to be one."""

import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ..policy.passwords import Password, can_be_filled_by
from ..policy.secrets import LONGEST_VALUE
from ..protocol.events import Event, Payload
from ..protocol.events.fanout import BatchPlanned
from ..protocol.events.model import ModelConfig, ModelDelta, ModelMessage, ModelToolCall
from ..protocol.events.permission import PermissionRefused, PermissionRequested, QuestionAnswered
from ..protocol.events.session import SessionFollowup, SessionInput, SessionRedacted, SessionStarted
from ..protocol.events.tool import ToolFinished, ToolStarted
from ..protocol.messages import ToolCall
from ..protocol.sequences import PARTS, SEQUENCES, part_id
from ..protocol.sessions import SessionRecord
from ..store import Store
from ..store.output import OutputFolder
from ..store.rewriting import Rewrite
from ..util.passwords import LABEL, PLACEHOLDER, as_password, as_word, is_plain, replaced
from ..util.redaction import redact, rewritten

Call = TypeVar("Call", ToolCall, ModelToolCall, ToolStarted)
SAID = (SessionInput, SessionFollowup, QuestionAnswered)
_SHORTEST_DISTINCT, _SHORTEST_DISTINCT_WORD = 6, 8
_SHORTEST_SOUGHT, _SHORTEST_REPEATED = 3, 4
_USERS_TOOLS = ("read_file", "ask_user")
"""Their replies are where a password may have come from. In any other reply, it is the site's word."""
_LABEL = re.compile(LABEL, re.IGNORECASE)
_SIGNING_IN = re.compile(
    rf"(?<![a-z])(?:{LABEL}|(?:log|sign)\w*[ -]?(?:in|on)(?:to)?)(?![a-z])", re.IGNORECASE
)


def words_of(event: Event) -> str:
    match event.payload:
        case SessionInput(text=text) | SessionFollowup(text=text) | QuestionAnswered(answer=text):
            return text
    return ""


async def lineage_of(store: Store, session_id: str) -> list[SessionRecord]:
    """A schedule's entry repeats the task of its runs, and so may hold their password."""
    return await store.sessions.lineage(session_id, with_schedule=True)


def principal(lineage: Sequence[SessionRecord]) -> SessionRecord:
    """The session whose task is the user's words. A helper's was written by a model."""
    return next((each for each in lineage if each.kind != "helper"), lineage[-1])


async def is_common(store: Store, session_id: str, value: str, origin: str) -> bool:
    """Whether masking it everywhere would take more than the password."""
    value, plain = value.strip(), is_plain(value.strip())
    if len(value) < (_SHORTEST_DISTINCT_WORD if plain else _SHORTEST_DISTINCT):
        return True
    if len(value) > LONGEST_VALUE or value.lower() in origin or _LABEL.fullmatch(value):
        return True
    events = await store.events.read(session_id, types=(*SAID, ModelConfig, ToolStarted, ToolFinished))
    if _typed_elsewhere(events, value) and (plain or "".join(map(words_of, events)).count(value) > 1):
        return True  # it is the user's name too
    shown = (
        str(event.payload) if isinstance(event.payload, ModelConfig) else event.payload.text
        for event in events
        if isinstance(event.payload, ModelConfig)
        or (isinstance(event.payload, ToolFinished) and event.payload.new_document)
    )
    word = re.compile(rf"\b{re.escape(value)}\b", re.IGNORECASE)
    return plain and any(len(word.findall(text)) > len(as_password(text, value)) for text in shown)


async def scrub(
    store: Store,
    lineage: Sequence[SessionRecord],
    password: Password,
    *,
    everywhere: bool,
    code: Sequence[str] = (),
    keys: Mapping[str, str] | None = None,
) -> None:
    """The password must be concealed already. `everywhere` also seeks it in unrelated sessions.

    `code` is the scripts that typed it. `keys` is what the calls that pressed it should say instead, by id.
    """
    sessions = await family_of(store, lineage)
    if everywhere and len(password.value) >= _SHORTEST_SOUGHT:
        for found, text in (await store.rewriter.mentioning(password.value)).items():
            if not _may_mean(password, text):
                continue
            above = await lineage_of(store, found)
            # Another caller's live task would be left with a name that it cannot fill in.
            running = [each.id for each in above if each.status == "running"]
            if all(store.runs.holds(each) and can_be_filled_by(each) for each in running):
                sessions = await family_of(store, above) | sessions
    editor = _Editor(password.value, password.placeholder, lineage[0].id, keys or {})
    if password.is_common:
        await editor.locate(store, lineage, code)
    folders: dict[str, str] = {}
    for session in sessions.values():
        if session.kind != "batch" and (task := editor.text(session.task)) != session.task:
            folders |= await _rename_folder(store, session, task)
    marker = SessionRedacted(secret=password.name)
    await store.rewriter.apply(
        Rewrite(
            [*sessions.values()], marker, password.value, editor.text, editor.events, editor.cells, folders
        )
    )


def _may_mean(password: Password, text: str) -> bool:
    """In a task that has nothing to do with signing in or with its site, a plain word is just that word."""
    return (
        not is_plain(password.value)
        or bool(_SIGNING_IN.search(text) or as_password(text, password.value.lower()))
        or any(site in text for _, site in password.sites)
    )


async def family_of(store: Store, lineage: Sequence[SessionRecord]) -> dict[str, SessionRecord]:
    """With every helper of the same task, but not a batch's other rows."""
    team = [principal(lineage)]
    for member in team:
        if member.kind not in ("batch", "worker"):
            team += await store.sessions.newest(parent_id=member.id)
    return {each.id: each for each in (*lineage, *team)}


async def _rename_folder(store: Store, session: SessionRecord, task: str) -> dict[str, str]:
    names = {}
    for event in await store.events.read(session.id, types=(SessionStarted,)):
        if isinstance(event.payload, SessionStarted) and (chosen := event.payload.options.get("output_dir")):
            root = Path(chosen)
            old, new = (OutputFolder.of(each, root).path for each in (session, replace(session, task=task)))
            if old != new and store.outputs.move(old, new):
                names[old.name] = new.name
    return names


def _typed_elsewhere(events: Sequence[Event], value: str) -> set[str]:
    """The calls that put the same text into an ordinary field, or gave it as the name of a sign-in."""
    payloads = [event.payload for event in events]
    same = {each.call_id for each in payloads if isinstance(each, ToolStarted) and _types(each, value)}
    named = {each.call_id for each in payloads if isinstance(each, ToolStarted) and _signs_in_as(each, value)}
    return named | {
        each.call_id
        for each in payloads
        if isinstance(each, ToolFinished)
        and each.call_id in same
        and not any(target.place and target.place.password for target in each.targets)
    }


def _signs_in_as(call: ToolStarted, name: str) -> bool:
    given = call.arguments if call.name == "dialog" and isinstance(call.arguments, dict) else {}
    return str(given.get("text")).startswith(f"{name}:")


def _types(call: Call, value: str) -> bool:
    return (
        call.name == "type" and isinstance(call.arguments, dict) and str(call.arguments.get("text")) == value
    )


@dataclass
class _Editor:
    """Redaction finds a distinctive password wherever it is. This adds the places of a common one."""

    value: str
    mask: str
    session_id: str
    keys: Mapping[str, str]
    _ordinary_calls: set[str] = field(default_factory=set)
    _passages: dict[str, str] = field(default_factory=dict)
    """Texts that hold it with no label, and what they become."""
    _alone: tuple[str, int] | None = None
    """The answer or follow-up that was nothing but the password."""
    _has_one_meaning: bool = False
    """No one used the word for anything else, so in the model's plans and remarks it is the password too."""

    async def locate(self, store: Store, lineage: Sequence[SessionRecord], code: Sequence[str]) -> None:
        calls = await store.events.read(self.session_id, types=(ToolStarted, ToolFinished))
        self._ordinary_calls = _typed_elsewhere(calls, self.value)
        for source in code:
            self._choose([source])
        for session in lineage if len(self.value) >= _SHORTEST_SOUGHT else ():
            said = await store.events.read(session.id, types=(*SAID, BatchPlanned))
            if alone := [event for event in said if words_of(event).strip() in (self.value, self.mask)]:
                if words_of(alone[-1]).strip() == self.value and self.mask not in map(words_of, alone):
                    self._alone = (session.id, alone[-1].seq)
            else:
                self._choose([*map(words_of, said)])
            for plan in (event.payload.plan for event in said if isinstance(event.payload, BatchPlanned)):
                self._choose([plan.get("task") or (plan.get("routine") or {}).get("text", "")])

        self._has_one_meaning = await self._is_unambiguous(store)

    async def _is_unambiguous(self, store: Store) -> bool:
        if len(self.value) < _SHORTEST_REPEATED or self._ordinary_calls or _LABEL.fullmatch(self.value):
            return False
        texts = []
        for event in await store.events.read(self.session_id, types=(*SAID, ModelConfig, ToolFinished)):
            if isinstance(event.payload, ModelConfig):
                texts.append(str(event.payload))
            elif isinstance(event.payload, ToolFinished):
                texts += [event.payload.text] * (event.payload.name not in _USERS_TOOLS)
            elif self._alone != (event.session_id, event.seq):
                texts.append(self.text(words_of(event)))
        # Between hyphens, it is in the output folder's name.
        word = re.compile(rf"(?<![\w-]){re.escape(self.value)}(?![\w-])", re.IGNORECASE)
        return not any(word.search(PLACEHOLDER.sub("", text)) for text in texts)

    def _choose(self, texts: Sequence[str]) -> None:
        """Where no label says which it is, it is the first that was not typed as something else."""
        if not any(self.mask in text or as_password(text, self.value) for text in texts):
            places = [(text, span) for text in texts for span in as_word(text, self.value)]
            for text, span in places[len(self._ordinary_calls) :][:1]:
                self._passages[text] = replaced(text, [span], self.mask)

    def text(self, text: str) -> str:
        for old, new in self._passages.items():
            text = text.replace(old, new)
        return redact(text)

    def cells(self, cells: dict[str, str]) -> dict[str, str]:
        same = [name for name, cell in cells.items() if cell == self.value]
        labelled = [name for name in same if _LABEL.search(name)]
        if self.mask in cells.values():
            return cells
        return cells | dict.fromkeys(labelled or same[len(self._ordinary_calls) :][-1:], self.mask)

    def events(self, events: list[Event]) -> list[Payload]:
        edited: list[Payload] = []
        is_swept = self._has_one_meaning and bool(events) and events[0].session_id == self.session_id
        edit = self._wherever_a_word if is_swept else self.text
        for _, run in itertools.groupby(events, lambda e: (e.type, getattr(e.payload, "thinking", None))):
            edited += self._joined([rewritten(self._placed(event), edit) for event in run], edit)
        return edited

    def _wherever_a_word(self, text: str) -> str:
        text = self.text(text)
        return replaced(text, as_word(text, self.value), self.mask)

    def _joined(self, payloads: list[Payload], edit: Callable[[str], str]) -> list[Payload]:
        """A streamed reply may have been cut in the middle of the password."""
        whole = "".join(each.text for each in payloads if isinstance(each, ModelDelta))
        if (clean := edit(whole)) == whole:
            return payloads
        return [each.model_copy(update={"text": "" if n else clean}) for n, each in enumerate(payloads)]

    def _placed(self, event: Event) -> Payload:
        is_ours = event.session_id == self.session_id
        changes: dict[str, Any] = {}
        match payload := event.payload:
            case ToolStarted() if is_ours:
                return self._call(payload, payload.call_id)
            case ModelToolCall() if is_ours:
                return self._call(payload, payload.call_id)
            case ModelMessage(parts=parts) if is_ours:
                changes["parts"] = tuple(self._call(p, p.id) if isinstance(p, ToolCall) else p for p in parts)
            case PermissionRequested(detail=detail) | PermissionRefused(detail=detail) if _LABEL.search(
                detail
            ):
                typed = (
                    rf"(\ntext: (?:[^:\n]*:)?){re.escape(self.value)}(?=\n)"  # a sign-in's has a name first
                )
                changes["detail"] = re.sub(typed, lambda found: found[1] + self.mask, detail)
            case SessionFollowup() | QuestionAnswered() if self._alone == (event.session_id, event.seq):
                changes["text" if isinstance(payload, SessionFollowup) else "answer"] = self.mask
            case ToolFinished(name="ask_user") if (
                self._alone and self._alone[0] == event.session_id and self._alone[1] < event.seq
            ):
                return rewritten(
                    payload, partial(re.compile(rf"(?<=: ){re.escape(self.value)}$").sub, self.mask)
                )
        return payload.model_copy(update=changes) if changes else payload

    def _call(self, call: Call, call_id: str) -> Call:
        if not isinstance(call.arguments, dict):
            return call
        return call.model_copy(update={"arguments": self._arguments(call.name, call.arguments, call_id)})

    def _arguments(self, tool: object, given: dict[str, Any], call_id: str) -> dict[str, Any]:
        """A sequence holds the arguments of the calls that its parts became."""
        if tool == "press" and call_id in self.keys:
            return given | {"keys": self.keys[call_id]}
        if tool in SEQUENCES and isinstance(parts := given.get(key := PARTS[str(tool)]), list):
            return given | {
                key: [
                    self._arguments(each.get("tool", "field"), each, part_id(call_id, index))
                    if isinstance(each, dict)
                    else each
                    for index, each in enumerate(parts)
                ]
            }
        if tool == "dialog" and (login := str(given.get("text")).partition(":"))[2] == self.value:
            return given | {"text": f"{login[0]}:{self.mask}"}
        typed = "text" if tool == "type" else "value" if tool == "field" else ""
        is_same = typed in given and (str(given[typed]) == self.value or given[typed] == [self.value])
        if is_same and call_id not in self._ordinary_calls:
            return given | {typed: self.mask}
        return given
